"""Sockets, nodes and Redis that go away during a call."""

import asyncio
import contextlib
import signal
import time
from datetime import datetime

import pytest

from harness import databases
from harness.servers import SHORT_LEASES
from harness.waiting import until
from tests.calls.helpers import OFFER, act, outcome, records, ring, states, talking, when
from tests.support.clients import code_of
from tests.support.devices import android


def connected(call):
    return [participant["connected"] for participant in call["participants"]]


def seconds_of(stay):
    return (datetime.fromisoformat(stay["left_at"]) - datetime.fromisoformat(stay["joined_at"])).total_seconds()


async def test_a_short_drop_does_not_end_a_call(world, hasty):
    ann, bob = await world.api(hasty).new_users(2)
    call, anns, bobs = await talking(ann, bob)
    await (await bob.connect()).close()  # another tab
    fresh = await bob.connect()
    await bobs.close()
    assert connected(await anns.expect("call.state", version=3)) == [True, False]
    assert await code_of(act(anns, "signal", call, to_user_id=bob.id, description=OFFER)) == "conflict"
    back = await act(fresh, "accept", call, session_id=call["session_id"])
    assert back["participants"] == call["participants"] and back["session_id"] == call["session_id"]
    await asyncio.sleep(2.5)  # past the grace period
    await act(anns, "signal", call, to_user_id=bob.id, description=OFFER)
    await fresh.expect("call.signal")


async def test_time_counts_until_the_socket_closed(world, hasty):
    ann, bob = await world.api(hasty).new_users(2)
    began = time.monotonic()
    call, anns, bobs = await talking(ann, bob)
    await bobs.close()
    await anns.expect("call.state", version=3)
    longest = time.monotonic() - began
    ended = await anns.expect("call.state", status="ended")
    assert seconds_of(ended["participants"][1]) <= longest and ended["duration_seconds"] <= round(longest)
    assert (await records(ann, call["chat_id"]))[0]["duration_seconds"] == ended["duration_seconds"]


async def test_time_counts_until_a_silent_socket_was_last_heard(world, launch):
    ann, bob = await world.api(launch(HUBBUB_PING_SECONDS=2, HUBBUB_CALL_GRACE_SECONDS=1)).new_users(2)
    _, anns, bobs = await talking(ann, bob)
    bobs.websocket.send_str = lambda packet: asyncio.sleep(0)  # it answers no more pings
    assert (await anns.expect("call.state", status="ended"))["duration_seconds"] == 0


@pytest.mark.parametrize("then", ["nobody returns", "one hangs up", "one signs out", "one blocks"])
async def test_time_does_not_count_while_the_server_is_down(world, launch, then):
    node = launch(HUBBUB_CALL_GRACE_SECONDS=1, **SHORT_LEASES)
    ann, bob = await world.api(node).new_users(2)
    began = time.monotonic()
    call, *_ = await talking(ann, bob)
    answered = datetime.fromisoformat(call["answered_at"])
    await until(lambda: node.db.command("hello")["localTime"].timestamp() > answered.timestamp() + 2)
    node.kill()
    longest = time.monotonic() - began
    await until(lambda: time.monotonic() > began + longest + 3, 20)  # its lease lapses
    node.start()
    if then == "one hangs up":
        await act(ann, "leave", call)
    elif then == "one signs out":
        await bob.call("auth.logout")
    elif then == "one blocks":
        await bob.to(ann, "user.block")
    assert 1 <= (await records(ann, call["chat_id"]))[0]["duration_seconds"] <= round(longest)


async def test_each_stay_is_kept(ann, bob, eve):
    call, eves = await ring(await ann.connect(), await ann.group(bob, eve)), await eve.connect()
    await act(await bob.connect(), "accept", call)
    await act(eves, "accept", call)
    first = (await act(eves, "leave", call))["participants"][2]
    second = (await act(eves, "accept", call))["participants"][2]
    assert second["stays"] == [
        {"joined_at": first["joined_at"], "left_at": first["left_at"]},
        {"joined_at": second["joined_at"], "left_at": None},
    ]


async def test_answering_a_caller_who_has_gone_is_a_missed_call(world, hasty):
    ann, bob = await world.api(hasty).new_users(2)
    anns, bobs = await ann.connect(), await bob.connect()
    call = await ring(anns, await ann.private(bob))
    await anns.close()
    await bobs.expect("call.state", version=2)
    await act(bobs, "accept", call)
    ended = await when(bob, call, lambda now: now["ended_at"])
    assert (outcome(ended), states(ended)) == (("missed", "disconnected"), ["left", "missed"])
    assert (ended["answered_at"], ended["duration_seconds"]) == (None, None)
    await bobs.expect("notification", notification_type="call_missed")
    assert (await records(bob, call["chat_id"]))[0]["status"] == "missed"


async def test_a_session_moves_from_a_socket_that_still_looks_open(ann, bob, other_node):
    call, anns, stale = await talking(ann, bob)
    fresh = await bob.via(other_node).connect()
    await act(fresh, "accept", call, session_id=call["session_id"])
    assert await code_of(act(stale, "signal", call, to_user_id=ann.id, description=OFFER)) == "conflict"
    await stale.close()
    await act(anns, "signal", call, to_user_id=bob.id, description=OFFER)
    await fresh.expect("call.signal")
    assert connected(await act(ann, "get", call)) == [True, True]


