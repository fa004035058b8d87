"""Exporting one's data, and deleting one's account."""

import asyncio
import contextlib
import importlib
import io
import json
import zipfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
import redis

import storage
from harness.servers import free_port
from harness.waiting import until
from storage.migrations import MIGRATIONS
from storage.own_rows import OwnRows
from tests.media.helpers import files_under, photo_id
from tests.stories.helpers import tell
from tests.support.backend import SECRET
from tests.support.clients import code_of
from tests.support.devices import android
from tests.support.profiling import profiled
from tests.upkeep.helpers import succeeds

MARK, PHONE, PASSWORD = "zanzibarquux", "+14155550177", "correct horse"
POLL = [{"type": "poll", "question": "Tea?", "options": ["Yes", "No"]}]

# Every other collection must lose all rows that name a deleted person.
KEEP_THE_ID = {
    *("users", "profiles"),  # blank
    *(
        "chats",
        "chat_members",
        "messages",
        "reactions",
        "chat_invites",
        "calls",
    ),  # other people's history, without words
    *("comments", "stories"),  # tombstones
    *("reports", "audit_log"),  # the staff's records
    *("account_changes", "jobs", "chat_alerts", "plays"),  # these soon pass
}
NAME_NOBODY = {
    *("log_writers", "call_nodes", "message_terms", "withdrawals", "erased_uploads", "erased_posts"),
    *("locations", "topic_counts", "post_vectors", "daily_counts", "chat_external_ids"),
}
EXPORTED_LISTS = """
    blocked calls chats close_friends comments drafts engagement follow_requests_received follow_requests_sent
    followers following friend_requests_received friend_requests_sent friends highlighted_stories highlights
    interactions invites logins message_reactions messages muted notifications posts reactions reports saved shared
    stories story_archive story_views uploads votes
"""


def declared_own_rows():
    packages = (path.parent.name for path in Path(storage.__file__).parent.glob("*/account_data.py"))
    modules = (importlib.import_module(f"storage.{name}.account_data") for name in packages)
    values = (value for module in modules for value in vars(module).values())
    listed = (each for value in values for each in (value if type(value) is tuple else [value]))
    return [each for each in listed if isinstance(each, OwnRows)]


async def a_full_life(api):
    """All that the leaver writes holds MARK."""
    me = api.signed_in(
        await api.call("auth.register", username=MARK, password=PASSWORD, phone=PHONE, email=f"{MARK}@example.com")
    )
    friend, blocked = await api.new_users(2)
    await me.call("user.update", bio=MARK, status_text=MARK, city=MARK)
    await me.call("user.avatar.put", media_id=await photo_id(me))
    await me.to(friend, "user.follow")
    await friend.to(me, "user.follow")
    await me.to(blocked, "user.block", reason=MARK)
    chat, group, left = await me.private(friend), await me.group(friend), await friend.group(me)
    document = await me.upload(MARK.encode(), name=f"{MARK}.txt")
    sent = await me.send(chat, MARK, custom={"a": MARK}, attachment_ids=[document["media_id"]])
    await me.on(await me.send(group, "first"), "message.edit", text=f"{MARK} edited")
    await me.send(left, f"{MARK} left behind")
    liked = await friend.send(left, "Liked by both", reply_to_id=(await friend.send(left))["message_id"])
    for user in (me, friend):
        await user.on(liked, "message.react", emoji="👍")
    await me.call("chat.member.remove", chat_id=left, user_id="me")
    await me.call("chat.state.update", chat_id=chat, draft=MARK)
    await me.on(
        await friend.send(chat, "The friend's words", reply_to_id=sent["message_id"]), "message.react", emoji="👍"
    )
    await friend.call("message.forward", chat_id=left, client_id="f", from_chat_id=chat, message_id=sent["message_id"])
    own, theirs = await me.post(f"#{MARK}", attachment_ids=[await photo_id(me)]), await friend.post()
    await me.call("post.delete", post_id=await me.post(MARK))
    await friend.call("post.like", post_id=own)
    comment = await friend.call("comment.create", post_id=theirs, text="Mine")
    await me.call("comment.create", post_id=theirs, text=MARK, parent_comment_id=comment["comment_id"])
    await me.call("comment.like", post_id=theirs, comment_id=comment["comment_id"])
    for operation in ("post.like", "post.save", "post.share"):
        await me.call(operation, post_id=theirs)
    story = await tell(me, stickers=[{"type": "text", "text": MARK}], archive=True, mentions=[friend.id])
    await me.call("highlight.create", title=MARK, story_ids=[story["story_id"]])
    poll = await tell(friend, stickers=POLL)
    await me.call("story.vote", story_id=poll["story_id"], option=0)
    receipt = await friend.call("report.create", target_type="post", target_id=own, reason="spam")
    await api.admin.call("moderation.report.resolve", **receipt, action="dismiss")  # or it would keep its copy
    await me.call("report.create", target_type="post", target_id=theirs, reason="spam", details=MARK)
    await api.admin.to(me, "admin.user.update", display_name=MARK, external_id=MARK)
    await friend.call("explore.get")
    await me.connect()
    ids = {"chat": chat, "group": group, "post": theirs, "own": own, "poll": poll["story_id"], "liked": liked}
    return me, friend, ids


