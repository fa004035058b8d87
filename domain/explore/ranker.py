"""Ranks for one person: reads their history, and does the arithmetic off the event loop."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

from domain.core import clock
from domain.explore import features
from domain.explore.corpus_cache import REMEMBERED, CorpusCache
from domain.explore.corpus_stats import CorpusStats
from domain.explore.features import TARGETS
from domain.explore.interests import MAX_HISTORY, UserInterests, is_seen
from domain.explore.model import Model
from domain.explore.recorder import EngagementRecorder
from domain.explore.scoring import Scores, Why
from storage.explore.engagements import EngagementStore, Signal
from storage.graph.relationships import Relationship

T = TypeVar("T")

_MAX_LOADED = 500  # of the posts that someone has engaged with, how many are fetched if the corpus lacks them


class Judgement(NamedTuple):
    score: float
    why: Why


def judgements(
    model: Model,
    interests: UserInterests,
    post_ids: Sequence[str],
    relationships: Mapping[str, Relationship],
    *,
    for_feed: bool,
) -> dict[str, Judgement]:
    corpus = interests.stats.corpus
    scores = Scores(model, interests, places := corpus.places(post_ids), relationships, for_feed=for_feed)
    judged = map(Judgement, scores.values.tolist(), scores.reasons())
    return dict(zip((corpus.post_ids.names[at] for at in places), judged, strict=True))


@dataclass
class Ranker:
    _corpus_cache: CorpusCache
    _engagements: EngagementStore
    _recorder: EngagementRecorder

    async def with_taste(self, user_id: str, post_ids: Collection[str], work: Callable[[UserInterests, Model], T]) -> T:
        await self._recorder.flush()
        history = await self._engagements.history(user_id, MAX_HISTORY)
        since = (clock.now() - REMEMBERED).timestamp()
        lately = (trace for trace in history if trace.weighed_from > since or trace.signals & Signal.DISMISSED)
        telling = [trace.post_id for trace in lately if trace.signals > Signal.SHOWN][:_MAX_LOADED]

        def run(stats: CorpusStats, model: Model) -> T:
            return work(UserInterests(stats, user_id, history), model)

        return await self._corpus_cache.compute([*telling, *post_ids], run)

    async def judge(
        self,
        user_id: str,
        post_ids: Sequence[str],
        relationships: Mapping[str, Relationship],
        *,
        for_feed: bool,
        also_seen: bool = True,
        known: Mapping[str, Judgement] | None = None,
    ) -> dict[str, Judgement]:
        """Without the posts that the person has dismissed. `known` is what this request has judged already."""
        if not post_ids:
            return {}
        traces = await self._engagements.among(user_id, post_ids)
        if known and known.keys() >= set(post_ids):
            judged = {post_id: known[post_id] for post_id in post_ids}
        else:
            judged = await self.with_taste(
                user_id,
                post_ids,
                lambda interests, model: judgements(model, interests, post_ids, relationships, for_feed=for_feed),
            )
        now = clock.now().timestamp()
        for trace in traces:
            if trace.signals & Signal.DISMISSED or (not also_seen and is_seen(trace, now)):
                judged.pop(trace.post_id, None)
        return judged

    async def watching(self, user_id: str, relationships: Mapping[str, Relationship]) -> dict[str, float]:
        """How much of a new story by each of these the person is likely to watch."""

        def work(interests: UserInterests, model: Model) -> dict[str, float]:
            predictions = model.predict(features.of_stories(interests, relationships))
            return dict(zip(relationships, predictions[:, list(TARGETS).index("watch")].tolist(), strict=True))

        return await self.with_taste(user_id, (), work) if relationships else {}
