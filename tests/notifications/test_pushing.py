"""From an event to the push services, through a running server."""

import asyncio
import json
import secrets
import time
from datetime import UTC, datetime, timedelta

import pytest
import regex

from domain.core.background import Background
from domain.core.queue import BatchQueue, start_all
from harness.push.apns import apns_error
from harness.push.fcm import fcm_error
from harness.push.ledger import Reply
from harness.waiting import until
from storage.mongo import Mongo
from storage.notifications.notifications import chat_addresses
from storage.notifications.pushes import PushRow, PushStore, push_id
from tests.notifications.helpers import TOMORROW
from tests.support.devices import android, browser, iphone, quiet_now
from tests.support.load import projected


async def settled(user, status, notification_id=None):
    """The pushes of a notification (by default the latest), once all have this status, or these."""

    async def have_status():
        ids = [notification_id] if notification_id else [n["notification_id"] for n in await user.notifications()]
        found = (await user.call("notification.delivery", notification_id=ids[0]))["pushes"] if ids else []
        statuses = [push["status"] for push in found]
        return found if statuses == (status if isinstance(status, list) else [status] * len(found)) else None

    return await until(have_status, 15, f"pushes {status}")


def waiting_seconds(server, user):
    """How long the user's pushes that have failed once will wait, by device."""
    rows = server.db.pushes.find({"user_id": user.id, "state": "waiting", "attempts": {"$gt": 0}, "lease": ""})
    return {row["device_id"]: (row["run_at"] - datetime.now(UTC)).total_seconds() for row in rows}


def skip_the_wait(server, user):
    server.db.user_devices.update_many({"user_id": user.id}, {"$set": {"paused_until": None}})
    server.db.pushes.update_many({"user_id": user.id, "state": "waiting"}, [{"$set": {"run_at": "$$NOW"}}])


async def test_someone_with_no_socket_gets_each_message_pushed_to_every_device(
    world, server, other_node, ann, bob, pushes
):
    tokens = [await android(bob), await iphone(bob), await iphone(bob, apns_environment="sandbox")]
    tokens.append(await browser(bob, pushes))
    message = await ann.send(await ann.private(bob), "Hello, Bob")
    fcm, apns, sandbox, web = received = [await pushes.expect(token) for token in tokens]
    assert [push.service for push in received] == ["fcm", "apns", "apns sandbox", "web_push"]
    words = {"title": "Ann", "body": "Hello, Bob"}
    assert fcm.payload["notification"] == apns.payload["aps"]["alert"] == words and words.items() <= web.payload.items()
    (notification,) = await bob.notifications()
    id = notification["notification_id"]
    assert fcm.data == apns.data == sandbox.data == web.data
    assert {
        "notification_type": "message",
        "notification_id": id,
        "user_id": bob.id,
        "chat_id": message["chat_id"],
        "message_id": message["message_id"],
        "badge": "1",
        "loc_key": "message",
        "loc_args": '["Ann","Hello, Bob"]',
    }.items() <= fcm.data.items()
    assert (
        fcm.payload["android"]["notification"]["tag"] == apns.headers["apns-collapse-id"] == web.headers["topic"] == id
    )
    assert apns.payload["aps"]["badge"] == 1 and 6 * 86400 < int(web.headers["ttl"]) <= 7 * 86400
    assert [push["attempts"] for push in await settled(bob, "sent")] == [1] * 4
    sent = 'hubbub_pushes_total{outcome="sent",provider="web_push"}'
    assert await world.metric(server, sent) + await world.metric(other_node, sent) >= 1


async def test_a_retried_message_is_pushed_once(ann, bob, pushes, other_node):
    token, chat = await android(bob), await ann.private(bob)
    await asyncio.gather(*(ann.via(node).send(chat, client_id="once") for node in [ann.server, other_node] * 5))
    await settled(bob, "sent")
    await ann.send(chat, client_id="once")
    await ann.send(chat, "marker")
    assert (await pushes.expect(token, 2)).payload["notification"]["body"] == "marker"


