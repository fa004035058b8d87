"""Explore and its topics. Only ids are ever cached: each page loads and authorises its posts afresh."""

import asyncio
from dataclasses import dataclass
from typing import Annotated, Literal, NamedTuple

import msgspec
from msgspec import UNSET, Meta, UnsetType

from domain.core.context import RequestContext
from domain.core.errors import ApiError
from domain.core.limits import Limit
from domain.core.operations import Request, operation
from domain.core.paging import Cursor, Cursors, Page, within_budget
from domain.core.snapshots import Snapshots
from domain.explore import retrieval
from domain.explore.corpus import Places
from domain.explore.interests import UserInterests
from domain.explore.model import Model
from domain.explore.ranker import Judgement, Ranker, judgements
from domain.explore.scoring import Scores, Why
from domain.posts import tags
from domain.posts.access import PostAccess
from domain.posts.policy import is_discoverable
from domain.posts.presenter import PostPresenter
from domain.posts.wire import Post
from storage.graph.relationships import Relationship, RelationshipList, RelationshipStore

EXPLORE_READS = Limit("pages of Explore", 500, 3600)
MAX_TOPICS = 12
MAX_DEPTH = 1500  # of the ranked candidates, how many can be paged through
_MAX_TIES = 1000
_MAX_PAGE = 50
_MAX_STEPS = 4
_SHUNNING: tuple[RelationshipList, ...] = "muting", "blocking", "blocked"


class ReadExplore(Request, kw_only=True):
    cursor: Cursor | None = None
    limit: Annotated[int, Meta(ge=1, le=_MAX_PAGE)] = 30


class ReadTopic(ReadExplore, kw_only=True):
    topic_id: Annotated[str, Meta(min_length=1, max_length=200)]


class ExploreItem(msgspec.Struct, kw_only=True):
    type: Literal["post", "reel"]  # which of the next two it has
    post: Post | UnsetType = UNSET
    reel: Post | UnsetType = UNSET
    score: float
    why: Why

    @property
    def post_id(self) -> str:
        shown = self.post or self.reel
        assert shown
        return shown.post_id


class Topic(msgspec.Struct):
    topic_id: str
    display_name: str
    post_count: int


class ExplorePage(Page, kw_only=True):
    items: list[ExploreItem]
    topics: list[str]  # their names, each of which also serves as its id


class TopicPage(Page, kw_only=True):
    topic: Topic
    items: list[ExploreItem]


class _Ranked(NamedTuple):
    order: list[str]
    first: dict[str, Judgement]  # for the first page, so that it takes one pass


class _Position(NamedTuple):
    snapshot: str
    offset: int


def _display_name(label: str) -> str:
    """One that reads back as the same label."""
    name = label.replace("_", " ").capitalize()
    return name if _label_of(name) == label else label


def _label_of(topic_id: str) -> str | None:
    return tags.hashtag(topic_id.strip().replace(" ", "_"))


