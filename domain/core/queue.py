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
        self._handed: list[Row] = []  # held, and not yet being handled
        self._reserved = 0
        self._woken = asyncio.Event()
        self._running = self._may_have_due = False

    def start(self, background: Background, usual_lease_seconds: float) -> None:
        self._running, self._lease_seconds = True, self.lease_seconds or usual_lease_seconds
        self.wake()
        background.spawn(self._take_while_running(background))
        background.every(self._lease_seconds / 3, self._extend_leases)

    def wake(self, after_seconds: float = 0) -> None:
        """This process has stored a row that is due then. Other rows are found by polling."""
        if after_seconds:
            asyncio.get_running_loop().call_later(after_seconds, self.wake)
        else:
            self._may_have_due = True
            self._woken.set()

    def reserve(self, count: int) -> Callable[[list[Row]], None] | None:
        """Room for rows that this process will store with their lease, which spares the commands of taking them.

        Call the result once, with those that got the lease. Half the room is kept for other rows, so none starves.
        """

        def hand_over(rows: list[Row]) -> None:
            self.release(())  # in case the reservation has kept a due row waiting
            self._reserved -= count
            self._hold(rows)
            self._handed += rows
            self._woken.set()

        if not self._running or self._room - count < self.capacity // 2:
            return None
        self._reserved += count
        return hand_over

    def release(self, rows: Iterable[Row]) -> None:
        """Make room before the rest of their batch is done."""
        if self._room <= 0:
            self.wake()
        for row in rows:
            self._held.pop((row.id, row.lease), None)

    async def wind_down(self) -> None:
        """Take no more rows, and give those held a moment. The rest run again when their leases lapse."""
        self._running = False
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_GRACE_SECONDS):
                while self._held or self._reserved:
                    await asyncio.sleep(_GRACE_SECONDS / 50)

    async def _take_while_running(self, background: Background) -> None:
        while self._running or self._reserved or self._handed:
            self._woken.clear()
            taken = await self._take() if self._running and self._may_have_due else []
            if rows := taken + self._handed:
                self._handed = []
                background.spawn(self._handle_and_release(rows))
                await asyncio.sleep(self.gather_seconds)
            await self._woken.wait()

    @property
    def _room(self) -> int:
        return self.capacity - len(self._held) - self._reserved

    def _hold(self, rows: list[Row]) -> None:
        self._held |= {(row.id, row.lease): row for row in rows}

    async def _take(self) -> list[Row]:
        self._may_have_due, wanted = False, min(_BATCH_ROWS, self._room)
        try:
            rows, is_more_due = await self.leases.take(wanted, self._lease_seconds) if wanted > 0 else ([], False)
        except Exception as error:
            report("leasing rows", error)
            return []
        if is_more_due:
            self.wake()
        self._hold(rows)
        return rows

    async def _handle_and_release(self, rows: list[Row]) -> None:
        try:
            await self._handle(rows)
        finally:
            self.release(rows)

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