async def test_a_socket_holds_the_push_back_only_if_it_confirms(api, ann, pushes, other_node):
    async def receive(confirm):
        user = await api.new_user()
        token, socket = await android(user), await user.via(other_node).connect()
        chat = await user.private(ann)

        async def is_online():
            return (await ann.call("presence.get", user_ids=[user.id]))["presence"][0]["status"] == "online"

        await until(is_online)
        sent_at, message = time.time(), await ann.send(chat)
        notification = await socket.expect("notification")
        if confirm == "notification.ack":
            await socket.call(confirm, notification_ids=[notification["notification_id"]])
        elif confirm:
            await socket.call(confirm, chat_id=chat, seq=message["seq"])
        await settled(user, "skipped" if confirm else "sent")
        return [push.at - sent_at >= 3 for push in pushes.sent_to(token)]

    ways = [None, "notification.ack", "chat.delivered", "chat.read"]
    assert await asyncio.gather(*map(receive, ways)) == [[True], [], [], []]


async def test_with_no_socket_the_push_is_due_at_once(server, world, launch, pushes):
    node = launch("--no-worker", **pushes.variables)
    bob = await world.api(node).new_user()
    await android(bob)
    await bob.notify()
    assert (await until(node.db.pushes.find_one))["run_at"] <= datetime.now(UTC)


async def test_the_badge_equals_the_apis_and_reading_elsewhere_clears_it_quietly(ann, bob, eve, pushes):
    phone, tablet, web = await iphone(bob), await android(bob), await browser(bob, pushes)
    chat = await ann.private(bob)
    *_, last = [await ann.send(chat) for _ in range(3)]
    await pushes.expect(phone, seq=str(last["seq"]))
    follow = await bob.notify("follow", actor_id=eve.id)
    alert = await pushes.expect(phone, notification_type="follow")
    assert alert.payload["aps"]["badge"] == (await bob.call("notification.list"))["badge"] == 4
    assert alert.data["user_id"] == bob.id and alert.data["actor_id"] == eve.id

    await bob.call("chat.read", chat_id=chat, seq=last["seq"])
    quiet = await pushes.expect(phone, notification_type="badge", chat_id=chat)
    assert quiet.payload["aps"] == {"badge": 1, "content-available": 1} and quiet.headers["apns-priority"] == "5"
    await bob.call("notification.read", notification_ids=[follow])
    assert (await pushes.expect(phone, notification_type="badge", badge="0")).payload["aps"]["badge"] == 0
    quiet = await pushes.expect(tablet, notification_type="badge", badge="0")
    assert "notification" not in quiet.payload and quiet.payload["android"]["priority"] == "NORMAL"
    assert pushes.sent_to(web, notification_type="badge") == []


async def test_deleting_an_unread_message_corrects_the_badge(ann, bob, pushes):
    phone = await iphone(bob)
    message = await ann.send(await ann.private(bob))
    await pushes.expect(phone, badge="1")
    await ann.on(message, "message.delete")
    await pushes.expect(phone, notification_type="badge", badge="0")


async def test_the_largest_texts_fit_and_are_cut_between_characters(api, bob, pushes):
    family = "👩‍👩‍👧‍👦"
    sender = await api.new_user(display_name=family * 100)
    tokens = [await android(bob), await android(bob, platform="ios"), await iphone(bob, localized=True)]
    tokens.append(await browser(bob, pushes))
    chat = await sender.group(bob, title='"\\' + family * 98)
    socket = await sender.via(checked=False).connect()
    for _ in range(20):
        await asyncio.gather(*(socket.send(chat) for _ in range(100)))
    last = await sender.send(chat, family * 2600)
    for token in tokens:
        push = await pushes.expect(token, seq=str(last["seq"]))
        assert 2000 < push.size <= 4096 and push.data["chat_id"] == chat
        for text in json.loads(push.data["loc_args"]):
            assert set(regex.findall(r"\X", text)) - set('"\\') == {family, "…"}
    await bob.call("chat.read", chat_id=chat, seq=last["seq"])
    await pushes.expect(tokens[0], notification_type="badge", badge="0", chat_id=chat)


async def test_a_device_may_ask_for_keys_in_place_of_english(ann, bob, pushes):
    phone, tablet = await iphone(bob, localized=True), await android(bob, localized=True)
    await ann.send(await ann.private(bob), "hi")
    args = ["Ann", "hi"]
    alert = {"title-loc-key": "message_title", "title-loc-args": args, "loc-key": "message_body", "loc-args": args}
    assert (await pushes.expect(phone)).payload["aps"]["alert"] == alert
    message = (await pushes.expect(tablet)).payload
    assert "notification" not in message and message["android"]["notification"]["body_loc_key"] == "message_body"


