"""What has been read or withdrawn is taken off a phone, however little of its pushes a provider has kept."""

import json

from harness.waiting import until
from tests.support.devices import android, iphone, quiet_now

POST = {"entity_type": "post", "entity_id": "p"}


def cleared(push):
    return set(json.loads(push.data.get("cleared_ids", "[]")))


async def last_push_clears(pushes, token, ids):
    await until(lambda: cleared(pushes.sent_to(token)[-1]) == set(ids), what=f"a push that clears {ids}")
    return pushes.sent_to(token)[-1]


async def alerted(pushes, token, message):
    return (await pushes.expect(token, message_id=message["message_id"])).data["notification_id"]


async def test_the_latest_quiet_push_names_all_that_has_been_read(ann, bob, eve, pushes):
    token, read = await android(bob), []
    messages = [await sender.send(await bob.private(sender)) for sender in (ann, eve)]
    like, _ = await bob.notify("like", actor_id=ann.id, **POST), await bob.notify()
    await pushes.expect(token, 4)
    for message in messages:
        await bob.call("chat.read", chat_id=message["chat_id"], seq=message["seq"])
        read.append(await alerted(pushes, token, message))
        await last_push_clears(pushes, token, read)
    await bob.call("notification.read", notification_ids=[like])
    quiet = await last_push_clears(pushes, token, [*read, like])
    shown = (await pushes.expect(token, notification_id=like)).payload["android"]["notification"]
    assert quiet.data["badge"] == "1" and shown["tag"] == like and shown["event_time"] < quiet.data["cleared_at"]

    await alerted(pushes, token, await ann.send(messages[0]["chat_id"]))
    await bob.call("notification.preferences.update", badge_counts_muted_chats=False)
    await last_push_clears(pushes, token, [read[1], like])


async def test_an_alert_that_takes_a_quiet_pushs_place_at_apple_repeats_it(bob, pushes):
    phone = await iphone(bob)
    first = await bob.notify()
    await pushes.expect(phone)
    await bob.call("notification.read", all=True)
    await last_push_clears(pushes, phone, [first])
    await until(lambda: not bob.server.db.pushes.find_one({"user_id": bob.id, "state": "waiting"}))
    assert cleared(await pushes.expect(phone, notification_id=await bob.notify())) == {first}


async def test_the_alert_of_a_deleted_message_is_cleared_though_an_earlier_one_is_unread(ann, bob, pushes):
    token, chat = await android(bob), await bob.private(ann)
    await alerted(pushes, token, await ann.send(chat, "first"))
    id = await alerted(pushes, token, secret := await ann.send(chat, "secret"))
    await ann.on(secret, "message.delete")
    assert (await last_push_clears(pushes, token, [id])).data["badge"] == "1"


async def test_an_unread_alert_stays_when_a_later_message_goes_before_its_push(server, ann, bob, pushes):
    token, chat = await android(bob), await bob.private(ann)
    other = await bob.notify()
    await pushes.expect(token, notification_id=other)
    id = await alerted(pushes, token, first := await ann.send(chat, "important"))
    await bob.call("notification.preferences.update", quiet_hours=quiet_now())
    slip = await ann.send(chat, "oops")
    await until(lambda: server.db.pushes.find_one({"notification_id": id, "reason": "quiet hours"}))
    await ann.on(slip, "message.delete")
    await until(lambda: server.db.notifications.find_one({"_id": id, "seq": first["seq"]}))
    await bob.call("notification.read", notification_ids=[other])
    await last_push_clears(pushes, token, [other])


async def test_an_alert_that_names_someone_who_was_then_blocked_is_cleared(ann, bob, eve, pushes):
    token, post_id = await android(ann), await ann.post()
    for count, fan in enumerate((bob, eve), 1):
        await fan.call("post.like", post_id=post_id)
        id = (await pushes.expect(token, count)).data["notification_id"]
    await ann.to(eve, "user.block")
    assert (await last_push_clears(pushes, token, [id])).data["badge"] == "1"


async def test_an_alert_that_the_badge_leaves_out_is_cleared_too(server, ann, bob, pushes):
    token, chat = await android(bob), await bob.group(ann)
    id = await alerted(pushes, token, message := await ann.send(chat))
    await bob.call("chat.state.update", chat_id=chat, muted_until="2999-01-01T00:00:00Z")
    await bob.call("notification.preferences.update", badge_counts_muted_chats=False)
    await until(lambda: server.db.user_devices.find_one({"user_id": bob.id, "badge": 0}))
    await bob.call("chat.read", chat_id=chat, seq=message["seq"])
    await last_push_clears(pushes, token, [id])


async def test_a_quiet_push_names_the_latest_fifty(bob, pushes):
    token, socket = await android(bob), bob.via(checked=False)
    await pushes.expect(token, notification_id=await socket.notify())
    ids = [await socket.notify() for _ in range(50)]
    await pushes.expect(token, 51)
    await bob.call("notification.read", all=True)
    await last_push_clears(pushes, token, ids)
