"""A read examines what it shows, and not all that is stored around it."""

import asyncio

import pytest

from tests.support.load import projected
from tests.support.profiling import profiled


@pytest.fixture
def api(world, own_server):
    return world.api(own_server)


async def examined(server, collection, call):
    """The reply, and how many of the collection's rows and index keys it took."""
    with profiled(server.variables) as commands:
        reply = await call
    own = [row for row in commands if row["ns"].endswith(f".{collection}")]
    assert own
    return reply, sum(max(row.get("docsExamined", 0), row.get("keysExamined", 0)) for row in own)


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
