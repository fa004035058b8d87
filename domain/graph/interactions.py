"""Records what people do to one another and to posts, for ranking. Stored in bulk, so a crash loses a second of it."""

import asyncio
from collections import Counter
from collections.abc import Mapping
from datetime import timedelta
from typing import Any

from domain.core import clock
from domain.core.jobs import Unfinished
from storage.explore.engagements import Change, Signal
from storage.graph.affinities import Interaction
from storage.graph.relationships import Pair
from storage.social_stores import SocialStores

FORGET_ENGAGEMENT = "engagement.forget"
FLUSH_SECONDS = 1
REMEMBERED_DAYS = 30
_ROWS_PER_STEP = 2000


class Interactions:
    def __init__(self, stores: SocialStores, retention: timedelta) -> None:
        self._stores = stores
        self._retention = retention
        self._with_people: dict[Pair, Counter[Interaction]] = {}
        self._with_posts: dict[Pair, Change] = {}
        self._one_flush = asyncio.Lock()

    def note(self, user_id: str, other_id: str, what: Interaction) -> None:
        if user_id and user_id != other_id:
            self._with_people.setdefault((user_id, other_id), Counter())[what] += 1

    def note_post(self, user_id: str, post_id: str, signal: Signal, *, holds: bool = True) -> None:
        change = Change(added=signal) if holds else Change(removed=signal)
        self._with_posts[user_id, post_id] = self._with_posts.get((user_id, post_id), Change()).then(change)

    async def record(self, user_id: str, changes: Mapping[str, Change]) -> None:
        """By post, and at once."""
        if not await self._stores.accounts.not_personalised([user_id]):
            await self._stores.engagements.record({(user_id, id): each for id, each in changes.items()}, clock.now())

    async def flush(self) -> None:
        async with self._one_flush:
            counts, changes, self._with_people, self._with_posts = self._with_people, self._with_posts, {}, {}
            if not (counts or changes):
                return
            unwilling, now = (
                await self._stores.accounts.not_personalised({pair[0] for pair in (*counts, *changes)}),
                clock.now(),
            )
            if counts := {pair: own for pair, own in counts.items() if pair[0] not in unwilling}:
                await self._stores.affinities.add(counts, now.toordinal(), now + timedelta(days=REMEMBERED_DAYS))
            await self._stores.engagements.record({p: own for p, own in changes.items() if p[0] not in unwilling}, now)

    async def forget(self, payload: dict[str, Any]) -> Unfinished | None:
        """All but what the person has asked not to be shown."""
        if await self._stores.engagements.erase_some_of(payload["user_id"], _ROWS_PER_STEP, but_dismissals=True):
            return Unfinished(payload)
        await self._stores.engagements.reduce_to_dismissals(payload["user_id"])
        await self._stores.affinities.erase_of(payload["user_id"])
        return None

    async def erase_old(self) -> None:
        while await self._stores.engagements.erase_some_older(self._retention, clock.now(), _ROWS_PER_STEP):
            pass
