"""What a turn costs (typing, a message, a delivered mark and a read mark), and how a busy node gathers turns."""

import asyncio
from collections import Counter

import pytest

from domain.core.settings import Settings, Timings
from domain.core.tick import Tick
from harness.waiting import until
from tests.support.clients import code_of
from tests.support.load import projected
from tests.support.profiling import DAILY_FIGURES, profiled

POLLED = "jobs", "log_writers", "account_changes", "calls", "meta", "attachments", *DAILY_FIGURES


def commands_of(rows):
    """By collection, as the node sent them: a poll is one command, and shards that each ran a part ran one."""
    on_shards = Counter((row["ns"].partition(".")[2], row["shard"]) for row in rows if not is_part_of_poll(row))
    return {name: max(n for (each, _), n in on_shards.items() if each == name) for name, _ in on_shards}


def is_part_of_poll(row):
    """A router gives each queue's part to the shards by itself, and then fetches its result."""
    command = row.get("originatingCommand", row["command"])
    return {"$limit": 1} in command.get("pipeline", []) or "$unionWith" in str(command)


def count_work(rows):
    return sum(count for name, count in commands_of(rows).items() if name not in POLLED)


async def pairs_on(world, node, count):
    users = await world.api(node).new_users(2 * count)
    chats = await asyncio.gather(*(ann.private(bob) for ann, bob in zip(users[::2], users[1::2], strict=True)))
    sockets = await asyncio.gather(*(user.connect() for user in users))
    return list(zip(chats, sockets[::2], sockets[1::2], strict=True))


async def take_turns(pairs):
    await asyncio.gather(*(ann.call("chat.typing", chat_id=chat) for chat, ann, _ in pairs))
    (seq,) = {sent["seq"] for sent in await asyncio.gather(*(ann.send(chat) for chat, ann, _ in pairs))}
    for operation, unread in (("chat.delivered", 1), ("chat.read", 0)):
        marks = await asyncio.gather(*(bob.call(operation, chat_id=chat, seq=seq) for chat, _, bob in pairs))
        assert {(each["delivered_seq"], each["unread_count"]) for each in marks} == {(seq, unread)}
    return seq


@pytest.mark.parametrize(("count", "most_commands"), [(1, 30), (60, 3)])
async def test_the_commands_of_a_turn(world, launch, count, most_commands):
    """With its projection, and its notification if that came before the read. A crowd shares nearly all of them."""
    node = launch(HUBBUB_TIMINGS="tick=0.3")
    pairs = await pairs_on(world, node, count)
    for _ in range(2):  # the first warms the node
        with profiled(node.variables) as rows:
            seq = await take_turns(pairs)
            for chat, *_ in pairs:
                await projected(node.db, chat)
    assert count_work(rows) <= most_commands * count, commands_of(rows)
    assert "chat_alerts" not in commands_of(rows)
    for chat, ann, bob in pairs:
        await bob.expect("chat.state", chat_id=chat, read_seq=seq, unread_count=0)
        assert [event["marks"][0]["read_seq"] == seq for event in ann.received("chat.marks")[-2:]] == [False, True]


async def test_the_commands_of_an_idle_node(launch, push_services):
    """Counted against the renewals of its lease, one a second, so that no clock is needed."""
    node = launch(**push_services.variables)

    async def renewals(count):
        seen = set()
        await until(lambda: seen.add(node.db.log_writers.find_one()["renewed_at"]) or len(seen) > count, 30)

    await renewals(2)
    with profiled(node.variables) as rows:
        await renewals(5)
    seconds = sum(row["ns"].endswith("log_writers") and row["op"] == "update" for row in rows)
    polls = Counter(row["shard"] for row in rows if "$unionWith" in str(row["command"]))
    assert sum(commands_of(rows).values()) + max(polls.values(), default=0) <= 11 * seconds, commands_of(rows)


@pytest.fixture
async def during_a_tick(world, launch):
    """A pair, on a node whose tick a crowd has begun and which does not end."""
    pair, *crowd = await pairs_on(world, launch(HUBBUB_TIMINGS="tick=600"), 12)
    waiting = [asyncio.ensure_future(each.call("chat.typing", chat_id=id)) for id, *both in crowd for each in both]
    await asyncio.wait(waiting, timeout=0.5)
    assert not all(each.done() for each in waiting)
    yield pair
    for each in waiting:
        each.cancel()


async def test_nothing_but_another_small_operation_waits_out_a_tick(during_a_tick):
    chat, ann, bob = during_a_tick
    _, sent = await asyncio.gather(ann.call("chat.typing", chat_id=chat), ann.send(chat))
    await bob.entry(chat, sent["seq"])
    assert len(bob.received("chat.typing")) == 1
    _, listed = await asyncio.gather(bob.call("chat.read", chat_id=chat, seq=sent["seq"]), bob.call("chat.list"))
    assert listed["unread_total"] == 0