async def test_a_device_with_two_providers_gets_one_push_and_an_installation_id_works(bob, pushes):
    fcm_token, fid = secrets.token_hex(), secrets.token_hex(11)
    apns_token = await iphone(bob, "a", fcm_token=fcm_token)
    await bob.call("device.put", device_id="b", platform="android", fcm_installation_id=fid)
    await bob.notify(entity_type="google_doc", entity_id="1")
    assert [push["provider"] for push in await settled(bob, ["sent"] * 2)] == ["apns", "fcm"]
    assert pushes.sent_to(apns_token) and not pushes.sent_to(fcm_token) and pushes.sent_to(fid)[0].payload["fid"] == fid


async def test_a_dead_token_is_dropped_a_failing_one_retried_and_a_good_one_served(server, bob, pushes):
    dead, failing, good = [await android(bob, name) for name in "abc"]
    pushes.script(dead, fcm_error(404, "UNREGISTERED"))
    pushes.script(failing, fcm_error(503, "UNAVAILABLE", Retry_After="120"))
    first = await bob.notify()
    assert 100 < (await until(lambda: waiting_seconds(server, bob)))["b"] <= 150
    await settled(bob, ["failed", "waiting", "sent"], first)
    second = await bob.notify()
    await settled(bob, ["waiting", "sent"], second)
    await until(lambda: not server.db.pushes.count_documents({"user_id": bob.id, "run_at": {"$lt": soon()}}))
    assert len(pushes.sent_to(failing)) == 1  # the wait holds for the whole device

    skip_the_wait(server, bob)
    assert [push["attempts"] for push in await settled(bob, ["failed", "sent", "sent"], first)] == [1, 2, 1]
    await settled(bob, "sent", second)
    assert [len(pushes.sent_to(token)) for token in (dead, failing, good)] == [1, 3, 2]
    assert [device["tokens"] for device in (await bob.call("device.list"))["devices"]][2] == {}


def soon():
    return datetime.now(UTC) + timedelta(seconds=60)


async def test_a_retry_comes_by_itself_and_holds_the_text_as_it_is_then(ann, bob, pushes):
    web = await browser(bob, pushes)
    pushes.script(web, Reply(500))
    message = await ann.send(await ann.private(bob), "typo")
    first = await pushes.expect(web)
    await ann.on(message, "message.edit", text="mended")
    second = await pushes.expect(web, 2)
    assert second.payload["body"] == "mended" and second.at - first.at >= 2


@pytest.mark.parametrize("change", ["delete", "remove", "logout"])
async def test_a_waiting_push_is_dropped_when_access_ends(server, ann, bob, pushes, change):
    phone, chat = await iphone(bob), await ann.group(bob)
    pushes.script(phone, apns_error(503, "ServiceUnavailable"))
    message = await ann.send(chat)
    assert 890 < max((await until(lambda: waiting_seconds(server, bob))).values()) <= 1125
    if change == "delete":
        await ann.on(message, "message.delete")
    elif change == "remove":
        await ann.call("chat.member.remove", chat_id=chat, user_id=bob.id)
    else:
        await bob.call("auth.logout")
    skip_the_wait(server, bob)
    await until(lambda: server.db.pushes.find_one({"user_id": bob.id, "attempts": 1, "state": "skipped"}))
    assert len(pushes.sent_to(phone, notification_type="message")) == 1


async def test_a_push_is_given_up_when_its_retry_would_come_too_late(ann, bob, pushes):
    phone, chat = await iphone(bob), await ann.private(bob)
    await ann.call("chat.update", chat_id=chat, disappear_seconds=60)
    pushes.script(phone, apns_error(500, "InternalServerError"))
    await ann.send(chat)
    await settled(bob, "expired")
    assert int(pushes.sent_to(phone)[0].headers["apns-expiration"]) <= time.time() + 60


async def test_apple_drops_a_token_only_if_it_was_not_registered_since_and_disables_a_bad_one(bob, pushes):
    stale, renewed, bad = [await iphone(bob, name) for name in "abc"]
    pushes.script(stale, apns_error(410, "Unregistered", timestamp=int(time.time() * 1000) + 1))
    pushes.script(renewed, apns_error(410, "Unregistered", timestamp=int(time.time() * 1000) - 3_600_000))
    pushes.script(bad, apns_error(400, "BadDeviceToken"))
    await settled(bob, ["failed"] * 3, await bob.notify())
    tokens = {device["device_id"]: device["tokens"] for device in (await bob.call("device.list"))["devices"]}
    assert tokens == {"a": {}, "b": {"apns_token": "active"}, "c": {"apns_token": "disabled"}}
    await bob.call("device.put", device_id="c", platform="ios", apns_environment="sandbox")
    await settled(bob, ["sent"] * 2, await bob.notify())
    assert pushes.sent_to(bad)[1].service == "apns sandbox"


