"""Sliding-window counters in Redis, on Redis's clock."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from storage.redis_link import RedisLink

# ARGV has a limit, its seconds and a ticket for each key. Times are in milliseconds.
_WINDOWS = """
local clock = redis.call('TIME')
local now = clock[1] * 1000 + math.floor(clock[2] / 1000)
local function window(at) return 1000 * ARGV[3 * at - 1] end
local function room(at)
  redis.call('ZREMRANGEBYSCORE', KEYS[at], '-inf', now - window(at))
  return ARGV[3 * at - 2] - redis.call('ZCARD', KEYS[at])
end
local function take(at)
  redis.call('ZADD', KEYS[at], now, ARGV[3 * at])
  redis.call('PEXPIRE', KEYS[at], window(at))
end
local function wait(at) return redis.call('ZRANGE', KEYS[at], 0, 0, 'WITHSCORES')[2] + window(at) - now end
"""
_TAKE = """
local answers = {}
for at = 1, #KEYS do
  local left = room(at)
  if left > 0 then take(at) end
  answers[at] = {left - 1, wait(at)}
end
return answers
"""
_ALL_OR_NONE = """
for at = 1, #KEYS do
  if room(at) <= 0 then return {at - 1, wait(at)} end
end
for at = 1, #KEYS do
  if ARGV[3 * at] ~= '' then take(at) end
end
return {}
"""


class Use(NamedTuple):
    key: str
    limit: int
    seconds: int
    ticket: str


class SlidingWindows:
    def __init__(self, redis: RedisLink) -> None:
        self._redis = redis

    async def take(self, uses: Collection[Use]) -> dict[Use, tuple[int, float]]:
        """For each, how many remain (negative: refused) and the seconds until the oldest one lapses."""
        answers = await self._run(_TAKE, uses)
        return {use: (remaining, wait_ms / 1000) for use, (remaining, wait_ms) in zip(uses, answers, strict=True)}

    async def first_full(self, uses: Sequence[Use]) -> tuple[int, float] | None:
        """Which has no room, and for how many seconds. If all have room, those with a ticket are taken."""
        full = await self._run(_ALL_OR_NONE, uses)
        return (full[0], full[1] / 1000) if full else None

    async def _run(self, script: str, uses: Collection[Use]) -> Any:
        keys, arguments = [f"limit:{use.key}" for use in uses], [value for use in uses for value in use[1:]]
        return await self._redis.run(_WINDOWS + script, keys, arguments)
