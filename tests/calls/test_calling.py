import asyncio
import contextlib
import random

import pytest

from harness.waiting import until
from tests.calls.helpers import OFFER, act, outcome, records, ring, states, talking
from tests.support.clients import RefusedError, code_of, refusal


async def test_a_call_rings_every_device_and_one_answer_wins(ann, bob, other_node):
    chat, caller = await ann.private(bob), await ann.connect()
    devices = [await bob.via(node).connect() for node in (bob.server, other_node, other_node)]
    call = await ring(caller, chat, call_type="video")
    assert (call["status"], states(call)) == ("ringing", ["joined", "ringing"])
    assert call.pop("session_id") == call["participants"][0]["session_id"]
    assert [await device.expect("call.state") for device in devices] == [call] * 3
    assert (await bob.call("sync"))["calls"] == [call]

    answers = await asyncio.gather(*(act(device, "accept", call) for device in devices), return_exceptions=True)
    assert sorted(answer.code if isinstance(answer, RefusedError) else "won" for answer in answers) == [
        "conflict"
    ] * 2 + ["won"]
    for socket in (caller, *devices):
        active = await socket.expect("call.state", status="active", version=2)
        assert [participant["join_order"] for participant in active["participants"]] == [1, 2]

    await act(bob, "media", call, muted=True, camera_on=False, screen_sharing=True)
    own = (await caller.expect("call.state", version=3))["participants"][1]
    assert (own["muted"], own["camera_on"], own["screen_sharing"]) == (True, False, True)
    await asyncio.sleep(1)
    ended, same = await asyncio.gather(act(ann, "leave", call), act(bob.via(other_node), "leave", call))
    assert ended == same == await devices[1].expect("call.state", status="ended") and ended["duration_seconds"] >= 1
    summary = {name: ended[name] for name in ("call_id", "call_type", "status", "end_reason", "duration_seconds")}
    assert await records(bob, chat) == [summary] and (await bob.chat(chat))["unread_count"] == 0
    assert (await devices[1].expect("chat.entry", kind="chat"))["system"]["system_event"]["call"] == summary
    assert (await bob.call("sync"))["calls"] == [] and await bob.pages("call.list", "calls") == [ended]


async def test_crossed_calls_become_one(server, ann, bob, other_node):
    chat, sockets = await ann.private(bob), [await ann.connect(), await bob.via(other_node).connect()]
    for _ in range(50):
        first, second = await asyncio.gather(*(ring(socket, chat) for socket in sockets))
        assert first["call_id"] == second["call_id"] and {first["status"], second["status"]} == {"ringing", "active"}
        assert outcome(await act(ann, "leave", first)) == ("ended", "hangup")
    assert len(await records(ann, chat, 50)) == len(await ann.pages("call.list", "calls", limit=7)) == 50
    assert not server.db.notifications.find_one(
        {"user_id": {"$in": [ann.id, bob.id]}, "notification_type": "call_missed"}
    )


async def test_busy_is_a_missed_call_and_nobody_is_in_two(ann, bob, eve):
    call, anns, bobs = await talking(ann, bob)
    chat, eves = await eve.private(bob), await eve.connect()
    busy = await ring(eves, chat)
    assert (outcome(busy), states(busy)) == (("missed", "busy"), ["left", "busy"])
    assert (await bobs.expect("notification", notification_type="call_missed"))["text"] == "Eve: Missed call"
    assert "another call" in (await refusal(ring(bobs, chat)))["message"]
    await act(anns, "leave", call)

    first, second = await ring(eves, chat), await ring(anns, call["chat_id"])
    other = await bob.connect()
    answers = await asyncio.gather(act(bobs, "accept", first), act(other, "accept", second), return_exceptions=True)
    assert sorted(isinstance(answer, RefusedError) for answer in answers) == [False, True]


async def test_a_retried_start_gives_the_first_call(ann, bob):
    chat, lost, socket = await ann.private(bob), await ann.connect(), await ann.connect()
    first = await ring(lost, chat, idempotency_key="k")
    assert await code_of(ring(socket, chat)) == "conflict"
    again = await ring(socket, chat, idempotency_key="k")
    assert (again["call_id"], again["session_id"]) == (first["call_id"], first["session_id"])
    await act(bob, "decline", first)
    assert outcome(await ring(socket, chat, idempotency_key="k")) == ("declined", "declined")
    assert len(await ann.pages("call.list", "calls")) == 1


async def test_a_late_retry_neither_rejoins_nor_rings_again(ann, bob, eve):
    chat, (anns, bobs, eves) = await ann.group(bob, eve), [await user.connect() for user in (ann, bob, eve)]
    call = await ring(anns, chat, idempotency_key="k")
    await ring(bobs, chat, idempotency_key="k")
    await act(eves, "accept", call)
    await act(ann, "leave", call)
    assert states(await ring(anns, chat, idempotency_key="k"))[0] == "left"
    await act(anns, "accept", call)
    await act(bob, "leave", call)
    await act(bobs, "accept", call)
    await act(ann, "leave", call)
    ended = await act(eve, "leave", call)
    assert (await ring(bobs, chat, idempotency_key="k"))["version"] == ended["version"]


