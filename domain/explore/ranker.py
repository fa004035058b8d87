"""Ranks for one person: reads their history, and does the arithmetic off the event loop."""

import asyncio
import math
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

from domain.core import clock
from domain.explore import features
from domain.explore.corpus_cache import HISTORY_WINDOW, CachedCorpus, CorpusCache
from domain.explore.features import TARGETS, RelationshipsById
from domain.explore.interests import MAX_HISTORY, SEEN_SECONDS, UserInterests
from domain.explore.model import Model
from domain.explore.recorder import EngagementRecorder
from domain.explore.scoring import PostScore, post_scores
from storage.explore.engagements import EngagementStore, History, Signal

T = TypeVar("T")

_MAX_LOADED = 500  # of the posts that someone has engaged with, how many are fetched if the corpus lacks them


_SHOWN, _DISMISSED = Signal.SHOWN.value, Signal.DISMISSED.value  # an enum's operators are slow


@dataclass
class Reader:
    """Ranks for one person, during one request."""

    user_id: str
    _history: History
    _cached: CachedCorpus
    _corpus_cache: CorpusCache
    _store: EngagementStore

    async def with_interests(self, post_ids: Collection[str], work: Callable[[UserInterests, Model], T]) -> T:
        since = (clock.now() - HISTORY_WINDOW).timestamp()
        engaged_ids = [
            post_id
            for post_id, signals, _, weighed_from in zip(*self._history, strict=True)
            if signals > _SHOWN and (weighed_from > since or signals & _DISMISSED)
        ]
        return await self._corpus_cache.compute(
            self._cached,
            [*engaged_ids[:_MAX_LOADED], *post_ids],
            lambda stats, model: work(UserInterests(stats, self.user_id, self._history), model),
        )

    async def score(
        self, post_ids: Sequence[str], relationships: RelationshipsById, *, boosted: bool
    ) -> dict[str, PostScore]:
        work = partial(post_scores, post_ids=post_ids, relationships=relationships, boosted=boosted)
        return await self.with_interests(post_ids, work) if post_ids else {}

    async def unwanted(self, post_ids: Collection[str], *, also_seen: bool) -> set[str]:
        """It has all of these that the person has dismissed or, unless `also_seen`, has seen."""
        records = self._history
        if len(records.post_ids) >= MAX_HISTORY:  # there may be older ones
            records = History.of(await self._store.among(self.user_id, post_ids))
        seen_since = math.inf if also_seen else clock.now().timestamp() - SEEN_SECONDS
        return {
            post_id
            for post_id, signals, at, _ in zip(*records, strict=True)
            if signals & _DISMISSED or (signals and at > seen_since)
        }


@dataclass
class Ranker:
    _corpus_cache: CorpusCache
    _engagements: EngagementStore
    _recorder: EngagementRecorder

    async def reader(self, user_id: str) -> Reader:
        await self._recorder.flush_for(user_id)
        history, cached = await asyncio.gather(
            self._engagements.history(user_id, MAX_HISTORY), self._corpus_cache.current()
        )
        return Reader(user_id, history, cached, self._corpus_cache, self._engagements)

    async def predict_story_watching(self, user_id: str, relationships: RelationshipsById) -> dict[str, float]:
        """How much of a new story by each of these the person is likely to watch."""

        def work(interests: UserInterests, model: Model) -> dict[str, float]:
            predictions = model.predict(features.of_stories(interests, relationships))
            return dict(zip(relationships, predictions[:, list(TARGETS).index("watch")].tolist(), strict=True))

        return await (await self.reader(user_id)).with_interests((), work) if relationships else {}
