"""Learns from past engagement, and judges the result on later engagement that it has not seen. Pure."""

import random
import statistics
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from datetime import timedelta
from typing import NamedTuple

import numpy as np

from domain.explore import features
from domain.explore.corpus import Corpus, Floats, Places
from domain.explore.corpus_stats import CorpusStats
from domain.explore.features import NAMES, TARGETS
from domain.explore.interests import MAX_HISTORY, UserInterests
from domain.explore.model import Model, fit
from storage.explore.engagements import Engagement, Signal
from storage.graph.relationships import Relationship

MIN_EXAMPLES, MIN_PEOPLE = 200, 10
STEPS = 500
_FRESH = timedelta(minutes=30)  # later in a step, its features would be staler than any that is served
_PEOPLE_PER_STEP = 25
_TIMES_THE_MEDIAN = 5  # the most examples that one person gives, so that nobody outweighs the rest
_HELD_OUT = 0.2
_CLEAR_GAIN = 0.995


class Examples(NamedTuple):
    """Oldest first."""

    features: Floats
    outcomes: Floats
    people: Places

    def some(self, which: Places | slice) -> "Examples":
        return Examples(self.features[which], self.outcomes[which], self.people[which])


class Verdict(NamedTuple):
    model: Model
    is_better: bool
    examples: int
    held_out: int
    loss: float
    present_loss: float
    rates: Mapping[str, tuple[float, float]]  # on the held-out examples: as predicted, and as it happened


def outcomes_of(rows: Sequence[Engagement]) -> Floats:
    return np.array(
        [
            [row.attention if name == "watch" else bool(row.signals & signal) for name, (signal, _) in TARGETS.items()]
            for row in rows
        ]
    )


def replay(
    corpus: Corpus,
    rows: Sequence[Engagement],
    relationships: Mapping[str, Mapping[str, Relationship]],
    on_step: Callable[[], None] = lambda: None,
) -> Examples:
    """`rows` are oldest first, and the corpus has their posts only. Each is described by what came before its step.

    Only what was reported as shown is an example: without those that were passed over, no rate could be learnt.
    """
    choose, histories = random.Random(1), defaultdict[str, list[Engagement]](list)
    rows = [row for row in rows if row.post_id in corpus.post_ids]
    times: list[Floats] = [np.empty(0)]
    described: list[Floats] = [np.empty((0, len(NAMES)))]
    outcomes: list[Floats] = [np.empty((0, len(TARGETS)))]
    people: list[Places] = [np.empty(0, np.intp)]
    counts = Counter(row.user_id for row in rows if row.signals & Signal.SHOWN)
    most = _TIMES_THE_MEDIAN * statistics.median(counts.values() or [0])
    numbers = {user_id: number for number, user_id in enumerate(counts)}
    for step in range(STEPS):
        some = rows[len(rows) * step // STEPS : len(rows) * (step + 1) // STEPS]
        shown = defaultdict[str, list[Engagement]](list)
        for row in some:
            if (
                row.signals & Signal.SHOWN
                and row.at < some[0].at + _FRESH
                and choose.random() < most / counts[row.user_id]
            ):
                shown[row.user_id].append(row)
        stats = CorpusStats(corpus, some[0].at.timestamp()) if shown else None
        for user_id in choose.sample(list(shown), min(len(shown), _PEOPLE_PER_STEP)):
            assert stats
            own = shown[user_id]
            interests, places = (
                UserInterests(stats, user_id, histories[user_id][-MAX_HISTORY:]),
                corpus.places(r.post_id for r in own),
            )
            times.append(np.array([row.at.timestamp() for row in own]))
            described.append(features.of_posts(interests, places, relationships.get(user_id, {}), times[-1]))
            outcomes.append(outcomes_of(own))
            people.append(np.full(len(own), numbers[user_id]))
        corpus.engage(some)
        for row in some:
            histories[row.user_id].append(row)
        on_step()
    order = np.argsort(np.concatenate(times), kind="stable")
    return Examples(np.concatenate(described), np.concatenate(outcomes), np.concatenate(people)).some(order)


def challenge(present: Model, examples: Examples) -> Verdict | None:
    """None while there are too few examples, or too few people behind them."""
    count = len(examples.features)
    cut = count - int(count * _HELD_OUT)
    if count < MIN_EXAMPLES or len(set(examples.people[:cut])) < MIN_PEOPLE or len(set(examples.people[cut:])) < 2:
        return None
    model, later = fit(examples.features[:cut], examples.outcomes[:cut]), examples.some(slice(cut, None))
    loss, present_loss = model.loss(*later[:2]), present.loss(*later[:2])
    means = model.predict(later.features).mean(axis=0).tolist(), later.outcomes.mean(axis=0).tolist()
    rates = dict(zip(TARGETS, zip(*means, strict=True), strict=True))
    return Verdict(model, loss < _CLEAR_GAIN * present_loss, count, count - cut, loss, present_loss, rates)
