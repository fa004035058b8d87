"""Lets requests that arrive together share a command. A command costs as much as twenty rows."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable, Collection, Hashable, Mapping
from contextvars import Context
from typing import Generic, TypeVar

from storage.errors import is_outage

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")

_KEYS_PER_COMMAND = 1000


class Coalesced(Generic[K, V]):
    """Runs one command at a time, for the keys asked for meanwhile.

    A caller is always answered by a command that began after it asked, so sharing changes no guarantee.
    Two callers may be given the same value, and must not change it.
    """

    def __init__(self, command: Callable[[Collection[K]], Awaitable[Mapping[K, V]]]) -> None:
        self._command = command
        self._waiting: deque[tuple[Collection[K], asyncio.Future[list[V]]]] = deque()
        self._running: asyncio.Task[None] | None = None

    async def ask(self, keys: Collection[K]) -> list[V]:
        """The values of those keys that have one, in the keys' order."""
        if not keys:
            return []
        if len(keys) >= _KEYS_PER_COMMAND:  # by itself, so that it holds up nobody else
            return _picked(await self._command(keys), keys)
        answer: asyncio.Future[list[V]] = asyncio.get_running_loop().create_future()
        self._waiting.append((keys, answer))
        # In a context of its own, or it would keep the deadline of a caller's `pymongo.timeout`.
        self._running = self._running or asyncio.create_task(self._run_while_asked(), context=Context())
        return await answer

    async def _run_while_asked(self) -> None:
        try:
            while self._waiting:
                await self._run_once()
        finally:
            self._running = None

    async def _run_once(self) -> None:
        keys: set[K] = set()
        askers = []
        while self._waiting and len(keys) < _KEYS_PER_COMMAND:
            askers.append(asker := self._waiting.popleft())
            keys.update(asker[0])
        try:
            found = await self._command(keys)
        except Exception as error:
            if is_outage(error):  # those who queued behind it need not wait out a timeout of their own
                askers += self._waiting
                self._waiting.clear()
            for _, answer in askers:
                if not answer.done():
                    answer.set_exception(error)
        else:
            for own_keys, answer in askers:
                if not answer.done():
                    answer.set_result(_picked(found, own_keys))


def _picked(found: Mapping[K, V], keys: Collection[K]) -> list[V]:
    return [found[key] for key in keys if key in found]
