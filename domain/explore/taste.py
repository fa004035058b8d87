"""What one person's history says of each post, label and author in a corpus. Pure."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from domain.explore.climate import Climate, totals
from domain.explore.corpus import DAY, INTEREST, Floats, Places
from storage.explore.engagements import Signal, Trace

MAX_HISTORY = 3000
ENGAGED_AUTHORS = 20
_HALF_LIFE = 30 * DAY
_MONTH = 30 * DAY


def highest(scores: Floats, count: int) -> Places:
    """The places of the highest scores above zero, highest first."""
    above = np.flatnonzero(scores > 0)
    if len(above) > count:
        above = above[np.argpartition(-scores[above], count)[:count]]
    return above[np.argsort(-scores[above], kind="stable")]


def _unit(vector: Floats) -> Floats:
    return vector / float(np.linalg.norm(vector) or 1)


class Taste:
    def __init__(self, climate: Climate, user_id: str, history: Sequence[Trace]) -> None:
        self.climate, corpus = climate, climate.corpus
        self.person = corpus.people.get(user_id, -1)
        self.all_signals = np.array([trace.signals for trace in history], np.intp)
        known = [trace for trace in history if trace.post_id in corpus.post_ids]
        self.touched = corpus.places(trace.post_id for trace in known)
        self.signals = np.array([trace.signals for trace in known], np.intp)
        self.ages = np.maximum(climate.now - np.array([trace.at.timestamp() for trace in known]), 0)
        self._worth = INTEREST[self.signals] * (climate.author[self.touched] != self.person)
        self._liked = totals(self.touched, self._worth * 0.5 ** (self.ages / _HALF_LIFE), climate.size)
        self._disliked = totals(self.touched, (self.signals & Signal.DISMISSED > 0) * 1.0, climate.size)

    @cached_property
    def labels(self) -> Floats:
        return _unit(self._by_label(self._liked))

    @cached_property
    def by_labels(self) -> Floats:
        """The cosine of each post's labels with the person's."""
        return self._by_post(self.labels)

    @cached_property
    def by_neighbours(self) -> Floats:
        """How warm each post would be if everyone were like those who engage with what this person does."""
        climate = self.climate
        telling = self._liked / np.sqrt(1 + climate.popularity)  # what everybody likes says little
        likeness = self._likeness(telling[climate.which])
        warmth = totals(climate.which, likeness[climate.who] * climate.recent_worth, climate.size)
        return warmth * float(climate.recent_worth.sum() / (warmth.sum() or 1))

    @cached_property
    def authors(self) -> Floats:
        return self._by_author(self._liked)

    @cached_property
    def engagements_this_month(self) -> Floats:
        """With how many posts of each author."""
        counted = (self._worth >= 1) & (self.ages < _MONTH)
        return totals(self.climate.author[self.touched], counted * 1.0, len(self.climate.activity))

    @cached_property
    def similar_authors(self) -> Floats:
        """From 0 to 1: how much each shares an audience with those whom the person engages with most."""
        climate, engaged = self.climate, np.zeros(len(self.authors))
        top = highest(self.authors, ENGAGED_AUTHORS)
        audience = np.sqrt(1 + climate.author_popularity)
        engaged[top] = 1 / audience[top]
        likeness = self._likeness(engaged[climate.whose])
        shared = totals(climate.whose, likeness[climate.who] * climate.worth, len(engaged)) / audience
        shared[top] = 0
        scaled: Floats = shared / (shared.max(initial=0) or 1)
        return scaled

    @cached_property
    def disliked_authors(self) -> Floats:
        return self._by_author(self._disliked)

    def by_meaning(self, places: Places | slice) -> Floats:
        """The cosine of the posts' text vectors with the person's interest vector."""
        return self._near(self._liked, places)

    def like_the_disliked(self, places: Places) -> Floats:
        by_labels = self._by_post(np.minimum(self._by_label(self._disliked), 1))[places]
        return np.clip(np.maximum(by_labels, self._near(self._disliked, places)), 0, 1)

    def _likeness(self, per_engagement: Floats) -> Floats:
        climate = self.climate
        overlap = totals(climate.who, per_engagement * climate.worth, len(climate.activity))
        if self.person >= 0:
            overlap[self.person] = 0
        return overlap / np.sqrt(1 + climate.activity)

    def _near(self, weights: Floats, places: Places | slice) -> Floats:
        vectors, some = self.climate.corpus.vectors, np.flatnonzero(weights)
        if vectors is None or not len(some):
            return np.zeros(self.climate.size)[places]
        return vectors[places] @ _unit(weights[some] @ vectors[some]).astype(np.float32)

    def _by_label(self, weights: Floats) -> Floats:
        climate = self.climate
        return totals(climate.label, weights[climate.labelled] * climate.label_weight, len(climate.label_posts))

    def _by_post(self, labels: Floats) -> Floats:
        return totals(self.climate.labelled, labels[self.climate.label] * self.climate.label_weight, self.climate.size)

    def _by_author(self, weights: Floats) -> Floats:
        return totals(self.climate.author[self.touched], weights[self.touched], len(self.climate.activity))
