"""A read examines what it shows, and not all that is stored around it."""

import asyncio
from collections import Counter
from datetime import UTC, datetime, timedelta

import pytest

from tests.support.load import projected
from tests.support.profiling import examined, profiled


@pytest.fixture
def api(world, own_server):
    return world.api(own_server)


@pytest.mark.parametrize("direction", [{}, {"after_seq": 0}])
async def test_a_page_of_history_passes_over_edits_and_reactions(ann, bob, own_server, direction):
    chat, socket = await ann.group(bob), await ann.connect()
    for text in "one", "two", "three":
        message = await socket.send(chat, text)
        for number in range(30):
            await socket.on(message, "message.edit", text=f"{text} {number}")
            await socket.on(message, "message.react", emoji="👍🎉"[number % 2])
    await ann.call("chat.update", chat_id=chat, title="Renamed")
    await projected(own_server.db, chat)
    page, count = await examined(own_server, "messages", bob.call("message.list", chat_id=chat, **direction))
    oldest_first = page["messages"] if direction else page["messages"][::-1]
    assert [message["text"] for message in oldest_first] == [None, "one 29", "two 29", "three 29", None]
    assert count < 20


@pytest.mark.parametrize("direction", [{}, {"after_seq": 0}, {"before_seq": 150}])
async def test_a_page_of_history_stops_when_it_is_full(ann, own_server, direction):
    chat, socket = await ann.group(), await ann.connect()
    await asyncio.gather(*(socket.send(chat) for _ in range(300)))
    await projected(own_server.db, chat)
    page, count = await examined(own_server, "messages", ann.call("message.list", chat_id=chat, **direction))
    assert len(page["messages"]) == 20 and count < 40


async def test_a_search_reads_only_the_chats_that_can_reach_its_page(ann, bob, own_server):
    db, chats = own_server.db, [await ann.group(bob) for _ in range(40)]
    for minutes_ago, chat in enumerate(reversed(chats)):
        await asyncio.gather(*(ann.send(chat, f"plan {minutes_ago}") for _ in range(3)))
    for minutes_ago, chat in enumerate(reversed(chats)):
        await projected(db, chat)
        then = datetime.now(UTC) - timedelta(minutes=minutes_ago)
        db.chats.update_one({"_id": chat}, {"$set": {"last_activity_at": then}})
        for collection in db.messages, db.message_terms:
            collection.update_many({"chat_id": chat}, {"$set": {"created_at": then}})
    for collection in "message_terms", "messages":
        page, count = await examined(own_server, collection, bob.call("message.search", query="plan", limit=4))
        assert [message["text"] for message in page["messages"]] == ["plan 0"] * 3 + ["plan 1"]
        assert count < (60 if collection == "message_terms" else 20)
    found = await bob.pages("message.search", "messages", query="plan", limit=32)
    assert [message["text"] for message in found] == [f"plan {number // 3}" for number in range(120)]


async def test_sync_reads_each_chat_and_its_one_new_message_once_unless_they_are_cached(world, launch):
    ann, bob = await world.api(node := launch()).new_users(2)
    chats = await asyncio.gather(*(ann.group(bob) for _ in range(30)))
    sent = await asyncio.gather(*(ann.send(chat) for chat in sorted(chats)))
    for chat in chats:
        await projected(node.db, chat)
    for server, reads in ((node, 0), (launch(), 30)):
        with profiled(node.variables) as commands:
            synced = await bob.via(server).call("sync", chats=dict.fromkeys(chats, 1))
        assert [entry["message"] for each in synced["chats"] for entry in each["entries"]] == sent
        rows = Counter()
        for command in commands:
            rows[command["ns"].partition(".")[2]] += command.get("docsExamined", 0)
        assert (rows["chats"], rows["messages"]) == (reads, reads) and rows["chat_members"] < 125


async def test_the_admins_list_of_chats_reads_only_its_page(ann, own_server):
    chats = await asyncio.gather(*(ann.group() for _ in range(60)))
    await ann.send(chats[0])
    await projected(own_server.db, chats[0])
    first, count = await examined(own_server, "chats", ann.admin.call("admin.chat.list", limit=5))
    assert first["chats"][0]["chat_id"] == chats[0] and count < 20
    second, count = await examined(
        own_server, "chats", ann.admin.call("admin.chat.list", limit=5, cursor=first["next_cursor"])
    )
    assert len({chat["chat_id"] for chat in first["chats"] + second["chats"]}) == 10 and count < 20
