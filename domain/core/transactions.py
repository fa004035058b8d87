"""A write that commits together with its notifications and with the jobs that must follow it."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from dataclasses import dataclass
from datetime import timedelta
from typing import TypeVar

from msgspec.structs import replace

from domain.core import clock
from domain.core.errors import unavailable
from domain.core.hooks import Hooks, hook
from domain.core.jobs import Jobs, prompt_job
from domain.core.notices import Notice
from domain.core.webhook_events import WebhookEvent
from domain.core.webhooks import Webhooks
from storage.jobs import Job, JobStore
from storage.mongo import Mongo, Transaction
from storage.primary_line import COMMAND_SECONDS

T = TypeVar("T")


class Write:
    """One attempt at the transaction."""

    def __init__(self, transaction: Transaction, webhooks: Webhooks) -> None:
        self.transaction = transaction
        self._webhooks = webhooks
        self.now = clock.now()
        self.notices: list[Notice] = []
        self.undone: list[Notice] = []  # earlier ones, whose cause this write takes away
        self.prompt_jobs: list[Job] = []
        self.later_jobs: list[Job] = []
        self.after_commit: list[Callable[[], None]] = []

    def run_before_reply(self, job: Job) -> None:
        """A worker runs it if this process dies first."""
        self.prompt_jobs.append(prompt_job(job))

    def queue_job(self, job: Job, delay: timedelta = timedelta(0)) -> None:
        self.later_jobs.append(replace(job, run_at=self.now + delay))

    def queue_webhook(self, event: WebhookEvent, **ids: str) -> None:
        """Send a webhook, if one is wanted."""
        self.later_jobs += self._webhooks.jobs(event, **ids)


@hook("transaction")
async def notices_written(write: Write) -> None:
    """The write has notices, new or undone."""


@dataclass
class Writer:
    _mongo: Mongo
    _job_store: JobStore
    _jobs: Jobs
    _webhooks: Webhooks
    _hooks: Hooks

    def __post_init__(self) -> None:
        self._turns: dict[str, tuple[asyncio.Lock, int]] = {}

    async def commit(self, writes: Callable[[Write], Awaitable[T]], *, touching: Iterable[str]) -> T:
        """`writes` may run several times, so it must do nothing but read and write through its transaction.

        Transactions that write the same row abort one another, so here they queue by what they are `touching`.
        """

        async def attempt(transaction: Transaction) -> tuple[T, Write]:
            write = Write(transaction, self._webhooks)
            result = await writes(write)
            if write.notices or write.undone:
                await self._hooks.run(notices_written, write)
            await self._job_store.add_all_within(transaction, write.prompt_jobs + write.later_jobs)
            return result, write

        async with contextlib.AsyncExitStack() as turns:
            for subject in sorted(set(touching)):
                await turns.enter_async_context(self._turn(subject))
            result, write = await self._mongo.transact(attempt)
        for callback in write.after_commit:
            callback()
        self._jobs.wake(write.later_jobs)
        await self._jobs.run_now(write.prompt_jobs)
        return result

    @contextlib.asynccontextmanager
    async def _turn(self, subject: str) -> AsyncIterator[None]:
        lock, waiting = self._turns.get(subject) or (asyncio.Lock(), 0)
        self._turns[subject] = lock, waiting + 1
        try:
            try:
                async with asyncio.timeout(COMMAND_SECONDS):
                    await lock.acquire()
            except TimeoutError:
                raise unavailable("Too many changes to this are waiting") from None
            try:
                yield
            finally:
                lock.release()
        finally:
            if waiting := self._turns.pop(subject)[1] - 1:
                self._turns[subject] = lock, waiting
