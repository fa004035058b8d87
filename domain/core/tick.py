"""Lets small operations that arrive within a moment start together, so that they share their database commands."""

import asyncio
import time

from domain.core.operations import Lane
from domain.core.settings import Settings

# Waiting gains nothing unless others are likely to come: this many people have lately, within that time.
_CROWD = 5
_CROWD_SECONDS = 0.1
_OFFBEAT = "feed", "acks"  # they share few commands with the other lanes, and at the same moment would hold them up


class Tick:
    def __init__(self, settings: Settings) -> None:
        self._seconds = settings.timings.tick
        # By whether they are on the offbeat: when their wait ends, and who waits.
        self._beats: dict[bool, tuple[float, list[asyncio.Future[None]]]] = {}
        self._latest: dict[str, float] = {}  # when each of the last few people came, oldest first

    def join(self, person: str, lane: Lane) -> asyncio.Future[None] | None:
        """None if the operation should start at once. Its caller may end the wait early, by setting the result."""
        now, is_offbeat = time.monotonic(), lane in _OFFBEAT
        self._latest.pop(person, None)
        self._latest[person] = now
        is_crowded = len(self._latest) >= _CROWD and now - self._latest.pop(next(iter(self._latest))) < _CROWD_SECONDS
        loop = asyncio.get_running_loop()
        if is_offbeat not in self._beats:
            if not (is_crowded and self._seconds):
                return None
            other = self._beats.get(not is_offbeat)
            wait = (other[0] + self._seconds / 2 - now) % self._seconds if other else self._seconds
            self._beats[is_offbeat] = now + wait, []
            loop.call_later(wait, self._release, is_offbeat)
        self._beats[is_offbeat][1].append(waiting := loop.create_future())
        return waiting

    def _release(self, is_offbeat: bool) -> None:
        for each in self._beats.pop(is_offbeat)[1]:
            if not each.done():
                each.set_result(None)
