"""Sliding-window counters in Redis, on Redis's clock."""

from collections.abc import Collection
from typing import NamedTuple

from storage.redis_link import RedisLink

_TAKE = """
local clock = redis.call('TIME')
local now, answers = clock[1] * 1000 + math.floor(clock[2] / 1000), {}
for at, key in ipairs(KEYS) do
  local limit, window = tonumber(ARGV[3 * at - 2]), 1000 * ARGV[3 * at - 1]
  redis.call('ZREMRANGEBYSCORE', key, '-inf', now - window)
  local used = redis.call('ZCARD', key)
  if used < limit then
    redis.call('ZADD', key, now, ARGV[3 * at])
    redis.call('PEXPIRE', key, window)
  end
  local oldest = redis.call('ZRANGE', key, 0, 0, 'WITHSCORES')[2]
  answers[at] = {limit - used - 1, oldest + window - now}
end
return answers
"""
_GIVE_BACK = "return redis.call('ZREM', KEYS[1], ARGV[1])"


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
        keys, arguments = [f"limit:{use.key}" for use in uses], [value for use in uses for value in use[1:]]
        answers = await self._redis.run(_TAKE, keys, arguments)
        return {use: (remaining, wait_ms / 1000) for use, (remaining, wait_ms) in zip(uses, answers, strict=True)}

    async def give_back(self, key: str, ticket: str) -> None:
        await self._redis.run(_GIVE_BACK, [f"limit:{key}"], [ticket])
