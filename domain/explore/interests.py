"""What one person's history says of each post, label and author in a corpus. Pure."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from domain.explore.corpus import DAY, INTEREST, Floats, Places
from domain.explore.corpus_stats import CorpusStats, totals
from storage.explore.engagements import Signal, Trace

MAX_HISTORY = 3000
ENGAGED_AUTHORS = 20
_HALF_LIFE, _DISLIKE_HALF_LIFE = 30 * DAY, 180 * DAY
_MONTH = 30 * DAY


def is_seen(trace: Trace, now: float) -> bool:
    return trace.signals > 0 and now - trace.at.timestamp() < _MONTH


def highest(scores: Floats, count: int) -> Places:
    """The places of the highest scores above zero, highest first."""
    above = np.flatnonzero(scores > 0)
    if len(above) > count:
        above = above[np.argpartition(-scores[above], count)[:count]]
    return above[np.argsort(-scores[above], kind="stable")]


def _unit(vector: Floats) -> Floats:
    return vector / float(np.linalg.norm(vector) or 1)


def _cosine_without_itself(products: Floats, square: float, own: Floats) -> Floats:
    """Of unit vectors with a weighted sum of them, each left out of the sum: liking a post is no reason to show it."""
    cosines: Floats = (products - own) / np.sqrt(np.maximum(square - 2 * own * products + own**2, 0.01))
    return cosines


def _share(disliked: Floats, liked: Floats) -> Floats:
    """One dismissal among many likes says little."""
    return disliked / np.maximum(disliked + liked, 1)


class UserInterests:
    def __init__(self, stats: CorpusStats, user_id: str, history: Sequence[Trace]) -> None:
        self.stats, corpus = stats, stats.corpus
        self.person = corpus.people.get(user_id, -1)
        self.all_signals = np.array([trace.signals for trace in history if trace.signals], np.intp)
        known = [trace for trace in history if trace.post_id in corpus.post_ids]
        self.touched = corpus.places(trace.post_id for trace in known)
        self.signals = np.array([trace.signals for trace in known], np.intp)
        self.is_seen = np.array([is_seen(trace, stats.now) for trace in known], bool)
        self.ages = np.maximum(stats.now - np.array([trace.weighed_from for trace in known]), 0)
        self._worth = INTEREST[self.signals] * (stats.author[self.touched] != self.person)
        self._liked = totals(self.touched, self._worth * 0.5 ** (self.ages / _HALF_LIFE), stats.size)
        self._disliked = totals(
            self.touched, (self.signals & Signal.DISMISSED > 0) * 0.5 ** (self.ages / _DISLIKE_HALF_LIFE), stats.size
        )

    @cached_property
    def labels(self) -> Floats:
        return _unit(self._by_label(self._liked))

    @cached_property
    def by_labels(self) -> Floats:
        """The cosine of each post's labels with the person's."""
        liked = self._by_label(self._liked)
        own = self._liked * (totals(self.stats.labelled, None, self.stats.size) > 0)
        return _cosine_without_itself(self._by_post(liked), float(liked @ liked), own)

    @cached_property
    def by_neighbours(self) -> Floats:
        """How warm each post would be if everyone were like those who engage with what this person does."""
        stats = self.stats
        telling = self._liked / np.sqrt(1 + stats.popularity)  # what everybody likes says little
        likeness = self._likeness(telling[stats.which])
        warmth = totals(stats.which, likeness[stats.who] * stats.recent_worth, stats.size)
        return warmth * float(stats.recent_worth.sum() / (warmth.sum() or 1))

    @cached_property
    def authors(self) -> Floats:
        return self._by_author(self._liked)

    @cached_property
    def engagements_this_month(self) -> Floats:
        """With how many posts of each author."""
        counted = (self._worth >= 1) & (self.ages < _MONTH)
        return totals(self.stats.author[self.touched], counted * 1.0, len(self.stats.activity))

    @cached_property
    def similar_authors(self) -> Floats:
        """From 0 to 1: how much each shares an audience with those whom the person engages with most."""
        stats, engaged = self.stats, np.zeros(len(self.authors))
        top = highest(self.authors, ENGAGED_AUTHORS)
        audience = np.sqrt(1 + stats.author_popularity)
        engaged[top] = 1 / audience[top]
        likeness = self._likeness(engaged[stats.whose])
        shared = totals(stats.whose, likeness[stats.who] * stats.worth, len(engaged)) / audience
        shared[top] = 0
        scaled: Floats = shared / (shared.max(initial=0) or 1)
        return scaled

    @cached_property
    def disliked_authors(self) -> Floats:
        return _share(self._by_author(self._disliked), self.authors)

    def with_the_author(self, places: Places) -> Floats:
        """Apart from with each post itself."""
        others: Floats = self.authors[self.stats.author[places]] - self._liked[places]
        return np.maximum(others, 0)

    def by_meaning(self, places: Places | slice) -> Floats:
        """The cosine of the posts' text vectors with the person's interest vector."""
        return self._near(self._liked, places)

    def like_the_disliked(self, places: Places) -> Floats:
        by_labels = self._by_post(_share(self._by_label(self._disliked), self._by_label(self._liked)))[places]
        by_meaning = self._near(self._disliked, places) - np.maximum(self._near(self._liked, places), 0)
        return np.clip(np.maximum(by_labels, by_meaning), 0, 1)

    def _likeness(self, per_engagement: Floats) -> Floats:
        stats = self.stats
        overlap = totals(stats.who, per_engagement * stats.worth, len(stats.activity))
        if self.person >= 0:
            overlap[self.person] = 0
        return overlap / np.sqrt(1 + stats.activity)

    def _near(self, weights: Floats, places: Places | slice) -> Floats:
        vectors, some = self.stats.corpus.vectors, np.flatnonzero(weights)
        if vectors is None or not len(some):
            return np.zeros(len(self._liked[places]))
        total, asked = (weights[some] @ vectors[some]).astype(np.float32), vectors[places]
        return _cosine_without_itself(asked @ total, float(total @ total), weights[places] * (asked[:, 0] != 0))

    def _by_label(self, weights: Floats) -> Floats:
        stats = self.stats
        return totals(stats.label, weights[stats.labelled] * stats.label_weight, len(stats.label_posts))

    def _by_post(self, labels: Floats) -> Floats:
        return totals(self.stats.labelled, labels[self.stats.label] * self.stats.label_weight, self.stats.size)

    def _by_author(self, weights: Floats) -> Floats:
        return totals(self.stats.author[self.touched], weights[self.touched], len(self.stats.activity))
