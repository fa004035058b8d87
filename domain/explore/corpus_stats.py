"""What a corpus says that is the same for everyone, as of one moment. Pure."""

import numpy as np

from domain.explore.corpus import DAY, Corpus, Floats, Indices

ACTIVE_DAYS = 7
_MAX_CLOCK_SKEW = 600
_HEAT_HALF_LIFE, _WARMTH_HALF_LIFE = DAY, 7 * DAY


def sum_by(indices: Indices, weights: Floats | None, size: int) -> Floats:
    return np.bincount(indices, weights, size).astype(float, copy=False)


class CorpusStats:
    def __init__(self, corpus: Corpus, now: float) -> None:
        self.corpus, self.now, self.version = corpus, now, corpus.version
        posts, people = corpus.posts, len(corpus.people)
        self.size, self.author, self.created = len(posts), posts["author"].copy(), posts["created"].copy()
        self.is_public = posts["public"] & (self.created <= now + _MAX_CLOCK_SKEW)
        # For each engagement.
        self.engager, self.engaged_post, weight, when = corpus.engagements
        self.engaged_author = self.author[self.engaged_post]
        self.weight = weight * ~posts["likes_hidden"][self.engaged_post]
        age = np.maximum(now - when, 0)
        self.recent_weight = self.weight * 0.5 ** (age / _WARMTH_HALF_LIFE)
        # Three sums of a post's engagement: undecayed, slowly decaying and quickly decaying.
        self.popularity = sum_by(self.engaged_post, self.weight, self.size)
        self.warmth = sum_by(self.engaged_post, self.recent_weight, self.size)
        self.heat = sum_by(self.engaged_post, self.weight * 0.5 ** (age / _HEAT_HALF_LIFE), self.size)
        recently = sum_by(self.engaged_post, self.weight * (age < ACTIVE_DAYS * DAY), self.size)
        self.is_active = (recently > 0) | (self.created > now - ACTIVE_DAYS * DAY)
        self.activity = sum_by(self.engager, self.weight, people)
        self.author_popularity = sum_by(self.author, self.popularity * self.is_public, people)
        self.author_posts = sum_by(self.author, self.is_public * 1.0, people)

        # For each label on a post.
        self.labelled, self.label = corpus.post_labels
        self.label_posts = sum_by(self.label, self.is_public[self.labelled] * 1.0, len(corpus.labels))
        rarity = np.log(2 + self.is_public.sum() / (1 + self.label_posts))[self.label]
        # Each post's labels make a vector of length 1.
        self.label_weight = rarity / np.sqrt(sum_by(self.labelled, rarity**2, self.size))[self.labelled]
