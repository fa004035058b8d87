"""A ring, and a missed call, last no longer than their cause."""

import json

import pytest

from harness.push.ledger import Reply
from harness.waiting import until
from tests.calls.helpers import act, records, ring
from tests.support.clients import unique
from tests.support.devices import android, browser, iphone, quiet_now

PASSWORD = "correct horse"


async def badge(user):
    return (await user.call("notification.count"))["badge"]


async def miss(caller, callee, chat):
    socket = await callee.connect()
    await act(caller, "leave", await ring(await caller.connect(), chat))
    missed = await socket.expect("notification", notification_type="call_missed", loc_key="call_missed_audio")
    await socket.close()
    return missed["notification_id"]


@pytest.mark.parametrize("change", ["block", "blocked", "quiet hours", "turned off", "removal", "ban", "erasure"])
async def test_a_pushed_ring_is_cancelled_whatever_has_changed(api, bob, pushes, change):
    ann = api.signed_in(await api.call("auth.register", username=unique(), password=PASSWORD))
    tablet, phone, web = await android(bob), await iphone(bob), await browser(bob, pushes)
    chat = await (bob.group(ann) if change == "removal" else bob.private(ann))
    call = await ring(await ann.connect(), chat)
    rings = [await pushes.expect(token, notification_type="call_incoming") for token in (tablet, phone, web)]
    if change in ("quiet hours", "turned off"):
        off = {"push": {"call_incoming": False, "call_missed": False}}
        await bob.call(
            "notification.preferences.update", **off if change == "turned off" else {"quiet_hours": quiet_now()}
        )
        await act(ann, "leave", call)
    elif change == "block":
        await bob.to(ann, "user.block")
    elif change == "blocked":
        await ann.to(bob, "user.block")
    elif change == "removal":
        await bob.call("chat.member.remove", chat_id=chat, user_id="me")
    elif change == "ban":
        await api.admin.call("moderation.standing.put", user_id=ann.id, standing="banned")
    else:
        await ann.call("user.delete", password=PASSWORD)
    for token in (tablet, phone):
        cancel = await pushes.expect(token, seconds=25, notification_type="call_cancelled", call_id=call["call_id"])
        assert ("actor_id" in cancel.data) == (change not in ("block", "blocked", "erasure"))
    assert (await pushes.expect(web, 2)).payload["tag"] == rings[2].payload["tag"]


async def test_a_cancel_goes_only_where_the_ring_did_and_after_it(server, ann, bob, pushes):
    slow, socket = await android(bob, "slow"), await ann.connect()
    pushes.script(slow, Reply(200, delay=1.5))
    call = await ring(socket, await bob.private(ann))
    rung, late = await pushes.expect(slow), await android(bob, "late")
    await act(bob, "decline", call)
    assert (await pushes.expect(slow, notification_type="call_cancelled")).at >= rung.at + 1.5
    await until(lambda: not server.db.pushes.find_one({"user_id": bob.id, "state": "waiting"}))
    assert pushes.sent_to(late) == []


async def test_reading_the_chat_reads_its_missed_call(ann, bob, eve, pushes):
    phone, chat, other = await android(bob), await bob.private(ann), await bob.private(eve)
    before = await bob.send(chat)
    missed = await miss(ann, bob, chat)
    await miss(eve, bob, other)
    await pushes.expect(phone, 2, notification_type="call_missed")
    await records(bob, chat)
    await bob.call("chat.read", chat_id=chat, seq=before["seq"])  # as a client's queue may send, late
    assert await badge(bob) == 2

    record_seq = (await bob.chat(chat))["head_seq"]
    await bob.send(chat, "later")
    await bob.call("chat.read", chat_id=chat, seq=record_seq)
    assert await badge(bob) == 1
    quiet = await pushes.expect(phone, notification_type="badge", cleared_ids=json.dumps([missed]))
    alert = await pushes.expect(phone, notification_type="call_missed", notification_id=missed)
    assert quiet.data["badge"] == "1" and alert.payload["android"]["notification"]["tag"] == missed


@pytest.mark.parametrize("change", ["removal", "erasure"])
async def test_a_missed_call_that_no_longer_applies_leaves_the_badge_unasked(api, bob, change):
    ann = api.signed_in(await api.call("auth.register", username=unique(), password=PASSWORD))
    chat = await (bob.group(ann) if change == "removal" else bob.private(ann))
    await miss(ann, bob, chat)
    assert await badge(bob) == 1
    if change == "removal":
        await bob.call("chat.member.remove", chat_id=chat, user_id="me")
    else:
        await ann.call("user.delete", password=PASSWORD)

    async def is_clear():
        return await badge(bob) == 0

    await until(is_clear)
