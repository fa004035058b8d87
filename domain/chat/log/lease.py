"""This process's lease as a writer of the log. If it lapses, `Repairer` finishes the work."""

import asyncio
import time
from dataclasses import dataclass

from storage.chat.writers import Writer, WriterStore, first_stamp

RENEW_SECONDS = 1
LEASE_SECONDS = 4  # with a sweep each second, a dead writer's entries are announced within about 6 s
# How long a lapsed writer stays under watch: a write that it sent may still land, or it may wake up.
WATCH_SECONDS = 120


@dataclass
class WriterLease:
    _store: WriterStore

    def __post_init__(self) -> None:
        self._number = 0  # none yet, or abandoned
        self._last_stamp = 0
        self._checkpoint = 0
        self._in_flight: set[int] = set()
        self._renewed_at = 0.0
        self._renewing = asyncio.Lock()

    async def hold(self) -> None:
        """Make sure that a row exists through which the next batch can be found."""
        if not self._number or time.monotonic() - self._renewed_at > WATCH_SECONDS / 2:
            await self._renew()

    def begin_batch(self) -> int:
        self._last_stamp += 1
        self._in_flight.add(self._last_stamp)
        return self._last_stamp

    def end_batch(self, stamp: int) -> None:
        self._in_flight.discard(stamp)

    def abandon(self) -> None:
        """After a write with an unknown outcome. It is left to repair, exactly as if this process had died."""
        self._number = 0

    @property
    def settled_stamp(self) -> int:
        """Every batch up to this one has been handed on for projection and announcement."""
        return min(self._in_flight) - 1 if self._in_flight else self._last_stamp

    def checkpoint(self, stamp: int) -> None:
        self._checkpoint = max(self._checkpoint, stamp)

    async def keep(self) -> None:
        if self._number:
            await self._renew()

    async def release(self) -> None:
        async with self._renewing:
            if self._number and self._checkpoint == self._last_stamp:
                number, self._number = self._number, 0
                await self._store.retire(Writer(number, self._checkpoint))

    async def _renew(self) -> None:
        async with self._renewing:
            started = time.monotonic()
            if self._number:
                await self._store.renew(self._number, self._checkpoint, LEASE_SECONDS)
            else:
                number = await self._store.next_number()
                await self._store.renew(number, first_stamp(number), LEASE_SECONDS)
                self._number = number
                self._last_stamp = self._checkpoint = first_stamp(number)
            self._renewed_at = started
