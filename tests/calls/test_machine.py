"""The state machine, from a table and under random events."""

import contextlib
import random
from functools import partial

import pytest

from domain.calls.wire import duration_seconds
from domain.core.errors import ApiError
from signaling import transitions
from tests.calls.scene import GRACE, START, Scene


@pytest.mark.parametrize(
    ("people", "script", "wanted"),
    [
        (["b"], "", "ringing: joined ringing"),
        (["b"], "wait 44, accept b", "active: joined joined"),
        (["b"], "accept a", "ringing: joined ringing"),
        (["b"], "accept b, wait 9999", "active: joined joined"),
        (["b"], "accept b, leave b, leave a", "ended/hangup: left left"),
        (["b"], "decline b, decline b", "declined/declined: left declined"),
        (["b"], "leave a", "missed/cancelled: left missed"),
        (["b"], "wait 45", "missed/timeout: left missed"),
        (["b", "b"], "", "missed/busy: left busy"),
        (["b"], "drop a, wait 99", "missed/disconnected: left missed"),
        (["b"], "wait 40, drop a, wait 99", "missed/timeout: left missed"),
        (["b"], "drop a, accept b, rebind a, wait 99", "active: joined joined"),
        (["b"], "drop a, accept b, wait 15", "missed/disconnected: left missed"),
        (["b"], "drop a, accept b, leave b", "missed/disconnected: left missed"),
        (["b"], "drop a, accept b, elsewhere a, leave b", "ended/hangup: left left"),
        (["bc"], "drop a, accept b, wait 15, accept c, leave c", "ended/hangup: left left left"),
        (["b"], "accept b, drop b, wait 14, rebind b, wait 99", "active: joined joined"),
        (["b"], "accept b, drop b, elsewhere b, wait 99", "active: joined joined"),
        (["b"], "accept b, drop b, wait 10, drop b, wait 5", "ended/disconnected: left left"),
        (["b"], "accept b, drop a, drop b, wait 15", "ended/disconnected: left left"),
        (["bc"], "decline b", "ringing: joined declined ringing"),
        (["bc"], "decline b, decline c", "declined/declined: left declined declined"),
        (["bc"], "decline b, wait 45", "missed/timeout: left declined missed"),
        (["bc", "c"], "decline b", "declined/declined: left declined busy"),
        (["bc", "c"], "accept b, accept c", "active: joined joined joined"),
        (["bc"], "accept b, wait 45", "active: joined joined missed"),
        (["bc"], "accept b, wait 45, accept c, leave a", "active: left joined joined"),
        (["bc"], "accept b, leave b", "active: joined left ringing"),
        (["bc"], "accept b, leave b, wait 45", "ended/hangup: left left missed"),
        (["bc"], "accept b, decline c, remove b", "ended/removed: left left declined"),
        (["bc"], "remove a", "missed/removed: left missed missed"),
        (["b"], "remove b", "missed/removed: left left"),
        (["", "", "bc"], "accept c", "active: joined joined"),
        (["b", "", "c"], "decline b", "ringing: joined declined"),
        (["", "", "bc"], "wait 45", "missed/timeout: left"),
    ],
)
def test_outcomes(people, script, wanted):
    assert Scene(*people).run(script).summary == wanted


@pytest.mark.parametrize(
    ("script", "illegal", "cause"),
    [
        ("", "decline a", "not ringing"),
        ("", "leave b", "not joined"),
        ("", "mute b", "not joined"),
        ("", "rebind b", "has left"),
        ("accept b", "elsewhere b", "another device"),
        ("accept b", "decline b", "not ringing"),
        ("accept b, accept c, drop b, wait 15", "rebind b", "has left"),
        ("wait 45", "accept b", "ended"),
        ("leave a", "decline b", "ended"),
        (", ".join(f"accept {who}" for who in "bcdefgh"), "accept i", "at most 8"),
    ],
)
def test_illegal_events(script, illegal, cause):
    scene = Scene("bcdefghi").run(script)
    before = repr(scene.call)
    with pytest.raises(ApiError, match=cause):
        scene.run(illegal)
    assert repr(scene.call) == before


def test_a_call_ends_at_its_deadline_however_late_that_is_noticed():
    call = Scene("b").run("accept b, wait 60, drop b, wait 5000").call
    assert round((call.ended_at - call.answered_at).total_seconds()) == 75


@pytest.mark.parametrize(
    ("script", "seconds"),
    [
        ("accept b, decline c, wait 2, drop b, wait 99", 2),
        ("accept b, decline c, wait 2, drop b, wait 9, leave a", 2),
        ("accept b, decline c, wait 2, drop b, wait 9, rebind b, wait 3, leave a", 14),
        ("accept b, decline c, wait 2, drop b, wait 9, elsewhere b, wait 3, leave a", 5),
        ("accept b, wait 2, leave b, wait 99", 2),
        ("accept b, wait 2, accept c, wait 2, leave a, wait 2, leave b", 6),
    ],
)
def test_a_call_lasts_while_two_are_in_it(script, seconds):
    assert duration_seconds(Scene("bc").run(script).call) == seconds


def test_the_oldest_stays_are_joined_to_make_room():
    scene = Scene("bc").run("accept b, accept c" + ", wait 1, leave c, accept c" * 30)
    stays = scene.call.participant("c").stays
    assert len(stays) == 20 and round((stays[0].left_at - START).total_seconds()) == 12


@pytest.mark.parametrize("seed", range(10))
def test_no_run_of_events_breaks_a_call_or_keeps_it_from_ending(seed):
    choose, people = random.Random(seed), "abcdefghij"
    words = ["accept"] * 6 + ["elsewhere", "rebind", "decline", "leave", "mute", "drop", "wait", "remove"]
    for _ in range(100):
        rung, size = sorted(choose.choices(range(1, 10), k=2))
        scene = Scene(people[1 : rung + 1], choose.sample(people[1:], 2), people[rung + 1 : size + 1])
        for word in choose.choices(words, k=choose.randint(0, 40)):
            before = scene.call
            with contextlib.suppress(ApiError):
                scene.play(word, choose.choice(["1", "10", "30"] if word == "wait" else people[: size + 1]))
            call, orders = scene.call, [person.join_order for person in scene.call.joined]
            assert call is before or (before.is_live and call.version > before.version)
            assert len(set(orders)) == len(orders) <= 8 and bool(orders) == call.is_live == (call.end_reason is None)
            assert (call.answered_at is not None) == (call.status in ("active", "ended"))
            assert {
                person.user_id for person in call.participants if person.state in ("joined", "ringing")
            } <= scene.members
            assert (
                not call.is_live or transitions.next_deadline(call) or sum(not s.grace_until for s in call.joined) > 1
            )
        sockets = {person.socket: scene.now for person in scene.call.joined}
        scene.call = transitions.applied(scene.call, partial(cut_off, sockets), scene.now)
        assert not scene.run("wait 15").call.is_live


def cut_off(sockets, call, now):
    transitions.disconnect(call, sockets, now + GRACE)
