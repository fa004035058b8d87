"""A push that can go at once is queued with its lease."""

import asyncio
from datetime import UTC, datetime, timedelta

import pytest

from domain.core.background import Background
from domain.core.queue import BatchQueue, start_all
from harness import databases
from harness.push.ledger import Reply
from harness.waiting import until
from storage.mongo import Mongo
from storage.notifications.pushes import PushRow, PushStore
from tests.support.devices import android
from tests.support.profiling import profiled


@pytest.fixture
async def store(variables):
    mongo = await Mongo.connect(variables["HUBBUB_MONGO_URL"])
    yield PushStore(mongo)
    await mongo.close()


def push(id, *, version=1, lease="", in_seconds=-1):
    now = datetime.now(UTC)
    row = PushRow(id, "u", "d", "fcm", version, version, now + timedelta(hours=1), lease=lease)
    return row, now + timedelta(seconds=in_seconds)


async def test_a_push_to_someone_offline_is_written_twice(world, launch, pushes):
    node = launch(**pushes.variables, HUBBUB_TIMINGS="queue_lease=600")  # extending a lease is a write too
    ann, bob = await world.api(node).new_users(2)
    token, chat = await android(bob), await ann.private(bob)
    for count in (1, 2):  # a new row, and then one that is used again
        with profiled(node.variables) as commands:
            seq = (await ann.send(chat))["seq"]
            await until(lambda seq=seq: node.db.pushes.find_one({"state": "sent", "sent_version": seq}))
        on_pushes = [row for row in commands if row["ns"].endswith(".pushes")]
        assert sum(row.get("nModified", 0) + row.get("ninserted", 0) for row in on_pushes) == 2
        assert len(pushes.sent_to(token)) == count


async def test_a_lease_is_kept_only_by_a_row_that_nobody_else_may_be_sending(store):
    await store.queue([push("being sent", lease="theirs", in_seconds=60), push("waiting", in_seconds=600)])
    ids = "new", "being sent", "waiting"
    stored = await store.queue([push(id, version=2, lease="mine", in_seconds=60) for id in ids])
    assert [row.id for row in stored] == ["new"]
    assert await store.queue([push("new", version=2, lease="repeat", in_seconds=60)]) == []
    leases = {row.id: row.lease for row in await store.named(ids)}
    assert leases == {"new": "mine", "being sent": "theirs", "waiting": ""}
    due, _ = await store.leases("fcm").take(10, 60)
    assert [(row.id, row.version) for row in due] == [("waiting", 2)]


async def test_handed_rows_leave_room_for_stored_ones_and_are_finished_on_stopping(store):
    background, handled, may_finish = Background(), [], asyncio.Event()

    async def handle(rows):
        handled.extend(row.id for row in rows)
        await may_finish.wait()

    queue = BatchQueue(store.leases("fcm"), handle, capacity=4)
    assert not queue.reserve(1)
    start_all([queue], background, 60)
    assert not queue.reserve(3)
    hand_over = queue.reserve(2)
    assert not queue.reserve(1)
    hand_over(await store.queue([push(id, lease="mine", in_seconds=60) for id in "ab"]))
    await store.queue([push(id) for id in "cd"])
    await until(lambda: sorted(handled) == list("abcd"))
    may_finish.set()
    hand_over = await until(lambda: queue.reserve(1))
    asyncio.get_running_loop().call_later(0.3, hand_over, [push("e", lease="mine")[0]])
    await queue.wind_down()
    assert handled[4:] == ["e"] and not queue.reserve(1)
    await background.stop()


@pytest.fixture
def replica_set(tmp_path):
    with databases.replica_set(tmp_path) as replica_set:
        yield replica_set


async def test_a_push_whose_lease_ran_out_while_it_was_stored_goes_once(world, replica_set, launch, pushes):
    node = launch(**pushes.variables, HUBBUB_MONGO_URL=replica_set.url, HUBBUB_TIMINGS="queue_lease=2.5")
    bob = await world.api(node).new_user()
    token = await android(bob)
    pushes.script(token, Reply(200, delay=1))
    slow = {"failCommands": ["insert"], "namespace": "hubbub.pushes", "blockConnection": True, "blockTimeMS": 2600}
    replica_set.command(replica_set.members[0], "configureFailPoint", "failCommand", mode={"times": 1}, data=slow)
    await bob.notify()
    await until(lambda: node.db.pushes.find_one({"state": "sent"}), 20)
    assert len(pushes.sent_to(token)) == 1
