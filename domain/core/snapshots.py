"""Frozen orders of ranked lists. They are in Redis, or in this process while it is down."""

import hashlib
from dataclasses import dataclass

from cachetools import TTLCache

from domain.core.background import Background
from storage.batching import Batcher
from storage.redis_link import RedisDownError
from storage.snapshots import SNAPSHOT_SECONDS, SnapshotStore

_MAX_KEPT_HERE = 2000


@dataclass
class Snapshots:
    _store: SnapshotStore
    _background: Background

    def __post_init__(self) -> None:
        self._puts: Batcher[tuple[str, str], None] = Batcher(self._store.put_all, self._background.spawn)
        self._gets = Batcher(self._store.get_all)
        self._here: TTLCache[str, list[str]] = TTLCache(_MAX_KEPT_HERE, SNAPSHOT_SECONDS)

    async def keep(self, user_id: str, ids: list[str]) -> str:
        """Named by its content, so that an unchanged feed has an unchanged cursor."""
        content = " ".join(ids)
        name = hashlib.sha256(f"{user_id} {content}".encode()).hexdigest()[:24]
        try:
            await self._puts.ask([(name, content)])
        except RedisDownError:
            self._here[name] = ids
        return name

    async def get(self, name: str) -> list[str] | None:
        try:
            return self._here.get(name) or (await self._gets.get([name])).get(name)
        except RedisDownError:
            return None
