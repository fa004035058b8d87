"""Frozen orders of ranked lists. They are in Redis, or in this process while it is down."""

import hashlib
import itertools
import time
from dataclasses import dataclass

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
        self._puts: Batcher[tuple[str, tuple[str, ...]], None] = Batcher(self._store.put_all, self._background.spawn)
        self._gets = Batcher(self._store.get_all)
        self._here: dict[str, tuple[float, list[str]]] = {}

    async def keep(self, user_id: str, ids: list[str]) -> str:
        """Named by its content, so that an unchanged feed has an unchanged cursor."""
        name = hashlib.blake2s(" ".join([user_id, *ids]).encode(), digest_size=12).hexdigest()
        try:
            await self._puts.ask([(name, tuple(ids))])
        except RedisDownError:
            self._here[name] = time.monotonic() + SNAPSHOT_SECONDS, ids
            if len(self._here) > _MAX_KEPT_HERE:
                self._here = dict(itertools.islice(self._here.items(), _MAX_KEPT_HERE // 2, None))
        return name

    async def get(self, name: str) -> list[str] | None:
        expires_at, ids = self._here.get(name, (0, None))
        if expires_at <= time.monotonic():
            try:
                ids = (await self._gets.get([name])).get(name)
            except RedisDownError:
                ids = None
        return ids