async def test_pestering_and_floods_of_signals_are_limited(world, launch):
    ann, bob, eve = await world.api(launch(HUBBUB_RATE_LIMITS="on")).new_users(3)
    chat, socket = await eve.private(bob), await eve.connect()
    for _ in range(10):
        await act(eve, "leave", await ring(socket, chat))
    assert "unanswered" in (await refusal(ring(socket, chat)))["message"]
    call, anns, _ = await talking(ann, bob)
    large = {"to_user_id": bob.id, "description": {"type": "offer", "sdp": "x" * 65_000}}
    sent = await asyncio.gather(*(act(anns, "signal", call, **large) for _ in range(16)), return_exceptions=True)
    assert 9 <= sent.count({}) <= 12 and sent[-1].code == "rate_limited"


async def test_signals_go_in_order_and_only_between_bound_sockets(ann, bob, eve, other_node):
    call, anns, bobs = await talking(ann, bob.via(other_node))
    unbound = [await ann.connect(), await bob.connect()]
    candidates = [
        {"candidate": f"candidate:{n}", "sdpMid": "0", "sdpMLineIndex": 0, "usernameFragment": None} for n in range(60)
    ]
    signals = [{"description": OFFER}, *({"candidate": each} for each in [*candidates, {"candidate": ""}, None])]
    await asyncio.gather(*(act(bobs, "signal", call, to_user_id=ann.id, **signal) for signal in signals))
    await until(lambda: len(anns.received("call.signal")) == len(signals))
    sender = {"call_id": call["call_id"], "from_user_id": bob.id, "session_id": call["session_id"]}
    assert anns.received("call.signal") == [sender | signal for signal in signals]
    for socket in unbound:
        await socket.marker(eve)
        assert socket.received("call.signal") == []


async def test_wrong_signals_are_refused_and_change_nothing(api, ann, bob, eve):
    outsider = await api.new_user()
    chat, (anns, bobs, eves, outside) = (
        await ann.group(bob, eve),
        [await u.connect() for u in (ann, bob, eve, outsider)],
    )
    call = await act(bobs, "accept", await ring(anns, chat))
    for socket, fields, code in [
        (outside, {"description": OFFER}, "not_found"),
        (eves, {"description": OFFER}, "conflict"),
        (await bob.connect(), {"description": OFFER}, "conflict"),
        (bobs, {"description": OFFER, "to_user_id": eve.id}, "conflict"),
        (bobs, {"description": OFFER, "to_user_id": bob.id}, "conflict"),
        (bobs, {"description": {"type": "offer", "sdp": "x" * 65_537}}, "invalid"),
        (bobs, {"description": {"type": "offer", "sdp": "\x01" * 20_000}}, "invalid"),
        (bobs, {"description": {"type": "offer"}}, "invalid"),
        (bobs, {"description": {"type": "hello"}}, "invalid"),
        (bobs, {"candidate": {"candidate": "x" * 3000}}, "invalid"),
        (bobs, {"description": OFFER, "candidate": {"candidate": ""}}, "invalid"),
        (bobs, {}, "invalid"),
    ]:
        assert await code_of(act(socket, "signal", call, **{"to_user_id": ann.id, **fields})) == code
    for operation in ("accept", "decline", "leave", "media", "get"):
        assert await code_of(act(outside, operation, call)) == "not_found"
    assert await code_of(ring(outside, chat)) == await code_of(act(bobs, "get", {"call_id": "none"})) == "not_found"
    assert (await ann.raw("POST", f"/api/v1/calls/{call['call_id']}/accept"))[0] == 404
    await act(bobs, "signal", call, to_user_id=ann.id, description={"type": "offer", "sdp": "x" * 65_536})
    await anns.expect("call.signal")
    assert len(anns.received("call.signal")) == 1 and (await act(ann, "get", call))["version"] == call["version"]
    assert outside.received("call.state") == []


async def test_a_group_call_takes_eight_and_people_come_and_go(api, ann):
    others = await api.new_users(8)
    chat, sockets = await ann.group(*others), [await user.connect() for user in others]
    call = await ring(await ann.connect(), chat)
    assert states(await act(others[0], "decline", call)) == ["joined", "declined"] + ["ringing"] * 7
    await asyncio.gather(*(act(socket, "accept", call) for socket in sockets[1:]))
    assert "at most 8" in (await refusal(act(sockets[0], "accept", call)))["message"]
    assert (await act(ann, "leave", call))["status"] == "active"
    late = await ring(sockets[0], chat, call_type="video")
    assert (late["call_id"], late["call_type"], late["participants"][1]["join_order"]) == (call["call_id"], "audio", 9)
    for user in others[:-1]:
        last = await act(user, "leave", call)
    assert outcome(last) == ("ended", "hangup") and states(last) == ["left"] * 9


