"""Rate limits. Short ones are counted in the process; long ones in Redis, or in the process while it is down."""

import contextlib
import secrets
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from cachetools import LRUCache

from domain.core.errors import ApiError
from domain.core.settings import Settings
from storage.batching import Batcher
from storage.redis_link import RedisDownError
from storage.windows import SlidingWindows, Use

_LONGEST_LOCAL_SECONDS = 60
_MAX_BUCKETS = 200_000
_ROUNDING = 0.05  # of a use; the error of adding up steps grows with the machine's uptime


class Limit(NamedTuple):
    name: str
    uses: int
    seconds: int

    @property
    def shared(self) -> bool:
        return self.seconds > _LONGEST_LOCAL_SECONDS


class LoginLimit(Limit):
    """Counted for each login, so that a stolen one cannot use up its owner's."""


DEFAULT_LIMIT = Limit("requests", 6000, 60)


class Allowance(NamedTuple):
    limit: Limit
    remaining: int  # negative if this use was refused
    wait: float  # seconds until one more use is free

    def enforce(self) -> None:
        if self.remaining < 0:
            raise LimitReachedError(self)


class LimitReachedError(ApiError):
    def __init__(self, allowance: Allowance) -> None:
        name, uses, seconds = allowance.limit
        super().__init__("rate_limited", f"Too many {name}: the limit is {uses} in {seconds} s.", wait=allowance.wait)
        self.allowance = allowance


@dataclass
class RateLimiter:
    _windows: SlidingWindows
    _settings: Settings

    def __post_init__(self) -> None:
        self.enabled = self._settings.rate_limits
        self._takes = Batcher(self._windows.take)
        # Each token bucket is kept as the time at which it will be full again.
        self._full_at: LRUCache[tuple[str, str], float] = LRUCache(_MAX_BUCKETS)

    def take_locally(self, limit: Limit, subject: str) -> Allowance:
        now = time.monotonic()
        key, step = (limit.name, subject), limit.seconds / limit.uses
        debt = max(0.0, self._full_at.get(key, now) - now)
        remaining = int((limit.seconds - debt) / step + _ROUNDING) - 1
        self._full_at[key] = now + debt + (step if remaining >= 0 else 0)
        return Allowance(limit, max(remaining, -1), max(debt - limit.seconds + step, debt % step or step))

    def charge(self, limit: Limit, subject: str, uses: int) -> None:
        """Correct the count kept in this process, after a request has been let in."""
        if (key := (limit.name, subject)) in self._full_at:
            self._full_at[key] += uses * limit.seconds / limit.uses

    async def take(self, limit: Limit, subject: str) -> Allowance:
        if limit.shared:
            with contextlib.suppress(RedisDownError):
                use = Use(f"{limit.name}:{subject}", limit.uses, limit.seconds, secrets.token_hex(8))
                return Allowance(limit, *(await self._takes.get([use]))[use])
        return self.take_locally(limit, subject)

    async def require_room(self, counters: Sequence[tuple[Limit, str]], *, taking: bool = False) -> None:
        """Refuses unless each has a use left. `taking` then counts one in each, all in the same step."""
        if not self.enabled:
            return
        ticket = secrets.token_hex(8) if taking else ""
        uses = [Use(f"{limit.name}:{subject}", limit.uses, limit.seconds, ticket) for limit, subject in counters]
        try:
            full = await self._windows.first_full(uses)
        except RedisDownError:
            self._require_room_locally(counters, taking)
        else:
            if full:
                raise LimitReachedError(Allowance(counters[full[0]][0], -1, full[1]))

    def _require_room_locally(self, counters: Sequence[tuple[Limit, str]], taking: bool) -> None:
        for limit, subject in counters:
            self.take_locally(limit, subject).enforce()
            self.charge(limit, subject, -1)
        for limit, subject in counters if taking else ():
            self.take_locally(limit, subject)
