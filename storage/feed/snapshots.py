"""The frozen order of a ranked feed, in Redis. It holds ids only."""

from collections.abc import Collection, Sequence

from storage.redis_link import RedisLink

SNAPSHOT_SECONDS = 300  # from its last use

_PUT = "for at, key in ipairs(KEYS) do redis.call('SET', key, ARGV[at + 1], 'EX', ARGV[1]) end"
_GET = "return redis.call('GETEX', KEYS[1], 'EX', ARGV[1])"


class SnapshotStore:
    def __init__(self, redis: RedisLink) -> None:
        self._redis = redis

    async def put_all(self, snapshots: Collection[tuple[str, Sequence[str]]]) -> None:
        """Each is a name and its ids."""
        keys, contents = [f"feed:{name}" for name, _ in snapshots], [" ".join(ids) for _, ids in snapshots]
        await self._redis.run(_PUT, keys, [SNAPSHOT_SECONDS, *contents])

    async def get(self, name: str) -> list[str] | None:
        stored = await self._redis.run(_GET, [f"feed:{name}"], [SNAPSHOT_SECONDS])
        return None if stored is None else str(stored.decode()).split()
