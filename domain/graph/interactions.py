"""Counts what people do to one another, for ranking. Stored in bulk, so a crash loses the last second of it."""

import asyncio
from collections import Counter
from datetime import timedelta

from domain import clock
from storage.graph.affinities import AffinityStore, Interaction
from storage.graph.ties import Pair

FLUSH_SECONDS = 1
REMEMBERED_DAYS = 30


class Interactions:
    def __init__(self, store: AffinityStore) -> None:
        self._store = store
        self._pending: dict[Pair, Counter[Interaction]] = {}
        self._one_flush = asyncio.Lock()

    def note(self, user_id: str, other_id: str, what: Interaction) -> None:
        if user_id and user_id != other_id:
            self._pending.setdefault((user_id, other_id), Counter())[what] += 1

    async def flush(self) -> None:
        async with self._one_flush:
            counts, self._pending, now = self._pending, {}, clock.now()
            if counts:
                await self._store.add(counts, now.toordinal(), now + timedelta(days=REMEMBERED_DAYS))
