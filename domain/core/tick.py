"""Lets small operations that arrive within a moment start together, so that they share their database commands."""

import asyncio
import time

from domain.core.settings import Settings

# Waiting gains nothing unless others are likely to come: this many people have lately, within that time.
_CROWD = 5
_CROWD_SECONDS = 0.1


class Tick:
    def __init__(self, settings: Settings) -> None:
        self._seconds = settings.timings.tick
        self._waiting: list[asyncio.Future[None]] = []
        self._latest: dict[str, float] = {}  # when each of the last few people came, oldest first

    def join(self, person: str) -> asyncio.Future[None] | None:
        """None if the operation should start at once. Its caller may end the wait early, by setting the result."""
        now = time.monotonic()
        self._latest.pop(person, None)
        self._latest[person] = now
        is_crowded = len(self._latest) >= _CROWD and now - self._latest.pop(next(iter(self._latest))) < _CROWD_SECONDS
        loop = asyncio.get_running_loop()
        if not self._waiting:
            if not is_crowded:
                return None
            loop.call_later(self._seconds, self._release)
        self._waiting.append(waiting := loop.create_future())
        return waiting

    def _release(self) -> None:
        waiting, self._waiting = self._waiting, []
        for each in waiting:
            if not each.done():
                each.set_result(None)