@dataclass
class ExplorePages:
    _ranker: Ranker
    _snapshots: Snapshots
    _access: PostAccess
    _presenter: PostPresenter
    _cursors: Cursors
    _relationships: RelationshipStore

    @operation("explore.get", "GET /explore", limit=EXPLORE_READS)
    async def explore(self, ctx: RequestContext, request: ReadExplore) -> ExplorePage:
        """Read public posts that one has not seen, chosen for one's interests."""
        scope = f"explore {ctx.user_id}"
        position = self._cursors.read(scope, request.cursor, _Position)
        relationships, shunned = await self._circle(ctx.user_id)

        def work(interests: UserInterests, model: Model) -> tuple[_Ranked, list[str]]:
            topics = retrieval.topics_for(interests, retrieval.open_to(interests, shunned, also_seen=True), MAX_TOPICS)
            places = None if position else retrieval.candidates(interests, retrieval.open_to(interests, shunned))
            return _ranked(model, interests, places, relationships), [
                interests.stats.corpus.labels.names[at] for at in topics
            ]

        ranked, labels = await self._ranker.with_taste(ctx.user_id, (), work)
        items, position = await self._page(ctx.user_id, ranked, position, request.limit, also_seen=False)
        return ExplorePage(items=items, topics=list(map(_display_name, labels)), **self._cursors.page(scope, position))

    @operation("explore.topic.get", "GET /explore/topics/{topic_id}", limit=EXPLORE_READS)
    async def topic(self, ctx: RequestContext, request: ReadTopic) -> TopicPage:
        """Read the public posts on a topic, ranked for oneself. It has those that one has seen, too."""
        label = _label_of(request.topic_id) or ""
        scope = f"topic {ctx.user_id} {label}"
        position = self._cursors.read(scope, request.cursor, _Position)
        relationships, shunned = await self._circle(ctx.user_id)

        def work(interests: UserInterests, model: Model) -> tuple[_Ranked, int]:
            stats = interests.stats
            if (at := stats.corpus.labels.get(label)) is None:
                return _Ranked([], {}), 0
            places = (
                None
                if position
                else retrieval.on_topic(interests, retrieval.open_to(interests, shunned, also_seen=True), at)
            )
            return _ranked(model, interests, places, relationships), int(stats.label_posts[at])

        ranked, count = await self._ranker.with_taste(ctx.user_id, (), work)
        if not count:
            raise ApiError("not_found", "No recent public post is on this topic.", "topic_id")
        items, position = await self._page(ctx.user_id, ranked, position, request.limit, also_seen=True)
        topic = Topic(label, _display_name(label), count)
        return TopicPage(topic=topic, items=items, **self._cursors.page(scope, position))

    async def _circle(self, user_id: str) -> tuple[dict[str, Relationship], list[str]]:
        """Whom one follows, and whose posts one must not be offered."""
        store = self._relationships
        followed, others = await asyncio.gather(
            store.page(user_id, "following", None, _MAX_TIES),
            asyncio.gather(*(store.others([user_id], which) for which in _SHUNNING)),
        )
        return {relationship.other_id: relationship for relationship in followed}, [
            pair[1] for pairs in others for pair in pairs
        ]

    async def _page(
        self, user_id: str, ranked: _Ranked, position: _Position | None, limit: int, *, also_seen: bool
    ) -> tuple[list[ExploreItem], _Position | None]:
        order = ranked.order
        if position and not (order := await self._snapshots.get(position.snapshot) or []):
            raise ApiError("conflict", "This order has expired. Start again without a cursor.", "cursor")
        offset, items = position.offset if position else 0, list[ExploreItem]()
        for step in range(_MAX_STEPS):
            if offset >= len(order) or len(items) >= limit:
                break
            wanted = order[offset : offset + (limit - len(items)) * 3**step]
            items += await self._show(user_id, wanted, ranked.first, also_seen=also_seen)
            offset += len(wanted)
        page = within_budget(items[:limit])
        offset = order.index(items[len(page)].post_id) if len(page) < len(items) else offset
        if offset >= len(order):
            return page, None
        return page, _Position(position.snapshot if position else await self._snapshots.keep(user_id, order), offset)

    async def _show(
        self, user_id: str, post_ids: list[str], known: dict[str, Judgement], *, also_seen: bool
    ) -> list[ExploreItem]:
        stored = await self._access.rows.get(post_ids)
        posts, relations = await self._presenter.render(user_id, [stored[id] for id in post_ids if id in stored])
        relationships = {post.user.user_id: relations.relationship(user_id, post.user.user_id) for post in posts}
        posts = [
            post
            for post in posts
            if is_discoverable(stored[post.post_id], relations.people[post.user.user_id].visibility)
            and not relationships[post.user.user_id].muting
        ]
        judged = await self._ranker.judge(
            user_id, [post.post_id for post in posts], relationships, for_feed=False, also_seen=also_seen, known=known
        )
        items = []
        for post in (post for post in posts if post.post_id in judged):
            score, why = judged[post.post_id]
            is_reel = post.post_type == "reel"
            items.append(
                ExploreItem(type="reel", reel=post, score=score, why=why)
                if is_reel
                else ExploreItem(type="post", post=post, score=score, why=why)
            )
        return items


def _ranked(
    model: Model, interests: UserInterests, places: Places | None, relationships: dict[str, Relationship]
) -> _Ranked:
    if places is None:
        return _Ranked([], {})
    best = Scores(model, interests, places, relationships, for_feed=False).for_exploring()[:MAX_DEPTH]
    order = [interests.stats.corpus.post_ids.names[at] for at in best.tolist()]
    return _Ranked(order, judgements(model, interests, order[:_MAX_PAGE], relationships, for_feed=False))
