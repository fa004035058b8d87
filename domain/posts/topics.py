"""Hashtags and locations. Their counts cover only what the public can see."""

import hashlib
from dataclasses import dataclass
from typing import Annotated

import msgspec
from msgspec import Meta
from msgspec.structs import asdict, replace

from domain.core.content_filter import ContentFilter
from domain.core.context import RequestContext
from domain.core.errors import ApiError
from domain.core.limits import Limit
from domain.core.operations import Creation, Id, Request, operation
from domain.core.paging import Cursors, Page, PageRequest
from domain.core.settings import Settings
from domain.core.text import hashtags
from domain.core.text.folding import fold
from domain.core.text.lengths import label
from domain.core.text.search import SearchQuery, terms_of
from domain.graph.profiles import SEARCHES, Query
from domain.posts.presenter import location_of
from domain.posts.requests import ListPosts
from domain.posts.timelines import Timelines
from domain.posts.wire import Location, PostPage
from storage.posts.topics import LocationRow, TopicStore

MAX_LOCATION_NAME = 100
_LOCATIONS_PER_READ, _READS_PER_SEARCH = 60, 20
MAX_ADDRESS = 255
NEW_LOCATIONS = Limit("new locations", 200, 3600)


class HashtagRef(Request):
    tag: Query


class ListOfHashtag(ListPosts, kw_only=True):
    tag: Query


class FindTopics(PageRequest, kw_only=True):
    query: Query


class CreateLocation(Creation, kw_only=True):
    name: str
    latitude: Annotated[float, Meta(ge=-90, le=90)] | None = None
    longitude: Annotated[float, Meta(ge=-180, le=180)] | None = None
    address: str | None = None
    unlisted: bool | None = None  # then a search finds it only while it has a public post


class LocationRef(Request):
    location_id: Id


class ListOfLocation(ListPosts, kw_only=True):
    location_id: Id


class Hashtag(msgspec.Struct):
    tag: str
    post_count: int


class HashtagPage(Page, kw_only=True):
    hashtags: list[Hashtag]


class CountedLocation(Location):
    post_count: int


class LocationPage(Page, kw_only=True):
    locations: list[CountedLocation]


def _tag(typed: str) -> hashtags.Hashtag:
    if tag := hashtags.hashtag(typed):
        return tag
    message = (
        f"A hashtag is up to {hashtags.MAX_HASHTAG_LENGTH} letters, digits and underscores, with a letter among them."
    )
    raise ApiError("invalid", message, "tag")


def new_location(name: str, latitude: float | None, longitude: float | None, address: str | None) -> LocationRow:
    """The same name within about 100 m, or at the same address, has the same id."""
    where = (
        fold(address or "")
        if latitude is None or longitude is None
        else f"{round(latitude * 1000)} {round(longitude * 1000)}"
    )
    id = hashlib.blake2s(f"{fold(name)}\0{where}".encode(), digest_size=12).hexdigest()
    return LocationRow(id, name, sorted(terms_of(f"{name} {address or ''}")), latitude, longitude, address)


def _checked_location(request: CreateLocation) -> LocationRow:
    name = label(request.name, MAX_LOCATION_NAME, "name")
    if name is None:
        raise ApiError("invalid", "A location needs a `name` that is not blank.", "name")
    if (request.latitude is None) != (request.longitude is None):
        raise ApiError("invalid", "Give both `latitude` and `longitude`, or neither.", "latitude")
    location = new_location(name, request.latitude, request.longitude, label(request.address, MAX_ADDRESS, "address"))
    location.unlisted = bool(request.unlisted)
    return location


