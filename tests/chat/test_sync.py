import asyncio

import pytest

from domain.chat.sync import resume_from
from storage.chat.records import MemberState
from tests.support.reference import ReferenceClient


@pytest.mark.parametrize(
    ("position", "first_seq", "head_seq", "expected"),
    [
        (5, 1, 9, 5),
        (9, 1, 9, 9),
        (10, 1, 9, None),
        (0, 7, 9, 6),
        (6, 7, 9, 6),
        (5, 7, 9, None),
        (1, 1, 10_001, 1),
        (1, 1, 10_002, None),
        (0, 20_000, 20_005, 19_999),
    ],
)
def test_where_a_replay_starts(position, first_seq, head_seq, expected):
    assert resume_from(position, MemberState(joined_seq=first_seq), head_seq) == expected


@pytest.mark.parametrize(("position", "expected"), [(0, None), (5, None), (6, 6), (8, 8)])
def test_history_from_before_joining_is_never_replayed(position, expected):
    assert resume_from(position, MemberState(joined_seq=7, with_history=True), 9) == expected


async def test_sync_gives_entries_for_named_chats_only(ann, bob):
    named, unnamed = await ann.private(bob), await ann.group(bob)
    messages = [await ann.send(named) for _ in range(3)]
    reply = await bob.call("sync", chats={named: 2, "unknown": 4})
    by_id = {item["chat"]["chat_id"]: item for item in reply["chats"]}
    assert [entry["message"] for entry in by_id[named]["entries"]] == messages[1:]
    assert (by_id[unnamed]["entries"], by_id[unnamed]["reset"], reply["left_chat_ids"]) == ([], False, ["unknown"])
    only = await bob.call("sync", chats={named: 4}, only=True, epoch=reply["epoch"])
    assert [(item["chat"]["chat_id"], item["entries"], item["reset"]) for item in only["chats"]] == [(named, [], False)]
    for request in ({"chats": {named: 5}}, {"chats": {named: 2}, "epoch": "another"}):
        (item,) = (await bob.call("sync", only=True, **request))["chats"]
        assert (item["reset"], item["entries"], item["has_more"]) == (True, [], False)


async def test_sync_pages_through_many_chats_and_long_gaps(ann, bob):
    ann, bob = ann.via(checked=False), bob.via(checked=False)
    chats = await asyncio.gather(*(ann.group(bob) for _ in range(4)))
    client = await ReferenceClient(bob).connect()
    await client.assert_equals_fresh_read()
    await client.disconnect()
    socket = await ann.connect()
    await asyncio.gather(*(socket.send(chat) for chat in chats for _ in range(600)))
    first_page = await bob.call("sync", chats=dict.fromkeys(chats, 1))
    assert first_page["has_more"] and first_page["chats"][0]["has_more"]
    await client.connect()
    await client.assert_equals_fresh_read()


async def test_every_chat_that_was_left_is_named_once_across_pages(ann, bob):
    chat = await ann.private(bob)
    strangers = [f"{number:04x}{'0' * 20}" for number in range(0, 65_000, 13)]
    assert await bob.pages("sync", "left_chat_ids", chats=dict.fromkeys([*strangers, chat], 1)) == strangers


async def test_no_hole_when_the_reader_keeps_dropping(ann, bob):
    chat = await ann.private(bob)
    client, socket = await ReferenceClient(bob.via(checked=False)).connect(), await ann.via(checked=False).connect()

    async def send_all():
        for number in range(500):
            await socket.send(chat, str(number))

    sending, drops = asyncio.create_task(send_all()), 0
    while not sending.done():
        await client.connect()
        await asyncio.wait([sending], timeout=0.03)
        drops += 1
    await sending
    await client.assert_equals_fresh_read()
    assert drops > 5 and await bob.texts(chat) == [str(number) for number in range(500)]


async def test_changes_made_while_away_are_replayed_as_they_are_now(ann, bob):
    chat = await ann.private(bob)
    edited, deleted, liked = [await ann.send(chat, text) for text in ("one", "two", "three")]
    client = await ReferenceClient(bob).connect()
    await client.assert_equals_fresh_read()
    await client.disconnect()
    await ann.on(edited, "message.edit", text="one, edited")
    await ann.on(deleted, "message.edit", text="regretted")
    await ann.on(deleted, "message.delete")
    await ann.on(liked, "message.react", emoji="👍")
    assert "regretted" not in str(await bob.call("sync", chats={chat: 4}))
    await client.connect()
    await client.assert_equals_fresh_read()
