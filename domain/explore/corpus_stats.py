"""What a corpus says that is the same for everyone, as of one moment. It holds until the corpus changes. Pure."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from domain.explore.arrays import Floats, Indices, Mask, sum_by, top_indices
from domain.explore.corpus import DAY
from domain.explore.totals import HEAT_HALF_LIFE, WARMTH_HALF_LIFE, Totals

ACTIVE_DAYS = 7


class Labelled(NamedTuple):
    """Some posts, and a row for each label on one. Each post's weights make a vector of length 1."""

    posts: Indices
    places: Indices  # of the row's post among `posts`
    labels: Indices
    weights: Floats


class CorpusStats:
    def __init__(self, totals: Totals, now: float) -> None:
        totals.catch_up(now)
        self.corpus, self.totals, self.now = totals.corpus, totals, now
        self._active_since = now - ACTIVE_DAYS * DAY
        self._public_posts = np.count_nonzero(totals.is_public.values)
        self._active_by_label: dict[int, Indices] = {}

    def warmth(self, posts: Indices) -> Floats:
        warmth: Floats = self.totals.warmth[posts] * self._decay(WARMTH_HALF_LIFE)
        return warmth

    def heat(self, posts: Indices) -> Floats:
        heat: Floats = self.totals.heat[posts] * self._decay(HEAT_HALF_LIFE)
        return heat

    def labelled(self, posts: Indices) -> Labelled:
        corpus = self.corpus
        places = np.repeat(np.arange(len(posts)), corpus.label_count[posts])
        labels = corpus.label[corpus.label_rows(posts)]
        rarity = np.log(2 + self._public_posts / (1 + self.totals.label_posts[labels]))
        return Labelled(posts, places, labels, rarity / np.sqrt(sum_by(places, rarity**2, len(posts))[places]))

    @cached_property
    def total_warmth(self) -> float:
        return float(self.totals.warmth.values.sum()) * self._decay(WARMTH_HALF_LIFE)

    @cached_property
    def active(self) -> Indices:
        """The public posts that were made or engaged with lately."""
        return np.flatnonzero(self.totals.is_public.values & (self.totals.active_at.values > self._active_since))

    @cached_property
    def comparable(self) -> Labelled:
        """The active posts that can be like another: by their labels, or by their text."""
        posts = self.active
        return self.labelled(posts[self.corpus.label_count[posts] > 0] if self.corpus.vectors is None else posts)

    def is_active(self, posts: Indices) -> Mask:
        return self.totals.active_at[posts] > self._active_since

    @cached_property
    def hottest(self) -> Indices:
        """Of the active posts, as are the next two."""
        posts = self.active
        return posts[top_indices(self.totals.heat[posts], len(posts))]

    @cached_property
    def newest(self) -> Indices:
        """Without those that are old."""
        posts = self.active
        return posts[top_indices(self.corpus.created[posts] - self._active_since, len(posts))]

    def active_with(self, label: int) -> Indices:
        if label not in self._active_by_label:
            posts, places, labels, _ = self.comparable
            self._active_by_label[label] = self.warmest_first(posts[places[labels == label]])
        return self._active_by_label[label]

    def warmest_first(self, posts: Indices) -> Indices:
        """With ties to the newest."""
        age = np.maximum(self.now - self.corpus.created[posts], 0)
        return posts[np.argsort(-self.warmth(posts) - 1 / (2 + age / DAY))]

    def _decay(self, half_life: float) -> float:
        return float(0.5 ** ((self.now - self.totals.epoch) / half_life))