def places_that_hold(node, root):
    def holds(content):
        return MARK in str(content).lower() or PHONE in str(content)

    places = [name for name in node.db.list_collection_names() if holds(list(node.db[name].find()))]
    with redis.Redis.from_url(node.variables["HUBBUB_REDIS_URL"]) as cache:
        places += [key for key in cache.scan_iter() if holds(key) or holds(cache.dump(key))]
    for path in files_under(root):
        with contextlib.suppress(FileNotFoundError):
            places += [path] if holds(path.read_bytes()) else []
    return places


async def test_a_deleted_account_is_found_in_no_collection_cache_or_blob(world, launch, tmp_path):
    node = launch()
    api = world.api(node)
    me, friend, ids = await a_full_life(api)
    assert len(places_that_hold(node, tmp_path)) > 10
    assert await code_of(me.call("user.delete", password="wrong")) == "forbidden"
    await me.call("user.delete", password=PASSWORD)
    assert (
        await code_of(me.call("chat.list"))
        == await code_of(api.call("auth.login", login=MARK, password=PASSWORD))
        == "unauthenticated"
    )
    for attempt in (
        friend.to(me, "user.get"),
        friend.call("post.get", post_id=ids["own"]),
        friend.to(me, "story.list"),
        friend.group(me),
    ):
        assert await code_of(attempt) == "not_found"
    await until(lambda: node.db.jobs.find_one({"kind": "account.erase", "payload.stage": {"$exists": True}}))
    node.kill()
    node.start()
    await until(lambda: not node.db.jobs.find_one({"kind": "account.erase"}), 60)
    with contextlib.suppress(AssertionError):
        await until(lambda: not places_that_hold(node, tmp_path), 20)
    assert places_that_hold(node, tmp_path) == []

    chat, group, post = (
        await friend.chat(ids["chat"]),
        await friend.chat(ids["group"]),
        await friend.call("post.get", post_id=ids["post"]),
    )
    assert (chat["peer"]["user_id"], chat["peer"]["deleted"], chat["blocked"]) == (me.id, True, True)
    assert (chat["last_message"]["text"], chat["last_message"]["reactions"]) == ("The friend's words", {})
    assert (await friend.on(ids["liked"], "message.get"))["reactions"] == {"👍": 1}
    reactions = (await friend.on(ids["liked"], "message.reaction.list"))["reactions"]
    assert [each["user"]["user_id"] for each in reactions] == [friend.id]
    assert (group["member_count"], group["role"]) == (1, "admin")
    assert [post[f"{name}_count"] for name in ("like", "save", "share", "comment")] == [0, 0, 0, 1]
    assert (await friend.call("story.get", story_id=ids["poll"]))["stickers"][0]["votes"] == [0, 0]
    profile = await friend.call("user.get", user_id="me")
    assert [profile[f"{name}_count"] for name in ("followers", "following", "friends")] == [
        0,
        0,
        0,
    ] and await friend.notifications() == []
    await succeeds("check", cwd=tmp_path, **node.variables)
    assert (await api.call("auth.register", username=MARK, password=PASSWORD, phone=PHONE))["user"]["user_id"] != me.id


