"""Keeps the clock set, and tells a MongoDB that is down from a process that can no longer use it."""

import logging
import time

from pymongo.errors import PyMongoError, WaitQueueTimeoutError

from storage.errors import StartupError
from storage.mongo import Mongo

log = logging.getLogger(__name__)

_QUIET_BEATS = 2.5
_STUCK_AFTER = 7  # comparisons in a row; the driver finds a server that has come back within 10 s
_STUCK_IF_BUSY_AFTER = 60  # a full pool is as a rule only a busy one
_HOPELESS_AFTER = 15  # further ones


class Heartbeat:
    """`beat` and `compare` are repeated apart, because a beat is what may hang."""

    def __init__(self, mongo: Mongo, url: str, beat_seconds: float) -> None:
        self._quiet_seconds = _QUIET_BEATS * beat_seconds
        self._mongo = mongo
        self._url = url
        self._heard_at = time.monotonic()
        self._comparisons_lost = 0
        self._patience = _STUCK_AFTER

    @property
    def is_stuck(self) -> bool:
        return self._comparisons_lost >= self._patience

    @property
    def is_hopeless(self) -> bool:
        return self._comparisons_lost >= self._patience + _HOPELESS_AFTER

    async def beat(self) -> None:
        try:
            await self._mongo.hello()
        except WaitQueueTimeoutError:
            self._patience = _STUCK_IF_BUSY_AFTER
        except PyMongoError:
            pass
        else:
            self._heard_at, self._comparisons_lost, self._patience = time.monotonic(), 0, _STUCK_AFTER

    async def compare(self) -> None:
        if time.monotonic() - self._heard_at < self._quiet_seconds:
            return
        try:
            await (await Mongo.connect(self._url)).close()
        except StartupError:
            self._comparisons_lost = 0
            return
        self._comparisons_lost += 1
        if self._comparisons_lost == self._patience:
            log.error("MongoDB answers a new client, but not this process's own, so the process will stop")
