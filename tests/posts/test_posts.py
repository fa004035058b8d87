import asyncio
from datetime import UTC, datetime, timedelta

import pytest

from harness.waiting import until
from tests.support.clients import code_of, refusal, unique
from tests.support.devices import android


async def texts(user):
    return [each["text"] for each in await user.notifications()]


async def test_a_post_names_people_tags_and_a_place_and_follows_a_rename(ann, bob, eve, pushes):
    tag, token = unique("t"), await android(bob)
    place = await ann.call("location.create", name=f"Café {tag}", latitude=48.85661, longitude=2.35222)
    assert await bob.call("location.create", name=f" cafe {tag.upper()}", latitude=48.8566, longitude=2.3522) == place
    caption = f"With @{bob.user['username'].upper()}. #{tag.upper()}\r\n<b>$x</b>"
    fields = {
        "caption": caption,
        "location_id": place["location_id"],
        "user_tags": [{"user_id": eve.id, "x": 0.5, "y": 1}],
    }
    post = await ann.call("post.create", idempotency_key="k", **fields)
    assert post == await ann.call("post.create", idempotency_key="k", **fields) and post["caption"] == caption.replace(
        "\r", ""
    )
    assert (post["hashtags"], post["mentions"][0]["user_id"], post["user_tags"][0]["x"]) == ([tag], bob.id, 0.5)
    assert (await texts(bob), await texts(eve)) == (["Ann mentioned you"], ["Ann tagged you"])
    assert (await pushes.expect(token)).data["post_id"] == post["post_id"]
    assert await bob.feed("hashtag.post.list", tag=f"#{tag.upper()}") == [post["post_id"]]
    await ann.call("user.update", display_name="Annie")
    assert (await bob.call("post.get", post_id=post["post_id"]))["user"]["display_name"] == "Annie"
    assert (await ann.to(ann, "user.get"))["posts_count"] == 1


async def test_an_edit_moves_tags_and_tells_only_the_newly_named_who_may_see_it(ann, bob, eve):
    old, new = unique("t"), unique("t")
    post_id = await ann.post(f"#{old} @{bob.user['username']}")
    await bob.call("notification.read", all=True)
    edited = await ann.call(
        "post.update", post_id=post_id, caption=f"#{new} @{bob.user['username']} @{eve.user['username']}"
    )
    assert edited["edited_at"] and (await bob.notifications(unread=True), await texts(eve)) == (
        [],
        ["Ann mentioned you"],
    )
    assert [(await bob.call("hashtag.get", tag=tag))["post_count"] for tag in (old, new)] == [0, 1]
    assert await code_of(bob.call("post.update", post_id=post_id, caption="mine")) == "forbidden"
    await ann.call("post.update", post_id=post_id, visibility="close-friends")
    assert (await eve.call("notification.count"))["unread_count"] == 0
    await ann.post(f"@{eve.user['username']}", visibility="followers")
    assert await texts(eve) == []


async def test_a_deleted_post_is_restorable_for_30_days_and_then_erased(server, ann, bob):
    await bob.to(ann, "user.follow")
    post_id = await ann.post()
    await asyncio.gather(bob.call("post.like", post_id=post_id), bob.call("comment.create", post_id=post_id, text="hi"))
    for _ in range(2):
        await ann.call("post.delete", post_id=post_id)
    assert (
        await code_of(ann.call("post.get", post_id=post_id))
        == await code_of(bob.call("post.restore", post_id=post_id))
        == "not_found"
    )
    assert await ann.feed("post.deleted.list") == [post_id] and await bob.feed("feed.following") == []
    assert (await ann.to(ann, "user.get"))["posts_count"] == 0
    restored = await ann.call("post.restore", post_id=post_id)
    assert (restored["like_count"], restored["comment_count"]) == (1, 1) and await bob.feed("feed.following") == [
        post_id
    ]

    purges = {"kind": "post.purge", "payload.post_id": post_id}
    server.db.jobs.update_many(purges, [{"$set": {"run_at": "$$NOW"}}])
    await until(lambda: not server.db.jobs.find_one(purges))
    await ann.call("post.delete", post_id=post_id)
    server.db.posts.update_one({"_id": post_id}, {"$set": {"deleted_at": datetime.now(UTC) - timedelta(days=30)}})
    assert (
        await code_of(ann.call("post.restore", post_id=post_id)) == "not_found"
        and await ann.feed("post.deleted.list") == []
    )
    server.db.jobs.update_many(purges, [{"$set": {"run_at": "$$NOW"}}])
    await until(lambda: not server.db.posts.find_one({"_id": post_id}))
    assert not server.db.comments.find_one({"post_id": post_id}) and not server.db.responses.find_one(
        {"post_id": post_id}
    )


