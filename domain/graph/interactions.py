"""Records what people do to one another, for ranking. Stored in bulk, so a crash loses a second of it."""

import asyncio
from collections import Counter
from dataclasses import dataclass
from datetime import timedelta

from domain.core import clock
from domain.core.lifecycle import every, node_stopping
from domain.graph.hooks import forget_engagement
from storage.graph.affinities import AffinityStore, Interaction
from storage.graph.relationships import Pair
from storage.identity.accounts import AccountStore

FLUSH_SECONDS = 1
REMEMBERED_DAYS = 30


@dataclass
class Interactions:
    _affinities: AffinityStore
    _accounts: AccountStore

    def __post_init__(self) -> None:
        self._pending: dict[Pair, Counter[Interaction]] = {}
        self._flushing = asyncio.Lock()

    def note(self, user_id: str, other_id: str, what: Interaction) -> None:
        if user_id and user_id != other_id:
            self._pending.setdefault((user_id, other_id), Counter())[what] += 1

    @every(FLUSH_SECONDS)
    @node_stopping.handler
    async def flush(self) -> None:
        async with self._flushing:
            counts, self._pending = self._pending, {}
            if not counts:
                return
            opted_out, now = await self._accounts.not_personalised({user_id for user_id, _ in counts}), clock.now()
            if counts := {pair: own for pair, own in counts.items() if pair[0] not in opted_out}:
                await self._affinities.add(counts, now.toordinal(), now + timedelta(days=REMEMBERED_DAYS))

    @forget_engagement.handler
    async def forget(self, *, user_id: str) -> None:
        await self._affinities.erase_of(user_id)
