"""Sliding-window counters in Redis, on Redis's clock."""

from storage.redis_link import RedisLink

_TAKE = """
local clock = redis.call('TIME')
local now = clock[1] * 1000 + math.floor(clock[2] / 1000)
local limit, window = tonumber(ARGV[1]), tonumber(ARGV[2])
redis.call('ZREMRANGEBYSCORE', KEYS[1], '-inf', now - window)
local used = redis.call('ZCARD', KEYS[1])
if used < limit then
  redis.call('ZADD', KEYS[1], now, ARGV[3])
  redis.call('PEXPIRE', KEYS[1], window)
end
local oldest = redis.call('ZRANGE', KEYS[1], 0, 0, 'WITHSCORES')[2]
return {limit - used - 1, oldest + window - now}
"""
_GIVE_BACK = "return redis.call('ZREM', KEYS[1], ARGV[1])"


class SlidingWindows:
    def __init__(self, redis: RedisLink) -> None:
        self._redis = redis

    async def take(self, key: str, limit: int, seconds: int, ticket: str) -> tuple[int, float]:
        """Return how many uses remain (negative: refused) and the seconds until the oldest one lapses."""
        remaining, wait_ms = await self._redis.run(_TAKE, [f"limit:{key}"], [limit, seconds * 1000, ticket])
        return remaining, wait_ms / 1000

    async def give_back(self, key: str, ticket: str) -> None:
        await self._redis.run(_GIVE_BACK, [f"limit:{key}"], [ticket])
