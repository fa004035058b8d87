"""Array tools whose cost follows the rows that are asked for, and not the size of a corpus. Pure."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.floating[Any]]
Indices = NDArray[np.integer[Any]]  # positions in a corpus's arrays
Mask = NDArray[np.bool_]

NO_INDICES: Indices = np.empty(0, np.intp)
_MAX_UNSORTED = 2048
_SEARCH_COST = 200  # a binary search takes as long as clearing about so many places of a table


def sum_by(indices: Indices, weights: Floats | None, size: int) -> Floats:
    return np.bincount(indices, weights, size).astype(float, copy=False)


def top_indices(scores: Floats, count: int) -> Indices:
    """Of the highest scores above zero, highest first."""
    above = np.flatnonzero(scores > 0)
    if len(above) > count:
        above = above[np.argpartition(-scores[above], count)[:count]]
    return above[np.argsort(-scores[above])]


def spans(starts: Indices, lengths: Indices) -> Indices:
    """All the positions of each span, one span after another."""
    positions: Indices = (starts - (lengths.cumsum() - lengths)).repeat(lengths)
    return positions + np.arange(len(positions))


def _sorted_with_order(keys: Indices) -> tuple[Indices, Indices]:
    """Stable. Sorting each key with its position is several times as fast as `argsort`."""
    packed = np.sort(keys << 32 | np.arange(len(keys)))
    return packed >> 32, packed & 0xFFFFFFFF


def _begins_run(ordered: Indices) -> Mask:
    begins = np.ones(len(ordered), bool)
    np.not_equal(ordered[1:], ordered[:-1], out=begins[1:])
    return begins


def distinct(keys: Indices) -> Indices:
    ordered = np.sort(keys)
    return ordered[_begins_run(ordered)]


def without_repeats(keys: Indices) -> Indices:
    """The first of each, in their order."""
    ordered, order = _sorted_with_order(keys)
    is_first = np.empty(len(keys), bool)
    is_first[order] = _begins_run(ordered)
    return keys[is_first]


def rank_in_group(groups: Indices) -> Indices:
    """For each, how many before it are of the same group."""
    ordered, order = _sorted_with_order(groups)
    places, nth = np.arange(len(groups)), np.empty(len(groups), np.intp)
    nth[order] = places - np.maximum.accumulate(places * _begins_run(ordered))
    return nth


class Sparse(NamedTuple):
    """A vector that is zero except at these indices, which ascend."""

    indices: Indices
    values: Floats

    @classmethod
    def summing(cls, indices: Indices, values: Floats) -> "Sparse":
        is_set = values != 0
        ordered, order = _sorted_with_order(indices[is_set])
        starts = np.flatnonzero(_begins_run(ordered))
        return cls(ordered[starts], np.add.reduceat(values[is_set][order], starts, dtype=float))

    def at(self, wanted: Indices) -> Floats:
        if not len(self.indices):
            return np.zeros(len(wanted))
        found: Floats
        if len(wanted) * _SEARCH_COST < self.indices[-1]:
            nearest = self.indices[:-1].searchsorted(wanted)
            found = self.values[nearest] * (self.indices[nearest] == wanted)
        else:  # so many are wanted that a table pays, whose last place stands for all beyond it
            places = np.zeros(self.indices[-1] + 2, np.min_scalar_type(len(self.indices)))
            places[self.indices] = np.arange(1, len(self.indices) + 1)
            found = np.concatenate([[0.0], self.values]).take(places.take(wanted, mode="clip"))
        return found

    def top(self, count: int) -> Indices:
        return self.indices[top_indices(self.values, count)]


class Column:
    """An array that grows. What has not been put is zero."""

    def __init__(self, dtype: Any) -> None:
        self._buffer: NDArray[Any] = np.zeros(0, dtype)
        self.values = self._buffer

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, at: Indices) -> NDArray[Any]:
        return self.values.take(at, axis=0)  # faster than a subscript

    def __setitem__(self, at: Indices, values: ArrayLike) -> None:
        self.grow(int(at.max(initial=-1)) + 1)
        self.values[at] = values

    def grow(self, size: int) -> None:
        if size > len(self._buffer):
            self._buffer = np.zeros((size * 3 // 2, *self._buffer.shape[1:]), self._buffer.dtype)
            self._buffer[: len(self)] = self.values
        self.values = self._buffer[: max(size, len(self))]


class Grouping:
    """Finds a column's rows by their value, which must never change. The latest rows are scanned until many are."""

    def __init__(self, column: Column) -> None:
        self._column = column
        self._order = self._starts = self._lengths = NO_INDICES

    def rows(self, groups: Indices) -> tuple[Indices, Indices]:
        """Of these groups, which ascend: each row, and its group's place among them."""
        keys = self._column.values
        if len(keys) - len(self._order) > min(_MAX_UNSORTED, len(self._order)):
            self._order, self._lengths = _sorted_with_order(keys)[1], np.bincount(keys)
            self._starts = np.cumsum(self._lengths) - self._lengths
        known = groups[: np.searchsorted(groups, len(self._lengths))]
        lengths = self._lengths[known]
        rows, places = self._order[spans(self._starts[known], lengths)], np.repeat(np.arange(len(known)), lengths)
        if len(groups) and len(unsorted := keys[len(self._order) :]):
            nearest = np.searchsorted(groups[:-1], unsorted)
            found = np.flatnonzero(groups[nearest] == unsorted)
            return np.concatenate([rows, found + len(self._order)]), np.concatenate([places, nearest[found]])
        return rows, places
