"""What a corpus says that is the same for everyone, as of one moment. Pure."""

import numpy as np

from domain.explore.corpus import DAY, Corpus, Floats, Places

ACTIVE_DAYS = 7
_CLOCKS_DIFFER_BY = 600
_QUICK_HALF_LIFE, _SLOW_HALF_LIFE = DAY, 7 * DAY


def totals(places: Places, weights: Floats | None, size: int) -> Floats:
    return np.bincount(places, weights, size).astype(float, copy=False)


class CorpusStats:
    def __init__(self, corpus: Corpus, now: float) -> None:
        self.corpus, self.now, self.version = corpus, now, corpus.version
        posts, people = corpus.posts, len(corpus.people)
        self.size, self.author, self.created = len(posts), posts["author"].copy(), posts["created"].copy()
        self.is_public = posts["public"] & (self.created <= now + _CLOCKS_DIFFER_BY)
        self.who, self.which, worth, when = corpus.engagements
        self.whose = self.author[self.which]
        self.worth = worth * ~posts["quiet"][self.which]
        age = np.maximum(now - when, 0)
        self.recent_worth = self.worth * 0.5 ** (age / _SLOW_HALF_LIFE)
        self.popularity = totals(self.which, self.worth, self.size)
        self.warmth = totals(self.which, self.recent_worth, self.size)
        self.heat = totals(self.which, self.worth * 0.5 ** (age / _QUICK_HALF_LIFE), self.size)
        lately = totals(self.which, self.worth * (age < ACTIVE_DAYS * DAY), self.size)
        self.is_active = (lately > 0) | (self.created > now - ACTIVE_DAYS * DAY)
        self.activity = totals(self.who, self.worth, people)
        self.author_popularity = totals(self.author, self.popularity * self.is_public, people)
        self.author_posts = totals(self.author, self.is_public * 1.0, people)

        self.labelled, self.label = corpus.labelling
        self.label_posts = totals(self.label, self.is_public[self.labelled] * 1.0, len(corpus.labels))
        rarity = np.log(2 + self.is_public.sum() / (1 + self.label_posts))[self.label]
        # Each post's labels make a vector of length 1.
        self.label_weight = rarity / np.sqrt(totals(self.labelled, rarity**2, self.size))[self.labelled]
