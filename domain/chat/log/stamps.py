"""Stamps this node's batches of entries, and notes in its lease how far they are finished. See `Repairer`."""

from dataclasses import dataclass
from typing import Literal

from domain.core.node_lease import NodeLease, lease_needed
from storage.chat.writers import first_stamp


@dataclass
class BatchStamps:
    _lease: NodeLease

    def __post_init__(self) -> None:
        self._last_stamp = 0
        self._in_flight: set[int] = set()

    async def hold(self) -> None:
        await self._lease.hold()

    def begin_batch(self) -> int:
        self._last_stamp = max(self._last_stamp, first_stamp(self._lease.number)) + 1
        self._in_flight.add(self._last_stamp)
        return self._last_stamp

    def end_batch(self, stamp: int) -> None:
        self._in_flight.discard(stamp)

    def abandon(self) -> None:
        """After a write with an unknown outcome. It is left to repair, exactly as if this process had died."""
        self._lease.abandon()

    @property
    def settled_stamp(self) -> int:
        """Every batch up to this one has been handed on for projection and announcement."""
        return min(self._in_flight) - 1 if self._in_flight else self._last_stamp

    def checkpoint(self, stamp: int) -> None:
        self._lease.checkpoint = max(self._lease.checkpoint, stamp)

    @lease_needed.handler
    async def has_unfinished_batches(self) -> Literal[True] | None:
        return True if self._lease.checkpoint < self._last_stamp else None