async def test_a_provider_that_hangs_delays_no_other(world, launch, pushes):
    node = launch(**pushes.variables)
    bob = await world.api(node).via(checked=False).new_user()
    stuck, phone = await android(bob), await iphone(bob)
    pushes.script(stuck, *[Reply("hang")] * 5)
    for _ in range(5):
        await bob.notify()
    await pushes.expect(stuck, 5)
    await pushes.expect(phone, 5)
    assert await world.metric(node, 'hubbub_pushes_waiting{lane="fcm"}') == 5
    assert node.db.pushes.count_documents({"lane": "fcm", "attempts": 0}) == 5  # none has timed out yet


async def test_a_full_lane_takes_no_more_until_it_has_room(variables):
    mongo, background, handled, may_finish = (
        await Mongo.connect(variables["HUBBUB_MONGO_URL"]),
        Background(),
        [],
        asyncio.Event(),
    )
    store, now = PushStore(mongo), datetime.now(UTC)
    await store.queue([(PushRow(str(n), "u", "d", "fcm", 1, 1, soon()), now - timedelta(seconds=n)) for n in range(5)])

    async def handle(rows):
        handled.append(sorted(row.id for row in rows))
        await may_finish.wait()

    start_all([BatchQueue(store.leases("fcm"), handle, capacity=3)], background, 6)
    await until(lambda: handled)
    await asyncio.sleep(1.5)  # more than a poll
    assert handled == [["2", "3", "4"]]
    may_finish.set()
    await until(lambda: handled[1:] == [["0", "1"]])
    await background.stop()
    await mongo.close()


async def test_a_fault_that_needs_the_operator_is_logged_once_and_keeps_the_token(world, launch, pushes):
    node = launch(**pushes.variables)
    bob = await world.api(node).new_user()
    tokens = [await android(bob) for _ in range(3)]
    for token in tokens:
        pushes.script(token, fcm_error(403, "SENDER_ID_MISMATCH"))
    await settled(bob, "failed", await bob.notify())
    (alarm,) = node.errors
    assert json.loads(alarm)["reason"] == "403 SENDER_ID_MISMATCH" and not any(t in node.output for t in tokens)
    assert all(device["tokens"] for device in (await bob.call("device.list"))["devices"])
    node.log_path.write_text("")


async def test_types_can_be_turned_off_and_previews_hidden(ann, bob, pushes):
    token = await android(bob)
    changed = await bob.call("notification.preferences.update", push={"follow": False}, show_previews=False)
    assert (changed["push"]["follow"], changed["push"]["like"]) == (False, True)
    assert (
        await bob.call("notification.preferences.update") == await bob.call("notification.preferences.get") == changed
    )
    await settled(bob, "skipped", await bob.notify("follow", actor_id=ann.id))
    await ann.send(await ann.private(bob), "a secret")
    push = await pushes.expect(token)
    assert push.payload["notification"] == {"title": "Ann", "body": "New message"} and "secret" not in str(push.payload)
    assert (await bob.notifications())[0]["text"] == "Ann: a secret"


async def test_only_a_mention_breaks_through_a_mute_and_only_if_allowed(ann, bob, eve, pushes):
    chat, bobs, eves = await ann.group(bob, eve), await android(bob), await android(eve)
    await eve.call("notification.preferences.update", mentions_in_muted_chats=False, badge_counts_muted_chats=False)
    for user in (bob, eve):
        await user.call("chat.state.update", chat_id=chat, muted_until=TOMORROW)
    await ann.send(chat)
    await ann.send(chat, mention_ids=[bob.id, eve.id])
    await settled(bob, "sent")
    await settled(eve, "skipped")
    assert [push.data["notification_type"] for push in pushes.sent_to(bobs)] == ["mention"] and not pushes.sent_to(eves)
    assert [(await user.call("notification.count"))["badge"] for user in (bob, eve)] == [2, 0]


