"""Counts what happens each day. A node adds up in memory and stores now and then, so a killed one loses a little."""

import asyncio
from collections import Counter
from dataclasses import dataclass
from typing import Literal

from cachetools import FIFOCache

from domain.core import clock
from domain.core.batches import in_batches
from domain.core.lifecycle import every, node_stopping
from storage.daily_counts import DailyCountStore

Figure = Literal["active_users", "messages", "calls", "pushes", "failed_pushes"]

STORE_SECONDS = 10
_MAX_REMEMBERED = 200_000
_PEOPLE_PER_COMMAND = 1000


@dataclass
class DailyCounts:
    _store: DailyCountStore

    def __post_init__(self) -> None:
        self.active: set[str] = set()
        self.counts = Counter[Figure]()
        self._noted: FIFOCache[str, int] = FIFOCache(_MAX_REMEMBERED)  # the day on which each was last stored
        self._one_at_a_time = asyncio.Lock()

    @node_stopping.handler
    @every(STORE_SECONDS)
    async def store(self) -> None:
        async with self._one_at_a_time:
            today, active, self.active = clock.now().date(), self.active, set()
            new = [user_id for user_id in active if self._noted.get(user_id) != today.toordinal()]
            for some in in_batches(new, _PEOPLE_PER_COMMAND):
                self.counts["active_users"] += await self._store.note_active(today, some)
                self._noted.update(dict.fromkeys(some, today.toordinal()))
            # Taken before the write, whose outcome may stay unknown: nothing is counted twice.
            counts, self.counts = +self.counts, Counter()
            if counts:
                await self._store.add(today, {str(name): count for name, count in counts.items()})
