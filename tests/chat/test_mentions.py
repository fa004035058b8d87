"""Mentions that are read from the text, and that edits add and drop."""

import pytest

from harness.waiting import until
from tests.support.clients import code_of, unique
from tests.support.devices import android
from tests.support.load import projected
from tests.upkeep.helpers import succeeds


def at(user):
    return f"@{user.user['username']}"


async def mentions(user):
    return await user.notifications(notification_type="mention", unread=True)


async def unread(user, chat):
    return (await user.chat(chat))["unread_mentions"]


async def test_names_mention_members_when_the_sender_asks(api, ann, bob, eve):
    blocking = await api.new_user()
    chat, text = await ann.group(bob, blocking), f"{at(bob)}さん {at(eve)} {at(ann)} {at(blocking)}"
    await blocking.to(ann, "user.block")
    assert "mention_ids" not in await ann.send(chat, text)
    message = await ann.send(chat, text, mentions_from_text=True)
    assert message["mention_ids"] == [bob.id]
    assert [each["user_id"] for each in message["entities"]] == [bob.id, eve.id, ann.id]


@pytest.mark.parametrize("has_read", [False, True])
async def test_an_edit_that_adds_a_mention_notifies_once(ann, bob, server, pushes, has_read):
    chat = await ann.group(bob)
    message, token = await ann.send(chat, "Who brings tea?"), await android(bob)
    await bob.call("chat.read" if has_read else "chat.delivered", chat_id=chat, seq=message["seq"])
    edited = await ann.on(message, "message.edit", text=f"{at(bob)} brings tea", mention_ids=[bob.id])
    assert edited["mention_seqs"] == {bob.id: edited["updated_seq"]} and await unread(bob, chat) == 1
    (first,) = await until(lambda: mentions(bob))
    assert first["text"].endswith("brings tea")
    assert first["meta"].items() >= {"message_id": message["message_id"], "seq": message["seq"]}.items()
    await pushes.expect(token, notification_type="mention")

    await ann.on(message, "message.edit", text=f"{at(bob)} brings cake", mentions_from_text=True)
    await projected(server.db, chat)
    assert [each["version"] for each in await mentions(bob)] == [first["version"]] and await unread(bob, chat) == 1
    await bob.call("chat.read", chat_id=chat, seq=message["seq"])
    assert (await mentions(bob), await unread(bob, chat)) == ([], 0)

    for mention_ids in ([], [bob.id]):
        await ann.on(message, "message.edit", mention_ids=mention_ids)
    await projected(server.db, chat)
    assert (await mentions(bob), await unread(bob, chat)) == ([], 0)


@pytest.mark.parametrize("edit", [{"text": "Nobody"}, {"mention_ids": []}])
async def test_an_edit_that_drops_a_mention_withdraws_it(ann, bob, edit):
    chat, socket = await ann.group(bob), await bob.connect()
    message = await ann.send(chat, f"Tea, {at(bob)}?", mention_ids=[bob.id])
    told = await socket.expect("notification", notification_type="mention")
    assert "mention_ids" not in await ann.on(message, "message.edit", **edit)
    assert await unread(bob, chat) == 0
    await socket.expect("chat.state", chat_id=chat, unread_mentions=0, unread_count=1)
    await socket.expect("notification.state", removed_ids=[told["notification_id"]])
    assert await mentions(bob) == []


async def test_an_edit_keeps_mentions_whose_names_it_does_not_take_out(ann, bob, eve):
    chat, name = await ann.group(bob, eve), at(bob)
    message = await ann.send(chat, f"{name} and Eve", mention_ids=[bob.id, eve.id])
    await bob.call("user.update", username=unique())
    edited = await ann.on(message, "message.edit", text=f"Hello, {name}")
    assert edited["mention_ids"] == [bob.id, eve.id] and [each["user_id"] for each in edited["entities"]] == [bob.id]
    assert await code_of(ann.on(message, "message.edit")) == "invalid"


async def test_an_edit_tells_nobody_who_cannot_see_the_message(ann, bob, eve):
    chat = await ann.group(eve)
    message = await ann.send(chat, "Before Bob")
    await ann.call("chat.member.add", chat_id=chat, user_ids=[bob.id])
    await eve.to(ann, "user.block")
    assert await ann.on(message, "message.edit", mention_ids=[bob.id, eve.id]) == message


async def test_an_added_mention_goes_with_its_message_and_gives_way_to_an_earlier_one(world, launch):
    node = launch()
    ann, bob = await world.api(node).new_users(2)
    chat, socket = await ann.group(bob), await bob.connect()
    messages = [await ann.send(chat, text) for text in ("First", "Second")]
    await bob.call("chat.read", chat_id=chat, seq=messages[-1]["seq"])
    for message in messages:
        await ann.on(message, "message.edit", mention_ids=[bob.id])
    await socket.expect("chat.state", chat_id=chat, unread_mentions=2)
    await until(
        lambda: [each for each in socket.received("notification") if each["text"].endswith("you in A group: Second")]
    )
    await ann.on(messages[1], "message.delete")
    assert [each["meta"]["seq"] for each in await mentions(bob)] == [messages[0]["seq"]] and await unread(
        bob, chat
    ) == 1
    await ann.on(messages[0], "message.delete")
    await until(lambda: not node.db.notifications.find_one({"notification_type": "mention"}))
    assert await unread(bob, chat) == 0
    await succeeds("check", **node.variables)
