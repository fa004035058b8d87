from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

T = TypeVar("T")


def in_batches(items: Sequence[T], size: int) -> Iterator[Sequence[T]]:
    return (items[start : start + size] for start in range(0, len(items), size))


def in_weighed_batches(items: Iterable[T], weight_of: Callable[[T], int], enough: int) -> Iterator[list[T]]:
    """A batch ends with the item that brings it to `enough`. Later items are not read until it has been taken."""
    batch, weight = [], 0
    for item in items:
        batch.append(item)
        weight += weight_of(item)
        if weight >= enough:
            yield batch
            batch, weight = [], 0
    if batch:
        yield batch