async def test_quiet_hours_hold_a_push_until_they_end(server, bob, pushes):
    token, local = await android(bob), datetime.now(UTC) + timedelta(hours=5, minutes=45)
    start, end = (f"{local + timedelta(hours=hours):%H:%M}" for hours in (-1, 1))
    hours = {"start": start, "end": end, "time_zone": "asia/kathmandu"}
    changed = await bob.call("notification.preferences.update", quiet_hours=hours)
    assert changed["quiet_hours"] == hours | {"time_zone": "Asia/Kathmandu"}
    await bob.notify()
    held = await until(lambda: server.db.pushes.find_one({"user_id": bob.id, "reason": "quiet hours"}))
    assert 3500 < (held["run_at"] - datetime.now(UTC)).total_seconds() < 3605 and not pushes.sent_to(token)
    await bob.call("notification.preferences.update", quiet_hours=None)
    await pushes.expect(token)


async def test_new_messages_neither_cut_a_wait_short_nor_use_up_its_attempts(
    world, server, other_node, ann, bob, pushes
):
    phone, chat = await iphone(bob), await ann.private(bob)
    pushes.script(phone, apns_error(503, "ServiceUnavailable"))
    await ann.send(chat)
    await until(lambda: waiting_seconds(server, bob))
    server.db.pushes.update_one({"user_id": bob.id}, {"$set": {"attempts": 11}})
    last = await ann.send(chat)
    row = await until(lambda: server.db.pushes.find_one({"user_id": bob.id, "version": last["seq"]}))
    assert row["run_at"] > soon() and row["attempts"] == 6 and len(pushes.sent_to(phone)) == 1

    abandoned = 'hubbub_pushes_total{outcome="abandoned",provider="apns"}'
    server.db.pushes.update_one({"user_id": bob.id}, {"$set": {"attempts": 11}})
    pushes.script(phone, apns_error(503, "Shutdown"))
    skip_the_wait(server, bob)
    await settled(bob, "failed")
    assert await world.metric(server, abandoned) + await world.metric(other_node, abandoned) >= 1


async def test_a_mention_does_not_swallow_the_message_before_it(ann, bob, eve, pushes):
    chat, bobs, eves = await ann.group(bob, eve), await android(bob), await android(eve)
    await eve.call("notification.preferences.update", push={"mention": False})
    socket = await ann.connect()
    await asyncio.gather(socket.send(chat, "plain"), socket.send(chat, "you", mention_ids=[bob.id, eve.id]))
    for token in (bobs, eves):
        assert (await pushes.expect(token, notification_type="message")).payload["notification"]["body"] == "plain"
        await pushes.expect(token, notification_type="mention")


async def test_deleting_a_message_at_once_does_not_push_or_revive_the_one_before(server, ann, bob, pushes):
    token, chat = await android(bob), await ann.private(bob)
    await ann.send(chat, "one")
    await settled(bob, "sent")
    for mark_read in (False, True):
        if mark_read:
            await bob.call("notification.read", all=True)
        worker_rests = {
            "_id": chat,
            "run_at": soon(),
            "seq": 0,
            "sent": {},
            "plain": {},
            "mentioned": {},
            "deleted": {},
        }
        await until(lambda: not server.db.chat_alerts.find_one({"_id": chat}))
        server.db.chat_alerts.insert_one(worker_rests)
        deleted = await ann.on(await ann.send(chat, "oops"), "message.delete")
        await until(lambda: server.db.chat_alerts.find_one({"_id": chat, "seq": deleted["updated_seq"]}))  # noqa: B023
        server.db.chat_alerts.update_one({"_id": chat}, [{"$set": {"run_at": "$$NOW"}}])
        await until(lambda: server.db.notifications.find_one({"user_id": bob.id, "version": deleted["seq"], "seq": 2}))  # noqa: B023
        assert [(n["text"], bool(n["read_at"])) for n in await bob.notifications()] == [("Ann: one", mark_read)]
    await ann.send(chat, "marker")
    assert (await pushes.expect(token, 2, notification_type="message")).payload["notification"]["body"] == "marker"


async def test_each_chat_that_is_read_gets_its_quiet_push_though_the_badge_is_the_same(ann, bob, eve, pushes):
    token = await android(bob)
    messages = [await sender.send(await sender.private(bob)) for sender in (ann, eve)]
    await until(lambda: ann.server.db.pushes.count_documents({"user_id": bob.id, "state": "sent"}) == 2)
    for message in messages:
        await bob.call("chat.read", chat_id=message["chat_id"], seq=message["seq"])
        await asyncio.sleep(0.6)  # the second is read before the first's push, and is due after it
    for message in messages:
        await pushes.expect(token, notification_type="badge", chat_id=message["chat_id"])


