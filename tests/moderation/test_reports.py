from datetime import UTC, datetime, timedelta

import pytest

from harness.waiting import until
from tests.media.helpers import photo_id
from tests.stories.helpers import tell
from tests.support.clients import code_of, refusal, unique


@pytest.fixture
async def moderator(api):
    user = await api.new_user()
    await api.admin.to(user, "admin.user.update", role="moderator")
    return user


async def queue_for(moderator, subject, **fields):
    reports = await moderator.pages("moderation.report.list", "reports", **fields)
    return [report for report in reports if report["subject"]["user_id"] == subject.id]


async def test_each_kind_of_thing_is_reported_reviewed_and_removed(ann, bob, eve, moderator):
    chat, post = await eve.private(ann), await eve.post("Bad post")
    message = await eve.send(chat, "Bad message", attachment_ids=[await photo_id(eve)])
    own_post, story = await ann.post(), await tell(eve, stickers=[{"type": "text", "text": "Bad story"}])
    comment = await eve.call("comment.create", post_id=own_post, text="Bad comment")
    await eve.call("user.update", bio="Bad bio")
    targets = {
        "message": message["message_id"],
        "post": post,
        "comment": comment["comment_id"],
        "story": story["story_id"],
        "user": eve.id,
    }
    url = message["attachments"][0]["url"]
    assert not await moderator.gets(url)
    for kind, id in targets.items():
        request = {"target_type": kind, "target_id": id, "reason": "harassment"}
        assert await ann.call("report.create", **request) == await ann.call("report.create", **request)
        assert await code_of(ann.call("report.create", **request | {"target_id": "nothing"})) == "not_found"
    assert (
        await code_of(bob.call("report.create", target_type="message", target_id=targets["message"], reason="spam"))
        == "not_found"
    )
    await bob.call("report.create", target_type="post", target_id=post, reason="spam")
    await eve.on(message, "message.edit", text="Kind words")
    queue = await queue_for(moderator, eve)
    assert [each["text"] for each in queue] == [
        "Bad message",
        "Bad post",
        "Bad comment",
        "Bad story",
        "Eve\nBad bio",
        "Bad post",
    ]
    assert await moderator.gets(queue[0]["media"][0]["url"]) and not await bob.gets(url)

    socket = await ann.connect()
    for report in queue[:5]:
        assert (await moderator.call("moderation.report.resolve", report_id=report["report_id"], action="remove"))[
            "status"
        ] == "removed"
    assert await queue_for(moderator, eve) == [] and len(await queue_for(moderator, eve, status="removed")) == 6
    assert (await socket.expect("chat.entry", chat_id=chat, kind="delete"))["message"]["text"] is None
    assert not await moderator.gets(url) and await code_of(eve.call("post.restore", post_id=post)) == "not_found"
    assert (
        (await ann.call("comment.list", post_id=own_post))["comments"]
        == []
        == (await ann.to(eve, "story.list"))["stories"]
    )
    assert (await ann.to(eve, "user.get"))["bio"] is None


async def test_dismissing_keeps_it_and_a_removal_needs_no_report(ann, eve, moderator):
    post = await eve.post()
    receipt = await ann.call("report.create", target_type="post", target_id=post, reason="other", details="Hmm")
    closed = await moderator.call("moderation.report.resolve", **receipt, action="dismiss", note="Fine")
    assert (closed["status"], closed["resolved_by"]) == ("dismissed", moderator.id) and await ann.call(
        "post.get", post_id=post
    )
    await ann.call("report.create", target_type="user", target_id=moderator.id, reason="other")
    assert await queue_for(moderator, moderator) == [] != await queue_for(ann.admin, moderator)
    await moderator.call("moderation.remove", target_type="post", target_id=post)
    assert await code_of(ann.call("post.get", post_id=post)) == "not_found"


async def test_remove_overrules_another_moderator_and_nothing_else_does(ann, eve, moderator):
    post = await eve.post()
    receipt = await ann.call("report.create", target_type="post", target_id=post, reason="spam")

    def resolve(action, by=moderator):
        return by.call("moderation.report.resolve", **receipt, action=action)

    assert await resolve("dismiss", by=ann.admin) == await resolve("dismiss")
    removed = await resolve("remove")
    assert await code_of(ann.call("post.get", post_id=post)) == "not_found"
    assert (removed["status"], removed["resolved_by"]) == ("removed", moderator.id)
    assert await code_of(resolve("dismiss")) == await code_of(resolve("handled")) == "conflict"
    assert await resolve("remove", by=ann.admin) == removed


