"""Explore and its topics. Only ids are ever cached: each page loads and authorises its posts afresh."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Annotated, Any, Literal, NamedTuple, TypeVar

import msgspec
from msgspec import UNSET, Meta, UnsetType

from domain.core.context import RequestContext
from domain.core.custom import CustomFilter
from domain.core.errors import ApiError
from domain.core.limits import Limit
from domain.core.operations import Request, operation
from domain.core.paging import Cursor, Cursors, Page, within_budget
from domain.core.snapshots import Snapshots
from domain.core.text.hashtags import hashtag
from domain.explore import retrieval
from domain.explore.arrays import Indices, Mask
from domain.explore.corpus_cache import CorpusCache
from domain.explore.features import RelationshipsById
from domain.explore.interests import UserInterests
from domain.explore.model import Model
from domain.explore.ranker import Ranker, Reader
from domain.explore.scoring import PostScore, Scores, Why, post_scores
from domain.posts.access import PostAccess
from domain.posts.policy import is_discoverable
from domain.posts.presenter import PostPresenter
from domain.posts.requests import PostKind
from domain.posts.wire import Post
from storage.filter_keys import keys_of
from storage.graph.relationships import Pair, Relationship, RelationshipList, RelationshipStore
from storage.posts.posts import PostStore

T = TypeVar("T")

EXPLORE_READS = Limit("pages of Explore", 500, 3600)
MAX_TOPICS = 12
MAX_DEPTH = 1500  # of the ranked candidates, how many can be paged through
_MAX_FOLLOWED = 1000
_MAX_PAGE = 50
_MAX_STEPS = 4
_SPARE = 10
_NAMES_KEPT = 1000
_EXCLUDING: tuple[RelationshipList, ...] = "muting", "blocking", "blocked"


class ReadExplore(Request, kw_only=True):
    cursor: Cursor | None = None
    limit: Annotated[int, Meta(ge=1, le=_MAX_PAGE)] = 30
    kind: PostKind | None = None
    custom: CustomFilter | None = None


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


class _Position(NamedTuple):
    snapshot: str
    offset: int


class _Circle(NamedTuple):
    followed: RelationshipsById
    excluded_ids: list[str]
    # All that bear on a public post and the people in it, unless there are too many.
    relationships: Mapping[Pair, Relationship] | None


@lru_cache(_NAMES_KEPT)
def _display_name(spelling: str) -> str:
    """One that reads back as the same label."""
    name = spelling.replace("_", " ").capitalize()
    return name if _label_of(name) == _label_of(spelling) else spelling


def _label_of(topic_id: str) -> str | None:
    return tag.key if (tag := hashtag(topic_id.strip().replace(" ", "_"))) else None


def _item(post: Post, score: float, why: Why) -> ExploreItem:
    if post.post_type == "reel":
        return ExploreItem(type="reel", reel=post, score=score, why=why)
    return ExploreItem(type="post", post=post, score=score, why=why)


async def _fill_page(
    order: list[str], offset: int, limit: int, show: Callable[[list[str]], Awaitable[list[ExploreItem]]]
) -> tuple[list[ExploreItem], int]:
    """Gives the page, and the offset to go on from."""
    items: list[ExploreItem] = []
    for step in range(_MAX_STEPS):
        if offset >= len(order) or len(items) >= limit:
            break
        wanted = order[offset : offset + (limit - len(items)) * 3**step]
        items += await show(wanted)
        offset += len(wanted)
    page = within_budget(items[:limit])
    return page, order.index(items[len(page)].post_id) if len(page) < len(items) else offset


@dataclass
class ExplorePages:
    _ranker: Ranker
    _corpus_cache: CorpusCache
    _snapshots: Snapshots
    _access: PostAccess
    _presenter: PostPresenter
    _cursors: Cursors
    _posts: PostStore
    _relationships: RelationshipStore

    @operation("explore.get", "GET /explore", limit=EXPLORE_READS)
    async def explore(self, ctx: RequestContext, request: ReadExplore) -> ExplorePage:
        """Read public posts that one has not seen, chosen for one's interests."""

        def topics(interests: UserInterests, excluded_ids: list[str]) -> list[str]:
            labels = retrieval.topics_for(interests, excluded_ids, MAX_TOPICS)
            return [_display_name(interests.stats.corpus.spellings[label]) for label in labels]

        scope = f"explore {ctx.user_id}"
        names, page = await self._read(ctx.user_id, scope, request, topics, retrieval.candidates, also_seen=False)
        return ExplorePage(topics=names, **page)

    @operation("explore.topic.get", "GET /explore/topics/{topic_id}", limit=EXPLORE_READS)
    async def topic(self, ctx: RequestContext, request: ReadTopic) -> TopicPage:
        """Read the public posts on a topic, ranked for oneself. It has those that one has seen, too."""
        label = _label_of(request.topic_id) or ""
        await self._corpus_cache.look_for(label)

        def describe(interests: UserInterests, excluded_ids: list[str]) -> Topic:
            at = interests.stats.corpus.labels.get(label)
            if at is None or not (count := int(interests.stats.totals.label_posts.values[at])):
                raise ApiError("not_found", "No recent public post is on this topic.", "topic_id")
            spelling = interests.stats.corpus.spellings[label]
            return Topic(spelling, _display_name(spelling), count)

        scope, candidates = f"topic {ctx.user_id} {label}", partial(retrieval.on_topic, label=label)
        topic, page = await self._read(ctx.user_id, scope, request, describe, candidates, also_seen=True)
        return TopicPage(topic=topic, **page)

    async def _read(
        self,
        user_id: str,
        scope: str,
        request: ReadExplore,
        heading: Callable[[UserInterests, list[str]], T],
        candidates: Callable[[UserInterests, Mask], Indices],
        *,
        also_seen: bool,
    ) -> tuple[T, dict[str, Any]]:
        """What `heading` gives, and a page's other fields. Only a first page ranks: later ones keep its order."""
        keys = keys_of(request.custom, request.kind)
        scope += str(keys or "")
        position = self._cursors.read(scope, request.cursor, _Position)
        offset, frozen = (position.offset, await self._frozen_order(position.snapshot)) if position else (0, [])
        reader, (followed, excluded_ids, every) = await asyncio.gather(
            self._ranker.reader(user_id), self._circle(user_id)
        )
        # These are scored in the same pass, with a few to spare.
        ahead = slice(offset, offset + request.limit + _SPARE)

        def rank(interests: UserInterests, model: Model) -> tuple[T, list[str], dict[str, PostScore]]:
            head = heading(interests, excluded_ids)
            if position:
                return head, frozen, post_scores(interests, model, frozen[ahead], followed, boosted=False)
            indices = candidates(interests, retrieval.eligible_for(interests, excluded_ids, also_seen=also_seen))
            scores = Scores(model, interests, indices, followed, boosted=False)
            best = scores.diversified(MAX_DEPTH)
            return head, scores.post_ids(best), scores.explained(best[ahead])

        head, order, known = await reader.with_interests(frozen[ahead], rank)
        order = order if position else await self._posts.those_having(order, keys)
        show = partial(self._show, reader, every, known=known, also_seen=also_seen)
        items, offset = await _fill_page(order, offset, request.limit, show)
        onward = None
        if offset < len(order):
            onward = _Position(position.snapshot if position else await self._snapshots.keep(user_id, order), offset)
        return head, {"items": items, **self._cursors.page(scope, onward)}

    async def _frozen_order(self, snapshot: str) -> list[str]:
        if order := await self._snapshots.get(snapshot):
            return order
        raise ApiError("conflict", "This order has expired. Start again without a cursor.", "cursor")

    async def _circle(self, user_id: str) -> _Circle:
        found = await self._relationships.in_any_list(user_id, ("following", *_EXCLUDING), _MAX_FOLLOWED)
        followed = {each.other_id: each for each in found if each.following}
        if len(found) < _MAX_FOLLOWED:
            excluded_ids = [each.other_id for each in found if each.muting or each.barred]
            return _Circle(followed, excluded_ids, {(user_id, each.other_id): each for each in found})
        excluded = await self._relationships.in_any_list(user_id, _EXCLUDING)
        return _Circle(followed, [each.other_id for each in excluded], None)

    async def _show(
        self,
        reader: Reader,
        relationships: Mapping[Pair, Relationship] | None,
        post_ids: list[str],
        known: dict[str, PostScore],
        *,
        also_seen: bool,
    ) -> list[ExploreItem]:
        user_id, unwanted = reader.user_id, await reader.unwanted(post_ids, also_seen=also_seen)
        rows = await self._access.rows.values([id for id in post_ids if id not in unwanted])
        details = await self._presenter.details([(user_id, rows)], relationships)
        relations = details.relations
        with_author = {row.author_id: relations.relationship(user_id, row.author_id) for row in rows}
        shown = [
            row
            for row in rows
            if relations.sees_post(user_id, row)
            and is_discoverable(row, relations.people[row.author_id].visibility)
            and not with_author[row.author_id].muting
            and not details.is_unwanted(user_id, row)
        ]
        scores = known | await reader.score(
            [row.id for row in shown if row.id not in known], with_author, boosted=False
        )
        return [
            _item(self._presenter.post(row, user_id, details), *scores[row.id]) for row in shown if row.id in scores
        ]
