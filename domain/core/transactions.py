"""A write that commits together with its notifications and with the jobs that must follow it."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from datetime import timedelta
from typing import Any, TypeVar

from domain.core import clock
from domain.core.errors import unavailable
from domain.core.jobs import Worker, prompt_job
from domain.core.webhooks import WebhookEvent, Webhooks
from domain.notifications.notices import Notice
from domain.notifications.notifier import Notifier
from domain.notifications.withdrawals import RESTATE, Withdrawals
from storage.jobs import Job, JobStore
from storage.mongo import Mongo, Transaction, new_id
from storage.notifications.notifications import NotificationRow
from storage.primary_line import COMMAND_SECONDS
from storage.social_stores import SocialStores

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

    def run_before_reply(self, kind: str, **payload: Any) -> None:
        """Run this job before the answer, and by a worker if this process dies first."""
        self.prompt_jobs.append(prompt_job(kind, payload))

    def queue_job(self, kind: str, delay: timedelta = timedelta(0), **payload: Any) -> None:
        self.later_jobs.append(Job(f"{kind}:{new_id()}", kind, payload, self.now + delay))

    def queue_webhook(self, event: WebhookEvent, **ids: str) -> None:
        """Send a webhook, if one is wanted."""
        self.later_jobs += self._webhooks.jobs(event, **ids)


class Writer:
    def __init__(self, mongo: Mongo, jobs: JobStore, worker: Worker, notifier: Notifier, webhooks: Webhooks) -> None:
        self._mongo = mongo
        self._stores = SocialStores(mongo)
        self._jobs = jobs
        self._worker = worker
        self._notifier = notifier
        self._webhooks = webhooks
        self._turns: dict[str, tuple[asyncio.Lock, int]] = {}

    async def commit(self, writes: Callable[[Write], Awaitable[T]], *, touching: Iterable[str]) -> T:
        """`writes` may run several times, so it must do nothing but read and write through its transaction.

        Transactions that write the same row abort one another, so here they queue by what they are `touching`.
        """

        async def attempt(transaction: Transaction) -> tuple[T, Write, list[NotificationRow]]:
            write = Write(transaction, self._webhooks)
            result = await writes(write)
            withdrawing = Withdrawals(self._stores, transaction, write.now)
            await withdrawing.withdraw(write.undone)
            news = await withdrawing.readmit(write.notices)
            if withdrawing.changed:
                write.run_before_reply(RESTATE, notices=[list(notice[:5]) for notice in withdrawing.changed])
            await self._jobs.add_all_within(transaction, write.prompt_jobs + write.later_jobs)
            return result, write, await self._notifier.store_within(transaction, news)

        async with contextlib.AsyncExitStack() as turns:
            for subject in sorted(set(touching)):
                await turns.enter_async_context(self._turn(subject))
            result, write, rows = await self._mongo.transact(attempt)
        self._notifier.route_soon(rows)
        if write.later_jobs:
            self._worker.wake()
        await self._worker.run_now(write.prompt_jobs)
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
