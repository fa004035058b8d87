import asyncio
import contextlib
from datetime import UTC, datetime, timedelta

import pytest

from domain.core import jobs
from domain.core.background import Background
from domain.core.hooks import Hooks
from domain.core.jobs import JobPolicy, Jobs, Unfinished
from domain.core.queue import start_all
from domain.core.services import Declarations
from domain.core.settings import Settings, Timings
from harness.servers import ADMIN_KEY
from harness.waiting import until
from storage.jobs import Job, JobStore
from storage.mongo import Mongo
from tests.support.clients import code_of

QUICK = JobPolicy(max_attempts=3, first_backoff_seconds=0.2)
SETTINGS = Settings(timings=Timings(job_lease=2))


@pytest.fixture
async def mongo(variables):
    mongo = await Mongo.connect(variables["HUBBUB_MONGO_URL"])
    yield mongo
    await mongo.close()


@jobs.job("test", lambda settings: QUICK)
async def sample_job(*, name):
    pass


@contextlib.asynccontextmanager
async def workers(store, *services, count=2):
    background, declarations = Background(), Declarations(services, lambda service: service())
    for _ in range(count):
        queues = await Jobs(store, declarations, Hooks(declarations), SETTINGS).queues()
        start_all(list(queues), background, SETTINGS.timings.queue_lease, poll_seconds=0.02)
    yield
    await background.stop()


def handling(handler):
    class Service:
        @sample_job.handler
        async def run(self, *, name):
            await handler(name)

    return Service


def job(name, kind="test", delay=0):
    return Job(name, kind, {"name": name}, datetime.now(UTC) + timedelta(seconds=delay))


async def waiting(store, count):
    async def has_count():
        return (await store.count_by_state())["waiting"] == count

    await until(has_count)


async def test_each_due_job_runs_once_even_past_its_first_lease(mongo):
    store, ran = JobStore(mongo), []

    async def handler(name):
        ran.append(name)
        await asyncio.sleep(SETTINGS.timings.job_lease * 1.5 if name == "0" else 0)

    names = [str(number) for number in range(30)]
    await store.add([*map(job, names), job("0"), job("later", delay=3600), job("foreign", kind="from a newer version")])
    async with workers(store, handling(handler)):
        await waiting(store, 2)
    assert sorted(ran) == sorted(names)


async def test_handlers_run_in_turn_and_each_resumes_from_its_own_position(mongo):
    store, steps = JobStore(mongo), []

    class Service:
        @sample_job.handler
        async def first(self, *, name, position=0):
            steps.append((name, "first", position))
            return Unfinished(position=position + 1) if position < 1 else None

        @sample_job.handler
        async def second(self, *, name, position=0):
            steps.append((name, "second", position))
            return Unfinished(position=7) if not position else None

    renamed = job("renamed")
    renamed.payload |= {"stage": "of another version", "position": 5}
    await store.add([job("fresh"), renamed])
    async with workers(store, Service):
        await waiting(store, 0)
    for name in ("fresh", "renamed"):
        own = [step[1:] for step in steps if step[0] == name]
        assert own == [("first", 0), ("first", 1), ("second", 0), ("second", 7)]


async def test_a_job_commits_or_vanishes_with_its_transaction(mongo):
    store = JobStore(mongo)

    async def failing(session):
        await store.add_all_within(session, [job("lost")])
        raise ValueError

    await mongo.transact(lambda session: store.add_all_within(session, [job("kept")]))
    with pytest.raises(ValueError):
        await mongo.transact(failing)
    assert await mongo.db.jobs.distinct("_id") == ["kept"]


async def test_a_dead_workers_job_is_taken_over_and_it_cannot_finish_it(mongo):
    store = JobStore(mongo)
    await store.add([job("a", delay=-1)])

    async def take(seconds):
        return (await store.leases(["test"]).take(1, seconds))[0]

    (abandoned,) = await take(0.3)
    (taken,) = await until(lambda: take(60))
    assert (taken.id, taken.attempts) == ("a", 2) and await take(60) == []
    await store.finish(abandoned)
    assert (await store.count_by_state())["waiting"] == 1


async def test_a_failing_job_backs_off_then_shows_in_the_admin_api(mongo, world, launch):
    server, store, times = launch(), JobStore(mongo), []

    async def handler(name):
        times.append(asyncio.get_running_loop().time())
        if len(times) <= QUICK.max_attempts:
            raise KeyError("a user's text")

    await store.add([job("a")])
    admin = world.api(server, ADMIN_KEY)
    async with workers(store, handling(handler)):
        await waiting(store, 0)
        assert times[1] - times[0] > 0.14 and times[2] - times[1] > 0.29
        assert (await admin.call("admin.job.list_failed"))["jobs"] == [
            {"job_id": "a", "kind": "test", "attempts": 3, "error": "KeyError"}
        ]
        assert await world.metric(server, 'hubbub_jobs{state="failed"}') == 1
        await admin.call("admin.job.retry", job_id="a")
        await waiting(store, 0)
    assert len(times) == 4 and await code_of(admin.call("admin.job.retry", job_id="a")) == "not_found"