async def test_a_second_report_that_adds_something_is_kept(ann, eve, moderator):
    about_eve = {"target_type": "user", "target_id": eve.id, "reason": "hate"}
    await ann.call("report.create", **about_eve)
    await eve.call("user.avatar.put", media_id=await photo_id(eve))
    for details in (None, None, "And in person"):
        await ann.call("report.create", **about_eve, details=details)
    kept = [(len(report["media"]), report["details"]) for report in await queue_for(moderator, eve)]
    assert kept == [(0, None), (1, None), (1, "And in person")]


async def test_a_removal_withdraws_the_notifications_of_what_was_removed(ann, eve, moderator):
    own_post, mention = await ann.post(), f"@{ann.user['username']}"
    targets = {
        "message": (await eve.send(await eve.private(ann)))["message_id"],
        "post": await eve.post(mention),
        "comment": (await eve.call("comment.create", post_id=own_post, text="Bad"))["comment_id"],
        "story": (await tell(eve, mentions=[ann.id]))["story_id"],
    }

    async def has_unread(count):
        return ann.server.db.notifications.count_documents({"user_id": ann.id, "read_at": None}) == count

    await until(lambda: has_unread(4))
    for kind, id in targets.items():
        await moderator.call("moderation.remove", target_type=kind, target_id=id)
    await until(lambda: has_unread(0))
    assert await ann.notifications() == []


@pytest.mark.parametrize("standing", ["banned", "suspended"])
async def test_a_ban_or_suspension_closes_sockets_on_every_node(server, other_node, api, moderator, standing):
    credentials = {"login": unique(), "password": "correct horse"}
    eve = api.signed_in(
        await api.call("auth.register", username=credentials["login"], password=credentials["password"])
    )
    sockets, until_tomorrow = (
        [await eve.via(node).connect() for node in (server, other_node)],
        datetime.now(UTC) + timedelta(days=1),
    )
    await moderator.to(
        eve,
        "moderation.standing.put",
        standing=standing,
        until=until_tomorrow.isoformat() if standing == "suspended" else None,
    )
    assert await code_of(eve.call("chat.list")) == "unauthenticated"
    await until(lambda: all(socket.closed for socket in sockets))
    assert standing in (await refusal(api.call("auth.login", **credentials)))["message"]
    if standing == "banned":
        await moderator.to(eve, "moderation.standing.put", standing="active")
    else:
        server.db.users.update_one({"_id": eve.id}, {"$set": {"suspended_until": datetime.now(UTC)}})
    assert await api.call("auth.login", **credentials)
    assert await code_of(moderator.to(moderator, "moderation.standing.put", standing="banned")) == "forbidden"


async def test_filtered_words_are_refused_whole_in_any_case_on_every_node(world, launch):
    ann = await world.api(launch()).new_user()
    elsewhere, chat, post = ann.via(launch()), await ann.group(), await ann.post()
    sent, story_ids = await ann.send(chat, "darn", client_id="before"), [(await tell(ann))["story_id"]]
    highlight = await ann.call("highlight.create", title="Summer", story_ids=story_ids)
    assert (await ann.admin.call("moderation.word.put", words=["Darn ", "free money", "馬鹿", "", "!"]))["words"] == [
        "Darn",
        "free money",
        "馬鹿",
    ]
    for text in ("DARN!", "oh dárn it", "d\u200barn", "ｄａｒｎ", "Free\n money", "お前は馬鹿だ"):
        assert await code_of(ann.send(chat, text)) == "forbidden", text
    for text in ("darning socks", "free of money", "馬と鹿"):
        await ann.send(chat, text)
    assert await ann.send(chat, "darn", client_id="before") == sent
    for attempt in (
        ann.post("#darn"),
        ann.call("comment.create", post_id=post, text="darn"),
        ann.call("user.update", bio="darn"),
        ann.group(title="darn"),
        ann.call("location.create", name="Darn Bay"),
        ann.call("location.create", name="The bay", address="1 Darn Road"),
        ann.call("highlight.create", title="darn", story_ids=story_ids),
        ann.call("highlight.update", highlight_id=highlight["highlight_id"], title="darn"),
    ):
        assert await code_of(attempt) == "forbidden"

    named = await ann.new_user(username="darn_it")
    await ann.admin.call("moderation.remove", target_type="user", target_id=named.id)

    async def is_refused_elsewhere():
        return (await elsewhere.raw("POST", "/api/v1/posts", json={"caption": "darn"}))[0] == 403

    await until(is_refused_elsewhere)
