"""The queue of durable work: due rows of a collection are leased, and handled, in batches."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, compress
from typing import Any, Generic

from domain.core.background import Background, report
from domain.core.hooks import Hooks, hook
from domain.core.lifecycle import worker_started, worker_stopping
from domain.core.settings import Settings
from storage.leases import Leases, Row, have_rows_due

_BATCH_ROWS = 250
_GRACE_SECONDS = 2
_POLL_SECONDS = 0.5


@dataclass(eq=False)
class BatchQueue(Generic[Row]):
    """A row that its handler leaves unfinished runs again when its lease lapses."""

    leases: Leases[Row]
    _handle: Callable[[list[Row]], Awaitable[None]]
    capacity: int  # rows held at a time
    gather_seconds: float = 0.1  # between leases, so that a steady trickle shares its commands
    lease_seconds: float | None = None  # if not the worker's usual

    def __post_init__(self) -> None:
        self._held: dict[tuple[str, str], Row] = {}
        self._woken = asyncio.Event()
        self._running = self._has_backlog = False
        self._reserved = 0

    def start(self, background: Background, usual_lease_seconds: float) -> None:
        self._running, self._lease_seconds = True, self.lease_seconds or usual_lease_seconds
        self._background = background
        background.spawn(self._take_while_running())
        background.every(self._lease_seconds / 3, self._extend_leases)

    def wake(self, after_seconds: float = 0) -> None:
        """This process has stored a row that is due then. Other rows are found by polling."""
        if after_seconds:
            asyncio.get_running_loop().call_later(after_seconds, self._woken.set)
        else:
            self._woken.set()

    async def store_and_handle(
        self,
        count: int,
        store_leased: Callable[[float], Awaitable[list[Row]]],
        handle: Callable[[list[Row]], Awaitable[None]],
    ) -> bool:
        """Spares new rows the write that leases them. False, and nothing is done, if they must wait their turn.

        `store_leased` is given the seconds of a lease, and gives the rows that have it.
        """
        if not self._running or self._has_backlog or count > self._room:
            return False
        self._reserved += count
        try:
            self._hold(await store_leased(self._lease_seconds), handle)
        finally:
            self._reserved -= count
        return True

    def release(self, rows: Iterable[Row]) -> None:
        """Make room before the rest of their batch is done."""
        if len(self._held) >= self.capacity or self._has_backlog:
            self.wake()
        for row in rows:
            self._held.pop((row.id, row.lease), None)

    async def wind_down(self) -> None:
        """Take no more rows, and give those held a moment. The rest run again when their leases lapse."""
        self._running = False
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_GRACE_SECONDS):
                while self._held:
                    await asyncio.sleep(_GRACE_SECONDS / 50)

    @property
    def _room(self) -> int:
        return self.capacity - len(self._held) - self._reserved

    async def _take_while_running(self) -> None:
        while self._running:
            self._woken.clear()
            if rows := await self._take(min(_BATCH_ROWS, self._room)):
                self._hold(rows, self._handle)
                await asyncio.sleep(self.gather_seconds)
            await self._woken.wait()

    async def _take(self, wanted: int) -> list[Row]:
        if wanted <= 0:
            return []
        self._reserved += wanted
        try:
            rows, self._has_backlog = await self.leases.take(wanted, self._lease_seconds)
        except Exception as error:
            report("leasing rows", error)
            return []
        finally:
            self._reserved -= wanted
        if self._has_backlog:
            self.wake()
        return rows

    def _hold(self, rows: list[Row], handle: Callable[[list[Row]], Awaitable[None]]) -> None:
        async def handle_and_release() -> None:
            try:
                await handle(rows)
            finally:
                self.release(rows)

        self._held |= {(row.id, row.lease): row for row in rows}
        self._background.spawn(handle_and_release())

    async def _extend_leases(self) -> None:
        if self._held:
            await self.leases.extend(list(self._held.values()), self._lease_seconds)


def start_all(
    queues: Sequence[BatchQueue[Any]], background: Background, lease_seconds: float, poll_seconds: float = _POLL_SECONDS
) -> None:
    """They share one poll."""

    async def poll() -> None:
        for queue in compress(queues, await have_rows_due([queue.leases for queue in queues])):
            queue.wake()

    for queue in queues:
        queue.start(background, lease_seconds)
    background.every(poll_seconds, poll)


@hook("question")
async def worker_queues() -> Iterable[BatchQueue[Any]]:
    """Each handler gives its queues, which a worker starts and winds down."""


@dataclass
class Queues:
    _hooks: Hooks
    _background: Background
    _settings: Settings

    def __post_init__(self) -> None:
        self._started: list[BatchQueue[Any]] = []

    @worker_started.handler
    async def start(self) -> None:
        self._started = list(chain(*await self._hooks.run(worker_queues)))
        start_all(self._started, self._background, self._settings.timings.queue_lease)

    @worker_stopping.handler
    async def wind_down(self) -> None:
        await asyncio.gather(*(queue.wind_down() for queue in self._started))
