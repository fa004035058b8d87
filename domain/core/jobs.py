"""Runs the durable job queue: at least once each, with backoff, and visible when a job fails for good."""

import asyncio
import contextlib
import logging
import random
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, NamedTuple

from domain.core import clock, metrics
from domain.core.background import cancel_all, report
from domain.core.errors import ApiError
from storage.errors import is_outage
from storage.jobs import Job, JobStore
from storage.mongo import new_id

log = logging.getLogger(__name__)


class Unfinished(NamedTuple):
    """A long job's answer after one step. It is stored, and the job runs again from there."""

    payload: dict[str, Any]
    rest_seconds: float = 0


class NotYetError(Exception):
    """An outside service has failed, which is no fault of this code. The message is kept with the job."""


JobHandler = Callable[[dict[str, Any]], Awaitable[Unfinished | None]]
_GRACE_SECONDS = 2


@dataclass(frozen=True)
class JobPolicy:
    concurrency: int = 16
    poll_seconds: float = 0.25
    lease_seconds: float = 8
    attempt_seconds: float = 300
    max_attempts: int = 12  # about 35 minutes of backoff in all
    first_backoff_seconds: float = 1

    def backoff(self, attempts: int) -> float:
        return float(self.first_backoff_seconds * 2 ** (attempts - 1) * random.uniform(0.75, 1.25))


def prompt_job(kind: str, payload: dict[str, Any]) -> Job:
    """One for `Worker.run_now`. Any worker takes it if its own process has not finished it soon."""
    return Job(f"{kind}:{new_id()}", kind, payload, clock.now() + timedelta(seconds=5))


class Worker:
    def __init__(
        self,
        store: JobStore,
        handlers: Mapping[str, JobHandler],
        policy: JobPolicy,
        last_resort: Callable[[dict[str, Any]], Awaitable[None]] | None = None,
    ) -> None:
        """`last_resort` runs before a job is given up."""
        self._store = store
        self._handlers = handlers
        self._policy = policy
        self._last_resort = last_resort
        self._running: set[asyncio.Task[None]] = set()
        self._stopping = False
        self._woken = asyncio.Event()

    async def run(self) -> None:
        try:
            while not self._stopping:
                if len(self._running) >= self._policy.concurrency:
                    await asyncio.wait(self._running, return_when=asyncio.FIRST_COMPLETED)
                elif job := await self._next_job():
                    task = asyncio.create_task(self._attempt(job))
                    self._running.add(task)
                    task.add_done_callback(self._running.discard)
                else:
                    with contextlib.suppress(TimeoutError):
                        async with asyncio.timeout(self._policy.poll_seconds):
                            await self._woken.wait()
                    self._woken.clear()
            if self._running:
                await asyncio.wait(self._running)
        finally:
            await cancel_all(self._running)

    def wake(self) -> None:
        self._woken.set()

    async def run_now(self, jobs: Sequence[Job]) -> None:
        """For stored jobs that are not due yet, in a process with or without a worker. A failure leaves them to one."""
        for job in jobs:
            payload = job.payload
            while unfinished := await self._handlers[job.kind](payload):
                payload = unfinished.payload
            await self._store.finish(job)

    async def wind_down(self) -> None:
        """Take no more jobs, and give those running a moment. The rest run again when their leases lapse."""
        self._stopping = True
        if self._running:
            await asyncio.wait(self._running, timeout=_GRACE_SECONDS)

    async def _next_job(self) -> Job | None:
        kinds = list(self._handlers)  # only those known here, so that an older worker leaves a newer version's alone
        try:
            if not self._running and not await self._store.any_due(kinds):
                return None
            return await self._store.lease_next(kinds, self._policy.lease_seconds)
        except Exception as error:
            report("leasing a job", error)
            return None

    async def _attempt(self, job: Job) -> None:
        try:
            outcome = await self._settle(job, await self._result_of(job))
            metrics.JOBS_RUN.labels(job.kind, outcome).inc()
        except Exception as error:
            report("recording a job's outcome", error)

    async def _result_of(self, job: Job) -> str | Unfinished | None:
        if job.attempts > self._policy.max_attempts:
            return "its worker died during the last attempt"
        ended: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        keeper = asyncio.create_task(self._keep_lease(job, ended))
        try:
            async with asyncio.timeout(self._policy.attempt_seconds):
                return await self._handlers[job.kind](job.payload)
        except NotYetError as error:
            log.warning("A job will be tried again", extra={"kind": job.kind, "reason": str(error)})
            return str(error)
        except Exception as error:
            if not isinstance(error, ApiError):
                report(f"job {job.kind}", error)
            return "MongoDB was not answering" if is_outage(error) else type(error).__name__
        finally:
            ended.set_result(None)
            await keeper  # an extension that is on its way would otherwise overwrite the outcome's time

    async def _keep_lease(self, job: Job, ended: asyncio.Future[None]) -> None:
        while not (await asyncio.wait([ended], timeout=self._policy.lease_seconds / 4))[0]:
            try:
                await self._store.postpone(job, self._policy.lease_seconds)
            except Exception as error:
                report("extending a job's lease", error)

    async def _settle(self, job: Job, result: str | Unfinished | None) -> str:
        if isinstance(result, Unfinished):
            await self._store.go_on(job, result.payload, result.rest_seconds)
            self.wake()
            return "continued"
        if result is None:
            await self._store.finish(job)
            return "done"
        if job.attempts < self._policy.max_attempts:
            await self._store.postpone(job, self._policy.backoff(job.attempts), result)
            return "retried"
        log.error("A job failed for good", extra={"job_id": job.id, "kind": job.kind, "reason": result})
        if self._last_resort:
            await self._last_resort(job.payload)
        await self._store.give_up(job, result)
        return "failed"
