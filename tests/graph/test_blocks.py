"""A block, on the surfaces outside the privacy table."""

import asyncio
from datetime import UTC, datetime

import pytest

from harness.waiting import until
from storage.jobs import Job
from storage.mongo import to_document
from tests.calls.helpers import act, ring, states, talking
from tests.support.clients import RefusedError, code_of
from tests.support.devices import android


async def test_only_the_blocker_sees_the_reason_and_unblocking_restores_nothing(ann, bob):
    await asyncio.gather(ann.to(bob, "user.follow"), bob.to(ann, "user.follow"), bob.to(ann, "close_friend.add"))
    await ann.to(bob, "user.block", reason=" spam ")
    await bob.to(ann, "user.block")
    assert [(user["user_id"], user["reason"]) for user in await ann.pages("blocked.list", "users")] == [
        (bob.id, "spam")
    ]
    assert [user["reason"] for user in await bob.pages("blocked.list", "users")] == [None]
    await ann.to(bob, "user.unblock")
    assert (await ann.to(bob, "user.follow"))["status"] == "blocked"
    await bob.to(ann, "user.unblock")
    assert (await ann.to(bob, "user.relationship"))["relationship"] == "none" and await bob.people(
        "close_friend.list"
    ) == []
    assert await code_of(ann.to(bob, "user.block", reason="x" * 256)) == "invalid"


@pytest.mark.parametrize("blocker_first", [True, False])
async def test_a_private_chat_stops_both_ways_on_every_node(ann, bob, other_node, blocker_first):
    one, other = (ann, bob) if blocker_first else (bob, ann)
    chat, socket = await ann.private(bob), await other.via(other_node).connect()
    message = await socket.send(chat)
    await one.to(other, "user.block")
    for client in (socket, one):
        assert (
            await code_of(client.send(chat)) == await code_of(client.call("chat.typing", chat_id=chat)) == "forbidden"
        )
        assert await code_of(client.on(message, "message.react", emoji="👍")) == "forbidden"
        assert await code_of(client.on(message, "message.pin")) == "forbidden"
    assert await code_of(socket.on(message, "message.edit", text="rude")) == "forbidden"
    assert await socket.expect("chat.entry", blocked=True) == {
        "chat_id": chat,
        "seq": 3,
        "kind": "chat",
        "blocked": True,
    }
    assert (await other.chat(chat))["blocked"] and await other.texts(chat) == ["hello"]
    await one.to(other, "user.unblock")
    await socket.send(chat)


async def test_a_chat_opened_while_the_block_is_stored_is_blocked(api, ann, other_node):
    async def race(other, pause):
        async def open_chat():
            await asyncio.sleep(pause)
            return await other.via(other_node).private(ann)

        chat, _ = await asyncio.gather(open_chat(), ann.to(other, "user.block"), return_exceptions=True)
        assert isinstance(chat, RefusedError) or await code_of(other.send(chat)) == "forbidden"
        await ann.to(other, "user.unblock")
        await other.send(await other.private(ann))

    for at, other in enumerate(await api.new_users(12)):
        await race(other, at * 0.002)


async def test_invitations_and_mentions_stop_and_a_shared_group_goes_on(ann, bob, eve, pushes):
    shared, anns = await eve.group(ann, bob), await ann.group()
    invite, token = await ann.call("chat.invite.create", chat_id=anns), await android(bob)
    await bob.to(ann, "user.block")
    for refused in (
        ann.private(bob),
        bob.private(ann),
        ann.group(bob),
        ann.call("chat.member.add", chat_id=anns, user_ids=[bob.id]),
        bob.call("chat.invite.join", code=invite["code"]),
        ann.to(bob, "friend_request.send"),
        ann.post(user_tags=[{"user_id": bob.id}]),
    ):
        assert await code_of(refused) == "not_found"
    assert (await ann.send(shared, "still here", mention_ids=[bob.id, eve.id]))["mention_ids"] == [eve.id]
    assert (await ann.call("post.create", caption=f"@{bob.user['username']}"))["mentions"] == []
    await until(eve.notifications)
    await eve.send(shared, "marker")
    assert (await pushes.expect(token)).data["actor_id"] == eve.id and await bob.texts(shared) == [
        "still here",
        "marker",
    ]


