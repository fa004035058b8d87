"""The feeds. Only ids are ever cached: each page loads and authorises its posts afresh."""

import asyncio
import hashlib
import time
from collections.abc import Awaitable, Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from typing import Literal, NamedTuple, TypeVar

import msgspec
from msgspec import UNSET, UnsetType
from msgspec.structs import astuple, replace

from domain.core import clock, metrics
from domain.core.context import RequestContext
from domain.core.errors import ApiError
from domain.core.limits import Limit
from domain.core.operations import operation
from domain.core.paging import Cursors, Page, PageRequest, within_budget
from domain.core.snapshots import Snapshots
from domain.explore.ranker import Ranker
from domain.explore.scoring import PostScore, Why
from domain.feed import ranking
from domain.feed.candidates import Candidates, Feed
from domain.feed.ranking import Reason, Scored
from domain.posts.access import PostAccess, PostRelations
from domain.posts.presenter import PostPresenter
from domain.posts.timelines import scan
from domain.posts.wire import Post
from storage.batching import Batcher
from storage.posts.posts import PostRow, id_in

T = TypeVar("T")

FEED_READS = Limit("feed pages", 1000, 3600)
BLOCK_SIZE = 200  # this many candidates, in order of time, are ranked together
# Engagement never decays, so the first block ranks these apart from older posts, which would outscore them for ever.
_RECENT = timedelta(hours=72)
_MAX_STEPS = 4

Ranking = Literal["engagement", "predicted"]


class ReadFeed(PageRequest, kw_only=True):
    ranking: Literal[Ranking, "latest"] = "engagement"


class FeedPost(Post):
    score: float
    reason: Reason
    why: Why | UnsetType = UNSET  # with `ranking=predicted`


class FeedPage(Page, kw_only=True):
    posts: list[FeedPost]


class _Position(msgspec.Struct, array_like=True):
    snapshot: str | None  # None: the next block is yet to be ranked
    offset: int
    before: str | None  # where the next block starts, if there is one
    trending_snapshot: str | None = None  # of the first block's trending posts


class _Loaded(NamedTuple):
    """What one request has read and worked out already."""

    posts: Mapping[str, PostRow]
    relations: PostRelations | None = None
    scores: Mapping[str, PostScore] | None = None


def _etag(page: FeedPage) -> str:
    """Weak, because scores drift with the clock."""
    content = msgspec.json.encode([page.next_cursor, [astuple(post)[:-3] for post in page.posts]])
    return f'W/"{hashlib.blake2s(content, digest_size=12).hexdigest()}"'


async def _arrived_together(reads: set[asyncio.Future[None]]) -> set[asyncio.Future[None]]:
    """They are awaited outside the batch, or a slow one would hold up all later requests."""
    return reads