async def test_counts_are_exact_under_repeats_and_races(api, ann, other_node):
    post_id, fans = await ann.post(), await api.new_users(13)

    async def respond(fan):
        for operation in ("post.like", "post.save", "post.share"):
            await asyncio.gather(
                fan.call(operation, post_id=post_id), fan.via(other_node).call(operation, post_id=post_id)
            )
        comment = {"post_id": post_id, "text": "hi", "idempotency_key": "k"}
        await asyncio.gather(
            fan.call("comment.create", **comment), fan.via(other_node).call("comment.create", **comment)
        )

    await asyncio.gather(*map(respond, fans))
    await fans[0].call("post.like", post_id=post_id, reaction_type="love")
    for operation in ("post.unlike", "post.unlike", "post.unsave", "post.unshare"):
        own = await fans[1].call(operation, post_id=post_id)
    assert [own[name] for name in ("like_count", "save_count", "share_count", "comment_count")] == [12, 12, 12, 13]
    assert own["reactions"] == {"like": 11, "love": 1} and not (
        own["has_liked"] or own["has_saved"] or own["has_shared"]
    )
    own = await fans[0].call("post.get", post_id=post_id)
    assert (own["my_reaction"], own["has_liked"], own["has_saved"], own["has_shared"]) == ("love", True, True, True)
    assert len(set(await ann.people("post.like.list", post_id=post_id, limit=5))) == 12
    assert [each["actor_count"] for each in await ann.notifications()] == [13, 12]


async def test_hidden_likes_and_closed_comments(ann, bob):
    await bob.to(ann, "user.follow")
    post_id = await ann.post(likes_hidden=True, comments_disabled=True)
    liked = await bob.call("post.like", post_id=post_id)
    assert (liked["like_count"], liked["reactions"], liked["has_liked"]) == (None, {}, True)
    assert (await bob.call("feed.following"))["posts"][0]["score"] <= 150
    assert (await ann.call("post.get", post_id=post_id))["like_count"] == 1
    assert await code_of(bob.call("post.like.list", post_id=post_id)) == "forbidden"
    assert await code_of(bob.call("comment.create", post_id=post_id, text="hi")) == "forbidden"
    assert (await ann.call("post.update", post_id=post_id, comments_disabled=False))["comment_count"] == 0
    await bob.call("comment.create", post_id=post_id, text="hi")


async def test_threads_tombstones_and_who_hears(ann, bob, eve):
    post = {"post_id": await ann.post()}

    async def listed(**fields):
        return [
            (each["text"], each["reply_count"])
            for each in await eve.pages("comment.list", "comments", limit=1, **post, **fields)
        ]

    top = (await bob.call("comment.create", **post, text="top"))["comment_id"]
    replies = [
        (await eve.call("comment.create", **post, text=text, parent_comment_id=top))["comment_id"] for text in "ab"
    ]
    await ann.call("comment.like", **post, comment_id=top)
    assert await texts(bob) == ["Ann liked your comment", "Eve replied to your comment"]
    assert await texts(ann) == ["Eve and Bob commented on your post"] and await bob.people(
        "comment.like.list", **post, comment_id=top
    ) == [ann.id]
    assert (await listed(), await listed(parent_comment_id=top)) == ([("top", 2)], [("a", 0), ("b", 0)])
    assert await listed(flat=True) == [("b", 0), ("a", 0), ("top", 2)]
    assert (
        await code_of(eve.call("comment.create", post_id=await ann.post(), text="x", parent_comment_id=top))
        == "not_found"
    )
    for operation, fields in (("comment.delete", {}), ("comment.update", {"text": "x"})):
        assert await code_of(eve.call(operation, **post, comment_id=top, **fields)) == "forbidden"
    assert (await bob.call("comment.update", **post, comment_id=top, text="new"))["edited_at"]

    await ann.call("comment.delete", **post, comment_id=top)
    assert await listed() == [(None, 2)] and await bob.pages("comment.own.list", "comments") == []
    for comment_id in replies * 2:
        await eve.call("comment.delete", **post, comment_id=comment_id)
    assert await listed() == [] == await texts(bob) and (await ann.call("post.get", **post))["comment_count"] == 0


