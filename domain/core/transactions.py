"""A write that commits together with its notifications and with the jobs that must follow it.

Transactions that write the same row abort one another. So in a process, writes to one thing wait in a line, and those
that have gathered there share the next transaction.
"""

import asyncio
import contextlib
import itertools
import time
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Sequence
from contextvars import Context
from dataclasses import dataclass, field
from datetime import timedelta
from functools import partial
from typing import Any, TypeVar, cast

from msgspec.structs import replace

from domain.core import clock
from domain.core.background import Background
from domain.core.errors import ApiError, unavailable
from domain.core.hooks import Hooks, hook
from domain.core.jobs import Jobs, prompt_job
from domain.core.notices import Notice
from domain.core.webhook_events import WebhookEvent
from domain.core.webhooks import Webhooks
from storage.errors import is_outage
from storage.jobs import Job, JobStore
from storage.mongo import Mongo, Transaction, new_id
from storage.primary_line import COMMAND_SECONDS

T = TypeVar("T")

_MAX_WAIT_SECONDS = 20  # in a line that is moving
_MAX_SHARING = 100
_SHARED_SECONDS = 0.25  # after which a transaction takes no further write
_REST_SHARE = 0.25  # of a shared transaction's time, before the next


class Write:
    """One attempt at a write."""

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

    def queue_webhook(self, event: WebhookEvent, **ids: str | None) -> None:
        """Send a webhook, if one is wanted."""
        self.later_jobs += self._webhooks.jobs(event, **ids)


@hook("transaction")
async def notices_written(write: Write) -> None:
    """The write has notices, new or undone."""


@dataclass(eq=False)
class _Waiting:
    writes: Callable[[Write], Awaitable[Any]]
    touching: list[str]
    outcome: asyncio.Future[tuple[Any, Write]]
    since: float = field(default_factory=time.monotonic)

    def fail(self, error: Exception) -> None:
        if not self.outcome.done():
            self.outcome.set_exception(error)


@dataclass
class _Subject:
    """Something that writes are touching."""

    turn: asyncio.Lock = field(default_factory=asyncio.Lock)
    line: deque[_Waiting] = field(default_factory=deque)
    writes: int = 0  # in any line
    failures: int = 0  # of whole lines that had the turn


def _too_many_waiting() -> ApiError:
    return unavailable("Too many changes to this are waiting")