async def test_someone_who_dropped_may_start_another_call_at_once(ann, bob, eve):
    call, anns, bobs = await talking(ann, bob)
    await bobs.close()
    await anns.expect("call.state", version=3)
    assert (await ring(await bob.connect(), await bob.private(eve)))["status"] == "ringing"
    assert outcome(await act(ann, "get", call)) == ("ended", "disconnected")


async def test_a_socket_that_closes_while_its_start_is_stored_does_not_keep_the_call(ann, bob):
    chat, socket = await ann.private(bob), await ann.connect()
    await socket.websocket.send_str(f'42["call.start",{{"chat_id":"{chat}","call_type":"audio"}}]')
    await socket.close()
    (call,) = await until(lambda: bob.pages("call.list", "calls"))
    await when(bob, call, lambda now: connected(now) == [False, False])


@pytest.mark.parametrize("how", ["sockets cut", "stop", "kill"])
async def test_nobody_is_busy_for_ever(world, launch, how):
    node = launch(HUBBUB_CALL_GRACE_SECONDS=1, **SHORT_LEASES)
    ann, bob, eve = await world.api(node).new_users(3)
    call, anns, bobs = await talking(ann, bob)
    if how == "sockets cut":
        await asyncio.gather(anns.close(), bobs.close())
    else:
        await asyncio.to_thread(getattr(node, how))
        node.start()
    await until(lambda: node.db.calls.find_one({"status": "ended", "end_reason": "disconnected"}), 20)
    assert states(await ring(await eve.connect(), await eve.private(bob))) == ["joined", "ringing"]
    assert [record["call_id"] for record in await records(ann, call["chat_id"])] == [call["call_id"]]


async def test_both_rebind_after_a_crash_of_the_server(world, launch):
    node = launch(**SHORT_LEASES)
    ann, bob = await world.api(node).new_users(2)
    call, *_ = await talking(ann, bob)
    node.kill()
    node.start()
    await when(ann, call, lambda now: connected(now) == [False, False])
    anns, bobs = await ann.connect(), await bob.connect()
    for socket, own in zip((anns, bobs), call["participants"], strict=True):
        back = await act(socket, "accept", call, session_id=own["session_id"])
    assert back["participants"] == call["participants"]
    await act(bobs, "signal", call, to_user_id=ann.id, description=OFFER)
    await anns.expect("call.signal")


async def test_another_node_finishes_what_a_dead_one_stored(world, launch, pushes):
    doomed, survivor = (launch("--no-worker", HUBBUB_RING_SECONDS=30, **pushes.variables) for _ in range(2))
    ann, bob = await world.api(doomed).new_users(2)
    token, socket = await android(bob), await bob.via(survivor).connect()
    call = await ring(await ann.connect(), await ann.private(bob))
    await socket.expect("notification")
    doomed.kill()
    # Back to what its insert stored.
    socket.events.clear()
    survivor.db.notifications.delete_many({})
    survivor.db.pushes.delete_many({})
    survivor.db.calls.update_one({}, [{"$set": {"told": {"$literal": {}}, "due_at": "$$NOW"}}])
    await socket.expect("call.state", call_id=call["call_id"], version=1)
    launch(command="worker", **pushes.variables)
    await pushes.expect(token, notification_type="call_incoming")
    survivor.db.calls.update_one({}, [{"$set": {"ring_until": "$$NOW", "due_at": "$$NOW"}}])
    await socket.expect("call.state", status="missed", end_reason="timeout")


async def test_a_node_that_was_only_paused_gets_its_people_back(world, launch):
    paused, other = launch(**SHORT_LEASES), launch(**SHORT_LEASES)
    ann, bob = await world.api(paused).new_users(2)
    call, anns, bobs = await talking(ann, bob.via(other))
    with contextlib.ExitStack() as pause:
        paused.process.send_signal(signal.SIGSTOP)
        pause.callback(paused.process.send_signal, signal.SIGCONT)
        assert connected(await bobs.expect("call.state", 15, version=3)) == [False, True]
    assert connected(await bobs.expect("call.state", version=4)) == [True, True]
    assert (await act(anns, "media", call, muted=True))["status"] == "active"


async def test_without_redis_a_signal_between_nodes_is_refused_and_the_call_still_ends(world, launch, tmp_path):
    redis = databases.redis_server(tmp_path).start()
    try:
        nodes = [launch(HUBBUB_REDIS_URL=f"redis://127.0.0.1:{redis.port}") for _ in range(2)]
        ann, bob = await world.api(nodes[0]).new_users(2)
        call, anns, _ = await talking(ann, bob.via(nodes[1]))
    finally:
        redis.kill()
    assert await code_of(act(anns, "signal", call, to_user_id=bob.id, description=OFFER)) == "unavailable"
    assert outcome(await act(bob.via(nodes[1]), "leave", call)) == ("ended", "hangup")