async def test_a_sockets_lanes_share_a_tick_and_are_answered_in_order(during_a_tick):
    chat, ann, bob = during_a_tick
    seq = (await ann.send(chat))["seq"]
    await bob.expect("notification")
    calls = [
        asyncio.ensure_future(bob.call("feed.get")),
        asyncio.ensure_future(bob.call("chat.read", chat_id=chat, seq=seq)),
        asyncio.ensure_future(bob.call("chat.typing", chat_id=chat)),
        asyncio.ensure_future(bob.call("notification.count")),
    ]
    answered = []
    for call in calls:
        call.add_done_callback(answered.append)
    await asyncio.wait(calls, timeout=0.5)
    assert not ann.received("chat.typing") and not ann.received("chat.marks")
    await asyncio.gather(bob.call("chat.list"), *calls)
    assert answered == calls and calls[-1].result() == {"unread_count": 0, "badge": 0}


async def test_a_mark_behind_the_head_counts_alike_from_the_cache_and_from_the_log(world, launch):
    """Across a rejoin, one's own messages and entries that are no messages, and further back than a cache keeps."""
    ann, bob = await world.api(node := launch()).new_users(2)
    chat = await ann.group(bob)
    await bob.send(chat)
    await ann.call("chat.member.remove", chat_id=chat, user_id=bob.id)
    await ann.send(chat)
    await ann.call("chat.member.add", chat_id=chat, user_ids=[bob.id])
    sent = []
    for sender in (ann, bob, ann, ann) * 5:
        sent.append((sender, message := await sender.send(chat)))
        await ann.on(message, "message.react", emoji="👍")
    for at, (_, message) in enumerate(sent):
        marks = await bob.call("chat.read", chat_id=chat, seq=message["seq"])
        unread = sum(sender is ann for sender, _ in sent[at + 1 :])
        assert marks["unread_count"] == (await bob.chat(chat))["unread_count"] == unread
    assert node.db.chat_members.find_one({"user_id": bob.id})["read_others"] == 15


async def test_one_person_or_a_few_never_wait_and_a_crowd_starts_together():
    tick = Tick(Settings())
    assert [tick.join(person, "marks") for person in "abcdabcdaaaa"] == [None] * 12
    crowd = [tick.join(person, "marks") for person in "efa"]
    await crowd[0]
    assert all(each.done() for each in crowd)


async def test_feed_pages_start_between_the_ticks_of_marks():
    tick = Tick(Settings(timings=Timings(tick=2)))
    *_, mark = [tick.join(person, "marks") for person in "abcde"]
    await tick.join("f", "feed")
    assert not mark.done()


async def test_marks_that_share_a_write_keep_their_own_outcomes(world, launch):
    node = launch(HUBBUB_TIMINGS="tick=0.3")
    ann, stranger, *readers = await world.api(node).new_users(10)
    chat = await ann.group(*readers)
    first, second, third = [(await ann.send(chat))["seq"] for _ in range(3)]
    moves = ("chat.read", second), ("chat.delivered", third), ("chat.read", first)
    *_, refused, past_the_end = await asyncio.gather(
        *(reader.call(name, chat_id=chat, seq=seq) for name, seq in moves for reader in readers),
        code_of(stranger.call("chat.read", chat_id=chat, seq=first)),
        code_of(readers[0].call("chat.read", chat_id=chat, seq=third + 1)),
    )
    assert (refused, past_the_end) == ("not_found", "invalid")
    for reader in readers:
        shown = await reader.chat(chat)
        assert (shown["read_seq"], shown["delivered_seq"], shown["unread_count"]) == (second, third, 1)
    socket = await ann.connect()
    await ann.call("chat.read", chat_id=chat, seq=third)
    state = await socket.expect("chat.state")
    assert state == await ann.chat(chat) and (state["others_read_seq"], state["others_delivered_seq"]) == (
        second,
        third,
    )


async def test_a_private_chats_counts_are_read_from_its_head_by_a_node_that_never_saw_it(world, launch):
    node = launch()
    ann, bob = await world.api(node).new_users(2)
    chat = await ann.private(bob)
    sent = [await user.send(chat) for user in (ann, bob, ann, ann, bob, ann)]
    await projected(node.db, chat)
    assert [row["sent_count"] for row in node.db.chat_members.find()] == [1, 1]
    other = launch()
    assert [(await user.via(other).call("chat.list"))["unread_total"] for user in (ann, bob)] == [2, 4]
    assert (await bob.via(other).call("chat.read", chat_id=chat, seq=sent[2]["seq"]))["unread_count"] == 2
    await bob.via(other).send(chat)
    assert (await ann.chat(chat))["unread_count"] == 3
