"""Neither a ring nor a place in a call outlasts the right to it."""

from datetime import UTC, datetime, timedelta

import pytest

from tests.calls.helpers import OFFER, act, outcome, ring, states, talking, when
from tests.support.clients import code_of, unique
from tests.support.devices import android

PASSWORD = "correct horse"


async def ban(user):
    await user.admin.call("moderation.standing.put", user_id=user.id, standing="banned")


async def suspend(user):
    until = (datetime.now(UTC) + timedelta(days=1)).isoformat()
    await user.admin.call("moderation.standing.put", user_id=user.id, standing="suspended", until=until)


async def delete(user):
    await user.admin.call("admin.user.delete", user_id=user.id)


async def sign_out(user):
    await user.call("auth.logout")


async def two_logins(api):
    name = unique()
    first = api.signed_in(await api.call("auth.register", username=name, password=PASSWORD))
    return first, api.signed_in(await api.call("auth.login", login=name, password=PASSWORD))


@pytest.mark.parametrize("end", [ban, suspend, delete, sign_out])
async def test_whoever_loses_their_login_is_out_before_that_is_answered(ann, bob, eve, other_node, end):
    anns = await ann.connect()
    call = await ring(anns, await ann.group(bob, eve))
    for user in bob, eve.via(other_node):
        await act(await user.connect(), "accept", call)
    await end(eve)
    assert states(await act(ann, "get", call)) == ["joined", "joined", "left"]
    assert await code_of(act(anns, "signal", call, to_user_id=eve.id, description=OFFER)) == "conflict"
    await end(bob)
    assert outcome(await anns.expect("call.state", status="ended")) == ("ended", "removed")


async def test_only_the_login_that_holds_the_place_counts(api, ann):
    phone, tablet = await two_logins(api)
    call, *_ = await talking(ann, phone)
    await act(await tablet.connect(), "accept", call, session_id=call["session_id"])
    await sign_out(phone)
    assert states(await act(ann, "get", call)) == ["joined", "joined"]
    await sign_out(tablet)
    assert outcome(await act(ann, "get", call)) == ("ended", "removed")


async def test_a_ring_goes_on_when_one_device_signs_out(api, ann):
    phone, tablet = await two_logins(api)
    call = await ring(await ann.connect(), await ann.private(phone))
    await sign_out(phone)
    assert (await act(await tablet.connect(), "accept", call))["status"] == "active"


@pytest.mark.parametrize("end", [ban, delete, sign_out])
async def test_a_ring_stops_with_its_callers_login(ann, bob, pushes, end):
    token, call = await android(bob), await ring(await ann.connect(), await ann.private(bob))
    await pushes.expect(token, notification_type="call_incoming")
    await end(ann)
    assert outcome(await act(bob, "get", call)) == ("missed", "removed")
    await pushes.expect(token, notification_type="call_cancelled")


@pytest.mark.parametrize("end", [ban, suspend, delete])
async def test_someone_who_cannot_answer_is_not_rung(ann, bob, eve, end):
    chat, socket = await ann.group(bob, eve), await ann.connect()
    call = await ring(socket, chat)
    await end(eve)
    assert states(await act(ann, "get", call)) == ["joined", "ringing", "left"]
    await act(ann, "leave", call)
    assert states(await ring(socket, chat)) == ["joined", "ringing"]


async def test_a_block_or_a_narrower_setting_stops_a_groups_ring_for_that_person(api, ann, bob, eve):
    call = await ring(await ann.connect(), await ann.group(bob, eve, await api.new_user()))
    await bob.to(ann, "user.block")
    assert states(await act(ann, "get", call)) == ["joined", "left", "ringing", "ringing"]
    await eve.call("user.update", calls_from="nobody")
    assert states(await act(ann, "get", call)) == ["joined", "left", "left", "ringing"]


async def test_closing_ones_door_to_strangers_stops_their_ring(ann, bob):
    call = await ring(await ann.connect(), await ann.private(bob))
    await bob.call("user.update", messages_from="requests")
    assert outcome(await act(ann, "get", call)) == ("missed", "removed")


async def test_a_block_ends_a_private_call(ann, bob):
    call, *_ = await talking(ann, bob)
    await bob.to(ann, "user.block")
    assert outcome(await act(ann, "get", call)) == ("ended", "removed")


async def test_an_unfollow_stops_a_ring_that_needed_the_follow(ann, bob):
    await ann.to(bob, "user.follow")
    await ann.call("user.update", calls_from="followed")
    call = await ring(await bob.connect(), await ann.private(bob))
    await ann.to(bob, "user.unfollow")
    assert (await act(ann, "get", call))["status"] == "missed"


async def test_a_banned_caller_rings_nobody_any_more(api, ann, bob, eve):
    dan, cat = await api.new_users(2)
    call = await ring(await eve.connect(), await eve.group(ann, bob, dan, cat))
    await act(await ann.connect(), "accept", call)
    await act(await bob.connect(), "accept", call)
    await api.admin.to(eve, "moderation.standing.put", standing="banned")
    assert "ringing" not in states(await act(ann, "get", call))


async def test_a_ban_that_ends_a_call_is_its_reason_though_the_banned_was_heard_of_earlier(api, ann, bob, eve):
    call, eves = await ring(await ann.connect(), await ann.group(bob, eve)), await eve.connect()
    await act(await bob.connect(), "accept", call)
    await act(eves, "accept", call)
    await eves.close()
    await when(ann, call, lambda now: not all(each["connected"] for each in now["participants"]))
    await act(bob, "leave", call)
    await api.admin.to(eve, "moderation.standing.put", standing="banned")
    assert outcome(await act(ann, "get", call)) == ("ended", "removed")
