"""A chat gives others rights over someone only once that person has chosen it."""

import asyncio
import contextlib
import json

import pytest

from harness.waiting import until
from tests.calls.helpers import act, ring
from tests.support.clients import RefusedError, code_of, unique


async def sees(viewer, user):
    return bool((await viewer.call("presence.get", user_ids=[user.id]))["presence"])


@pytest.mark.parametrize("choice", ["write", "accept"])
async def test_an_unanswered_chat_shows_no_presence(ann, bob, eve, choice):
    chat, socket = await eve.private(ann), await eve.connect()
    await ann.call("user.update", status_text="Before")
    await socket.marker(bob)
    assert not socket.received("presence", user_id=ann.id) and not await sees(eve, ann)
    assert await sees(ann, eve)
    await (ann.send(chat) if choice == "write" else ann.call("chat.request.accept", chat_id=chat))
    assert await sees(eve, ann)
    await ann.call("user.update", status_text="After", messages_from="followed")
    await socket.expect("presence", status_text="After")
    assert await eve.send(chat) and await eve.group(ann)


async def test_a_group_shows_the_presence_only_of_those_who_chose_it(api, ann, bob, eve):
    group, joiner = await eve.group(ann, bob), await api.new_user()
    await joiner.call("chat.invite.join", code=(await eve.call("chat.invite.create", chat_id=group))["code"])
    await ann.to(eve, "user.block")
    assert [await sees(bob, each) for each in (ann, eve, joiner)] == [False, True, True]
    await ann.send(group)
    assert await sees(bob, ann) and not await sees(eve, ann)
    await joiner.call("chat.member.remove", chat_id=group, user_id="me")
    await eve.call("chat.member.add", chat_id=group, user_ids=[joiner.id])
    assert not await sees(bob, joiner)


async def test_a_former_friend_is_not_left_online_by_an_unanswered_chat(ann, eve):
    await eve.private(ann)
    await ann.to(eve, "user.follow")
    await eve.to(ann, "user.follow")
    socket = await eve.connect()
    await ann.connect()
    await socket.expect("presence", user_id=ann.id, status="online")
    await ann.to(eve, "user.unfollow")
    await socket.expect("presence", user_id=ann.id, status="offline")


@pytest.mark.parametrize(
    ("narrow", "wide"),
    [
        ({"messages_from": "followed"}, {"messages_from": "everyone"}),
        ({"visibility": "friends-only"}, {"visibility": "public"}),
    ],
)
async def test_narrowing_shuts_an_unanswered_chat_on_every_node(ann, eve, other_node, narrow, wide):
    eve = eve.via(other_node)
    chat, socket = await eve.private(ann), await eve.connect()
    await eve.send(chat)
    await ann.call("user.update", **narrow)
    for attempt in (eve.send(chat), ring(socket, chat), eve.group(ann)):
        assert await code_of(attempt) == "forbidden"
    await ann.call("user.update", **wide)
    await act(eve, "leave", await ring(socket, chat))
    await ann.call("user.update", **narrow)
    await ann.send(chat)
    assert await eve.send(chat)


async def test_narrowing_to_requests_makes_an_unanswered_chat_one(ann, eve):
    chat = await eve.private(ann)
    await ann.call("user.update", messages_from="requests")
    assert [each["chat_id"] for each in (await ann.call("chat.list", requests=True))["chats"]] == [chat]
    for _ in range(5):
        await eve.send(chat)
    assert await code_of(eve.send(chat)) == await code_of(eve.group(ann)) == "forbidden"


async def test_the_right_that_a_follow_gave_ends_with_it(ann, eve):
    await ann.call("user.update", messages_from="followed")
    await ann.to(eve, "user.follow")
    chat = await eve.private(ann)
    await ann.to(eve, "user.unfollow")
    assert await code_of(eve.send(chat)) == "forbidden"
    await ann.to(eve, "user.follow")
    await eve.send(chat)
    await ann.to(eve, "user.block")
    await ann.to(eve, "user.unblock")
    assert await code_of(eve.send(chat)) == "forbidden"


async def test_a_strangers_group_goes_quiet_on_narrowing_until_it_is_chosen(server, ann, bob, eve):
    await ann.to(bob, "user.follow")
    strangers, bobs, socket = await eve.group(ann), await bob.group(ann, eve), await ann.connect()
    await ann.call("user.update", messages_from="requests")
    unwanted = await eve.send(strangers, "Unwanted")
    await until(lambda: server.db.chats.find_one({"_id": strangers, "projected_seq": unwanted["seq"]}))
    await until(lambda: not server.db.chat_alerts.find_one({"_id": strangers}))
    await eve.send(bobs, "Welcome")
    await socket.expect("notification")
    assert [each["meta"]["chat_id"] for each in await ann.notifications()] == [bobs]
    await ann.call("chat.request.accept", chat_id=strangers)
    await eve.send(strangers)
    await until(lambda: [each for each in socket.received("notification") if each["meta"]["chat_id"] == strangers])


