"""Calls in the notification pipeline."""

import secrets
import time
from datetime import datetime

from harness.push.apns import apns_error
from harness.waiting import until
from tests.calls.helpers import act, outcome, records, ring
from tests.support.clients import refusal, unique
from tests.support.devices import android, browser, iphone


async def test_a_ring_is_pushed_at_once_to_every_device_and_never_cancelled_by_voip(ann, bob, pushes):
    voip = secrets.token_hex(32)
    alert, plain = await iphone(bob, voip_token=voip), await iphone(bob)
    tablet, web, socket = await android(bob), await browser(bob, pushes), await bob.connect()
    call = await ring(await ann.connect(), await ann.private(bob), call_type="video")
    await socket.expect("notification", notification_type="call_incoming", text="Ann: Incoming video call")
    await socket.call("notification.ack", all=True)
    rings = [await pushes.expect(token) for token in (voip, plain, tablet, web)]
    for push in rings:
        wanted = {"call_id": call["call_id"], "chat_id": call["chat_id"], "call_type": "video", "caller_name": "Ann"}
        assert (wanted | {"user_id": bob.id, "expires_at": call["ring_expires_at"]}).items() <= push.data.items()
    expires_at = datetime.fromisoformat(call["ring_expires_at"]).timestamp()
    assert [push.headers["apns-push-type"] for push in rings[:2]] == ["voip", "alert"]
    assert all(time.time() - 5 < int(push.headers["apns-expiration"]) <= expires_at for push in rings[:2])
    settings = rings[2].payload["android"]
    assert (
        settings.keys() == {"priority", "ttl"}
        and settings["priority"] == "HIGH"
        and 30 < int(settings["ttl"][:-1]) <= 45
    )
    assert "notification" not in rings[2].payload and rings[3].headers["urgency"] == "high"

    await act(ann, "leave", call)
    cancel = await pushes.expect(alert, notification_type="call_cancelled", reason="cancelled")
    assert cancel.headers["apns-push-type"] == "background"
    await pushes.expect(tablet, notification_type="call_cancelled", call_id=call["call_id"])
    missed = await pushes.expect(web, notification_type="call_missed", badge="1")
    assert missed.payload["tag"] == rings[3].payload["tag"] and missed.payload["body"] == "Missed video call"
    await pushes.expect(alert, notification_type="call_missed", seconds=10)
    assert len(pushes.sent_to(voip)) == 1 and len(pushes.sent_to(web)) == 2
    assert [notification["notification_type"] for notification in await bob.notifications()] == ["call_missed"]


async def test_answering_stops_the_other_devices_and_is_no_missed_call(server, api, ann, pushes):
    account = {"username": unique(), "password": "correct horse"}
    phone = api.signed_in(await api.call("auth.register", **account))
    tablet = api.signed_in(await api.call("auth.login", login=account["username"], password=account["password"]))
    answering, other = await android(phone), await android(tablet)
    call = await ring(await ann.connect(), await ann.private(phone))
    await pushes.expect(answering)
    await act(await phone.connect(), "accept", call)
    await pushes.expect(other, notification_type="call_cancelled", reason="answered")
    await act(ann, "leave", call)
    await records(ann, call["chat_id"])
    await until(lambda: not server.db.pushes.count_documents({"user_id": phone.id, "state": "waiting"}))
    assert len(pushes.sent_to(answering)) == 1 and await phone.notifications() == []


async def test_a_dead_call_does_not_ring_later(world, hasty, pushes):
    ann, bob = await world.api(hasty).new_users(2)
    voip, socket = secrets.token_hex(32), await ann.connect()
    await iphone(bob, voip_token=voip)
    pushes.script(voip, apns_error(503, "ServiceUnavailable"))
    call = await ring(socket, await ann.private(bob))
    await until(lambda: hasty.db.pushes.find_one({"user_id": bob.id, "state": "expired", "attempts": 1}))
    assert outcome(await socket.expect("call.state", version=2)) == ("missed", "timeout")
    await records(bob, call["chat_id"])

    late = await bob.connect()
    assert (await late.expect("notification"))["notification_type"] == "call_missed"
    assert [state["status"] for state in late.received("call.state")] == ["missed"]
    assert "has ended" in (await refusal(act(late, "accept", call)))["message"]
    assert len(late.received("notification")) == len(await bob.notifications()) == len(pushes.sent_to(voip)) == 1


async def test_a_device_that_connects_during_the_ring_learns_of_it(ann, bob):
    call = await ring(await ann.connect(), await ann.private(bob))
    socket = await bob.connect()
    await socket.expect("call.state", call_id=call["call_id"], status="ringing")
    assert (await act(socket, "accept", call))["status"] == "active"


async def test_joining_late_withdraws_the_missed_call(world, hasty):
    ann, bob, eve = await world.api(hasty).new_users(3)
    socket, call = await eve.connect(), await ring(await ann.connect(), await ann.group(bob, eve))
    await act(await bob.connect(), "accept", call)
    missed = await socket.expect("notification", notification_type="call_missed")
    await act(socket, "accept", call)
    await socket.expect("notification.state", removed_ids=[missed["notification_id"]], unread_count=0)


async def test_a_missed_call_goes_with_ones_place_in_the_chat(ann, bob, eve):
    chat, socket = await ann.group(bob, eve), await bob.connect()
    await act(ann, "leave", await ring(await ann.connect(), chat))
    await socket.expect("notification", notification_type="call_missed")
    await ann.call("chat.member.remove", chat_id=chat, user_id=bob.id)
    assert await bob.notifications() == []


async def test_quiet_hours_keep_a_ring_from_the_devices_unless_allowed(server, ann, bob, pushes):
    token, hour, socket, chat = await android(bob), time.gmtime().tm_hour, await ann.connect(), await ann.private(bob)
    hours = {"start": str(hour), "end": str((hour + 2) % 24), "time_zone": "UTC"}
    await bob.call("notification.preferences.update", quiet_hours=hours)
    call = await ring(socket, chat)
    await until(lambda: server.db.pushes.find_one({"user_id": bob.id, "state": "skipped", "reason": "quiet hours"}))
    await act(bob, "decline", call)
    await bob.call("notification.preferences.update", calls_in_quiet_hours=True)
    second = await ring(socket, chat)
    assert (await pushes.expect(token, notification_type="call_incoming")).data["call_id"] == second["call_id"]