async def test_a_slow_alert_that_a_quiet_push_overtook_is_corrected(ann, bob, pushes):
    phone = await iphone(bob)
    pushes.script(phone, Reply(200, delay=3))
    message = await ann.send(await ann.private(bob))
    alert = await pushes.expect(phone, badge="1")
    await bob.call("chat.read", chat_id=message["chat_id"], seq=message["seq"])
    await until(lambda: any(push.at > alert.at + 3 for push in pushes.sent_to(phone, badge="0")))


async def test_muting_corrects_a_badge_that_leaves_muted_chats_out(ann, bob, pushes):
    await bob.call("notification.preferences.update", badge_counts_muted_chats=False)
    phone, chat = await iphone(bob), await ann.private(bob)
    await ann.send(chat)
    await pushes.expect(phone, badge="1")
    await bob.call("chat.state.update", chat_id=chat, muted_until=TOMORROW)
    await pushes.expect(phone, badge="0")


@pytest.mark.parametrize("was_passed_over", [False, True])
async def test_what_is_done_again_before_its_push_went_is_pushed_once(server, ann, bob, pushes, was_passed_over):
    token = await android(ann)

    def set_quiet_hours(hours):
        return ann.call("notification.preferences.update", quiet_hours=hours)

    def push_with(reason):
        return until(lambda: server.db.pushes.find_one({"user_id": ann.id, "reason": reason, "lease": ""}))

    await set_quiet_hours(quiet_now())
    await bob.to(ann, "friend_request.send")
    await push_with("quiet hours")
    await bob.to(ann, "friend_request.cancel")
    if was_passed_over:
        await set_quiet_hours(None)
        await push_with("withdrawn")
    await bob.to(ann, "friend_request.send")
    await set_quiet_hours(None)
    await pushes.expect(token, notification_type="friend_request")
    await until(lambda: not server.db.notifications.find_one({"user_id": ann.id, "route_at": {"$exists": True}}))
    await pushes.expect(token, notification_id=await ann.notify())
    assert len(pushes.sent_to(token, notification_type="friend_request")) == 1


async def test_meta_arrives_whole_or_is_said_to_be_left_out(bob, pushes):
    tokens = [await android(bob), await android(bob, platform="ios"), await iphone(bob), await browser(bob, pushes)]
    for size, fits in ((10, True), (2300, True), (4000, False)):
        meta = {"from": {"order": 7, "é": None}, "badge": "x" * size}
        id = await bob.notify(text="語" * 500, meta=meta)
        for token in tokens:
            data = (await pushes.expect(token, notification_id=id)).data
            assert json.loads(data.get("meta", "null")) == (meta if fits else None)
            assert ("meta_omitted" in data) != fits and data["badge"].isdecimal() and "語" * 40 in data["loc_args"]


async def test_a_read_mute_or_block_while_a_crowds_pushes_are_being_queued_stops_them(world, launch, pushes):
    node = launch(**pushes.variables)
    ann, watcher, reader, muter, blocker, *others = people = await world.api(node).new_users(16)
    tokens, chat = [await android(each, "phone") for each in people[2:]], await ann.group(*people[1:])
    socket = await watcher.connect()
    in_the_way = {"_id": push_id(reader.id, chat_addresses(reader.id, chat)[0][1], "phone")}
    with node.db.client.start_session() as session:
        session.start_transaction()
        node.db.pushes.insert_one(in_the_way, session=session)
        sent = await ann.send(chat)
        await socket.expect("notification", entity_id=chat)
        await asyncio.gather(
            reader.call("chat.read", chat_id=chat, seq=sent["seq"]),
            muter.call("chat.state.update", chat_id=chat, muted_until=TOMORROW),
            blocker.to(ann, "user.block"),
        )
        session.abort_transaction()
    await until(lambda: node.db.pushes.count_documents({"state": "sent"}) >= len(others))
    await until(lambda: not node.db.pushes.find_one({"state": "waiting"}))
    assert [len(pushes.sent_to(token, notification_type="message")) for token in tokens] == [0] * 3 + [1] * len(others)


async def test_a_steady_sender_is_pushed_once_a_rest(server, ann, bob, pushes):
    token, chat, socket = await android(bob), await ann.private(bob), await ann.connect()
    started = time.monotonic()
    for _ in range(12):
        _, last = await asyncio.gather(socket.send(chat), socket.send(chat))
        await projected(server.db, chat)
    await pushes.expect(token, seq=str(last["seq"]))
    assert len(pushes.sent_to(token)) <= 4 + (time.monotonic() - started) / 2
