import asyncio
import random

import pytest

from tests.support.clients import code_of
from tests.support.load import projected


async def test_marks_only_move_forward_and_never_past_the_head(ann, bob):
    chat = await ann.private(bob)
    for _ in range(4):
        await ann.send(chat)
    assert await bob.call("chat.delivered", chat_id=chat, seq=4) == {
        "read_seq": 0,
        "delivered_seq": 4,
        "unread_count": 4,
    }
    assert await bob.call("chat.read", chat_id=chat, seq=3) == {"read_seq": 3, "delivered_seq": 4, "unread_count": 2}
    assert await bob.call("chat.read", chat_id=chat, seq=2) == {"read_seq": 3, "delivered_seq": 4, "unread_count": 2}
    for operation in ("chat.read", "chat.delivered"):
        assert await code_of(bob.call(operation, chat_id=chat, seq=6)) == "invalid"
    await asyncio.gather(*(bob.call("chat.read", chat_id=chat, seq=seq) for seq in (5, 4, 3, 4)))
    seen = await ann.chat(chat)
    assert (seen["others_read_seq"], seen["others_delivered_seq"], (await bob.chat(chat))["unread_count"]) == (5, 5, 0)


async def test_sending_marks_nothing_read_unless_it_says_so(ann, bob):
    chat = await ann.private(bob)
    first, _ = await ann.send(chat), await ann.send(chat)
    await bob.send(chat, "from an outbox, a week late")
    assert (await bob.chat(chat))["unread_count"] == 2
    await bob.send(chat, read_seq=first["seq"])
    assert (await bob.chat(chat))["unread_count"] == 1


async def test_a_read_reaches_the_others_and_ones_own_devices(ann, bob, eve):
    chat = await ann.group(bob, eve)
    anns, bobs = await ann.connect(), await bob.connect()
    message = await ann.send(chat)
    await bob.call("chat.read", chat_id=chat, seq=2)
    assert (await anns.expect("chat.marks"))["marks"] == [{"user_id": bob.id, "read_seq": 2, "delivered_seq": 2}]
    assert (await bobs.expect("chat.state"))["unread_count"] == 0
    assert anns.received("chat.state") == []
    assert (await ann.chat(chat))["others_read_seq"] == 0  # Eve has not
    await eve.call("chat.read", chat_id=chat, seq=2)
    await ann.call("chat.read", chat_id=chat, seq=2)
    assert (await ann.chat(chat))["others_read_seq"] == 2
    readers = await ann.pages("message.reader.list", "users", chat_id=chat, message_id=message["message_id"], limit=1)
    assert [user["user_id"] for user in readers] == sorted([bob.id, eve.id])


async def test_many_delivered_marks_move_at_once(ann, bob, eve):
    chats = [await ann.group(bob) for _ in range(3)]
    foreign = await ann.private(eve)
    await bob.call("chat.delivered.many", chats=dict.fromkeys([*chats, foreign], 1))
    assert [(await ann.chat(chat))["others_delivered_seq"] for chat in [*chats, foreign]] == [1, 1, 1, 0]


@pytest.mark.parametrize("seed", [1, 2, 3])
async def test_unread_counts_equal_a_count_by_hand(ann, bob, eve, server, seed):
    choose, users = random.Random(seed), [ann, bob, eve]
    chat = await ann.group(bob, eve)
    existing, read, head = [], dict.fromkeys(users, 0), 1
    for step in range(80):
        user, action = choose.choice(users), choose.random()
        if action < 0.6:
            existing.append(await user.send(chat, mention_ids=[choose.choice(users).id]))
            head += 1
        elif action < 0.75 and existing:
            await ann.on(existing.pop(choose.randrange(len(existing))), "message.delete")
            head += 1
        else:
            read[user] = choose.randint(read[user], choose.randint(read[user], head))
            await user.call("chat.read", chat_id=chat, seq=read[user])
        if step % 40 == 39:
            await projected(server.db, chat)
        unread = [m for m in existing if m["seq"] > read[user] and m["sender"]["user_id"] != user.id]
        listed = await user.call("chat.list")
        assert listed["unread_total"] == listed["chats"][0]["unread_count"] == len(unread)
        assert listed["chats"][0]["unread_mentions"] == sum(user.id in m.get("mention_ids", ()) for m in unread)


async def test_only_members_are_mentioned(ann, bob, eve):
    message = await ann.send(await ann.group(bob), mention_ids=[bob.id, bob.id, eve.id, ann.id])
    assert message["mention_ids"] == [bob.id]
