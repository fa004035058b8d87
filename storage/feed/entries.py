"""`feed_entries`: which posts each person's feed may show. They are candidates, and grant nothing."""

from bisect import bisect_left
from collections.abc import Collection
from datetime import timedelta
from typing import NamedTuple

from pymongo import ReplaceOne

from storage.commands import aggregate, insert_unless_present
from storage.mongo import Document, Mongo, Transaction
from storage.posts.posts import time_of

ENTRY_LIFETIME = timedelta(days=30)
MAX_RANGES = 100  # in one command
_ROWS_PER_RANGE = 64  # in a shared scan, on average
RECIPIENT = "recipient_user_id"  # the shard key


class FeedRange(NamedTuple):
    """Part of one feed, between two keys."""

    user_id: str
    before: str | None
    since: str
    limit: int


def entry_document(user_id: str, author_id: str, key: str) -> Document:
    """`_id` is the reader and the post's key, so it is the index that a feed is read by."""
    expires_at = time_of(key) + ENTRY_LIFETIME
    return {"_id": f"{user_id} {key}", RECIPIENT: user_id, "author_id": author_id, "expires_at": expires_at}


def _bounds(user_id: str, before: str | None = None, since: str = "") -> tuple[str, str]:
    return f"{user_id} {since}", f"{user_id} {before}" if before else f"{user_id}!"


def _id_range(user_id: str, before: str | None = None, since: str = "") -> Document:
    lowest, beyond = _bounds(user_id, before, since)
    return {"_id": {"$gte": lowest, "$lt": beyond}}


def _newest(query: Document, limit: int, label: int = 0) -> list[Document]:
    """One row with their ids."""
    return [
        {"$match": query},
        {"$sort": {"_id": -1}},
        {"$limit": limit},
        {"$group": {"_id": label, "ids": {"$push": "$_id"}}},
    ]


class EntryStore:
    def __init__(self, mongo: Mongo) -> None:
        self._entries = mongo.db.feed_entries
        self._is_sharded = mongo.is_sharded

    def _shard_filter(self, user_id: str) -> Document:
        """Sends a query to one shard. Without shards it would only stop `_id`'s index from covering a read."""
        return {RECIPIENT: user_id} if self._is_sharded else {}

    async def add(self, user_ids: Collection[str], author_id: str, keys: Collection[str]) -> None:
        documents = [entry_document(user_id, author_id, key) for user_id in user_ids for key in keys]
        await insert_unless_present(self._entries, documents)

    async def add_within(self, transaction: Transaction, user_id: str, author_id: str, keys: Collection[str]) -> None:
        documents = (entry_document(user_id, author_id, key) for key in keys)
        shard_filter = self._shard_filter(user_id)
        writes = [ReplaceOne({"_id": document["_id"], **shard_filter}, document, upsert=True) for document in documents]
        await self._entries.bulk_write(writes, session=transaction)

    async def remove_within(self, transaction: Transaction, user_id: str, keys: Collection[str]) -> None:
        query = {"_id": {"$in": [f"{user_id} {key}" for key in keys]}, **self._shard_filter(user_id)}
        await self._entries.delete_many(query, session=transaction)

    async def remove_author(self, user_id: str, author_id: str) -> None:
        await self._entries.delete_many({**_id_range(user_id), **self._shard_filter(user_id), "author_id": author_id})

    async def keys(self, spans: Collection[FeedRange]) -> dict[FeedRange, list[str]]:
        """Each one's, newest first, in two commands at most."""
        found = await self._in_one_scan(spans) if len(spans) > 1 else {}
        if rest := [span for span in spans if span not in found]:
            found |= await self._in_a_scan_each(rest)
        return {span: [id[len(span.user_id) + 1 :] for id in ids] for span, ids in found.items()}

    def _query(self, span: FeedRange) -> Document:
        return _id_range(span.user_id, span.before, span.since) | self._shard_filter(span.user_id)

    async def _in_one_scan(self, spans: Collection[FeedRange]) -> dict[FeedRange, list[str]]:
        """A fifth of the cost of a scan each. But they share a limit, so it gives only those that it got through."""
        limit = _ROWS_PER_RANGE * len(spans) + max(span.limit for span in spans)
        pipeline = _newest({"$or": list(map(self._query, spans))}, limit)
        rows = await aggregate(self._entries, pipeline, hint="_id_")
        ids, found = rows[0]["ids"][::-1] if rows else [], {}
        for span in spans:
            start, end = (bisect_left(ids, bound) for bound in _bounds(span.user_id, span.before, span.since))
            if len(ids) < limit or start or end >= span.limit:
                found[span] = ids[max(start, end - span.limit) : end][::-1]
        return found

    async def _in_a_scan_each(self, spans: Collection[FeedRange]) -> dict[FeedRange, list[str]]:
        first, *others = (_newest(self._query(span), span.limit, at) for at, span in enumerate(spans))
        unions = ({"$unionWith": {"coll": self._entries.name, "pipeline": pipeline}} for pipeline in others)
        found = {row["_id"]: row["ids"] for row in await aggregate(self._entries, [*first, *unions])}
        return {span: found.get(at, []) for at, span in enumerate(spans)}
