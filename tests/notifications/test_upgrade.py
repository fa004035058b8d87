"""Rows as format 7 stored them."""

import json
from datetime import UTC, datetime, timedelta

from storage.mongo import Mongo
from storage.notifications.upgrade import upgrade
from tests.support.clients import unique
from tests.support.devices import android


async def upgrade_twice(server):
    mongo = await Mongo.connect(server.variables["HUBBUB_MONGO_URL"])
    for _ in range(2):
        await upgrade(mongo)
    await mongo.close()


async def test_a_missed_call_is_read_with_its_chat(server, ann, bob):
    chat, now = await bob.private(ann), datetime.now(UTC)
    meta = json.dumps({"call_id": "c", "chat_id": chat, "call_type": "audio"}, separators=(",", ":"))
    about = {"notification_type": "call_missed", "entity_type": "call", "entity_id": "c", "meta": meta}
    times = {"version": 1, "created_at": now, "expires_at": now + timedelta(days=1), "read_at": None}
    server.db.notifications.insert_one({"_id": unique(), "user_id": bob.id, "actor_ids": [ann.id], **about, **times})
    await upgrade_twice(server)
    assert (await bob.call("notification.count"))["badge"] == 1
    await bob.call("chat.read", chat_id=chat, seq=(await bob.chat(chat))["head_seq"])
    assert (await bob.call("notification.count"))["badge"] == 0


async def test_a_device_that_outlived_its_login_goes_and_the_others_work(server, bob, pushes):
    devices, token = server.db.user_devices, await android(bob, "kept")
    await android(bob, "orphan")
    devices.update_many({"user_id": bob.id}, {"$unset": dict.fromkeys(("alerted", "cleared", "cleared_at"))})
    devices.update_one({"user_id": bob.id, "device_id": "orphan"}, {"$set": {"login_id": "ended"}})
    await upgrade_twice(server)
    assert devices.distinct("device_id", {"user_id": bob.id}) == ["kept"]
    await pushes.expect(token, notification_id=(id := await bob.notify()))
    await bob.call("notification.read", all=True)
    await pushes.expect(token, cleared_ids=json.dumps([id]))