async def test_every_collection_is_emptied_of_a_deleted_person_or_says_why_not(world, launch):
    """For a new collection, declare and erase its `OwnRows` in `account_data.py`, or else list it above."""
    node = launch()
    me, friend, _ = await a_full_life(world.api(node))
    await me.call("notification.preferences.update", show_previews=False)
    await me.call("post.create", caption="Once", idempotency_key="once")
    await android(me)
    for user_ids in ([me.id], [me.id, friend.id]):
        later = (datetime.now(UTC) + timedelta(days=1)).isoformat()
        await me.admin.call("admin.notification.send", user_ids=user_ids, text="Later", send_at=later)

    def naming_them(collections):
        def own_rows(name):  # what others did to them is the others' data
            others = {"affinities": {"other_id": me.id}, "feed_entries": {"recipient_user_id": friend.id}}
            return list(node.db[name].find({"$nor": [others[name]]} if name in others else {}))

        return {name for name in collections if me.id in str(own_rows(name))}

    erased = {name for migration in MIGRATIONS for name in migration.indexes} - KEEP_THE_ID - NAME_NOBODY
    for rows in declared_own_rows():  # for the collections in which that life made none
        if rows.collection in erased - naming_them(erased):
            node.db[rows.collection].insert_one(
                {"_id": f"{me.id} planted"} | ({rows.owner: me.id} if rows.owner else {})
            )
    with contextlib.suppress(AssertionError):
        await until(lambda: naming_them(erased) == erased)
    assert naming_them(erased | NAME_NOBODY) == erased
    await me.call("user.delete", password=PASSWORD)
    await until(lambda: not node.db.jobs.find_one({"kind": "account.erase"}), 60)
    with contextlib.suppress(AssertionError):
        await until(lambda: not naming_them(erased))
    assert naming_them(erased | NAME_NOBODY) == set()


@pytest.mark.parametrize("kind", ["account.erase", "account.erase_again"])
async def test_an_erasure_that_another_version_began_starts_over_and_opens_no_chat(world, launch, kind):
    node = launch("--no-worker")
    ann, bob = await world.api(node).new_users(2)
    chat = await ann.private(bob)
    await ann.send(chat, MARK)
    await ann.to(bob, "user.block")
    await ann.call("user.delete")
    node.db.jobs.delete_one({"kind": ({"account.erase", "account.erase_again"} - {kind}).pop()})
    half_done = {"payload.stage": "comments", "payload.position": "0", "run_at": "$$NOW"}
    assert node.db.jobs.update_one({"kind": kind}, [{"$set": half_done}]).modified_count == 1
    launch()
    await until(lambda: not node.db.jobs.find_one({"kind": {"$regex": "^account.erase"}}), 30)
    assert MARK not in str(list(node.db.messages.find())) and not node.db.ties.find_one()
    assert [row["head"] for row in node.db.messages.find({"head.blocked": {"$exists": True}})] == [{"blocked": True}]


