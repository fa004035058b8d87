"""Ranks for one person: reads their history, and does the arithmetic off the event loop."""

import asyncio
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import NamedTuple, TypeVar

from domain.explore import features
from domain.explore.climate import Climate
from domain.explore.features import TARGETS
from domain.explore.mirror import Mirror
from domain.explore.model import Model
from domain.explore.scoring import Scores, Why
from domain.explore.taste import MAX_HISTORY, Taste
from domain.graph.interactions import Interactions
from storage.explore.engagements import EngagementStore, Signal
from storage.graph.ties import Tie

T = TypeVar("T")

_MAX_LOADED = 500  # of the posts that someone has engaged with, how many are fetched if the corpus lacks them


class Judgement(NamedTuple):
    score: float
    why: Why


class Ranker:
    def __init__(self, mirror: Mirror, engagements: EngagementStore, interactions: Interactions) -> None:
        self._mirror = mirror
        self._engagements = engagements
        self._interactions = interactions

    async def with_taste(self, user_id: str, post_ids: Collection[str], work: Callable[[Taste, Model], T]) -> T:
        await self._interactions.flush()
        history = await self._engagements.history(user_id, MAX_HISTORY)
        telling = [trace.post_id for trace in history if trace.signals > Signal.SHOWN][:_MAX_LOADED]

        def run(climate: Climate, model: Model) -> T:
            return work(Taste(climate, user_id, history), model)

        return await self._mirror.compute([*telling, *post_ids], run)

    async def judge(
        self, user_id: str, post_ids: Sequence[str], ties: Mapping[str, Tie], *, for_feed: bool
    ) -> dict[str, Judgement]:
        """Without the posts that the person has dismissed."""

        def work(taste: Taste, model: Model) -> dict[str, Judgement]:
            corpus = taste.climate.corpus
            scores = Scores(model, taste, places := corpus.places(post_ids), ties, for_feed=for_feed)
            judgements = map(Judgement, scores.values.tolist(), scores.reasons())
            return dict(zip((corpus.post_ids.names[at] for at in places), judgements, strict=True))

        if not post_ids:
            return {}
        judged, traces = await asyncio.gather(
            self.with_taste(user_id, post_ids, work), self._engagements.among(user_id, post_ids)
        )
        for trace in traces:
            if trace.signals & Signal.DISMISSED:
                judged.pop(trace.post_id, None)
        return judged

    async def watching(self, user_id: str, ties: Mapping[str, Tie]) -> dict[str, float]:
        """How much of a new story by each of these the person is likely to watch."""

        def work(taste: Taste, model: Model) -> dict[str, float]:
            predictions = model.predict(features.of_stories(taste, ties))
            return dict(zip(ties, predictions[:, list(TARGETS).index("watch")].tolist(), strict=True))

        return await self.with_taste(user_id, (), work) if ties else {}
