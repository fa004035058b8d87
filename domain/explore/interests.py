"""What one person's history says of each post, label and author in a corpus. Pure."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from domain.explore.corpus import DAY, INTEREST, Floats, Indices
from domain.explore.corpus_stats import CorpusStats, sum_by
from storage.explore.engagements import HistoryEntry, Signal

MAX_HISTORY = 3000
ENGAGED_AUTHORS = 20
_HALF_LIFE, _DISLIKE_HALF_LIFE = 30 * DAY, 180 * DAY
_MONTH = 30 * DAY


def is_seen(entry: HistoryEntry, now: float) -> bool:
    return entry.signals > 0 and now - entry.at.timestamp() < _MONTH


def top_indices(scores: Floats, count: int) -> Indices:
    """Of the highest scores above zero, highest first."""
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


def _disliked_share(disliked: Floats, liked: Floats) -> Floats:
    """One dismissal among many likes says little."""
    return disliked / np.maximum(disliked + liked, 1)


class UserInterests:
    def __init__(self, stats: CorpusStats, user_id: str, history: Sequence[HistoryEntry]) -> None:
        self.stats, corpus = stats, stats.corpus
        self.person = corpus.people.get(user_id, -1)
        self.all_signals = np.array([entry.signals for entry in history if entry.signals], np.intp)
        known = [entry for entry in history if entry.post_id in corpus.post_ids]
        self.history_posts = corpus.indices_of(entry.post_id for entry in known)
        self.signals = np.array([entry.signals for entry in known], np.intp)
        self.is_seen = np.array([is_seen(entry, stats.now) for entry in known], bool)
        self.ages = np.maximum(stats.now - np.array([entry.weighed_from for entry in known]), 0)
        self._weight = INTEREST[self.signals] * (stats.author[self.history_posts] != self.person)
        self._liked = sum_by(self.history_posts, self._weight * 0.5 ** (self.ages / _HALF_LIFE), stats.size)
        is_dismissed = self.signals & Signal.DISMISSED > 0
        self._disliked = sum_by(self.history_posts, is_dismissed * 0.5 ** (self.ages / _DISLIKE_HALF_LIFE), stats.size)

    @cached_property
    def labels(self) -> Floats:
        return _unit(self._by_label(self._liked))

    @cached_property
    def label_similarity(self) -> Floats:
        """The cosine of each post's labels with the person's."""
        liked = self._by_label(self._liked)
        own = self._liked * (sum_by(self.stats.labelled, None, self.stats.size) > 0)
        return _cosine_without_itself(self._by_post(liked), float(liked @ liked), own)

    @cached_property
    def neighbour_score(self) -> Floats:
        """Each post's warmth if everyone were like those who engage with what this person does."""
        stats = self.stats
        distinctive = self._liked / np.sqrt(1 + stats.popularity)  # what everybody likes says little
        similarity = self._user_similarity(distinctive[stats.engaged_post])
        warmth = sum_by(stats.engaged_post, similarity[stats.engager] * stats.recent_weight, stats.size)
        return warmth * float(stats.recent_weight.sum() / (warmth.sum() or 1))

    @cached_property
    def authors(self) -> Floats:
        return self._by_author(self._liked)

    @cached_property
    def engagements_this_month(self) -> Floats:
        """With how many posts of each author."""
        counted = (self._weight >= 1) & (self.ages < _MONTH)
        return sum_by(self.stats.author[self.history_posts], counted * 1.0, len(self.stats.activity))

    @cached_property
    def similar_authors(self) -> Floats:
        """From 0 to 1: how much each shares an audience with those whom the person engages with most."""
        stats, engaged = self.stats, np.zeros(len(self.authors))
        top = top_indices(self.authors, ENGAGED_AUTHORS)
        audience = np.sqrt(1 + stats.author_popularity)
        engaged[top] = 1 / audience[top]
        similarity = self._user_similarity(engaged[stats.engaged_author])
        shared = sum_by(stats.engaged_author, similarity[stats.engager] * stats.weight, len(engaged)) / audience
        shared[top] = 0
        scaled: Floats = shared / (shared.max(initial=0) or 1)
        return scaled

    @cached_property
    def disliked_authors(self) -> Floats:
        return _disliked_share(self._by_author(self._disliked), self.authors)

    def author_affinity(self, indices: Indices) -> Floats:
        """Apart from with each post itself."""
        others: Floats = self.authors[self.stats.author[indices]] - self._liked[indices]
        return np.maximum(others, 0)

    def text_similarity(self, indices: Indices | slice) -> Floats:
        """The cosine of the posts' text vectors with the person's interest vector."""
        return self._text_cosine(self._liked, indices)

    def disliked_similarity(self, indices: Indices) -> Floats:
        by_labels = self._by_post(_disliked_share(self._by_label(self._disliked), self._by_label(self._liked)))
        by_text = self._text_cosine(self._disliked, indices) - np.maximum(self.text_similarity(indices), 0)
        return np.clip(np.maximum(by_labels[indices], by_text), 0, 1)

    def _user_similarity(self, per_engagement: Floats) -> Floats:
        stats = self.stats
        overlap = sum_by(stats.engager, per_engagement * stats.weight, len(stats.activity))
        if self.person >= 0:
            overlap[self.person] = 0
        return overlap / np.sqrt(1 + stats.activity)

    def _text_cosine(self, weights: Floats, indices: Indices | slice) -> Floats:
        vectors, some = self.stats.corpus.vectors, np.flatnonzero(weights)
        if vectors is None or not len(some):
            return np.zeros(len(self._liked[indices]))
        total, asked = (weights[some] @ vectors[some]).astype(np.float32), vectors[indices]
        return _cosine_without_itself(asked @ total, float(total @ total), weights[indices] * (asked[:, 0] != 0))

    def _by_label(self, weights: Floats) -> Floats:
        stats = self.stats
        return sum_by(stats.label, weights[stats.labelled] * stats.label_weight, len(stats.label_posts))

    def _by_post(self, labels: Floats) -> Floats:
        return sum_by(self.stats.labelled, labels[self.stats.label] * self.stats.label_weight, self.stats.size)

    def _by_author(self, weights: Floats) -> Floats:
        return sum_by(self.stats.author[self.history_posts], weights[self.history_posts], len(self.stats.activity))
