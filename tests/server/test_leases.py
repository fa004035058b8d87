"""The leases of due rows, and of nodes."""

import asyncio
from datetime import timedelta

import pytest

from domain.core import clock
from domain.core.background import Background
from domain.core.hooks import Hooks
from domain.core.node_lease import NodeLease, lease_lapsed
from domain.core.queue import BatchQueue
from domain.core.services import Declarations
from domain.core.settings import Settings, Timings
from harness.waiting import until
from storage import migrations
from storage.jobs import Job, JobStore
from storage.media.attachments import AttachmentStore
from storage.media.records import AttachmentRow, Recipe
from storage.mongo import LONG_AGO, Mongo, to_document
from storage.node_leases import Lease, NodeLeaseStore
from storage.notifications.chat_alerts import ChatAlertStore
from storage.notifications.notifications import NotificationStore
from storage.notifications.pushes import PushStore


@pytest.fixture
async def mongo(variables):
    mongo = await Mongo.connect(variables["HUBBUB_MONGO_URL"])
    yield mongo
    await mongo.close()


@pytest.fixture
async def background(mongo):
    yield (background := Background())
    await background.stop()


async def test_a_lease_neither_puts_off_an_uploads_expiry_nor_loses_its_next_review(mongo):
    store, now = AttachmentStore(mongo), clock.now()
    for id, review_at in {"due": LONG_AGO, "held": None, "later": now + timedelta(hours=1)}.items():
        row = AttachmentRow(
            id=id,
            owner_id="u",
            status="failed",
            created_at=now,
            size=1,
            folder=id,
            recipe=Recipe(),
            review_at=review_at,
        )
        await mongo.db.attachments.insert_one(to_document(row))
    (leased,), _ = await store.to_review.take(10, 60)
    assert (leased.id, leased.review_at) == ("due", LONG_AGO)
    assert await store.to_review.take(10, 60) == ([], False)

    await store.review(["due"], again := now - timedelta(seconds=1))
    await store.to_review.extend([leased], 60)
    await store.keep(leased)
    await store.to_review.end([leased])
    (leased,), _ = await store.to_review.take(10, 60)
    assert (leased.id, leased.review_at) == ("due", again)


async def test_a_poll_reads_no_row_that_is_not_due(mongo):
    await migrations.migrate(mongo)
    queues = {
        "jobs": JobStore(mongo).leases(["test"]),
        "pushes": PushStore(mongo).leases("fcm"),
        "chat_alerts": ChatAlertStore(mongo).leases,
        "notifications": NotificationStore(mongo).unrouted,
        "attachments": AttachmentStore(mongo).to_review,
    }
    for name, leases in queues.items():
        row = {"state": "waiting", "kind": "test", "lane": "fcm"}
        later = {leases.due_field: clock.now() + timedelta(hours=1)}
        done = later if name in ("jobs", "chat_alerts") else {}  # these two keep no row without a due time
        await mongo.db[name].insert_many([row | each for each in [later, done] * 10])
        stats = (await mongo.db[name].find(leases.due(), sort=[(leases.due_field, 1)]).explain())["executionStats"]
        assert (name, stats["nReturned"], stats["totalDocsExamined"]) == (name, 0, 0)


async def test_workers_that_race_for_a_backlog_do_not_wait_for_their_next_poll(mongo, background):
    store, handled = JobStore(mongo), []
    await store.add([Job(str(number), "test", {}, LONG_AGO) for number in range(40)])

    async def handle(worker, jobs):
        handled.extend((worker, job.id) for job in jobs)
        await asyncio.gather(*map(store.finish, jobs))
        if len({worker for worker, _ in handled}) == 1:
            await asyncio.Event().wait()  # the winner of the first race is busy from then on

    for worker in range(2):
        queue = BatchQueue(store.leases(["test"]), lambda jobs, w=worker: handle(w, jobs), 4, gather_seconds=0)
        queue.start(background, 60)
    await until(lambda: len(handled) == 40)
    assert len({id for _, id in handled}) == 40


async def test_a_node_that_abandons_its_lease_is_repaired_and_is_not_taken_for_dead(mongo, background):
    lapsed, own_background = [], Background()

    class Repair:
        @lease_lapsed.handler
        async def note(self, lease):
            lapsed.append((lease.number, lease.checkpoint))
            return True

    hooks, settings = Hooks(Declarations([Repair], lambda service: service())), Settings(timings=Timings(node_lease=2))
    node, other = (NodeLease(NodeLeaseStore(mongo), hooks, each, settings) for each in (own_background, background))
    node.checkpoint = 7
    await asyncio.gather(node.start(), other.start())
    try:
        abandoned = node.number
        node.abandon()
        await until(lambda: (abandoned, 7) in lapsed and other.is_steady)
        assert node.number > abandoned and await other.dead_among([node.node]) == {}
    finally:
        await own_background.stop()
    stopped_at = clock.now()
    dead = await until(lambda: other.dead_among([node.node]))
    assert abs(dead[node.node] - stopped_at) < timedelta(seconds=2)


async def test_an_outage_excuses_only_the_nodes_that_were_alive_before_it(mongo):
    store, background = NodeLeaseStore(mongo), Background()
    await store.renew(Lease(await store.next_number(), "long dead"), 2)
    earlier = {"$set": {"renewed_at": clock.now() - timedelta(minutes=1)}}
    await mongo.db.log_writers.update_one({"node": "long dead"}, earlier)
    node = NodeLease(store, Hooks(Declarations([], None)), background, Settings(timings=Timings(node_lease=2)))
    await node.hold()  # and renews no more
    await store.renew(Lease(await store.next_number(), "cut off"), 2)
    await until(lambda: store.dead_among(["cut off"], 2))
    assert (await node.dead_among(["long dead", "cut off", "unknown"])).keys() == {"long dead"}


async def test_a_new_node_comes_back_to_a_lapsed_lease_as_soon_as_it_is_steady(mongo, background):
    store, claims = NodeLeaseStore(mongo), []

    class Calls:
        @lease_lapsed.handler
        async def note(self, lease):
            row = await mongo.db.log_writers.find_one({"_id": lease.number})
            claims.append((node.is_steady, (row["lease_until"] - clock.now()).total_seconds()))
            return False

    await store.renew(Lease(await store.next_number(), "dead"), 0)
    node = NodeLease(store, Hooks(Declarations([Calls], lambda service: service())), background, Settings())
    await node.start()
    await until(lambda: any(is_steady for is_steady, _ in claims))
    was_steady, claimed_seconds = claims[0]
    assert not was_steady and claimed_seconds < 1  # a sweep's rest