async def test_an_export_holds_ones_own_data_and_files(world, launch):
    api = world.api(launch())
    me, friend, ids = await a_full_life(api)
    assert (await api.fetch("/api/v1/users/me/export"))[0] == 401
    await friend.call("post.update", post_id=ids["post"], visibility="close_friends")
    archive = zipfile.ZipFile(io.BytesIO((await me.fetch("/api/v1/users/me/export"))[1]))

    def rows(name):
        return [json.loads(line) for line in archive.read(f"{name}.jsonl").splitlines()]

    assert archive.testzip() is None and json.loads(archive.read("profile.json"))["phone"] == PHONE
    assert sorted(row["text"] for row in rows("messages")) == [MARK, f"{MARK} edited", f"{MARK} left behind"]
    assert [row["caption"] for row in rows("posts")] == [f"#{MARK}", MARK] and rows("following")[0][
        "user_id"
    ] == friend.id
    assert all(
        rows(name)
        for name in (
            "comments",
            "reactions",
            "saved",
            "stories",
            "story_archive",
            "highlights",
            "blocked",
            "chats",
            "logins",
        )
    )
    assert {row["post_id"]: set(row["did"]) for row in rows("engagement")} == {
        ids["post"]: {"liked", "commented", "shared", "saved"}
    }
    names = [f"{name}.jsonl" for name in EXPORTED_LISTS.split()]
    names += ["account.json", "devices.json", "preferences.json", "profile.json"]
    assert set(names) <= set(archive.namelist()) and len(set(archive.namelist())) == len(archive.namelist())
    files = [archive.read(name) for name in archive.namelist() if name.startswith("files/")]
    assert len(files) == len(rows("uploads")) == 4 and MARK.encode() in files


async def exported(user):
    """Gives a reader of the rows of each file."""
    archive = zipfile.ZipFile(io.BytesIO((await user.fetch("/api/v1/users/me/export"))[1]))
    return lambda name: [json.loads(line) for line in archive.read(f"{name}.jsonl").splitlines()]


def of(rows, *fields):
    return [tuple(row[field] for field in fields) for row in rows]


async def test_an_export_holds_what_one_did_to_others_things_and_none_of_their_words(ann, bob, eve):
    group = await bob.group(ann)
    kept, taken_back = await bob.send(group, MARK), await bob.send(group, MARK)
    await ann.send(group, "A reply", reply_to_id=kept["message_id"])
    await ann.on(taken_back, "message.react", emoji="👍")
    await ann.on(taken_back, "message.unreact")
    post, poll = await bob.post(MARK), (await tell(bob, stickers=POLL))["story_id"]
    comment = (await bob.call("comment.create", post_id=post, text=MARK))["comment_id"]
    await ann.call("comment.create", post_id=post, text="Mine", parent_comment_id=comment)
    await ann.call("story.vote", story_id=poll, option=1)
    await ann.call("report.create", target_type="post", target_id=post, reason="spam", details="Again")
    await eve.call("report.create", target_type="user", target_id=ann.id, reason="other", details=MARK)
    await ann.to(eve, "friend_request.send")
    for emoji in "👍🎉":
        await ann.on(kept, "message.react", emoji=emoji)

    rows = await exported(ann)
    assert of(rows("message_reactions"), "message_id", "emoji") == [(kept["message_id"], "🎉")]
    assert of(rows("messages"), "text", "reply_to_id") == [("A reply", kept["message_id"])]
    assert of(rows("comments"), "text", "parent_comment_id") == [("Mine", comment)]
    assert of(rows("votes"), "story_id", "option_by_sticker") == [(poll, {"0": 1})]
    assert of(rows("story_views"), "story_id") == [(poll,)]
    assert of(rows("reports"), "target_id", "reason", "details") == [(post, "spam", "Again")]
    assert of(rows("friend_requests_sent"), "user_id") == [(eve.id,)]
    assert MARK not in str([rows(name) for name in ("reports", "messages", "comments", "message_reactions")])


