"""The feeds. Only ids are ever cached: each page loads and authorises its posts afresh."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from typing import Literal

import msgspec

from domain.core import clock, metrics
from domain.core.context import RequestContext
from domain.core.errors import ApiError
from domain.core.limits import Limit
from domain.core.operations import operation
from domain.core.paging import Cursors, Page
from domain.core.snapshots import Snapshots
from domain.feed import ranking
from domain.feed.candidates import Candidates, Feed
from domain.feed.presenter import FeedPost
from domain.feed.reading import MAX_LOADED_WHOLE, FeedSources, PredictedReading, Reading
from domain.posts.requests import ListPosts
from domain.posts.timelines import scan
from storage.posts.posts import id_in, time_key

FEED_READS = Limit("feed pages", 1000, 3600)
BLOCK_SIZE = 200  # this many candidates, in order of time, are ranked together
# Engagement never decays, so the first block ranks these apart from older posts, which would outscore them for ever.
_RECENT = timedelta(hours=72)
_MAX_STEPS = 4
_RANKED, _HIT, _EXPIRED = map(metrics.FEED_SNAPSHOTS.labels, ("ranked", "hit", "expired"))

Ranking = Literal["engagement", "predicted"]


class ReadFeed(ListPosts, kw_only=True):
    ranking: Literal[Ranking, "latest"] = "engagement"


class FeedPage(Page, kw_only=True):
    posts: list[FeedPost]


class _Position(msgspec.Struct, array_like=True):
    snapshot: str | None  # None: the next block is yet to be ranked
    offset: int
    before: str | None  # where the next block starts, if there is one
    trending_snapshot: str | None = None  # of the first block's trending posts
    unranked: int = 0  # the block ends with so many older posts, which are ranked when a page reaches them


@dataclass
class Feeds:
    _candidates: Candidates
    _snapshots: Snapshots
    _sources: FeedSources
    _cursors: Cursors

    @operation("feed.get", "GET /feed", limit=FEED_READS, lane="feed", unversioned=True)
    async def feed(self, ctx: RequestContext, request: ReadFeed) -> FeedPage:
        """Read one's own, followed, group and trending posts, ranked. `latest` is by time, with no trending ones."""
        return await self._read(ctx, "all", request, None if request.ranking == "latest" else request.ranking)

    @operation("feed.following", "GET /feed/following", limit=FEED_READS, lane="feed", unversioned=True)
    async def following(self, ctx: RequestContext, request: ListPosts) -> FeedPage:
        """Read the posts of those whom one follows, outside groups, newest first."""
        return await self._read(ctx, "following", request)

    @operation("feed.groups", "GET /feed/groups", limit=FEED_READS, lane="feed", unversioned=True)
    async def groups(self, ctx: RequestContext, request: ListPosts) -> FeedPage:
        """Read the posts in one's groups, newest first."""
        return await self._read(ctx, "groups", request)

    async def _read(
        self, ctx: RequestContext, feed: Feed, request: ListPosts, ranked: Ranking | None = None
    ) -> FeedPage:
        user_id, started, having = ctx.user_id, time.perf_counter(), request.filter_keys
        scope = f"feed {user_id} {feed} {ranked}{having or ''}"
        reading = (PredictedReading if ranked == "predicted" else Reading)(self._sources, user_id, having)
        position: object
        if ranked:
            start = self._cursors.read(scope, request.cursor, _Position) or _Position(None, 0, None)
            posts, position = await self._ranked(reading, ranked, start, request.limit)
        else:
            keys, show = partial(self._candidates.keys, user_id, feed, having=having), partial(_by_time, reading, feed)
            posts, position = await scan(keys, show, self._cursors.read(scope, request.cursor, str), request.limit)
        page = FeedPage(posts=posts, **self._cursors.page(scope, position))
        ctx.etag = None if ctx.socket else reading.etag(posts, page.next_cursor)
        metrics.FEED_GENERATION_MS.observe((time.perf_counter() - started) * 1000)
        return page

    async def _ranked(
        self, reading: Reading, by: Ranking, at: _Position, limit: int
    ) -> tuple[list[FeedPost], _Position | None]:
        block = await self._frozen(at.snapshot) if at.snapshot else None
        posts: list[FeedPost] = []
        for _ in range(_MAX_STEPS):
            if block is None:
                block, at = await self._next_block(reading, by, at, limit)
            end = at.offset + limit - len(posts)
            if at.unranked and end > len(block) - at.unranked:
                block = await _with_older_ranked(reading, block[: -at.unranked], block[-at.unranked :], at.offset)
                at.snapshot, at.unranked = None, 0
            shown = posts + await reading.posts(block[at.offset : end])
            posts = reading.fitting(shown)
            is_full = len(posts) < len(shown)
            at.offset = block.index(shown[len(posts)].post_id) if is_full else min(end, len(block))
            if at.offset == len(block):
                if at.before is None:
                    return posts, None
                at, block = _Position(None, 0, at.before, at.trending_snapshot), None
            if is_full or len(posts) == limit:
                break
        if block and not at.snapshot:
            at.snapshot = await self._snapshots.keep(reading.user_id, block)
        return posts, at

    async def _frozen(self, snapshot: str) -> list[str]:
        block = await self._snapshots.get(snapshot)
        (_EXPIRED if block is None else _HIT).inc()
        if block is None:
            raise ApiError("conflict", "This feed's order has expired. Start again without a cursor.", "cursor")
        return block

    async def _next_block(
        self, reading: Reading, by: Ranking, at: _Position, limit: int
    ) -> tuple[list[str], _Position]:
        """Its order, and the position at its start."""
        _RANKED.inc()
        keys = await self._candidates.keys(reading.user_id, "all", at.before, BLOCK_SIZE + 1, reading.having)
        own, next_before = list(map(id_in, keys[:BLOCK_SIZE])), keys[BLOCK_SIZE - 1] if len(keys) > BLOCK_SIZE else None
        if at.before:
            # Following a trending post's author brings the post in again.
            seen = (await self._snapshots.get(at.trending_snapshot) if at.trending_snapshot else None) or ()
            scored = await reading.scores(set(own).difference(seen))
            block = [post.id for post in ranking.ordered(each for each in scored if each.reason != "trending")]
            return block, _Position(None, 0, next_before, at.trending_snapshot)
        since = time_key(clock.now() - _RECENT) if by == "engagement" else ""
        wanted = {id_in(key) for key in keys[:BLOCK_SIZE] if key > since}
        wanted.update(await self._candidates.trending(reading.having))
        older = [id for id in own if id not in wanted]
        if older and len(wanted) < limit and len(wanted) + len(older) <= MAX_LOADED_WHOLE:
            await reading.fetch([*wanted, *older])  # this page will reach them
        # A trending post that is also one's own or followed is shown in its own block, and so only once.
        own_ids, scored = set(own), await reading.scores(wanted)
        kept = [each for each in scored if each.reason == "trending" or each.post.id in own_ids]
        block, trending_snapshot = [post.id for post in ranking.ordered(kept)], None
        if next_before and (others := sorted(set(block) - own_ids)):
            trending_snapshot = await self._snapshots.keep(reading.user_id, others)
        return block + older, _Position(None, 0, next_before, trending_snapshot, len(older))


async def _by_time(reading: Reading, feed: Feed, post_ids: list[str]) -> list[FeedPost]:
    unwanted = ("trending", "self") if feed == "following" else ("trending",)
    return [post for post in await reading.posts(post_ids) if post.reason not in unwanted]


async def _with_older_ranked(reading: Reading, recent: list[str], older: Sequence[str], offset: int) -> list[str]:
    """The rules for variety go on from the last of the recent posts."""
    last = recent[min(offset, max(len(recent) - ranking.WINDOW, 0)) :]
    await reading.fetch([*last, *older] if len(older) <= MAX_LOADED_WHOLE else last)
    after = [each.scored.post for each in reading.shown(last)]
    return recent + [post.id for post in ranking.ordered(await reading.scores(older), after)]
