"""Records what people do to one another and to posts, for ranking. Stored in bulk, so a crash loses a second of it."""

import asyncio
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import timedelta

from domain.core import clock
from domain.core.background import Background
from domain.core.jobs import Unfinished, job
from domain.core.lifecycle import node_started, node_stopping, worker_started
from domain.core.settings import Settings
from storage.explore.engagements import Change, EngagementStore, Signal
from storage.graph.affinities import AffinityStore, Interaction
from storage.graph.relationships import Pair
from storage.identity.accounts import AccountStore

FLUSH_SECONDS = 1
_ERASE_SECONDS = 60
REMEMBERED_DAYS = 30
_ROWS_PER_STEP = 2000


@job("engagement.forget")
async def forget_engagement(*, user_id: str) -> None:
    """They have turned personalisation off."""


@dataclass
class Interactions:
    _background: Background
    _settings: Settings
    _accounts: AccountStore
    _engagements: EngagementStore
    _affinities: AffinityStore

    def __post_init__(self) -> None:
        self._with_people: dict[Pair, Counter[Interaction]] = {}
        self._with_posts: dict[Pair, Change] = {}
        self._one_flush = asyncio.Lock()

    @node_started.handler
    async def start(self) -> None:
        self._background.every(FLUSH_SECONDS, self.flush)

    @worker_started.handler
    async def start_erasing(self) -> None:
        self._background.spawn(self.erase_old())
        self._background.every(_ERASE_SECONDS, self.erase_old)

    def note(self, user_id: str, other_id: str, what: Interaction) -> None:
        if user_id and user_id != other_id:
            self._with_people.setdefault((user_id, other_id), Counter())[what] += 1

    def note_post(self, user_id: str, post_id: str, signal: Signal, *, holds: bool = True) -> None:
        change = Change(added=signal) if holds else Change(removed=signal)
        self._with_posts[user_id, post_id] = self._with_posts.get((user_id, post_id), Change()).then(change)

    async def record(self, user_id: str, changes: Mapping[str, Change]) -> None:
        """By post, and at once."""
        if not await self._accounts.not_personalised([user_id]):
            await self._engagements.record({(user_id, id): each for id, each in changes.items()}, clock.now())

    @node_stopping.handler
    async def flush(self) -> None:
        async with self._one_flush:
            counts, changes, self._with_people, self._with_posts = self._with_people, self._with_posts, {}, {}
            if not (counts or changes):
                return
            unwilling, now = (
                await self._accounts.not_personalised({pair[0] for pair in (*counts, *changes)}),
                clock.now(),
            )
            if counts := {pair: own for pair, own in counts.items() if pair[0] not in unwilling}:
                await self._affinities.add(counts, now.toordinal(), now + timedelta(days=REMEMBERED_DAYS))
            await self._engagements.record({p: own for p, own in changes.items() if p[0] not in unwilling}, now)

    @forget_engagement.handler
    async def forget(self, *, user_id: str) -> Unfinished | None:
        """All but what the person has asked not to be shown."""
        if await self._engagements.erase_some_of(user_id, _ROWS_PER_STEP, but_dismissals=True):
            return Unfinished()
        await self._engagements.reduce_to_dismissals(user_id)
        await self._affinities.erase_of(user_id)
        return None

    async def erase_old(self) -> None:
        while await self._engagements.erase_some_older(
            timedelta(days=self._settings.engagement_days), clock.now(), _ROWS_PER_STEP
        ):
            pass
