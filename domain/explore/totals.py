"""A corpus's sums for each post, person and label. Only those that a change touches are added up again. Pure."""

import numpy as np

from domain.explore.arrays import NO_INDICES, Column, Grouping, Indices, distinct, sum_by
from domain.explore.corpus import DAY, Changes, Corpus

HEAT_HALF_LIFE, WARMTH_HALF_LIFE = DAY, 7 * DAY
_MAX_CLOCK_SKEW = 600


class Totals:
    """What decays is kept as of `epoch`. All of it decays alike, so one factor brings it to any other time."""

    def __init__(self, corpus: Corpus, epoch: float) -> None:
        self.corpus, self.epoch = corpus, epoch
        self.posts_by_author, self.rows_by_label = Grouping(corpus.author), Grouping(corpus.label)
        self.engagements_by_post, self.engagements_by_person = Grouping(corpus.engaged_post), Grouping(corpus.engager)
        # For each engagement. Those with a post whose likes are hidden weigh nothing.
        self.weight, self.recent_weight = Column(float), Column(float)
        # For each post. The three sums of its engagement are undecayed, slowly decaying and quickly decaying.
        self.popularity, self.warmth, self.heat = Column(float), Column(float), Column(float)
        self.is_public, self.active_at = Column(bool), Column(float)
        # For each person, and for each label. All but `activity` count public posts only.
        self.activity, self.author_popularity, self.author_posts = Column(float), Column(float), Column(float)
        self.label_posts, self.label_authors = Column(float), Column(float)
        self._early = NO_INDICES  # posts from after the present, of which a replay has many

    def catch_up(self, now: float) -> None:
        corpus = self.corpus
        changes, corpus.changes = corpus.changes, Changes([], [])
        is_due = corpus.created[self._early] <= now + _MAX_CLOCK_SKEW
        posts = distinct(np.concatenate([self._early[is_due], *changes.posts]))
        is_early = corpus.created[posts] > now + _MAX_CLOCK_SKEW
        self._early = distinct(np.concatenate([self._early[~is_due], posts[is_early]]))
        self.is_public.grow(len(corpus.post_ids))
        is_public = corpus.public[posts] & ~is_early
        flipped, self.is_public[posts] = posts[is_public != self.is_public[posts]], is_public
        for column in (self.activity, self.author_popularity, self.author_posts):
            column.grow(len(corpus.people))
        self._add_up_posts(posts, now)
        self._add_up_authors(distinct(corpus.author[posts]))
        self._add_up_labels(distinct(np.concatenate([corpus.label[corpus.label_rows(flipped)], *changes.labels])))

    def _add_up_posts(self, posts: Indices, now: float) -> None:
        corpus = self.corpus
        rows, places = self.engagements_by_post.rows(posts)
        weight = corpus.weight[rows] * ~corpus.likes_hidden[posts][places]
        when = np.minimum(corpus.time[rows], now)
        recent_weight = weight * np.exp2((when - self.epoch) / WARMTH_HALF_LIFE)
        self.weight.grow(len(corpus.weight))
        np.add.at(self.activity.values, corpus.engager[rows], weight - self.weight[rows])
        self.weight[rows], self.recent_weight[rows] = weight, recent_weight
        self.popularity[posts] = sum_by(places, weight, len(posts))
        self.warmth[posts] = sum_by(places, recent_weight, len(posts))
        self.heat[posts] = sum_by(places, weight * np.exp2((when - self.epoch) / HEAT_HALF_LIFE), len(posts))
        active_at = corpus.created[posts]
        np.maximum.at(active_at, places, when * (weight > 0))
        self.active_at[posts] = active_at

    def _add_up_authors(self, authors: Indices) -> None:
        posts, places = self.posts_by_author.rows(authors)
        self.author_popularity[authors] = sum_by(places, self.popularity[posts] * self.is_public[posts], len(authors))
        self.author_posts[authors] = sum_by(places[self.is_public[posts]], None, len(authors))

    def _add_up_labels(self, labels: Indices) -> None:
        posts, places = self.public_posts_with(labels)
        self.label_posts[labels] = sum_by(places, None, len(labels))
        self.label_authors[labels] = sum_by(distinct(places << 32 | self.corpus.author[posts]) >> 32, None, len(labels))

    def public_posts_with(self, labels: Indices) -> tuple[Indices, Indices]:
        """Each post, and its label's place among these."""
        rows, places = self.rows_by_label.rows(labels)
        posts = self.corpus.labelled[rows]
        counts = self.corpus.label_is_current[rows] & self.is_public[posts]
        return posts[counts], places[counts]
