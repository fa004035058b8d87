import asyncio
from datetime import UTC, datetime, timedelta

import pymongo
import pytest

from harness.waiting import until
from storage.mongo import Mongo
from storage.notifications.notifications import NotificationStore
from tests.support.clients import code_of, refusal
from tests.support.profiling import profiled


def ids(notifications):
    return [notification["notification_id"] for notification in notifications]


async def test_a_notification_is_stored_and_reaches_every_socket_on_any_node(ann, bob, other_node):
    here, there = await bob.connect(), await bob.via(other_node).connect()
    await bob.notify("follow", actor_id=ann.id, meta={"$where": {"a.b": 1}})
    heard = await here.expect("notification")
    assert [heard] == [await there.expect("notification")] == await bob.notifications()
    assert (heard["text"], heard["loc_key"], heard["loc_args"]) == ("Ann started following you", "follow", ["Ann"])
    assert (heard["entity_type"], heard["entity_id"], heard["actor"]["user_id"]) == ("user", ann.id, ann.id)
    assert heard["meta"] == {"$where": {"a.b": 1}} and heard["read_at"] is None
    lifetime = datetime.fromisoformat(heard["expires_at"]) - datetime.fromisoformat(heard["created_at"])
    assert lifetime == timedelta(days=90)
    await ann.call("user.update", display_name="Ann {0} B.")
    assert (await bob.notifications())[0]["text"] == "Ann {0} B. started following you"


async def test_likes_group_and_a_repeat_is_dropped(api, ann, bob, eve):
    post = {"entity_type": "post", "entity_id": "p1"}
    await bob.notify("like", actor_id=eve.id, **post)
    await bob.notify("like", actor_id=ann.id, **post)
    assert (await bob.notifications())[0]["text"] == "Ann and Eve liked your post"
    await bob.call("notification.read", all=True)
    await bob.notify("like", actor_id=eve.id, **post)
    assert await bob.notifications(unread=True) == []

    await asyncio.gather(*(bob.notify("like", actor_id=fan.id, **post) for fan in await api.new_users(10)))
    await bob.notify("like", actor_id=(await api.new_user(display_name="Zoe")).id, **post)
    await bob.notify("like", actor_id=ann.id, entity_type="post", entity_id="p2")
    other, grouped = await bob.notifications(unread=True)
    assert (other["text"], grouped["text"]) == ("Ann liked your post", "Zoe and 12 others liked your post")
    assert (grouped["actor_count"], len(grouped["actors"])) == (13, 3)


async def test_a_retried_send_makes_one_notification(bob):
    first = await bob.notify(idempotency_key=bob.id)
    await bob.call("notification.read", all=True)
    assert await bob.notify(idempotency_key=bob.id) == first != await bob.notify()
    assert len(await bob.notifications()) == 2 and len(await bob.notifications(unread=True)) == 1


async def test_a_retried_comment_stays_read_though_another_came_between(ann, bob, eve):
    post = {"entity_type": "post", "entity_id": "p"}
    for actor in (ann, eve, ann):
        await bob.call("notification.read", all=True)
        await bob.notify("comment", actor_id=actor.id, idempotency_key=actor.id, **post)
    assert await bob.notifications(unread=True) == []
    assert await code_of(bob.notify("like", actor_id=bob.id, **post)) == "invalid"


async def test_paging_filters_and_counts(ann, bob):
    sent = [await bob.notify(text=str(number)) for number in range(7)]
    follow = await bob.notify("follow", actor_id=ann.id)
    assert await bob.call("notification.read", notification_ids=sent[:3]) == {"unread_count": 5, "badge": 5}
    assert ids(await bob.notifications(limit=3)) == [follow, *reversed(sent)]
    assert ids(await bob.notifications(unread=True, limit=2)) == [follow, *reversed(sent[3:])]
    assert ids(await bob.notifications(unread=False)) == sent[2::-1]
    assert ids(await bob.notifications(notification_type="follow")) == [follow]
    assert (await bob.call("notification.list", limit=1))["unread_count"] == 5
    assert (await bob.call("sync"))["unread_notifications"] == 5


async def test_reading_reaches_all_devices_and_only_ones_own(bob, eve, other_node):
    first, second = await bob.notify(), await bob.notify()
    elsewhere = await bob.via(other_node).connect()
    await eve.call("notification.read", notification_ids=[first])
    await eve.call("notification.ack", notification_ids=[first], versions={second: 1})
    assert await code_of(eve.call("notification.delivery", notification_id=first)) == "not_found"
    assert not (await bob.call("notification.delivery", notification_id=first))["confirmed"]
    await bob.call("notification.read", notification_ids=[first, "unknown"])
    await elsewhere.expect("notification.state", notification_ids=[first], unread_count=1, all=False)
    await bob.call("notification.read", all=True)
    await elsewhere.expect("notification.state", notification_ids=[second], unread_count=0, all=True)


async def test_only_unconfirmed_and_unexpired_ones_replay(server, ann, bob):
    acked, read, expired, first, second = [await bob.notify() for _ in range(5)]
    await until(lambda: not server.db.notifications.count_documents({"user_id": bob.id, "route_at": {"$exists": True}}))
    await bob.call("notification.ack", notification_ids=[acked])
    await bob.call("notification.read", notification_ids=[read])
    server.db.notifications.update_one({"_id": expired}, {"$set": {"expires_at": datetime.now(UTC)}})
    socket = await bob.connect()
    await socket.expect("notification", notification_id=second)
    assert ids(socket.received("notification")) == [first, second]
    assert expired not in ids(await bob.notifications())

    await socket.call("notification.ack", all=True)
    marker = await bob.notify()
    again = await bob.connect()
    await again.expect("notification", notification_id=marker)
    assert set(ids(again.received("notification"))) == {marker}
    assert (await bob.call("notification.count"))["unread_count"] == 4


