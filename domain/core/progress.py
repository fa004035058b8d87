"""What long work shares: showing its progress, and doing a few things at once."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from contextlib import AbstractContextManager
from typing import TypeVar

T = TypeVar("T")

# Takes a label and a total, and gives the function that counts what is done.
Progress = Callable[[str, int], AbstractContextManager[Callable[[int], None]]]

_AT_ONCE = 8


async def for_each(items: Iterable[T], work: Callable[[T], Awaitable[object]]) -> None:
    """A few at a time. The first failure stops the rest, and is raised once they have stopped."""
    remaining = iter(items)

    async def take_turns() -> None:
        for item in remaining:
            await work(item)

    workers = [asyncio.create_task(take_turns()) for _ in range(_AT_ONCE)]
    try:
        await asyncio.gather(*workers)
    finally:
        for worker in workers:
            worker.cancel()
        await asyncio.gather(*workers, return_exceptions=True)