async def test_a_call_ends_and_no_other_rings(ann, bob, eve):
    group = await eve.group(ann, bob)
    call, anns, bobs = await talking(ann, bob)
    await ann.to(bob, "user.block")
    assert (await act(bob, "get", call))["status"] == "ended"
    assert await code_of(ring(bobs, call["chat_id"])) == await code_of(ring(anns, call["chat_id"])) == "forbidden"
    assert states(await ring(bobs, group)) == ["joined", "ringing"]


async def test_friends_see_presence_and_the_blocked_do_not(ann, bob, eve):
    await asyncio.gather(ann.to(bob, "user.follow"), bob.to(ann, "user.follow"), ann.private(eve))
    bobs, eves = await bob.connect(), await eve.connect()
    await ann.connect()
    await asyncio.gather(*(socket.expect("presence", user_id=ann.id, status="online") for socket in (bobs, eves)))
    assert len((await bob.call("presence.get", user_ids=[ann.id]))["presence"]) == 1
    await ann.to(eve, "user.block")
    await eves.expect("presence", user_id=ann.id, status="offline")
    await ann.call("user.update", status_text="secret")
    await bobs.expect("presence", status_text="secret")
    await eves.marker(bob)
    assert not eves.received("presence", status_text="secret") and await eve.call(
        "presence.get", user_ids=[ann.id]
    ) == {"presence": []}


async def test_notifications_comments_and_likes_go_and_the_counts_agree(ann, bob, eve):
    anns, bobs, eves = await ann.post(), await bob.post(), await eve.post()
    for one, other, post_id in ((ann, bob, bobs), (bob, ann, anns)):
        await one.to(other, "user.follow")
        await one.call("comment.create", post_id=post_id, text="hi")
        await asyncio.gather(one.call("post.like", post_id=post_id), one.call("post.like", post_id=eves))
    await eve.call("post.like", post_id=anns)
    comment = await bob.call("comment.create", post_id=eves, text="by Bob")
    await ann.to(bob, "user.block")
    assert [(await user.call("notification.count"))["unread_count"] for user in (ann, bob)] == [1, 0]
    assert [each["text"] for each in await ann.notifications()] == ["Eve liked your post"]
    assert await ann.pages("comment.list", "comments", post_id=eves) == []
    assert await ann.people("post.like.list", post_id=eves) == [ann.id]
    reply = {"post_id": eves, "parent_comment_id": comment["comment_id"], "text": "re"}
    assert await code_of(ann.call("comment.create", **reply)) == "not_found"
    await eve.call("comment.create", **reply)
    assert [(each["user"], each["text"]) for each in await ann.pages("comment.list", "comments", post_id=eves)] == [
        (None, None)
    ]


async def test_a_block_that_a_crash_cut_short_reaches_the_chat(world, launch):
    node = launch("--no-worker")
    ann, bob = await world.api(node).new_users(2)
    chat = await ann.private(bob)
    # What the transaction stores.
    node.db.ties.insert_many(
        {"_id": f"{one.id} {other.id}", "user_id": one.id, "other_id": other.id, side: datetime.now(UTC)}
        for one, other, side in ((ann, bob, "blocking"), (bob, ann, "blocked"))
    )
    node.db.jobs.insert_one(
        to_document(Job("j", "graph.block", {"user_id": ann.id, "other_id": bob.id}, datetime.now(UTC)))
    )
    launch(command="worker")
    await until(lambda: not node.db.jobs.find_one())
    assert await code_of(bob.send(chat)) == "forbidden"
