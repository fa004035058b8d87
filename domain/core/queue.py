"""The queue of durable work: due rows of a collection are leased, and handled, in batches."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass
from typing import Generic

from domain.core.background import Background, report
from storage.leases import Leases, Row

_BATCH_ROWS = 250
_GRACE_SECONDS = 2


@dataclass(eq=False)
class BatchQueue(Generic[Row]):
    """A row that its handler leaves unfinished runs again when its lease lapses."""

    _leases: Leases[Row]
    _handle: Callable[[list[Row]], Awaitable[None]]
    _background: Background
    capacity: int  # rows held at a time
    lease_seconds: float = 6
    poll_seconds: float = 1
    gather_seconds: float = 0.1  # between leases, so that a steady trickle shares its commands

    def __post_init__(self) -> None:
        self._held: dict[tuple[str, str], Row] = {}
        self._woken = asyncio.Event()
        self._running = False

    def start(self) -> None:
        self._running = True
        self._background.spawn(self._take_while_running())
        self._background.every(self.lease_seconds / 3, self._keep_leases)

    def wake(self, after_seconds: float = 0) -> None:
        """This process has stored a row that is due then. Other rows are found by polling."""
        if after_seconds:
            asyncio.get_running_loop().call_later(after_seconds, self._woken.set)
        else:
            self._woken.set()

    def release(self, rows: Iterable[Row]) -> None:
        """Make room before the rest of their batch is done."""
        if len(self._held) >= self.capacity:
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

    async def _take_while_running(self) -> None:
        while self._running:
            self._woken.clear()
            if wanted := min(_BATCH_ROWS, self.capacity - len(self._held)):
                rows = await self._take(wanted)
                if len(rows) == wanted:
                    self.wake()
                if rows:
                    self._held |= {(row.id, row.lease): row for row in rows}
                    self._background.spawn(self._handle_and_release(rows))
                    await asyncio.sleep(self.gather_seconds)
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(self.poll_seconds):
                    await self._woken.wait()

    async def _take(self, wanted: int) -> list[Row]:
        try:
            return await self._leases.take(wanted, self.lease_seconds)
        except Exception as error:
            report("leasing rows", error)
            return []

    async def _handle_and_release(self, rows: list[Row]) -> None:
        try:
            await self._handle(rows)
        finally:
            self.release(rows)

    async def _keep_leases(self) -> None:
        if self._held:
            await self._leases.extend(list(self._held.values()), self.lease_seconds)
