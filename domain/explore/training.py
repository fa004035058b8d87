"""Learns from past engagement, and evaluates the result on later engagement that it has not seen. Pure."""

import random
import statistics
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from datetime import timedelta
from typing import NamedTuple

import numpy as np

from domain.explore import features
from domain.explore.arrays import Floats, Indices
from domain.explore.corpus import Corpus
from domain.explore.corpus_stats import CorpusStats
from domain.explore.features import NAMES, TARGETS, RelationshipsById
from domain.explore.interests import MAX_HISTORY, UserInterests
from domain.explore.model import Model, fit
from domain.explore.totals import Totals
from storage.explore.engagements import Engagement, History, Signal

MIN_EXAMPLES, MIN_PEOPLE = 200, 10
STEPS = 500
_MAX_STALENESS = timedelta(minutes=30)  # later in a step, its features would be staler than any that is served
_PEOPLE_PER_STEP = 25
_TIMES_THE_MEDIAN = 5  # the most examples that one person gives, so that nobody outweighs the rest
_HELD_OUT = 0.2
_MAX_LOSS_RATIO = 0.995


class Examples(NamedTuple):
    """Oldest first."""

    features: Floats
    outcomes: Floats
    people: Indices

    def some(self, which: Indices | slice) -> "Examples":
        return Examples(self.features[which], self.outcomes[which], self.people[which])


class Evaluation(NamedTuple):
    model: Model
    is_better: bool
    examples: int
    held_out: int
    loss: float
    live_loss: float
    rates: Mapping[str, tuple[float, float]]  # on the held-out examples: as predicted, and as it happened


def _outcomes(rows: Sequence[Engagement]) -> Floats:
    return np.array(
        [
            [row.attention if name == "watch" else bool(row.signals & signal) for name, (signal, _) in TARGETS.items()]
            for row in rows
        ]
    )


def replay(
    corpus: Corpus,
    rows: Sequence[Engagement],
    relationships: Mapping[str, RelationshipsById],
    on_step: Callable[[], None] = lambda: None,
) -> Examples:
    """`rows` are oldest first, and the corpus has their posts only. Each is described by what came before its step.

    Only what was reported as shown is an example: without those that were passed over, no rate could be learnt.
    """
    chance, histories = random.Random(1), defaultdict[str, list[Engagement]](list)
    rows = [row for row in rows if row.post_id in corpus.post_ids]
    times: list[float] = []
    parts = [Examples(np.empty((0, len(NAMES))), np.empty((0, len(TARGETS))), np.empty(0, np.intp))]
    counts = Counter(row.user_id for row in rows if row.signals & Signal.SHOWN)
    max_examples = _TIMES_THE_MEDIAN * statistics.median(counts.values() or [0])
    numbers = {user_id: number for number, user_id in enumerate(counts)}
    totals = Totals(corpus, rows[-1].at.timestamp() if rows else 0)
    for step in range(STEPS):
        some = rows[len(rows) * step // STEPS : len(rows) * (step + 1) // STEPS]
        shown = defaultdict[str, list[Engagement]](list)
        for row in some:
            is_example = row.signals & Signal.SHOWN and row.at < some[0].at + _MAX_STALENESS
            if is_example and chance.random() < max_examples / counts[row.user_id]:
                shown[row.user_id].append(row)
        stats = CorpusStats(totals, some[0].at.timestamp()) if shown else None
        for user_id in chance.sample(list(shown), min(len(shown), _PEOPLE_PER_STEP)):
            assert stats
            own, interests = (
                shown[user_id],
                UserInterests(stats, user_id, History.of(histories[user_id][-MAX_HISTORY:])),
            )
            indices, shown_at = corpus.indices_of(row.post_id for row in own), [row.at.timestamp() for row in own]
            matrix = features.of_posts(interests, indices, relationships.get(user_id, {}), np.array(shown_at))
            parts.append(Examples(matrix, _outcomes(own), np.full(len(own), numbers[user_id])))
            times += shown_at
        corpus.add_engagements(some)
        for row in some:
            histories[row.user_id].append(row)
        on_step()
    return Examples(*map(np.concatenate, zip(*parts, strict=True))).some(np.argsort(times, kind="stable"))


def fit_and_evaluate(live: Model, examples: Examples) -> Evaluation | None:
    """None while there are too few examples, or too few people behind them."""
    count = len(examples.features)
    cut = count - int(count * _HELD_OUT)
    if count < MIN_EXAMPLES or len(set(examples.people[:cut])) < MIN_PEOPLE or len(set(examples.people[cut:])) < 2:
        return None
    model, later = fit(examples.features[:cut], examples.outcomes[:cut]), examples.some(slice(cut, None))
    loss, live_loss = model.loss(*later[:2]), live.loss(*later[:2])
    means = model.predict(later.features).mean(axis=0).tolist(), later.outcomes.mean(axis=0).tolist()
    rates = dict(zip(TARGETS, zip(*means, strict=True), strict=True))
    return Evaluation(model, loss < _MAX_LOSS_RATIO * live_loss, count, count - cut, loss, live_loss, rates)
