"""`posts`."""

from collections.abc import AsyncIterator, Collection
from datetime import UTC, datetime
from typing import Any, Literal

import msgspec
from msgspec.structs import replace

from storage.commands import aggregate, find_all, find_documents, find_ids, find_named, in_pages
from storage.filter_keys import has_keys
from storage.identity.accounts import Profile
from storage.media.records import MediaFacts
from storage.mongo import BY_ID, Document, Mongo, Transaction
from storage.rows import RowStore
from storage.text_spans import TextSpan

Audience = Literal["public", "followers", "friends", "close_friends"]
PostType = Literal["text", "photo", "video", "carousel", "reel"]

TRENDING_LIKES = 10  # more than this many; the `trending` index is partial on it
_TIME_DIGITS = 12
_FEW_CHANGES = 500  # these need no cursor, which costs more than a plain command
_NOT_SET = {"$ne": True}


def time_key(moment: datetime, id: str = "") -> str:
    """Sorts by time and then id, so that a list needs one field for its order and its cursor."""
    return f"{round(moment.timestamp() * 1000):0{_TIME_DIGITS}x}{id}"


def time_of(key: str) -> datetime:
    return datetime.fromtimestamp(int(key[:_TIME_DIGITS], 16) / 1000, UTC)


def id_in(key: str) -> str:
    return key[_TIME_DIGITS:]


def hashtags_of(post: "PostRow | PostSummary") -> dict[str, str]:
    """The key of each, and its spelling."""
    return {key: post.spellings.get(key, key) for topic in post.topics if topic[0] == "#" and (key := topic[1:])}


class UserTag(msgspec.Struct, gc=False):
    user_id: str
    x: float | None = None
    y: float | None = None


class PostFacts(msgspec.Struct, gc=False, kw_only=True, omit_defaults=True):
    """What access and ranking need. Defaults are not stored: decoding rows is the largest cost of a feed page."""

    id: str = msgspec.field(name="_id")
    author_id: str
    created_at: datetime
    audience: Audience
    post_type: PostType = "text"
    group_id: str | None = None
    # Its group's members need not follow its author. Posts from before that rule lack this, and keep their readers.
    for_members: bool = False
    deleted_at: datetime | None = None
    like_count: int = 0
    comment_count: int = 0
    share_count: int = 0
    likes_hidden: bool = False


class PostRow(PostFacts, kw_only=True):
    key: str
    caption: str | None
    # Whether the public may come across it, as of the last write. It picks candidates and counts, and grants nothing.
    discoverable: bool = False
    external: bool = False  # its author had an `external_id` then, so that its topics are counted apart
    pulled: bool = False  # its author has too many followers for an entry each
    # Each hashtag's key after `#`, and the location's id after `@`. A reel also has `*`, and `*` with its audio.
    topics: list[str] = []
    spellings: dict[str, str] = {}  # of the hashtags that are not spelt as their keys
    spans: list[TextSpan] = []
    mention_ids: list[str] = []
    user_tags: list[UserTag] = []
    location_id: str | None = None
    comments_disabled: bool = False
    save_count: int = 0
    reactions: dict[str, int] = {}
    edited_at: datetime | None = None
    media: list[MediaFacts] = []
    audio_id: str | None = None
    play_count: int = 0
    kind: str | None = None  # the app's own
    custom: str | None = None
    filter_keys: list[int] = []  # of those two
    repost_of_id: str | None = None
    repost_count: int = 0
    filed_at: datetime | None = None  # when its PostSummary or its vector last changed

    @property
    def is_bare_repost(self) -> bool:
        return bool(self.repost_of_id) and not (self.caption or self.media or self.custom)

    @property
    def named_ids(self) -> list[str]:
        return [*self.mention_ids, *(tag.user_id for tag in self.user_tags)]


class PostSummary(msgspec.Struct, gc=False):
    """What Explore keeps of a post."""

    id: str = msgspec.field(name="_id")
    author_id: str
    created_at: datetime
    post_type: PostType = "text"
    topics: list[str] = []
    spellings: dict[str, str] = {}
    discoverable: bool = False
    likes_hidden: bool = False
    filed_at: datetime | None = None


_SUMMARY = PostSummary.__struct_encode_fields__


