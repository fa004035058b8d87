"""Ranks for one person: reads their history, and does the arithmetic off the event loop."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

from domain.core import clock
from domain.explore import features
from domain.explore.corpus_cache import HISTORY_WINDOW, CorpusCache
from domain.explore.features import TARGETS, RelationshipsById
from domain.explore.interests import MAX_HISTORY, UserInterests, is_seen
from domain.explore.model import Model
from domain.explore.recorder import EngagementRecorder
from domain.explore.scoring import PostScore, post_scores
from storage.explore.engagements import EngagementStore, Signal

T = TypeVar("T")

_MAX_LOADED = 500  # of the posts that someone has engaged with, how many are fetched if the corpus lacks them


@dataclass
class Ranker:
    _corpus_cache: CorpusCache
    _engagements: EngagementStore
    _recorder: EngagementRecorder

    async def with_interests(
        self, user_id: str, post_ids: Collection[str], work: Callable[[UserInterests, Model], T]
    ) -> T:
        await self._recorder.flush()
        history = await self._engagements.history(user_id, MAX_HISTORY)
        since = (clock.now() - HISTORY_WINDOW).timestamp()
        recent = (entry for entry in history if entry.weighed_from > since or entry.signals & Signal.DISMISSED)
        engaged_ids = [entry.post_id for entry in recent if entry.signals > Signal.SHOWN][:_MAX_LOADED]
        return await self._corpus_cache.compute(
            [*engaged_ids, *post_ids], lambda stats, model: work(UserInterests(stats, user_id, history), model)
        )

    async def score(
        self,
        user_id: str,
        post_ids: Sequence[str],
        relationships: RelationshipsById,
        *,
        boosted: bool,
        also_seen: bool = True,
        known: Mapping[str, PostScore] | None = None,
    ) -> dict[str, PostScore]:
        """Without the posts that the person has dismissed. `known` is what this request has scored already."""
        if not post_ids:
            return {}
        entries = await self._engagements.among(user_id, post_ids)
        if known and known.keys() >= set(post_ids):
            scores = {post_id: known[post_id] for post_id in post_ids}
        else:
            work = partial(post_scores, post_ids=post_ids, relationships=relationships, boosted=boosted)
            scores = await self.with_interests(user_id, post_ids, work)
        now = clock.now().timestamp()
        for entry in entries:
            if entry.signals & Signal.DISMISSED or (not also_seen and is_seen(entry, now)):
                scores.pop(entry.post_id, None)
        return scores

    async def predict_story_watching(self, user_id: str, relationships: RelationshipsById) -> dict[str, float]:
        """How much of a new story by each of these the person is likely to watch."""

        def work(interests: UserInterests, model: Model) -> dict[str, float]:
            predictions = model.predict(features.of_stories(interests, relationships))
            return dict(zip(relationships, predictions[:, list(TARGETS).index("watch")].tolist(), strict=True))

        return await self.with_interests(user_id, (), work) if relationships else {}
