"""Recent posts, and who engaged with which, as arrays. Pure: serving, training and evaluation all fill one of these."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from domain.explore.arrays import Column, Floats, Indices, spans
from storage.explore.engagements import Engagement, Signal

DAY = 86400
KINDS = "text", "picture", "video"
_WEIGHTS = {Signal.LINGERED: 0.4, Signal.LIKED: 1.0, Signal.COMMENTED: 1.0, Signal.SHARED: 1.5, Signal.SAVED: 1.5}
# How much each combination of signals says that someone was interested.
INTEREST = np.array(
    [
        0
        if signals & Signal.DISMISSED
        else min(2, sum(weight for signal, weight in _WEIGHTS.items() if signals & signal))
        for signals in range(2 * Signal.DISMISSED)
    ]
)


class CorpusPost(NamedTuple):
    id: str
    author_id: str
    created: float  # this and every time here is in epoch seconds
    labels: Mapping[str, str] = {}  # its hashtags or its caption's key word: each folded, and as it spells it
    kind: str = "text"
    public: bool = True
    likes_hidden: bool = False  # its likes are hidden, so its score must not follow them
    vector: Floats | None = None  # of length 1


class IdIndex(dict[str, int]):
    """Gives each new name the next index."""

    def __init__(self) -> None:
        super().__init__()
        self.names: list[str] = []

    def __missing__(self, name: str) -> int:
        self[name] = len(self.names)
        self.names.append(name)
        return self[name]


class Changes(NamedTuple):
    """Indices, some of them repeated."""

    posts: list[Indices]  # that are new, changed or engaged with
    labels: list[Indices]  # that a post has gained or lost


class Corpus:
    def __init__(self) -> None:
        self.post_ids, self.people, self.labels = IdIndex(), IdIndex(), IdIndex()
        self.spellings: dict[str, str] = {}  # of labels, as the first public post to come here has each
        # A row for each post.
        self.author, self.created, self.kind = Column(np.intp), Column(float), Column(np.int8)
        self.public, self.likes_hidden = Column(bool), Column(bool)
        self.first_label, self.label_count = Column(np.intp), Column(np.intp)
        self.vectors: Column | None = None  # zeros for a post that has none
        # A row for each label that a post has had.
        self.labelled, self.label, self.label_is_current = Column(np.intp), Column(np.intp), Column(bool)
        # A row for each engagement.
        self.engager, self.engaged_post = Column(np.intp), Column(np.intp)
        self.weight, self.time = Column(float), Column(float)
        self._slots: dict[int, int] = {}  # of engagements, by person and post
        self.changes = Changes([], [])  # that its totals have yet to take in

    def indices_of(self, post_ids: Iterable[str]) -> Indices:
        return np.array([at for at in map(self.post_ids.get, post_ids) if at is not None], np.intp)

    def ids_of(self, indices: Indices) -> list[str]:
        return list(map(self.post_ids.names.__getitem__, indices.tolist()))

    def label_rows(self, posts: Indices) -> Indices:
        return spans(self.first_label[posts], self.label_count[posts])

    def put_posts(self, items: Iterable[CorpusPost]) -> None:
        """A post that is here already is brought up to date."""
        if not (posts := list({item.id: item for item in items}.values())):
            return
        at = np.array([self.post_ids[post.id] for post in posts], np.intp)
        self._put_labels(at, [[self.labels[label] for label in post.labels] for post in posts])
        for label, spelling in (each for post in posts if post.public for each in post.labels.items()):
            self.spellings.setdefault(label, spelling)
        self.author[at] = [self.people[post.author_id] for post in posts]
        self.created[at] = [post.created for post in posts]
        self.kind[at] = [KINDS.index(post.kind) for post in posts]
        self.public[at] = [post.public for post in posts]
        self.likes_hidden[at] = [post.likes_hidden for post in posts]
        self._put_vectors(at, [post.vector for post in posts])
        self.changes.posts.append(at)

    def _put_labels(self, at: Indices, labels: list[list[int]]) -> None:
        former = self.label_rows(at[at < len(self.first_label)])
        self.label_is_current[former] = False
        counts = np.array(list(map(len, labels)), np.intp)
        self.first_label[at], self.label_count[at] = len(self.label) + np.cumsum(counts) - counts, counts
        rows = self.label_rows(at)
        self.labelled[rows], self.label_is_current[rows] = np.repeat(at, counts), True
        self.label[rows] = [label for own in labels for label in own]
        self.changes.labels.extend([self.label[former], self.label[rows]])

    def _put_vectors(self, at: Indices, vectors: list[Floats | None]) -> None:
        present = [vector for vector in vectors if vector is not None]
        if self.vectors is None and present:
            self.vectors = Column((np.float32, len(present[0])))
        if self.vectors is not None:
            self.vectors.grow(len(self.post_ids))
            self.vectors[at] = 0
            if present:
                self.vectors[at[[vector is not None for vector in vectors]]] = present

    def hide_posts(self, post_ids: Iterable[str]) -> None:
        at = self.indices_of(post_ids)
        if len(at := at[self.public[at]]):
            self.public[at] = False
            self.changes.posts.append(at)

    def add_engagements(self, rows: Iterable[Engagement]) -> None:
        """Those with a post that the corpus lacks, or with one's own, are skipped."""
        authors, weights, taken = self.author.values, INTEREST.tolist(), {}
        for row in rows:
            post, weight = self.post_ids.get(row.post_id), weights[row.signals]
            if post is None or not (weight or row.user_id in self.people):
                continue
            person = self.people[row.user_id]
            key = person << 32 | post
            if person != authors[post] and (weight or key in self._slots):
                taken[self._slots.setdefault(key, len(self._slots))] = person, post, weight, row.weighed_from
        if taken:
            at = np.array(list(taken), np.intp)
            self.engager[at], self.engaged_post[at], self.weight[at], self.time[at] = zip(*taken.values(), strict=True)
            self.changes.posts.append(self.engaged_post[at])
