from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import TypeVar

T = TypeVar("T")


def in_batches(items: Iterable[T], size: int) -> Iterator[list[T]]:
    rest = iter(items)
    return iter(lambda: list(islice(rest, size)), [])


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
