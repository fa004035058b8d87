"""Lets requests that arrive together share a command. A command costs as much as twenty rows."""

import asyncio
import math
from collections import deque
from collections.abc import Awaitable, Callable, Collection, Coroutine, Hashable, Iterable, Mapping
from contextvars import Context
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from storage.errors import is_outage

K = TypeVar("K", bound=Hashable)
T = TypeVar("T")
V = TypeVar("V")

KEYS_PER_COMMAND = 1000


@dataclass(eq=False)
class Batcher(Generic[K, T]):
    """Runs one batch at a time, for the keys that were asked for meanwhile.

    A caller is always answered by a batch that began after it asked, so sharing changes no guarantee.
    Callers of one batch are given the same result, and must not change it.
    """

    _run: Callable[[set[K]], Awaitable[T]]
    _spawn: Callable[[Coroutine[Any, Any, None]], object] = asyncio.create_task
    gather_seconds: float = 0  # after each batch, for the next to fill. A caller that comes alone does not wait
    max_keys: float = math.inf  # a batch takes no further caller once it has this many

    def __post_init__(self) -> None:
        self._waiting: deque[tuple[Iterable[K], asyncio.Future[T]]] = deque()
        self._is_running = False

    def ask(self, keys: Iterable[K] = ()) -> asyncio.Future[T]:
        """A future, so that gathering several starts no task."""
        answer: asyncio.Future[T] = asyncio.get_running_loop().create_future()
        self._waiting.append((keys, answer))
        if not self._is_running:
            self._is_running = True
            # In a context of its own, or it would keep the deadline of a caller's `pymongo.timeout`.
            self._task = Context().run(self._spawn, self._run_while_asked())
        return answer

    def get(self, keys: Collection[K]) -> asyncio.Future[T]:
        """For a read that gives a mapping, which may hold others' keys too."""
        if keys:
            return self.ask(keys)
        nothing: asyncio.Future[Any] = asyncio.get_running_loop().create_future()
        nothing.set_result({})
        return nothing

    async def values(self: "Batcher[K, Mapping[K, V]]", keys: Collection[K]) -> list[V]:
        """Of those keys that have one, in their order. A whole batch's worth runs apart, and so holds up nobody."""
        found = await (self._run(set(keys)) if len(keys) >= self.max_keys else self.get(keys))
        return [found[key] for key in keys if key in found]

    async def _run_while_asked(self) -> None:
        try:
            while self._waiting:
                await self._run_batch()
                if self.gather_seconds:
                    await asyncio.sleep(self.gather_seconds)
        finally:
            self._is_running = False

    async def _run_batch(self) -> None:
        keys: set[K] = set()
        answers = []
        while self._waiting and len(keys) < self.max_keys:
            own_keys, answer = self._waiting.popleft()
            keys.update(own_keys)
            answers.append(answer)
        try:
            result = await self._run(keys)
        except Exception as error:
            if is_outage(error):  # those who queued behind it need not wait out a timeout of their own
                answers += [answer for _, answer in self._waiting]
                self._waiting.clear()
            for answer in answers:
                if not answer.done():
                    answer.set_exception(error)
        else:
            for answer in answers:
                if not answer.done():
                    answer.set_result(result)


def batched(command: Callable[[set[K]], Awaitable[Mapping[K, V]]]) -> Batcher[K, Mapping[K, V]]:
    """For a database command that takes keys."""
    return Batcher(command, max_keys=KEYS_PER_COMMAND)
