"""The frozen order of a ranked feed, in Redis. It holds ids only."""

from storage.redis_link import RedisLink

SNAPSHOT_SECONDS = 300  # from its last use

_PUT = "return redis.call('SET', KEYS[1], ARGV[1], 'EX', ARGV[2])"
_GET = "return redis.call('GETEX', KEYS[1], 'EX', ARGV[1])"


class SnapshotStore:
    def __init__(self, redis: RedisLink) -> None:
        self._redis = redis

    async def put(self, name: str, post_ids: list[str]) -> None:
        await self._redis.run(_PUT, [f"feed:{name}"], [" ".join(post_ids), SNAPSHOT_SECONDS])

    async def get(self, name: str) -> list[str] | None:
        stored = await self._redis.run(_GET, [f"feed:{name}"], [SNAPSHOT_SECONDS])
        return None if stored is None else str(stored.decode()).split()