async def test_a_late_acknowledgement_of_an_earlier_version_confirms_only_that(ann, bob, eve):
    id = await bob.notify("comment", actor_id=ann.id, entity_type="post", entity_id="p")
    (seen,) = await bob.notifications()
    await bob.notify("comment", actor_id=eve.id, entity_type="post", entity_id="p")
    await bob.call("notification.ack", notification_ids=[id], versions={id: seen["version"]})
    assert not (await bob.call("notification.delivery", notification_id=id))["confirmed"]
    await bob.call("notification.ack", versions={id: (await bob.notifications())[0]["version"]})
    assert (await bob.call("notification.delivery", notification_id=id))["confirmed"]


@pytest.mark.parametrize(
    ("fields", "field"),
    [
        ({"text": " "}, "text"),
        ({"text": "x" * 501}, "text"),
        ({"notification_type": "like"}, "actor_id"),
        ({"notification_type": "like", "actor_id": "nobody"}, "actor_id"),
        ({"notification_type": "call_incoming"}, "notification_type"),
        ({"entity_type": "post"}, "entity_id"),
        ({"entity_type": "Post!", "entity_id": "1"}, "entity_type"),
        ({"meta": {"a": "x" * 5000}}, "meta"),
    ],
)
async def test_a_wrong_notification_is_refused(bob, fields, field):
    assert (await refusal(bob.notify(**fields)))["field"] == field
    assert await bob.notifications() == []


async def test_acknowledging_or_reading_needs_a_choice(bob):
    assert await code_of(bob.call("notification.ack")) == await code_of(bob.call("notification.read")) == "invalid"


async def test_acknowledgements_by_id_answer_the_versions_in_turn_and_a_replay_is_one(ann, bob, eve):
    async def comment_twice():
        return [
            await bob.notify("comment", actor_id=actor.id, entity_type="post", entity_id="p") for actor in (ann, eve)
        ]

    async def confirms(client, id):
        await client.call("notification.ack", notification_ids=[id])
        return (await bob.call("notification.delivery", notification_id=id))["confirmed"]

    assert [await confirms(bob, id) for id in await comment_twice()] == [False, True]
    id, _ = await comment_twice()
    await until(lambda: bob.server.db.notifications.find_one({"_id": id, "route_at": None}))
    socket = await bob.connect()
    await socket.expect("notification")
    assert await confirms(socket, id)


async def test_sixty_thousand_are_counted_from_the_index_and_read_at_once(world, launch):
    node = launch("--no-worker")
    bob, eve = await world.api(node).new_users(2)
    await eve.notify()
    row = node.db.notifications.find_one({"_id": await bob.notify()}, {"_id": 0, "route_at": 0})
    copy = {**row, "_id": {"$toString": "$n"}, "version": {"$literal": 1}}
    numbers = [{"$documents": [{"n": {"$range": [0, 60_000]}}]}, {"$unwind": "$n"}]
    with pymongo.timeout(120):
        node.db.aggregate([*numbers, {"$replaceWith": copy}, {"$merge": "notifications"}])
    with profiled(node.variables) as commands:
        listed = await bob.call("notification.list", limit=20)
    assert (listed["unread_count"], listed["badge"], len(listed["notifications"])) == (60_001, 60_001, 20)
    on_rows = [row for row in commands if row["ns"].endswith("notifications") and not row["shard"]]
    assert sum(row["docsExamined"] for row in on_rows) < 100 and sum(row["keysExamined"] for row in on_rows) < 60_100
    with profiled(node.variables) as commands:
        assert await bob.call("notification.read", all=True) == {"unread_count": 0, "badge": 0}
    assert (await eve.call("notification.count"))["unread_count"] == 1
    assert max(row.get("nModified", 0) for row in commands) == 1000  # so a slower machine meets no time limit either


async def test_a_chats_notification_is_renewed_confirmed_and_read_without_a_scan_of_the_others(world, launch):
    ann, bob = await world.api(node := launch()).new_users(2)
    chat, socket = await ann.private(bob), await bob.connect()
    await asyncio.gather(*(bob.notify() for _ in range(200)))
    with profiled(node.variables) as commands:
        for _ in range(2):
            seq = (await ann.send(chat))["seq"]
            new = await socket.expect("notification", entity_id=chat, version=seq)
            await socket.call("notification.ack", versions={new["notification_id"]: new["version"]})
            await socket.call("chat.read", chat_id=chat, seq=seq)
    updates = [row for row in commands if row["ns"].endswith("notifications") and row["op"] == "update"]
    assert updates and max(row["keysExamined"] for row in updates) < 10


async def test_someone_with_more_unread_than_is_counted_hides_nobody_elses(server, ann, bob, eve, monkeypatch):
    sent = {user.id: [await user.notify() for _ in range(count)] for user, count in ((ann, 6), (bob, 2), (eve, 3))}
    monkeypatch.setattr("storage.notifications.notifications.MAX_COUNTED", 4)
    mongo = await Mongo.connect(server.variables["HUBBUB_MONGO_URL"])
    store, now = NotificationStore(mongo), datetime.now(UTC)
    counts, replayed = await store.unread_totals(sent), await store.unacknowledged(sent, now, 2)
    await mongo.close()
    assert counts == {ann.id: 4, bob.id: 2, eve.id: 3}
    assert {row.id for row in replayed} == {id for own in sent.values() for id in own[-2:]}