async def test_watchers_learn_of_a_comments_count_of_replies(ann, bob):
    post, socket = {"post_id": await ann.post()}, await bob.connect()
    top = (await ann.call("comment.create", **post, text="top"))["comment_id"]
    await socket.call("post.watch", **post)

    def counts():
        sent = [comment for each in socket.received("post.activity") for comment in each["comments"]]
        return [comment["reply_count"] for comment in sent if comment["comment_id"] == top]

    reply = await ann.call("comment.create", **post, text="reply", parent_comment_id=top)
    await until(lambda: counts()[-1:] == [1])
    await ann.call("comment.delete", **post, comment_id=reply["comment_id"])
    await until(lambda: counts()[-1:] == [0])


async def test_watchers_on_any_node_see_likes_and_comments_while_they_may(ann, bob, eve, other_node):
    post, socket, idle = {"post_id": await ann.post()}, await bob.via(other_node).connect(), await bob.connect()
    await bob.to(eve, "user.block")
    await socket.call("post.watch", **post)
    await eve.call("comment.create", **post, text="from the blocked")
    await ann.call("comment.create", **post, text="welcome")
    await eve.call("post.like", **post)
    await until(lambda: any(each["counts"]["like_count"] == 1 for each in socket.received("post.activity")))
    assert [comment["text"] for each in socket.received("post.activity") for comment in each["comments"]] == ["welcome"]
    await ann.call("user.update", visibility="private")
    await ann.call("comment.create", **post, text="private now")
    await socket.expect("post.activity", counts=None, comments=[])
    assert "private now" not in str(socket.events) and idle.received("post.activity") == []


@pytest.mark.parametrize(
    ("fields", "code", "field"),
    [
        ({"caption": " \n"}, "invalid", "caption"),
        ({"caption": None}, "invalid", "caption"),
        ({"caption": "x" * 4001}, "invalid", "caption"),
        ({"visibility": "secret"}, "invalid", "visibility"),
        ({"group_id": "none"}, "not_found", "chat_id"),
        ({"location_id": "none"}, "not_found", "location_id"),
        ({"user_tags": [{"user_id": "none"}]}, "not_found", "user_tags"),
        ({"attachment_ids": ["none"]}, "not_found", "attachment_ids"),
    ],
)
async def test_a_wrong_post_names_its_field(ann, fields, code, field):
    error = await refusal(ann.post(**fields))
    assert (error["code"], error["field"]) == (code, field) and await ann.feed("post.list", user_id="me") == []


async def test_hourly_limits(world, launch):
    ann, bob = await world.api(launch(HUBBUB_RATE_LIMITS="on")).new_users(2)
    post = {"post_id": await ann.post()}
    limits = [
        ("user.follow", {"user_id": ann.id}, 200),
        ("comment.create", post | {"text": "hi"}, 200),
        ("post.like", post, 1000),
    ]
    for operation, fields, limit in [*limits, ("feed.get", {}, 1000)]:
        await bob.call(operation, **fields)
        assert (bob.headers["X-RateLimit-Limit"], bob.headers["X-RateLimit-Remaining"]) == (str(limit), str(limit - 1))
    for _ in range(199):
        await bob.to(ann, "user.follow")
    assert (await refusal(bob.to(ann, "friend_request.send")))["retry_after"] > 3000


async def test_a_groups_admin_removes_a_members_post_for_good(ann, bob, eve):
    group = await ann.group(bob, eve)
    post, outside, of_admin = await bob.post(group_id=group), await bob.post(), await ann.post(group_id=group)
    for user, other in ((eve, post), (ann, outside), (bob, of_admin)):
        assert await code_of(user.call("post.delete", post_id=other)) == "forbidden"
    assert await code_of(ann.call("post.update", post_id=post, caption="Not his words")) == "forbidden"
    await ann.call("post.delete", post_id=post)
    assert await eve.feed("post.group.list", chat_id=group) == [of_admin]
    assert await code_of(bob.call("post.restore", post_id=post)) == "not_found"
    assert [(await ann.to(user, "user.get"))["posts_count"] for user in (ann, bob)] == [1, 1]


async def test_an_unlisted_place_is_found_only_while_it_has_a_public_post(api, ann):
    name = unique("place")
    place = (await ann.call("location.create", name=name, unlisted=True))["location_id"]

    async def is_found():
        page = await api.call("location.search", query=name, limit=1)
        assert not page["has_more"]
        return bool(page["locations"])

    await ann.call("location.create", name=f"{name} clinic", unlisted=True)
    post_id = await ann.post(location_id=place, visibility="close_friends")
    assert not await is_found()
    await ann.call("post.update", post_id=post_id, visibility="public")
    assert await is_found()
    await ann.call("post.delete", post_id=post_id)
    assert not await is_found()
    await ann.call("location.create", name=name)
    assert await is_found()