@dataclass
class Writer:
    _mongo: Mongo
    _job_store: JobStore
    _jobs: Jobs
    _webhooks: Webhooks
    _hooks: Hooks
    _background: Background

    def __post_init__(self) -> None:
        self._subjects: dict[str, _Subject] = {}

    async def commit(self, writes: Callable[[Write], Awaitable[T]], *, touching: Iterable[str]) -> T:
        """`writes` may run several times, so it must do nothing but read and write through its transaction.

        It may share that with others which are `touching` the same thing, and then sees what those before it wrote.
        If it raises, nothing of it is stored, and the others are not affected.
        """
        waiting = _Waiting(writes, list(set(touching)) or [new_id()], asyncio.get_running_loop().create_future())
        subjects = [self._subjects.setdefault(name, _Subject()) for name in waiting.touching]
        for subject in subjects:
            subject.writes += 1
        line = max(subjects, key=lambda subject: subject.writes).line
        line.append(waiting)
        if len(line) == 1:
            # In a context of its own, or it would keep the deadline of a caller's `pymongo.timeout`.
            Context().run(self._background.spawn, self._serve(line))
        result, write = await waiting.outcome
        await self._jobs.run_now(write.prompt_jobs)
        return cast(T, result)

    async def _serve(self, line: deque[_Waiting]) -> None:
        """A write stays in its line until it is answered, so a line that is not empty is being served."""
        while line:
            started, answered = time.monotonic(), 0
            for waiting in line:
                if started - waiting.since > _MAX_WAIT_SECONDS:
                    waiting.fail(_too_many_waiting())
            try:
                await self._commit_first_of(line)
            except Exception as error:  # those behind need not wait out a timeout of their own
                for waiting in line:
                    waiting.fail(error)
            while line and line[0].outcome.done():
                self._leave(line.popleft())
                answered += 1
            if line and answered > 1:  # a crowd would otherwise hold its row for good, against other processes
                await asyncio.sleep(min(time.monotonic() - started, _SHARED_SECONDS) * _REST_SHARE)

    def _leave(self, waiting: _Waiting) -> None:
        for name in waiting.touching:
            self._subjects[name].writes -= 1
            if not self._subjects[name].writes:
                del self._subjects[name]

    async def _commit_first_of(self, line: deque[_Waiting]) -> None:
        """Answers some. Raises only if MongoDB is not answering, or if no turn came."""
        sharing = list(itertools.islice((each for each in line if not each.outcome.done()), _MAX_SHARING))
        async with self._turns({name for waiting in sharing for name in waiting.touching}):
            while sharing:
                done: list[tuple[Any, Write]] = []
                # Waiting for another process's line is like waiting in this one.
                patience = max(COMMAND_SECONDS, sharing[0].since + _MAX_WAIT_SECONDS - time.monotonic())
                try:
                    await self._mongo.transact(partial(self._attempt, sharing, done), patience)
                except Exception as error:
                    if is_outage(error):
                        raise
                    if len(sharing) == 1 or not done:
                        sharing[0].fail(error)
                        return
                    # A refusal may rest on writes that are now undone, so it counts only from the front of the line.
                    # Those before it go again without it. If none refused, the first goes alone.
                    del sharing[len(done) if len(done) < len(sharing) else 1 :]
                else:
                    self._answer(sharing, done)
                    return

    async def _attempt(self, sharing: list[_Waiting], done: list[tuple[Any, Write]], transaction: Transaction) -> None:
        """Runs as many as there is time for, and adds their results to `done`."""
        if len(done) > 1:  # it lost to another process, and a shorter transaction is less likely to
            del sharing[len(done) // 2 :]
        done.clear()
        deadline = time.monotonic() + _SHARED_SECONDS
        unstored: list[Write] = []
        for waiting in sharing:
            write = Write(transaction, self._webhooks)
            done.append((await waiting.writes(write), write))
            # The first's notification is written at once. That holds its row, which the crowd probably shares, against
            # the routing of the last commit. An undoing must see the notices before it.
            if write.undone or len(done) == 1:
                await self._store_notices(unstored)
                await self._store_notices([write])
                unstored = []
            else:
                unstored.append(write)
            if time.monotonic() > deadline:
                break
        await self._store_notices(unstored)
        jobs = [job for _, write in done for job in (*write.prompt_jobs, *write.later_jobs)]
        await self._job_store.add_all_within(transaction, jobs)

    async def _store_notices(self, writes: Sequence[Write]) -> None:
        """Together, as the last one's."""
        if any(write.notices or write.undone for write in writes):
            writes[-1].notices = [notice for write in writes for notice in write.notices]
            await self._hooks.run(notices_written, writes[-1])

    def _answer(self, sharing: list[_Waiting], done: list[tuple[Any, Write]]) -> None:
        for waiting, (result, write) in zip(sharing, done, strict=False):
            try:
                for callback in write.after_commit:
                    callback()
            except Exception as error:
                waiting.fail(error)
            self._jobs.wake(write.later_jobs)
            if not waiting.outcome.done():
                waiting.outcome.set_result((result, write))

    @contextlib.asynccontextmanager
    async def _turns(self, names: set[str]) -> AsyncIterator[None]:
        """Against other lines, whose writes may touch the same things too. In order, so that none deadlock."""
        subjects = [self._subjects[name] for name in sorted(names)]
        failures = sum(subject.failures for subject in subjects)
        async with contextlib.AsyncExitStack() as turns:
            try:
                async with asyncio.timeout(_MAX_WAIT_SECONDS):
                    for subject in subjects:
                        await turns.enter_async_context(subject.turn)
            except TimeoutError:
                raise _too_many_waiting() from None
            if sum(subject.failures for subject in subjects) > failures:  # it would wait out a timeout of its own
                raise unavailable()
            try:
                yield
            except Exception:
                for subject in subjects:
                    subject.failures += 1
                raise