async def test_an_imported_chat_counts_for_those_who_wrote_in_it(api, ann, bob, eve):
    await ann.call("user.update", messages_from="followed")
    rows = [
        {"type": "chat", "id": unique(), "chat_type": "private", "members": [ann.id, each.id]} for each in (bob, eve)
    ]
    message = {"type": "message", "text": "Long ago", "created_at": "2020-01-01T00:00:00Z"}
    rows += [message | {"chat": rows[0]["id"], "sender": ann.id}, message | {"chat": rows[1]["id"], "sender": eve.id}]
    _, report = await api.admin.raw("POST", "/api/v1/admin/import", data="\n".join(map(json.dumps, rows)))
    assert report["messages"]["created"] == 2
    assert await sees(bob, ann) and await bob.send(await bob.private(ann))
    assert not await sees(eve, ann) and await code_of(eve.send(await eve.private(ann))) == "forbidden"


@pytest.fixture
async def asking(ann, eve):
    """The first message of Eve's request to Ann."""
    await ann.call("user.update", messages_from="requests")
    return await eve.send(await eve.private(ann), "May I?")


async def test_a_requester_does_not_see_typing(ann, bob, eve, asking):
    socket = await eve.connect()
    await ann.call("chat.typing", chat_id=asking["chat_id"])
    await socket.marker(bob)
    assert socket.received("chat.typing") == []


@pytest.mark.parametrize(
    ("operation", "fields"), [("chat.request.decline", {}), ("chat.state.update", {"archived": True})]
)
async def test_declining_stops_the_sender_until_it_is_taken_back(ann, eve, asking, operation, fields):
    chat, socket = asking["chat_id"], await eve.connect()
    declined = await ann.call(operation, chat_id=chat, **fields)
    for attempt in (eve.send(chat), eve.on(asking, "message.edit", text="Please"), eve.on(asking, "message.pin")):
        assert await code_of(attempt) == "forbidden"
    assert await socket.entry(chat, declined["head_seq"]) == {"chat_id": chat, "seq": asking["seq"] + 1, "kind": "skip"}
    assert (await ann.call("chat.list", requests=True))["chats"] == []
    await ann.call("user.update", messages_from="everyone")
    assert await code_of(eve.send(await eve.private(ann))) == "forbidden"
    assert (await eve.on(asking, "message.delete"))["deleted_at"]
    await ann.call("chat.state.update", chat_id=chat, archived=False)
    assert await eve.send(chat)


async def test_only_a_waiting_request_can_be_declined(ann, bob, eve, asking):
    chat = asking["chat_id"]
    assert await code_of(bob.call("chat.request.decline", chat_id=chat)) == "not_found"
    assert await code_of(eve.call("chat.request.decline", chat_id=chat)) == "conflict"
    await ann.call("chat.request.decline", chat_id=chat)
    await ann.call("chat.request.accept", chat_id=chat)
    assert await code_of(ann.call("chat.request.decline", chat_id=chat)) == "conflict"
    assert await eve.send(chat)


async def test_friendship_accepts_a_request(ann, eve, asking):
    chat = asking["chat_id"]
    await ann.call("chat.state.update", chat_id=chat, archived=True)
    await eve.to(ann, "user.follow")
    assert (await eve.chat(chat))["requested_of"] == ann.id
    await ann.to(eve, "user.follow")
    assert (await eve.chat(chat))["requested_of"] is None and await eve.send(chat)


async def test_a_strangers_group_is_out_of_the_feed_and_sees_no_marks_while_they_are_refused(ann, eve):
    chat = await eve.group(ann)
    post_id, message = await eve.post(group_id=chat), await eve.send(chat)
    await ann.call("chat.read", chat_id=chat, seq=message["seq"])
    await eve.send(chat)

    async def rights():
        readers = (await eve.on(message, "message.reader.list"))["users"]
        return {
            post_id in await ann.feed(),
            (await eve.chat(chat))["others_read_seq"] == message["seq"],
            bool(readers),
            (await ann.call("notification.count"))["badge"] == 1,
        }

    assert await rights() == {True}
    await ann.call("user.update", messages_from="followed")
    assert await rights() == {False}
    await ann.to(eve, "user.follow")
    assert await rights() == {True}
    await ann.to(eve, "user.unfollow")
    assert await rights() == {False}
    await ann.call("chat.request.accept", chat_id=chat)
    assert await rights() == {True}


async def test_the_group_of_someone_whose_chat_one_chose_goes_on_notifying(ann, bob):
    await ann.private(bob)
    chat, socket = await bob.group(ann), await ann.connect()
    await ann.call("user.update", messages_from="followed")
    await bob.send(chat)
    await socket.expect("notification", entity_id=chat)
    await ann.to(bob, "user.block")
    assert (await ann.call("notification.count"))["badge"] == 0


async def test_a_group_made_just_as_one_narrows_is_refused_or_quiet(api, eve):
    async def race(ann):
        with contextlib.suppress(RefusedError):
            chat, _ = await asyncio.gather(eve.group(ann), ann.call("user.update", messages_from="followed"))
            await eve.send(chat)
        return (await ann.call("notification.count"))["badge"]

    assert [await race(await api.new_user()) for _ in range(10)] == [0] * 10


async def test_calling_someone_chooses_their_chat(ann, eve):
    chat = await eve.private(ann)
    await ann.call("user.update", messages_from="followed")
    assert await code_of(eve.send(chat)) == "forbidden"
    await (await ann.connect()).call("call.start", chat_id=chat, call_type="audio")
    await eve.send(chat)
