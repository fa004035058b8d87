"""A job is a hook that is stored: its handlers run at least once, with backoff, and visibly if they fail for good."""

import asyncio
import inspect
import logging
import random
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from typing import Any, ParamSpec

from msgspec.structs import replace

from domain.core import clock, metrics
from domain.core.background import report
from domain.core.errors import ApiError
from domain.core.hooks import Hook, Hooks, hook
from domain.core.queue import BatchQueue, worker_queues
from domain.core.services import Declarations
from domain.core.settings import Settings
from storage.errors import is_outage
from storage.jobs import Job, JobStore
from storage.mongo import new_id

log = logging.getLogger(__name__)

P = ParamSpec("P")


class Unfinished:
    """A long handler's answer after one step. `position` is stored, and given to it as further arguments."""

    def __init__(self, rest_seconds: float = 0, **position: Any) -> None:
        self.rest_seconds = rest_seconds
        self.position = position


class NotYetError(Exception):
    """An outside service has failed, which is no fault of this code. The message is kept with the job."""


@dataclass(frozen=True)
class JobPolicy:
    """Jobs with equal policies share a queue."""

    queue: str = "default"
    concurrency: int = 16
    attempt_seconds: float = 300
    max_attempts: int = 12  # about 35 minutes of backoff in all
    first_backoff_seconds: float = 1

    def backoff(self, attempts: int) -> float:
        return float(self.first_backoff_seconds * 2 ** (attempts - 1) * random.uniform(0.75, 1.25))


PolicyFor = Callable[[Settings], JobPolicy | None]  # None leaves the job to nodes with other settings


class JobHook(Hook[P, Awaitable[Unfinished | None]]):
    def __init__(self, name: str, policy: PolicyFor, declaration: Callable[P, Awaitable[None]]) -> None:
        super().__init__("job", declaration)
        self.name = name
        self.policy = policy

    def __call__(self, *args: P.args, **payload: P.kwargs) -> Job:
        """A job that is due now, for the caller to store."""
        return Job(f"{self.name}:{new_id()}", self.name, payload, clock.now())


def job(
    name: str, policy: PolicyFor = lambda settings: JobPolicy()
) -> Callable[[Callable[P, Awaitable[None]]], JobHook[P]]:
    """`name` and the names of the arguments, which are keyword-only, are stored: they must never change."""
    return partial(JobHook, name, policy)


@hook("step")
async def job_failed(job: Job) -> None:
    """Its last attempt has failed, and it is about to be given up."""


def prompt_job(job: Job) -> Job:
    """One for `Jobs.run_now`. Any worker takes it if its own process has not finished it soon."""
    return replace(job, run_at=job.run_at + timedelta(seconds=5))


def _arguments(function: Callable[..., object], payload: dict[str, Any]) -> dict[str, Any]:
    return {name: payload[name] for name in inspect.signature(function).parameters if name in payload}


@dataclass
class Jobs:
    _store: JobStore
    _declarations: Declarations
    _hooks: Hooks
    _settings: Settings

    def __post_init__(self) -> None:
        self._declared: dict[str, JobHook[...]] = {each.name: each for each in self._declarations.of_type(JobHook)}
        self._queues: dict[str, BatchQueue[Job]] = {}

    @worker_queues.handler
    async def queues(self) -> set[BatchQueue[Job]]:
        """Only the kinds known here, so that an older worker leaves a newer version's alone."""
        kinds: dict[JobPolicy, list[str]] = defaultdict(list)
        for kind, declared in self._declared.items():
            if policy := declared.policy(self._settings):
                kinds[policy].append(kind)
        for policy, sharing in kinds.items():
            queue = BatchQueue(
                self._store.leases(sharing),
                partial(self._attempt_all, policy),
                policy.concurrency,
                lease_seconds=self._settings.timings.job_lease,
                gather_seconds=0,
            )
            self._queues |= dict.fromkeys(sharing, queue)
        return set(self._queues.values())

    def wake(self, jobs: Iterable[Job]) -> None:
        """This process has just stored them. Others' jobs are found by polling."""
        for job in jobs:
            if job.kind in self._queues and job.run_at <= clock.now():
                self._queues[job.kind].wake()

    async def run_now(self, jobs: Sequence[Job]) -> None:
        """For stored jobs that are not due yet, in a process with or without a worker. A failure leaves them to one."""
        for job in jobs:
            payload = job.payload
            while unfinished := await self._step(job.kind, payload):
                payload = unfinished.position
            await self._store.finish(job)

    async def _step(self, kind: str, payload: dict[str, Any]) -> Unfinished | None:
        """Runs the handlers in turn, from the `stage` at which the last step ended. Gives the next step's payload."""
        declared = self._declared[kind]
        given = _arguments(declared.declaration, payload)
        handlers = {f"{each.__module__}.{each.__qualname__}": each for each in self._hooks.handlers(declared)}
        stages = list(handlers)
        if (stage := payload.get("stage", stages[0])) not in handlers:  # another version's, so it starts over
            stage, payload = stages[0], given
        for name in stages[stages.index(stage) :]:
            if unfinished := await handlers[name](**_arguments(handlers[name], payload)):
                place = {"stage": name} if len(stages) > 1 else {}
                return Unfinished(unfinished.rest_seconds, **payload | place | unfinished.position)
            payload = given
        return None

    async def _attempt_all(self, policy: JobPolicy, jobs: list[Job]) -> None:
        await asyncio.gather(*(self._attempt(policy, job) for job in jobs), return_exceptions=True)

    async def _attempt(self, policy: JobPolicy, job: Job) -> None:
        try:
            outcome = await self._settle(policy, job, await self._result_of(policy, job))
            metrics.JOBS_RUN.labels(job.kind, outcome).inc()
        except Exception as error:
            report("recording a job's outcome", error)
        finally:
            self._queues[job.kind].release([job])

    async def _result_of(self, policy: JobPolicy, job: Job) -> str | Unfinished | None:
        if job.attempts > policy.max_attempts:
            return "its worker died during the last attempt"
        try:
            async with asyncio.timeout(policy.attempt_seconds):
                return await self._step(job.kind, job.payload)
        except NotYetError as error:
            log.warning("A job will be tried again", extra={"kind": job.kind, "reason": str(error)})
            return str(error)
        except Exception as error:
            if not isinstance(error, ApiError):
                report(f"job {job.kind}", error)
            return "MongoDB was not answering" if is_outage(error) else type(error).__name__

    async def _settle(self, policy: JobPolicy, job: Job, result: str | Unfinished | None) -> str:
        if isinstance(result, Unfinished):
            await self._store.go_on(job, result.position, result.rest_seconds)
            self._queues[job.kind].wake()
            return "continued"
        if result is None:
            await self._store.finish(job)
            return "done"
        if job.attempts < policy.max_attempts:
            await self._store.postpone(job, policy.backoff(job.attempts), result)
            return "retried"
        log.error("A job failed for good", extra={"job_id": job.id, "kind": job.kind, "reason": result})
        await self._hooks.run(job_failed, job)
        await self._store.give_up(job, result)
        return "failed"
