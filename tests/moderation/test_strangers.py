from harness.waiting import until
from tests.calls.helpers import act, ring
from tests.support.clients import code_of


async def chat_ids(user, **fields):
    return [chat["chat_id"] for chat in (await user.call("chat.list", **fields))["chats"]]


async def test_a_strangers_message_waits_quietly_until_it_is_accepted(ann, bob, eve):
    await ann.call("user.update", messages_from="requests")
    await ann.to(bob, "user.follow")
    chat, socket, own = await eve.private(ann), await eve.connect(), await ann.connect()
    messages = [await eve.send(chat) for _ in range(5)]
    for attempt in (eve.send(chat), ring(socket, chat), eve.group(ann), eve.call("chat.request.accept", chat_id=chat)):
        assert await code_of(attempt) == "forbidden"
    await own.marker(bob)
    told = await until(ann.notifications)
    assert [each["text"] for each in told] == ["Bob: marker"] and (await ann.call("chat.list"))["unread_total"] == 1
    assert await chat_ids(ann, requests=True) == [chat] == await chat_ids(eve) and chat not in await chat_ids(ann)
    await ann.call("chat.read", chat_id=chat, seq=messages[-1]["seq"])
    waiting = await eve.chat(chat)
    assert (waiting["requested_of"], waiting["others_read_seq"]) == (ann.id, None)
    assert ann.id not in str(await eve.call("presence.get", user_ids=[ann.id]))
    await socket.marker(bob)
    assert not socket.received("chat.marks", chat_id=chat)

    assert (await ann.call("chat.request.accept", chat_id=chat))["requested_of"] is None
    await socket.expect("chat.entry", chat_id=chat, kind="chat", requested_of=None)
    assert await eve.send(chat) and chat in await chat_ids(ann) and await eve.group(ann)


async def test_answering_accepts_and_the_strict_setting_refuses(ann, bob, eve):
    await ann.call("user.update", messages_from="requests")
    chat = await bob.private(ann)
    await ann.send(chat)
    await ann.call("user.update", messages_from="followed")
    assert (await bob.chat(chat))["requested_of"] is None and await bob.private(ann) == chat
    assert await code_of(eve.private(ann)) == "forbidden"
    assert await eve.send(await ann.private(eve))


async def test_who_may_call(ann, bob, eve):
    await ann.call("user.update", calls_from="followed")
    chat, group, socket = await eve.private(ann), await eve.group(ann, bob), await eve.connect()
    assert await code_of(ring(socket, chat)) == "forbidden"
    call = await ring(socket, group)
    assert [each["user"]["user_id"] for each in call["participants"]] == [eve.id, bob.id]
    await act(eve, "leave", call)
    await ann.to(eve, "user.follow")
    await act(eve, "leave", await ring(socket, chat))
    await ann.call("user.update", calls_from="nobody")
    assert await code_of(ring(socket, chat)) == "forbidden"
