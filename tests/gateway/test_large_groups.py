"""With many readers, one batch of entries waits for the next. That must not show."""

import asyncio
from types import SimpleNamespace

import pytest

from domain.chat.resolved import Resolved
from domain.core import clock
from domain.core.cards import UserCard
from gateway.routes import LocalUser, Routes
from harness.waiting import until
from storage.chat.records import MemberState, MessageEntry, entry_id


async def test_a_busy_large_group_keeps_its_order_and_its_borders(api):
    owner, leaver, newcomer, *others = [user.via(checked=False) for user in await api.new_users(25)]
    chat = await owner.group(leaver, *others)
    leaving, joining, *staying = await asyncio.gather(*(user.connect() for user in (leaver, newcomer, *others)))
    changed = asyncio.Event()

    async def keep_sending(socket):
        while not changed.is_set():
            await socket.send(chat)
        await socket.send(chat)

    async with asyncio.TaskGroup() as senders:
        for socket in staying[:5]:
            senders.create_task(keep_sending(socket))
        await leaving.entry(chat, 20)
        await owner.call("chat.member.remove", chat_id=chat, user_id=leaver.id)
        await owner.call("chat.member.add", chat_id=chat, user_ids=[newcomer.id])
        changed.set()

    head = (await owner.chat(chat))["head_seq"]
    await until(lambda: all(head in socket.seqs(chat) for socket in (joining, *staying)))
    await leaving.marker(owner)
    removal, addition = (entry["seq"] for entry in staying[0].received("chat.entry", chat_id=chat, kind="members"))
    assert all(socket.seqs(chat) == list(range(2, head + 1)) for socket in staying)
    assert leaving.seqs(chat) == list(range(2, removal + 1))
    assert joining.seqs(chat) == list(range(addition, head + 1))


def message(seq):
    entry = MessageEntry(entry_id("chat", seq), "chat", seq, "ann", str(seq), clock.now(), seq, 1, text="Hello")
    return Resolved(entry, entry, None, {"ann": UserCard("ann", "ann", "Ann", None, False)})


@pytest.mark.parametrize(("readers", "entries_per_write"), [(19, [1, 1, 1]), (20, [2, 1])])
async def test_a_batch_waits_for_one_other_and_only_among_many_readers(readers, entries_per_write):
    bus, background = SimpleNamespace(subscribe=lambda topic: None), SimpleNamespace(spawn=lambda work: work.close())
    routes, writes = Routes(None, None, bus, None, background), []
    route = routes.open("chat", 0)
    for number in range(readers):
        routes.add_reader(route, person := LocalUser(str(number)), MemberState(joined_seq=1))
    person.outboxes.append(SimpleNamespace(push=writes.append))
    for seq in (1, 2, 3):  # the fourth never comes
        routes.deliver("chat", [message(seq)], more_follow=True)
    await until(lambda: len(writes) == len(entries_per_write))
    assert [frames.count(b"chat.entry") for frames in writes] == entries_per_write


async def test_a_route_delivers_from_a_readers_joining_and_quotes_from_the_start_of_their_history():
    bus, background = SimpleNamespace(subscribe=lambda topic: None), SimpleNamespace(spawn=lambda work: work.close())
    routes, writes = Routes(None, None, bus, None, background), {1: [], 4: []}
    route = routes.open("chat", 2)
    for first_visible_seq, own in writes.items():
        person = LocalUser(str(first_visible_seq), [SimpleNamespace(push=own.append)])
        routes.add_reader(route, person, SimpleNamespace(joined_seq=4, first_visible_seq=first_visible_seq))
    reply = message(5)
    reply.quoted = message(1).entry
    routes.deliver("chat", [message(3), message(4), reply])
    for first_visible_seq, own in writes.items():
        frames = b"".join(own)
        assert frames.count(b"chat.entry") == 2
        assert (entry_id("chat", 1).encode() in frames) == (first_visible_seq == 1)