async def test_an_export_holds_what_one_can_no_longer_open(server, ann, bob):
    group = await ann.group(bob)
    invite, post = await ann.call("chat.invite.create", chat_id=group), await ann.post("For the group", group_id=group)
    await ann.call("chat.state.update", chat_id=group, draft="Unsent")
    socket = await ann.connect()
    call = (await socket.call("call.start", chat_id=group, call_type="audio"))["call_id"]
    await socket.call("call.leave", call_id=call)
    story = (await tell(ann))["story_id"]
    await ann.call("highlight.create", title="Kept", story_ids=[story])
    await ann.to(bob, "user.get")
    await until(lambda: server.db.affinities.find_one({"_id": f"{ann.id} {bob.id}"}))
    assert len((await exported(ann))("calls")) == 1
    await ann.call("chat.member.remove", chat_id=group, user_id="me")

    rows = await exported(ann)
    assert of(rows("posts"), "post_id", "caption") == [(post, "For the group")]
    assert of(rows("drafts"), "chat_id", "draft") == [(group, "Unsent")]
    assert of(rows("calls"), "call_id") == [(call,)]
    assert of(rows("invites"), "invite_id") == [(invite["invite_id"],)]
    assert of(rows("highlighted_stories"), "story_id") == [(story,)]
    assert [(row["user_id"], len(row["visits"])) for row in rows("interactions")] == [(bob.id, 1)]


async def test_what_a_request_writes_after_the_erasure_has_passed_is_erased_too(world, launch):
    node = launch()
    ann = await world.api(node).new_user()
    await ann.call("notification.preferences.update", show_previews=False)
    preferences, login = node.db.notification_preferences.find_one(), node.db.logins.find_one()
    await ann.call("user.delete")
    await until(lambda: not node.db.jobs.find_one({"kind": "account.erase"}), 30)
    node.db.notification_preferences.insert_one(preferences)
    node.db.logins.insert_one(login)
    node.db.jobs.update_many({}, [{"$set": {"run_at": "$$NOW"}}])
    await until(lambda: not node.db.notification_preferences.find_one() and not node.db.logins.find_one())


async def test_no_login_or_code_that_races_with_a_deletion_outlives_it(world, launch):
    node = launch("--no-worker", HUBBUB_CODE_URL=f"http://127.0.0.1:{free_port()}/", HUBBUB_WEBHOOK_SECRET=SECRET)
    api = world.api(node)
    me = api.signed_in(await api.call("auth.register", username=MARK, password=PASSWORD, phone=PHONE))
    await me.call("auth.verification.start", channel="phone")
    attempts = [api.call("auth.login", login=MARK, password=PASSWORD, device_name=MARK) for _ in range(10)]
    attempts += [me.call("auth.verification.start", channel="email", address="a@example.com", password=PASSWORD)]
    racing = [asyncio.create_task(attempt) for attempt in attempts]
    await asyncio.wait(racing, return_when=asyncio.FIRST_COMPLETED)
    await api.admin.to(me, "admin.user.delete")
    await asyncio.gather(*racing, return_exceptions=True)
    assert not node.db.codes.find_one()
    launch()
    await until(lambda: not node.db.jobs.find_one({"kind": "account.erase"}), 30)
    assert not node.db.logins.find_one()


async def test_an_export_reads_rows_in_proportion_to_the_chats(world, launch, variables):
    node = launch()
    ann, bob = [user.via(checked=False) for user in await world.api(node).new_users(2)]

    async def chat_with_news():
        await bob.send(await ann.group(bob))

    async def rows_read_with(total):
        while (missing := total - node.db.chats.count_documents({})) > 0:
            await asyncio.gather(*(chat_with_news() for _ in range(min(missing, 20))))
        await until(lambda: node.db.notifications.count_documents({"user_id": ann.id}) == total, 30)
        await until(lambda: not node.db.notifications.find_one({"route_at": {"$exists": True}}), 30)
        with profiled(variables) as commands:
            rows = await exported(ann)
        assert len(rows("chats")) == len(rows("notifications")) == total
        return sum(command.get("docsExamined", 0) for command in commands)

    assert 4.5 * await rows_read_with(50) > await rows_read_with(200)
