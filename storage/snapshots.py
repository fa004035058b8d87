"""The frozen order of a ranked feed, in Redis. It holds ids only."""

from collections.abc import Collection

from storage.redis_link import RedisLink

SNAPSHOT_SECONDS = 300  # from its last use

_PUT = "for at, key in ipairs(KEYS) do redis.call('SET', key, ARGV[at + 1], 'EX', ARGV[1]) end"
_GET = """
local found = {}
for at, key in ipairs(KEYS) do found[at] = redis.call('GETEX', key, 'EX', ARGV[1]) end
return found
"""


class SnapshotStore:
    def __init__(self, redis: RedisLink) -> None:
        self._redis = redis

    async def put_all(self, snapshots: Collection[tuple[str, str]]) -> None:
        """Each is a name, and its ids with spaces between them."""
        keys, contents = [f"feed:{name}" for name, _ in snapshots], [ids for _, ids in snapshots]
        await self._redis.run(_PUT, keys, [SNAPSHOT_SECONDS, *contents])

    async def get_all(self, names: Collection[str]) -> dict[str, list[str]]:
        found = await self._redis.run(_GET, [f"feed:{name}" for name in names], [SNAPSHOT_SECONDS])
        return {name: ids.decode().split() for name, ids in zip(names, found, strict=True) if ids is not None}