async def test_a_large_group_rings_only_those_named_and_anyone_may_join(api, ann, bob, eve):
    chat, socket = await ann.group(bob, eve, *await api.new_users(49)), await eve.connect()
    call = await ring(await ann.connect(), chat, ring_ids=[bob.id, "a stranger"])
    assert states(await socket.expect("call.state")) == ["joined", "ringing"]
    assert [live["call_id"] for live in (await eve.call("sync"))["calls"]] == [call["call_id"]]
    assert states(await act(socket, "accept", call)) == ["joined", "ringing", "joined"]
    await act(ann, "leave", call)
    await act(eve, "leave", call)
    assert (await refusal(ring(socket, chat, ring_ids=["a typo"])))["field"] == "ring_ids"
    assert states(await ring(socket, chat)) == ["joined"]


async def test_only_those_who_may_post_start_a_call_and_not_alone(ann, bob):
    chat, socket = await ann.group(bob), await bob.connect()
    await ann.call("chat.update", chat_id=chat, admins_only=True)
    assert await code_of(ring(socket, chat)) == "forbidden"
    assert await code_of(ring(socket, await bob.group())) == "conflict"
    await ring(await ann.connect(), chat)
    assert (await ring(socket, chat))["status"] == "active"


async def test_removal_from_the_chat_ends_ones_part_at_once_on_every_node(api, ann, bob, eve, other_node):
    chat, anns, bobs, eves = (
        await ann.group(bob, eve),
        await ann.connect(),
        await bob.connect(),
        await eve.via(other_node).connect(),
    )
    call = await ring(anns, chat)
    await act(bobs, "accept", call)
    await act(eves, "accept", call)
    await ann.call("chat.member.remove", chat_id=chat, user_id=eve.id)
    assert await code_of(act(eves, "signal", call, to_user_id=ann.id, description=OFFER)) == "not_found"
    assert await code_of(act(anns, "signal", call, to_user_id=eve.id, description=OFFER)) == "conflict"
    assert states(await eves.expect("call.state", version=4)) == ["joined", "joined", "left"]
    assert [len((await user.call("sync"))["calls"]) for user in (bob, eve)] == [1, 0]
    await act(bob, "leave", call)
    await eves.marker(ann)
    assert eves.received("call.state", status="ended") == [] == await eve.pages("call.list", "calls")
    await ann.call("chat.member.add", chat_id=chat, user_ids=[eve.id])
    assert await code_of(act(eve, "get", call)) == "not_found"


@pytest.mark.parametrize("seed", [1, 2])
async def test_random_events_on_two_nodes_leave_one_live_call_a_chat_and_all_end(world, hasty, launch, seed):
    choose, nodes = random.Random(seed), [hasty, launch(**hasty.variables)]
    people = await world.api(hasty).new_users(4)
    group = await people[0].group(*people[1:])
    chats = {user: [group] + [await user.private(other) for other in people if other is not user] for user in people}
    everywhere = {"chat_id": {"$in": [chat for theirs in chats.values() for chat in theirs]}}
    versions = {}

    def live():
        """By `status`, apart from the index that is meant to hold this, and in one snapshot."""
        with hasty.db.client.start_session(snapshot=True) as session:
            calls = list(hasty.db.calls.find(everywhere | {"status": {"$in": ["ringing", "active"]}}, session=session))
        joined = [seat["user_id"] for call in calls for seat in call["seats"] if seat["state"] == "joined"]
        assert len({call["chat_id"] for call in calls}) == len(calls) and len(set(joined)) == len(joined)
        return calls

    def note(name, call):
        if name == "call.state":
            assert versions.setdefault((call["call_id"], call["version"]), states(call)) == states(call)

    async def behave(user):
        socket = await user.via(choose.choice(nodes)).connect(note)
        for word in choose.choices(["start", "accept", "decline", "leave", "drop", "wait"], [4, 4, 1, 4, 1, 1], k=60):
            live()
            heard = socket.received("call.state")[-3:]
            with contextlib.suppress(RefusedError):
                if word == "start":
                    await ring(socket, choose.choice(chats[user]))
                elif word == "drop":
                    await socket.close()
                    socket = await user.via(choose.choice(nodes)).connect(note)
                elif word == "wait":
                    await asyncio.sleep(choose.choice([0.05, 0.05, 0.05, 2]))
                elif heard:
                    await act(socket, word, choose.choice(heard))
        await socket.close()

    # A round answers two or three calls, by timing, and now and then none.
    for _ in range(5):
        await asyncio.gather(*map(behave, people))
        if any(call["answered_at"] for call in hasty.db.calls.find(everywhere)):
            break
    await until(
        lambda: not hasty.db.calls.count_documents(everywhere | {"due_at": {"$exists": True}}) and not live(), 20
    )
    calls = list(hasty.db.calls.find(everywhere).sort("started_at"))
    assert len(calls) > 10 and any(call["answered_at"] for call in calls)
    assert hasty.db.messages.count_documents(everywhere | {"system": "call"}) == len(calls)
