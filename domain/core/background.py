"""Tasks that outlive a request."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Collection, Coroutine
from typing import Any

from storage.errors import BlobsDownError, is_outage
from storage.redis_link import RedisDownError

log = logging.getLogger(__name__)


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
