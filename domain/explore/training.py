"""Learns from past engagement, and judges the result on later engagement that it has not seen. Pure."""

import random
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from domain.explore import features
from domain.explore.climate import Climate
from domain.explore.corpus import Corpus, Floats
from domain.explore.features import NAMES, TARGETS
from domain.explore.model import Model, fit
from domain.explore.taste import MAX_HISTORY, Taste
from storage.explore.engagements import Engagement, Signal
from storage.graph.ties import Tie

MIN_EXAMPLES = 200
STEPS = 50
_PEOPLE_PER_STEP = 200
_EXAMPLES_PER_PERSON = 200  # in a step, so that nobody can outweigh the rest
_HELD_OUT = 0.2
_CLEAR_GAIN = 0.995


class Examples(NamedTuple):
    """Oldest first."""

    features: Floats
    outcomes: Floats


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
    ties: Mapping[str, Mapping[str, Tie]],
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
    for step in range(STEPS):
        some = rows[len(rows) * step // STEPS : len(rows) * (step + 1) // STEPS]
        shown = defaultdict[str, list[Engagement]](list)
        for row in (row for row in some if row.signals & Signal.SHOWN):
            shown[row.user_id].append(row)
        climate = Climate(corpus, some[0].at.timestamp()) if shown else None
        for user_id in choose.sample(list(shown), min(len(shown), _PEOPLE_PER_STEP)):
            assert climate
            own = choose.sample(shown[user_id], min(len(shown[user_id]), _EXAMPLES_PER_PERSON))
            taste, places = (
                Taste(climate, user_id, histories[user_id][-MAX_HISTORY:]),
                corpus.places(r.post_id for r in own),
            )
            times.append(np.array([row.at.timestamp() for row in own]))
            described.append(features.of_posts(taste, places, ties.get(user_id, {}), times[-1]))
            outcomes.append(outcomes_of(own))
        corpus.engage(some)
        for row in some:
            histories[row.user_id].append(row)
        on_step()
    order = np.argsort(np.concatenate(times), kind="stable")
    return Examples(np.concatenate(described)[order], np.concatenate(outcomes)[order])


def challenge(present: Model, examples: Examples) -> Verdict | None:
    """None while there are too few examples."""
    count = len(examples.features)
    if count < MIN_EXAMPLES:
        return None
    cut = count - int(count * _HELD_OUT)
    model, later = fit(examples.features[:cut], examples.outcomes[:cut]), Examples(*(each[cut:] for each in examples))
    loss, present_loss = model.loss(*later), present.loss(*later)
    means = model.predict(later.features).mean(axis=0).tolist(), later.outcomes.mean(axis=0).tolist()
    rates = dict(zip(TARGETS, zip(*means, strict=True), strict=True))
    return Verdict(model, loss < _CLEAR_GAIN * present_loss, count, count - cut, loss, present_loss, rates)
