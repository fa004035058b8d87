"""Recent posts, and who engaged with which, as arrays. Pure: serving, training and evaluation all fill one of these."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from storage.explore.engagements import Engagement, Signal

Floats = NDArray[np.floating[Any]]
Indices = NDArray[np.integer[Any]]  # positions in a corpus's arrays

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
_POST = np.dtype(
    [
        ("author", np.intp),
        ("created", float),
        ("kind", np.int8),
        ("public", bool),
        ("likes_hidden", bool),
        ("labels", np.intp, 2),
    ]
)


class CorpusPost(NamedTuple):
    id: str
    author_id: str
    created: float  # this and every time here is in epoch seconds
    labels: Sequence[str] = ()  # hashtags, and the caption's key word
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


class _GrowingArray:
    def __init__(self, dtype: Any) -> None:
        self.size = 0
        self._buffer: NDArray[Any] = np.zeros(64, dtype)

    @property
    def values(self) -> NDArray[Any]:
        return self._buffer[: self.size]

    def put(self, at: int, value: Any) -> None:
        if at >= len(self._buffer):
            self._buffer = np.concatenate(
                [self._buffer, np.zeros_like(self._buffer, shape=(at, *self._buffer.shape[1:]))]
            )
        self._buffer[at], self.size = value, max(self.size, at + 1)


class Corpus:
    def __init__(self) -> None:
        self.version = 0
        self.post_ids, self.people, self.labels = IdIndex(), IdIndex(), IdIndex()
        self._posts = _GrowingArray(_POST)
        self._vectors: _GrowingArray | None = None
        self._label_post, self._label, self._label_is_current = (
            _GrowingArray(np.intp),
            _GrowingArray(np.intp),
            _GrowingArray(bool),
        )
        self._person, self._post, self._weight, self._time = map(_GrowingArray, (np.intp, np.intp, float, float))
        self._slots: dict[int, int] = {}  # of engagements, by person and post

    @property
    def posts(self) -> NDArray[Any]:
        return self._posts.values

    @property
    def vectors(self) -> Floats | None:
        """Zeros for a post that has none."""
        return self._vectors.values if self._vectors else None

    @property
    def post_labels(self) -> tuple[Indices, Indices]:
        """Pairs of a post and a label."""
        is_current = self._label_is_current.values
        return self._label_post.values[is_current], self._label.values[is_current]

    @property
    def engagements(self) -> tuple[Indices, Indices, Floats, Floats]:
        """Who, with which post, how much, and when."""
        return self._person.values, self._post.values, self._weight.values, self._time.values

    def indices_of(self, post_ids: Iterable[str]) -> Indices:
        return np.array([self.post_ids[id] for id in post_ids if id in self.post_ids], np.intp)

    def put_posts(self, items: Iterable[CorpusPost]) -> None:
        """A post that is here already is brought up to date."""
        for item in items:
            at, first = self.post_ids[item.id], self._label.size
            if at < self._posts.size:
                self._label_is_current.values[slice(*self.posts[at]["labels"])] = False
            for slot, label in enumerate(dict.fromkeys(item.labels), first):
                self._label_post.put(slot, at)
                self._label.put(slot, self.labels[label])
                self._label_is_current.put(slot, True)
            facts = self.people[item.author_id], item.created, KINDS.index(item.kind), item.public, item.likes_hidden
            self._posts.put(at, (*facts, (first, self._label.size)))
            if self._vectors is None and item.vector is not None:
                self._vectors = _GrowingArray((np.float32, len(item.vector)))
                self._vectors.put(self._posts.size - 1, 0)
            if self._vectors:
                self._vectors.put(at, 0 if item.vector is None else item.vector)
            self.version += 1

    def hide_posts(self, post_ids: Iterable[str]) -> None:
        self.posts["public"][self.indices_of(post_ids)] = False
        self.version += 1

    def add_engagements(self, rows: Iterable[Engagement]) -> None:
        """Those with a post that the corpus lacks, or with one's own, are skipped."""
        authors = self.posts["author"]
        for row in rows:
            post, weight = self.post_ids.get(row.post_id), INTEREST[row.signals]
            if post is None or not (weight or row.user_id in self.people):
                continue
            person = self.people[row.user_id]
            key = person << 32 | post
            if person != authors[post] and (weight or key in self._slots):
                slot = self._slots.setdefault(key, len(self._slots))
                self._person.put(slot, person)
                self._post.put(slot, post)
                self._weight.put(slot, weight)
                self._time.put(slot, row.weighed_from)
                self.version += 1