@dataclass
class Feeds:
    _candidates: Candidates
    _snapshots: Snapshots
    _access: PostAccess
    _presenter: PostPresenter
    _ranker: Ranker
    _cursors: Cursors

    def __post_init__(self) -> None:
        self._arrivals = Batcher(_arrived_together)

    @operation("feed.get", "GET /feed", limit=FEED_READS, gathered=True, unversioned=True)
    async def feed(self, ctx: RequestContext, request: ReadFeed) -> FeedPage:
        """Read one's own, followed, group and trending posts, ranked. `latest` is by time, with no trending ones."""
        return await self._read(ctx, "all", request, None if request.ranking == "latest" else request.ranking)

    @operation("feed.following", "GET /feed/following", limit=FEED_READS, gathered=True, unversioned=True)
    async def following(self, ctx: RequestContext, request: PageRequest) -> FeedPage:
        """Read the posts of those whom one follows, outside groups, newest first."""
        return await self._read(ctx, "following", request)

    @operation("feed.groups", "GET /feed/groups", limit=FEED_READS, gathered=True, unversioned=True)
    async def groups(self, ctx: RequestContext, request: PageRequest) -> FeedPage:
        """Read the posts in one's groups, newest first."""
        return await self._read(ctx, "groups", request)

    async def _read(
        self, ctx: RequestContext, feed: Feed, request: PageRequest, ranked: Ranking | None = None
    ) -> FeedPage:
        user_id, started, scope = ctx.user_id, time.perf_counter(), f"feed {ctx.user_id} {feed} {ranked}"
        position: object
        if ranked:
            start = self._cursors.read(scope, request.cursor, _Position) or _Position(None, 0, None)
            posts, position = await self._ranked(user_id, ranked, start, request.limit)
        else:
            unwanted = ("trending", "self") if feed == "following" else ("trending",)
            keys, show = partial(self._candidates.keys, user_id, feed), partial(self._show, user_id, unwanted=unwanted)
            posts, position = await scan(keys, show, self._cursors.read(scope, request.cursor, str), request.limit)
        page = FeedPage(posts=posts, **self._cursors.page(scope, position))
        ctx.etag = None if ctx.socket else _etag(page)
        metrics.FEED_GENERATION_MS.observe((time.perf_counter() - started) * 1000)
        return page

    async def _ranked(
        self, user_id: str, by: Ranking, at: _Position, limit: int
    ) -> tuple[list[FeedPost], _Position | None]:
        block, loaded = None, None
        posts: list[FeedPost] = []
        for _ in range(_MAX_STEPS):
            if block is None and at.snapshot:
                block = await self._together(self._snapshots.get(at.snapshot))
                metrics.FEED_SNAPSHOTS.labels("expired" if block is None else "hit").inc()
                if block is None:
                    raise ApiError("conflict", "This feed's order has expired. Start again without a cursor.", "cursor")
            elif block is None:
                block, at, loaded = await self._rank_block(user_id, by, at)
            wanted = block[at.offset : at.offset + limit - len(posts)]
            shown = posts + await self._show(user_id, wanted, loaded=loaded, by=by)
            posts = within_budget(shown)
            is_full = len(posts) < len(shown)
            at = replace(at, offset=block.index(shown[len(posts)].post_id) if is_full else at.offset + len(wanted))
            if at.offset == len(block):
                if at.before is None:
                    return posts, None
                at, block = _Position(None, 0, at.before, at.trending_snapshot), None
            if is_full or len(posts) == limit:
                break
        if block and not at.snapshot:
            at.snapshot = await self._snapshots.keep(user_id, block)
        return posts, at

    async def _together(self, read: Awaitable[T]) -> T:
        """Ends when the reads that began with it do, so that first and later pages go on sharing commands."""
        arrived = asyncio.get_running_loop().create_future()
        everyone = self._arrivals.ask([arrived])
        try:
            result = await read
        finally:
            arrived.set_result(None)
        await asyncio.wait(await everyone)
        return result

    async def _rank_block(self, user_id: str, by: Ranking, at: _Position) -> tuple[list[str], _Position, _Loaded]:
        """The next block's order, the position at its start, and what was read for it."""
        before, trending_snapshot = at.before, at.trending_snapshot
        metrics.FEED_SNAPSHOTS.labels("ranked").inc()
        keys = await self._together(self._candidates.keys(user_id, "all", before, BLOCK_SIZE + 1))
        trending = await self._candidates.trending.get()
        own = {id_in(key) for key in keys[:BLOCK_SIZE]}
        # Following a trending post's author brings the post in again.
        seen = (await self._snapshots.get(trending_snapshot) if trending_snapshot else None) or ()
        wanted = own.difference(seen) if before else own.union(trending)
        stored, now = await self._access.load_undismissed(user_id, wanted), clock.now()
        posts = list(stored.values())
        relations = await self._access.relations([user_id], posts)
        # A trending post that is also one's own or followed is shown in its own block, and so only once.
        posts = [
            post
            for post in posts
            if (reason := ranking.reason_for(post, user_id, relations, now))
            and (not before if reason == "trending" else post.id in own)
        ]
        recent: list[Scored] = []
        older: list[Scored] = []
        scores = await self._predict(user_id, posts, relations) if by == "predicted" else None
        for post in posts:
            if scores is None:
                group = recent if before or now - post.created_at < _RECENT else older
                group.append(Scored(post, ranking.score_for(post, user_id, relations, now)))
            elif post.id in scores:
                recent.append(Scored(post, scores[post.id].score))
        first = ranking.ordered(recent)
        block = [post.id for post in (*first, *ranking.ordered(older, first))]
        next_before = keys[BLOCK_SIZE - 1] if len(keys) > BLOCK_SIZE else None
        if next_before and (others := sorted(set(block) - own)):
            trending_snapshot = await self._snapshots.keep(user_id, others)
        return block, _Position(None, 0, next_before, trending_snapshot), _Loaded(stored, relations, scores)

    async def _predict(
        self, user_id: str, posts: Sequence[PostRow], relations: PostRelations
    ) -> Mapping[str, PostScore]:
        relationships = {post.author_id: relations.relationship(user_id, post.author_id) for post in posts}
        return await (await self._ranker.reader(user_id)).score(
            [post.id for post in posts], relationships, boosted=True
        )

    async def _show(
        self,
        user_id: str,
        post_ids: list[str],
        unwanted: tuple[str, ...] = (),
        loaded: _Loaded | None = None,
        by: Ranking = "engagement",
    ) -> list[FeedPost]:
        stored, known, scores = loaded or _Loaded(await self._access.load_undismissed(user_id, post_ids))
        rows = [stored[id] for id in post_ids if id in stored]
        posts, relations = await self._presenter.render(user_id, rows, known=known)
        if by == "predicted" and scores is None:
            scores = await self._predict(user_id, rows, relations)
        shown, now = [], clock.now()
        for post in posts:
            row = stored[post.post_id]
            if not (reason := ranking.reason_for(row, user_id, relations, now)) or reason in unwanted:
                continue
            if scores is None:
                shown.append(FeedPost(*astuple(post), ranking.score_for(row, user_id, relations, now), reason))  # type: ignore[call-arg]
            elif predicted := scores.get(row.id):
                shown.append(FeedPost(*astuple(post), predicted.score, reason, predicted.why))  # type: ignore[call-arg]
        return shown
