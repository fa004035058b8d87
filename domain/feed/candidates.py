"""Where a feed's posts come from. Each source only proposes."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Generic, Literal, NamedTuple, TypeVar

from domain.core import clock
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


class _Asked(NamedTuple):
    user_id: str
    feed: Feed
    before: str | None
    limit: int


class _Sources(NamedTuple):
    pushed: Sequence[str]  # the keys of the reader's feed entries
    group_ids: Sequence[str]  # of their groups that have posts
    pulled_ids: Sequence[str]  # of the very large authors whom they follow


def _since() -> str:
    return time_key(clock.now() - ENTRY_LIFETIME)


@dataclass
class Candidates:
    _members: MemberStore
    _posts: PostStore
    _feed_entries: EntryStore
    _relationships: RelationshipStore

    def __post_init__(self) -> None:
        self._sources = Batcher(self._load_sources, max_keys=MAX_RANGES)
        self._pulled_authors = _CachedValue(self._posts.pulled_authors)
        self._trending = _CachedValue(lambda: self._posts.trending(clock.now() - TRENDING_FOR, MAX_TRENDING))

    async def keys(self, user_id: str, feed: Feed, before: str | None, limit: int, having: list[int]) -> Sequence[str]:
        """Newest first."""
        if having:
            return await self._filtered(user_id, feed, before, limit, having)
        asked = _Asked(user_id, feed, before, limit)
        pushed, group_ids, pulled_ids = (await self._sources.ask([asked]))[asked]
        if not (group_ids or pulled_ids):
            return pushed
        in_groups = await self._posts.in_groups(group_ids, before, limit)
        pulled = await self._posts.pulled_from(pulled_ids, before, _since(), limit)
        return sorted({*pushed, *in_groups, *pulled}, reverse=True)[:limit]

    async def trending(self, having: list[int]) -> list[str]:
        return await self._posts.those_having(await self._trending.get(), having)

    async def _filtered(self, user_id: str, feed: Feed, before: str | None, limit: int, having: list[int]) -> list[str]:
        """From the posts' own indexes, since a rare kind may lie far down a feed's entries."""
        followed, groups = await asyncio.gather(
            self._relationships.others([] if feed == "groups" else [user_id], "following"),
            self._groups(set() if feed == "following" else {user_id}),
        )
        author_ids = [author_id for _, author_id in followed] + [user_id] * (feed == "all")
        by_authors, in_groups = await asyncio.gather(
            self._posts.by_authors(author_ids, before, _since(), limit, having),
            self._posts.in_groups(groups.get(user_id, ()), before, limit, having),
        )
        return sorted([*by_authors, *in_groups], reverse=True)[:limit]

    async def _load_sources(self, asked: set[_Asked]) -> dict[_Asked, _Sources]:
        since = _since()
        spans = {
            each: FeedRange(each.user_id, each.before, since, each.limit) for each in asked if each.feed != "groups"
        }
        pushed, groups, pulled = await asyncio.gather(
            self._feed_entries.keys(set(spans.values())),
            self._groups({each.user_id for each in asked if each.feed != "following"}),
            self._pulled({each.user_id for each in spans}),
        )
        return {
            each: _Sources(
                pushed[spans[each]] if each in spans else (),
                groups.get(each.user_id, ()) if each.feed != "following" else (),
                pulled.get(each.user_id, ()) if each in spans else (),
            )
            for each in asked
        }

    async def _groups(self, user_ids: set[str]) -> dict[str, list[str]]:
        chats = await self._members.chats_of(user_ids) if user_ids else {}
        with_posts = await self._posts.groups_with_posts(set().union(*chats.values()))
        return {user_id: list(with_posts.intersection(chat_ids)) for user_id, chat_ids in chats.items()}

    async def _pulled(self, user_ids: set[str]) -> dict[str, list[str]]:
        followed: dict[str, list[str]] = {}
        if user_ids and (authors := await self._pulled_authors.get()):
            for user_id, author_id in await self._relationships.others(user_ids, "following", among=authors):
                followed.setdefault(user_id, []).append(author_id)
        return followed
