"""Tasks that outlive a request, and the two loop shapes that most of them have."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Collection, Coroutine, Hashable, Iterable, Mapping
from typing import Any, Generic, TypeVar

from storage.errors import BlobsDownError, is_outage
from storage.redis_link import RedisDownError

log = logging.getLogger(__name__)

K = TypeVar("K", bound=Hashable)
T = TypeVar("T")


def report(what: str, error: BaseException) -> None:
    if is_outage(error):
        log.warning("MongoDB is not answering", extra={"during": what})
    elif isinstance(error, BlobsDownError):
        log.warning("The file store is not usable", extra={"during": what, "reason": str(error)})
    elif not isinstance(error, RedisDownError):  # the bus reports that once
        log.error("Background work failed", extra={"during": what}, exc_info=error)


async def cancel_all(tasks: Collection[asyncio.Task[Any]]) -> None:
    """Repeats, because the driver's `wait_for` swallows a cancellation that arrives with its result."""
    while unfinished := [task for task in tasks if not task.done()]:
        for task in unfinished:
            task.cancel()
        await asyncio.wait(unfinished, timeout=0.2)


class Background:
    """Owns its tasks, so that none fails unseen and none outlives the process's stop."""

    def __init__(self) -> None:
        self._tasks: set[asyncio.Task[Any]] = set()

    def spawn(self, work: Coroutine[Any, Any, Any]) -> None:
        task = asyncio.create_task(work, name=getattr(work, "__qualname__", None))
        self._tasks.add(task)
        task.add_done_callback(self._finished)

    def every(self, seconds: float, step: Callable[[], Awaitable[object]]) -> None:
        """Repeat `step`, resting between runs. A failure is reported and the next run tries again."""

        async def repeat() -> None:
            while True:
                await asyncio.sleep(seconds)
                try:
                    await step()
                except Exception as error:
                    report(step.__qualname__, error)

        self.spawn(repeat())

    async def stop(self) -> None:
        await cancel_all(self._tasks)

    def _finished(self, task: asyncio.Task[Any]) -> None:
        self._tasks.discard(task)
        if not task.cancelled() and (error := task.exception()):
            report(task.get_name(), error)


class Batcher(Generic[K, T]):
    """Runs one load at a time, for all the keys asked for meanwhile.

    A caller is always answered by a load that began after it asked, so the answer is fresh.
    """

    def __init__(self, background: Background, load: Callable[[set[K]], Awaitable[T]]) -> None:
        self._background = background
        self._load = load
        self._keys: set[K] = set()
        self._waiters: list[asyncio.Future[T]] = []
        self._running = False

    def ask(self, keys: Iterable[K]) -> asyncio.Future[T]:
        self._keys.update(keys)
        self._waiters.append(asyncio.get_running_loop().create_future())
        if not self._running:
            self._running = True
            self._background.spawn(self._run())
        return self._waiters[-1]

    async def _run(self) -> None:
        while self._waiters:
            keys, waiters, self._keys, self._waiters = self._keys, self._waiters, set(), []
            try:
                result = await self._load(keys)
            except Exception as error:
                if is_outage(error):  # those who queued behind it need not wait out a timeout of their own
                    waiters, self._keys, self._waiters = waiters + self._waiters, set(), []
                for waiter in waiters:
                    if not waiter.done():
                        waiter.set_exception(error)
            else:
                for waiter in waiters:
                    if not waiter.done():
                        waiter.set_result(result)
        self._running = False


class Loader(Generic[K, T]):
    """Reads by key. Callers that ask at the same time share a read, so a result may hold others' keys too."""

    def __init__(self, background: Background, load: Callable[[set[K]], Awaitable[Mapping[K, T]]]) -> None:
        self._batcher = Batcher(background, load)

    def get(self, keys: Collection[K]) -> asyncio.Future[Mapping[K, T]]:
        """A future, so that gathering several starts no task."""
        if keys:
            return self._batcher.ask(keys)
        nothing: asyncio.Future[Mapping[K, T]] = asyncio.get_running_loop().create_future()
        nothing.set_result({})
        return nothing
