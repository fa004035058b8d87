"""What one person's history says of the posts, labels and authors in a corpus. Pure.

Each figure starts from what the person engaged with, and reads only the rows that lead on from there.
"""

from functools import cached_property

import numpy as np

from domain.explore.arrays import Floats, Indices, Sparse, sum_by
from domain.explore.corpus import DAY, INTEREST
from domain.explore.corpus_stats import CorpusStats, Labelled
from storage.explore.engagements import History, Signal

MAX_HISTORY = 3000
ENGAGED_AUTHORS = 20
SEEN_SECONDS = _MONTH = 30 * DAY
_HALF_LIFE, _DISLIKE_HALF_LIFE = 30 * DAY, 180 * DAY
_VECTORS_AT_ONCE = 256  # they are copied, and this many stay in the processor's cache


def _cosine_without_itself(products: Floats, square: float, own: Floats) -> Floats:
    """Of unit vectors with a weighted sum of them, each left out of the sum: liking a post is no reason to show it."""
    cosines: Floats = (products - own) / np.sqrt(np.maximum(square - 2 * own * products + own**2, 0.01))
    return cosines


def _disliked_share(disliked: Sparse, liked: Sparse) -> Sparse:
    """One dismissal among many likes says little."""
    return Sparse(disliked.indices, disliked.values / np.maximum(disliked.values + liked.at(disliked.indices), 1))


def _by_post(labels: Sparse, posts: Labelled) -> Floats:
    return sum_by(posts.places, labels.at(posts.labels) * posts.weights, len(posts.posts))


class UserInterests:
    def __init__(self, stats: CorpusStats, user_id: str, history: History) -> None:
        self.stats, corpus = stats, stats.corpus
        self.person = corpus.people.get(user_id, -1)
        signals = np.array(history.signals, np.intp)
        posts = np.array([corpus.post_ids.get(id, -1) for id in history.post_ids], np.intp)
        self.all_signals, known = signals[signals > 0], posts >= 0
        self.history_posts, self.signals = posts[known], signals[known]
        self.is_seen = (self.signals > 0) & (stats.now - np.array(history.at)[known] < SEEN_SECONDS)
        self._ages = np.maximum(stats.now - np.array(history.weighed_from)[known], 0)
        self._weight = INTEREST[self.signals] * (corpus.author[self.history_posts] != self.person)
        self._liked = Sparse.summing(self.history_posts, self._weight * 0.5 ** (self._ages / _HALF_LIFE))
        is_dismissed = self.signals & Signal.DISMISSED.value > 0
        self._disliked = Sparse.summing(self.history_posts, is_dismissed * 0.5 ** (self._ages / _DISLIKE_HALF_LIFE))

    @cached_property
    def labels(self) -> Sparse:
        return self._by_label(self._liked)

    def label_similarity(self, posts: Labelled) -> Floats:
        """The cosine of each post's labels with the person's."""
        own = self._liked.at(posts.posts) * (self.stats.corpus.label_count[posts.posts] > 0)
        return _cosine_without_itself(_by_post(self.labels, posts), float(self.labels.values @ self.labels.values), own)

    @cached_property
    def neighbour_score(self) -> Sparse:
        """Each post's warmth if everyone were like those who engage with what this person does."""
        stats, totals, (liked, weights) = self.stats, self.stats.totals, self._liked
        # What everybody likes says little.
        rows, similarity = self._engagements_of_similar(liked, weights / np.sqrt(1 + totals.popularity[liked]))
        posts, warmth = Sparse.summing(stats.corpus.engaged_post[rows], similarity * totals.recent_weight[rows])
        return Sparse(posts, warmth * float(stats.total_warmth / (warmth.sum() or 1)))

    @cached_property
    def authors(self) -> Sparse:
        return self._by_author(self._liked)

    @cached_property
    def engagements_this_month(self) -> Sparse:
        """With how many posts of each author."""
        counted = (self._weight >= 1) & (self._ages < _MONTH)
        return Sparse.summing(self.stats.corpus.author[self.history_posts], counted * 1.0)

    @cached_property
    def similar_authors(self) -> Sparse:
        """From 0 to 1: how much each shares an audience with those whom the person engages with most."""
        corpus, totals, top = self.stats.corpus, self.stats.totals, np.sort(self.authors.top(ENGAGED_AUTHORS))
        posts, places = totals.posts_by_author.rows(top)
        theirs = Sparse.summing(posts, 1 / np.sqrt(1 + totals.author_popularity[top])[places])
        rows, similarity = self._engagements_of_similar(*theirs)
        authors, shared = Sparse.summing(corpus.author[corpus.engaged_post[rows]], similarity * totals.weight[rows])
        shared /= np.sqrt(1 + totals.author_popularity[authors])
        shared[Sparse(top, np.ones(len(top))).at(authors) > 0] = 0
        return Sparse(authors, shared / (shared.max(initial=0) or 1))

    @cached_property
    def disliked_authors(self) -> Sparse:
        return _disliked_share(self._by_author(self._disliked), self.authors)

    def author_affinity(self, posts: Indices) -> Floats:
        """Apart from with each post itself."""
        others: Floats = self.authors.at(self.stats.corpus.author[posts]) - self._liked.at(posts)
        return np.maximum(others, 0)

    def text_similarity(self, posts: Indices) -> Floats:
        """The cosine of the posts' text vectors with the person's interest vector."""
        return self._text_cosine(self._liked, posts)

    def disliked_similarity(self, posts: Labelled, text_similarity: Floats) -> Floats | float:
        if not len(self._disliked.indices):
            return 0.0
        by_labels = _by_post(_disliked_share(self._by_label(self._disliked), self.labels), posts)
        by_text = self._text_cosine(self._disliked, posts.posts) - np.maximum(text_similarity, 0)
        return np.clip(np.maximum(by_labels, by_text), 0, 1)

    def _engagements_of_similar(self, posts: Indices, weights: Floats) -> tuple[Indices, Floats]:
        """All those of the others who engaged with these posts, each with how alike its person is."""
        totals = self.stats.totals
        rows, places = totals.engagements_by_post.rows(posts)
        engagers = self.stats.corpus.engager[rows]
        people, overlap = Sparse.summing(engagers, weights[places] * totals.weight[rows] * (engagers != self.person))
        rows, places = totals.engagements_by_person.rows(people)
        return rows, (overlap / np.sqrt(1 + totals.activity[people]))[places]

    def _text_cosine(self, weights: Sparse, posts: Indices) -> Floats:
        vectors = self.stats.corpus.vectors
        if vectors is None or not (len(weights.indices) and len(posts)):
            return np.zeros(len(posts))
        total = (weights.values @ vectors[weights.indices]).astype(np.float32)
        parts = [vectors[posts[at : at + _VECTORS_AT_ONCE]] @ total for at in range(0, len(posts), _VECTORS_AT_ONCE)]
        own = weights.at(posts) * (vectors.values[posts, 0] != 0)
        return _cosine_without_itself(np.concatenate(parts), float(total @ total), own)

    def _by_label(self, posts: Sparse) -> Sparse:
        labelled = self.stats.labelled(posts.indices)
        return Sparse.summing(labelled.labels, posts.values[labelled.places] * labelled.weights)

    def _by_author(self, posts: Sparse) -> Sparse:
        return Sparse.summing(self.stats.corpus.author[posts.indices], posts.values)