class PostStore(RowStore[PostRow]):
    def __init__(self, mongo: Mongo) -> None:
        super().__init__(mongo.db.posts, PostRow)
        self._erased = mongo.db.erased_posts

    async def facts(self, post_ids: Collection[str]) -> dict[str, PostFacts]:
        return await find_named(self._rows, post_ids, PostFacts, projection=PostFacts.__struct_encode_fields__)

    async def by_author(
        self, author_id: str, before: str | None, limit: int, *, deleted: bool = False, having: Collection[int] = ()
    ) -> list[str]:
        """This and the next few give keys, newest first. `having` holds filter keys."""
        query = {"author_id": author_id, "deleted_at": {"$ne": None} if deleted else None, **has_keys(having)}
        return await self._keys(query, "of_author", before, limit)

    async def to_fan_out(
        self, author_id: str, since: str, limit: int, transaction: Transaction | None = None
    ) -> list[str]:
        query = {"author_id": author_id, "group_id": None, "pulled": _NOT_SET, "key": {"$gte": since}}
        return await self._keys(query, "of_author", None, limit, transaction)

    async def pulled_from(self, author_ids: Collection[str], before: str | None, since: str, limit: int) -> list[str]:
        query = {"author_id": {"$in": list(author_ids)}, "pulled": True, "key": {"$gte": since}}
        return await self._keys(query, "pulled", before, limit) if author_ids else []

    async def in_groups(
        self, group_ids: Collection[str], before: str | None, limit: int, having: Collection[int] = ()
    ) -> list[str]:
        query = {"group_id": {"$in": list(group_ids), "$gt": ""}, **has_keys(having)}
        return await self._keys(query, "of_group", before, limit) if group_ids else []

    async def groups_with_posts(self, chat_ids: Collection[str]) -> set[str]:
        query = {"group_id": {"$in": list(chat_ids), "$gt": ""}}
        pipeline: list[Document] = [{"$match": query}, {"$group": {"_id": "$group_id"}}]
        return {row["_id"] for row in await aggregate(self._rows, pipeline, hint="of_group")} if chat_ids else set()

    async def on_topic(self, topic: str, before: str | None, limit: int, having: Collection[int] = ()) -> list[str]:
        return await self._keys({"topics": topic, **has_keys(having)}, "of_topic", before, limit)

    async def public(self, before: str | None, limit: int, having: Collection[int] = ()) -> list[str]:
        return await self._keys({"discoverable": True, **has_keys(having)}, "public", before, limit)

    async def by_authors(
        self, author_ids: Collection[str], before: str | None, since: str, limit: int, having: Collection[int]
    ) -> list[str]:
        """Outside groups."""
        query = {"author_id": {"$in": list(author_ids)}, "group_id": None, "deleted_at": None, "key": {"$gte": since}}
        return await self._keys(query | has_keys(having), "of_author", before, limit) if author_ids else []

    async def those_having(self, post_ids: list[str], keys: Collection[int]) -> list[str]:
        """In order."""
        if not (keys and post_ids):
            return post_ids
        found = set(await find_ids(self._rows, {"_id": {"$in": post_ids}, **has_keys(keys)}, hint=BY_ID))
        return [id for id in post_ids if id in found]

    def newest_summaries(self, limit: int) -> AsyncIterator[list[PostSummary]]:
        return self._summaries({"discoverable": True}, hint="public", sort=[("key", -1)], limit=limit)

    async def summaries_changed(self, since: datetime, limit: int) -> AsyncIterator[list[PostSummary]]:
        query, order = {"filed_at": {"$gt": since}}, [("filed_at", -1)]
        few = await find_all(
            self._rows, query, PostSummary, projection=_SUMMARY, hint=[("filed_at", 1)], limit=_FEW_CHANGES
        )
        if len(few) < _FEW_CHANGES:
            yield few
        else:
            async for page in self._summaries(query, sort=order, limit=limit):
                yield page

    async def summaries_named(self, post_ids: Collection[str]) -> list[PostSummary]:
        return await find_all(self._rows, {"_id": {"$in": list(post_ids)}}, PostSummary, projection=_SUMMARY)

    async def mark_changed(self, post_ids: Collection[str], now: datetime) -> None:
        await self._rows.update_many({"_id": {"$in": list(post_ids)}}, {"$set": {"filed_at": now}})

    async def pulled_authors(self) -> list[str]:
        return await self._rows.distinct("author_id", {"pulled": True}, hint="pulled")

    async def trending(self, since: datetime, limit: int) -> list[str]:
        """Ids, most liked first."""
        query: Document = {"discoverable": True, "like_count": {"$gt": TRENDING_LIKES}, "created_at": {"$gt": since}}
        query["likes_hidden"] = _NOT_SET
        return await find_ids(self._rows, query, hint="trending", sort=[("like_count", -1)], limit=limit)

    async def sync_with_author_within(
        self, transaction: Transaction, author: Profile, now: datetime, limit: int
    ) -> tuple[list[PostRow], list[PostRow]]:
        """Corrects posts whose `discoverable` or `external` disagrees with the account. Gives them before and after."""
        is_public = author.visibility == "public"
        query: Document = {"author_id": author.id, "discoverable": True}
        if is_public:
            query = {"author_id": author.id, "audience": "public", "group_id": None, "deleted_at": None}
            query["$or"] = [{"discoverable": _NOT_SET}, {"external": _NOT_SET if author.external else True}]
        fields: Document = {"discoverable": is_public, "external": author.external, "filed_at": now}
        if posts := await find_all(self._rows, query, PostRow, hint="of_author", limit=limit, session=transaction):
            ids = [post.id for post in posts]
            await self._rows.update_many({"_id": {"$in": ids}}, {"$set": fields}, session=transaction)
        return posts, [replace(post, **fields) for post in posts]

    async def count_by_within(self, transaction: Transaction, author_id: str) -> int:
        return await self._rows.count_documents({"author_id": author_id, "deleted_at": None}, session=transaction)

    async def erased_since(self, since: datetime) -> list[str]:
        """Within the last day."""
        return await find_ids(self._erased, {"at": {"$gt": since}})

    async def erase(self, post_id: str, now: datetime) -> None:
        await self._erased.update_one({"_id": post_id}, {"$set": {"at": now}}, upsert=True)
        await self._rows.delete_one({"_id": post_id})

    def _summaries(self, query: Document, **options: Any) -> AsyncIterator[list[PostSummary]]:
        return in_pages(self._rows, query, PostSummary, projection=_SUMMARY, **options)

    async def _keys(
        self, query: Document, index: str, before: str | None, limit: int, transaction: Transaction | None = None
    ) -> list[str]:
        if before:
            query = {**query, "key": {**query.get("key", {}), "$lt": before}}
        # With a filter, only MongoDB can tell which of two indexes will end sooner.
        options = {
            "hint": None if "filter_keys" in query else index,
            "sort": [("key", -1)],
            "limit": limit,
            "session": transaction,
        }
        rows = await find_documents(self._rows, query, projection={"_id": 0, "key": 1}, **options)
        return [row["key"] for row in rows]
