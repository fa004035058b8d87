"""Recent posts, and who engaged with which, as arrays. Pure: serving, training and evaluation all fill one of these."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from storage.explore.engagements import Engagement, Signal

Floats = NDArray[np.floating[Any]]
Places = NDArray[np.integer[Any]]  # positions in a corpus's arrays

DAY = 86400
KINDS = "text", "picture", "video"
_WORTH = {Signal.LINGERED: 0.4, Signal.LIKED: 1.0, Signal.COMMENTED: 1.0, Signal.SHARED: 1.5, Signal.SAVED: 1.5}
# How much each combination of signals says that someone was interested.
INTEREST = np.array(
    [
        0 if signals & Signal.DISMISSED else min(2, sum(worth for signal, worth in _WORTH.items() if signals & signal))
        for signals in range(2 * Signal.DISMISSED)
    ]
)
_POST = np.dtype(
    [
        ("author", np.intp),
        ("created", float),
        ("kind", np.int8),
        ("public", bool),
        ("quiet", bool),
        ("labels", np.intp, 2),
    ]
)


class Item(NamedTuple):
    id: str
    author_id: str
    created: float  # this and every time here is in epoch seconds
    labels: Sequence[str] = ()  # hashtags, and the caption's key word
    kind: str = "text"
    public: bool = True
    quiet: bool = False  # its likes are hidden, so its score must not follow them
    vector: Floats | None = None  # of length 1


class Numbering(dict[str, int]):
    """Gives each name the next place."""

    def __init__(self) -> None:
        super().__init__()
        self.names: list[str] = []

    def __missing__(self, name: str) -> int:
        self[name] = len(self.names)
        self.names.append(name)
        return self[name]


class _Growing:
    def __init__(self, dtype: Any) -> None:
        self.size = 0
        self._room: NDArray[Any] = np.zeros(64, dtype)

    @property
    def values(self) -> NDArray[Any]:
        return self._room[: self.size]

    def put(self, at: int, value: Any) -> None:
        if at >= len(self._room):
            self._room = np.concatenate([self._room, np.zeros_like(self._room, shape=(at, *self._room.shape[1:]))])
        self._room[at], self.size = value, max(self.size, at + 1)


class Corpus:
    def __init__(self) -> None:
        self.version = 0
        self.post_ids, self.people, self.labels = Numbering(), Numbering(), Numbering()
        self._posts = _Growing(_POST)
        self._vectors: _Growing | None = None
        self._label_post, self._label, self._label_holds = _Growing(np.intp), _Growing(np.intp), _Growing(bool)
        self._person, self._post, self._worth, self._time = (
            _Growing(kind) for kind in (np.intp, np.intp, float, float)
        )
        self._slots: dict[int, int] = {}

    @property
    def posts(self) -> NDArray[Any]:
        return self._posts.values

    @property
    def vectors(self) -> Floats | None:
        """Zeros for a post that has none."""
        return self._vectors.values if self._vectors else None

    @property
    def labelling(self) -> tuple[Places, Places]:
        """Pairs of a post and a label."""
        holds = self._label_holds.values
        return self._label_post.values[holds], self._label.values[holds]

    @property
    def engagements(self) -> tuple[Places, Places, Floats, Floats]:
        """Who, with which post, how much, and when."""
        return self._person.values, self._post.values, self._worth.values, self._time.values

    def places(self, post_ids: Iterable[str]) -> Places:
        return np.array([self.post_ids[id] for id in post_ids if id in self.post_ids], np.intp)

    def place(self, items: Iterable[Item]) -> None:
        """A post that is here already is brought up to date."""
        for item in items:
            at, first = self.post_ids[item.id], self._label.size
            if at < self._posts.size:
                self._label_holds.values[slice(*self.posts[at]["labels"])] = False
            for slot, label in enumerate(dict.fromkeys(item.labels), first):
                self._label_post.put(slot, at)
                self._label.put(slot, self.labels[label])
                self._label_holds.put(slot, True)
            facts = self.people[item.author_id], item.created, KINDS.index(item.kind), item.public, item.quiet
            self._posts.put(at, (*facts, (first, self._label.size)))
            if self._vectors is None and item.vector is not None:
                self._vectors = _Growing((np.float32, len(item.vector)))
                self._vectors.put(self._posts.size - 1, 0)
            if self._vectors:
                self._vectors.put(at, 0 if item.vector is None else item.vector)
            self.version += 1

    def engage(self, rows: Iterable[Engagement]) -> None:
        """Those with a post that is not placed, or with one's own, are passed over."""
        authors = self.posts["author"]
        for row in rows:
            post, worth = self.post_ids.get(row.post_id), INTEREST[row.signals]
            if post is None or not (worth or row.user_id in self.people):
                continue
            person = self.people[row.user_id]
            key = person << 32 | post
            if person != authors[post] and (worth or key in self._slots):
                slot = self._slots.setdefault(key, len(self._slots))
                self._person.put(slot, person)
                self._post.put(slot, post)
                self._worth.put(slot, worth)
                self._time.put(slot, row.at.timestamp())
                self.version += 1