@dataclass
class Topics:
    _settings: Settings
    _timelines: Timelines
    _cursors: Cursors
    _content_filter: ContentFilter
    _topics: TopicStore

    @operation("hashtag.search", "GET /hashtags", access="anyone", limit=SEARCHES)
    async def search_hashtags(self, ctx: RequestContext, request: FindTopics) -> HashtagPage:
        """Find hashtags by their start, the most used first."""
        prefix = hashtags.key_start(request.query)
        scope = f"hashtags {prefix}"
        start = self._cursors.read(scope, request.cursor, int) or 0
        counts = (
            await self._topics.counts_starting(f"#{prefix}", with_external=self._sees_external(ctx)) if prefix else {}
        )
        ranked, end = sorted(counts, key=lambda topic: (-counts[topic].posts, topic)), start + request.limit
        found = [Hashtag(counts[topic].spelling or topic[1:], counts[topic].posts) for topic in ranked[start:end]]
        return HashtagPage(hashtags=found, **self._cursors.page(scope, end if end < len(ranked) else None))

    @operation("hashtag.get", "GET /hashtags/{tag}", access="anyone")
    async def get_hashtag(self, ctx: RequestContext, request: HashtagRef) -> Hashtag:
        """Count a hashtag's public posts."""
        tag = _tag(request.tag)
        (count,) = (await self._topics.counts([f"#{tag.key}"], with_external=self._sees_external(ctx))).values()
        return Hashtag(count.spelling or (tag.key if count.posts else tag.spelling), count.posts)

    @operation("hashtag.post.list", "GET /hashtags/{tag}/posts", access="anyone")
    async def hashtag_posts(self, ctx: RequestContext, request: ListOfHashtag) -> PostPage:
        """List the posts with a hashtag that one may see, newest first."""
        return await self._timelines.on_topic(ctx, f"#{_tag(request.tag).key}", request)

    @operation("location.create", "POST /locations", status=201, limit=NEW_LOCATIONS)
    async def create_location(self, ctx: RequestContext, request: CreateLocation) -> CountedLocation:
        """Add a place, which anyone can find unless it is `unlisted`. One of that name that is there is returned."""
        typed = _checked_location(request)
        masked = await self._content_filter.screen_fields(
            ctx, "location", {"name": typed.name, "address": typed.address}
        )
        location = _checked_location(replace(request, **masked))
        return (await self._counted(ctx, [await self._topics.add_location(location)]))[0]

    @operation("location.search", "GET /locations", access="anyone", limit=SEARCHES)
    async def search_locations(self, ctx: RequestContext, request: FindTopics) -> LocationPage:
        """Find places by the start of any word of their name or address, ignoring case and accents."""
        query = SearchQuery(request.query)
        scope = f"locations {query.readings}"
        after_id = self._cursors.read(scope, request.cursor, str) or ""
        if not query:
            return LocationPage(locations=[], **self._cursors.page(scope, None))
        found: list[CountedLocation] = []
        position = None
        for _ in range(_READS_PER_SEARCH):  # past the unlisted, or `has_more` would give their names away
            rows = await self._topics.locations_named(query.prefixes, after_id, _LOCATIONS_PER_READ)
            counted = zip(rows, await self._counted(ctx, rows), strict=True)
            found += [location for row, location in counted if location.post_count or not row.unlisted]
            if len(found) > request.limit or len(rows) < _LOCATIONS_PER_READ:
                position = found[request.limit - 1].location_id if len(found) > request.limit else None
                break
            position = after_id = rows[-1].id
        return LocationPage(locations=found[: request.limit], **self._cursors.page(scope, position))

    @operation("location.get", "GET /locations/{location_id}", access="anyone")
    async def get_location(self, ctx: RequestContext, request: LocationRef) -> CountedLocation:
        """Read a place, with the number of its public posts."""
        return (await self._counted(ctx, [await self.location(request.location_id)]))[0]

    @operation("location.post.list", "GET /locations/{location_id}/posts", access="anyone")
    async def location_posts(self, ctx: RequestContext, request: ListOfLocation) -> PostPage:
        """List the posts at a place that one may see, newest first."""
        return await self._timelines.on_topic(ctx, f"@{(await self.location(request.location_id)).id}", request)

    async def location(self, location_id: str) -> LocationRow:
        if location := (await self._topics.locations([location_id])).get(location_id):
            return location
        raise ApiError("not_found", "There is no location with this id.", "location_id")

    def _sees_external(self, ctx: RequestContext) -> bool:
        return self._settings.public_profiles or ctx.viewer is not None

    async def _counted(self, ctx: RequestContext, rows: list[LocationRow]) -> list[CountedLocation]:
        counts = await self._topics.counts([f"@{row.id}" for row in rows], with_external=self._sees_external(ctx))
        return [CountedLocation(**asdict(location_of(row)), post_count=counts[f"@{row.id}"].posts) for row in rows]
