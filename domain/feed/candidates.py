"""Where a feed's posts come from. Each source only proposes."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Generic, Literal, TypeVar

from domain.core import clock
from domain.core.batches import in_batches
from domain.feed.ranking import TRENDING_FOR
from storage.batching import Batcher
from storage.chat.members import MemberStore
from storage.feed.entries import ENTRY_LIFETIME, MAX_RANGES, EntryStore, FeedRange
from storage.graph.relationships import RelationshipStore
from storage.posts.posts import PostStore, time_key

T = TypeVar("T")
Feed = Literal["all", "following", "groups"]

MAX_TRENDING = 30
_CACHED_SECONDS = 1


class _CachedValue(Generic[T]):
    """A value that is the same for all readers, and may be a second old."""

    def __init__(self, load: Callable[[], Awaitable[T]]) -> None:
        self._load = load
        self._loads: Batcher[None, T] = Batcher(self._renew)
        self._cached: tuple[float, T] | None = None

    async def get(self) -> T:
        return self._cached[1] if self._cached and self._cached[0] > time.monotonic() else await self._loads.ask()

    async def _renew(self, _: object) -> T:
        if not self._cached or self._cached[0] <= time.monotonic():
            self._cached = time.monotonic() + _CACHED_SECONDS, await self._load()
        return self._cached[1]


@dataclass
class Candidates:
    _members: MemberStore
    _posts: PostStore
    _feed_entries: EntryStore
    _relationships: RelationshipStore

    def __post_init__(self) -> None:
        self._chats = Batcher(self._members.chats_of)
        self._entries = Batcher(self._load_entries)
        self._pulled_authors = _CachedValue(self._posts.pulled_authors)
        self.trending = _CachedValue(lambda: self._posts.trending(clock.now() - TRENDING_FOR, MAX_TRENDING))

    async def keys(self, user_id: str, feed: Feed, before: str | None, limit: int) -> list[str]:
        """Newest first."""
        since = time_key(clock.now() - ENTRY_LIFETIME)
        span = FeedRange(user_id, before, since, limit)
        pushed, chats = await asyncio.gather(
            self._entries.get([span] if feed != "groups" else ()),
            self._chats.get([user_id] if feed != "following" else ()),
        )
        keys = {*pushed.get(span, ()), *await self._posts.in_groups(chats.get(user_id, ()), before, limit)}
        if feed != "groups":
            keys.update(await self._pulled(user_id, before, since, limit))
        return sorted(keys, reverse=True)[:limit]

    async def _load_entries(self, spans: set[FeedRange]) -> dict[FeedRange, list[str]]:
        found: dict[FeedRange, list[str]] = {}
        for some in in_batches(list(spans), MAX_RANGES):
            found |= await self._feed_entries.keys(some)
        return found

    async def _pulled(self, user_id: str, before: str | None, since: str, limit: int) -> list[str]:
        authors = await self._pulled_authors.get()
        followed = await self._relationships.others([user_id], "following", among=authors) if authors else []
        return await self._posts.pulled_from([author_id for _, author_id in followed], before, since, limit)
