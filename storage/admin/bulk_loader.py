"""Writes many new rows at once, in the shapes that the stores keep, for `hubbub seed`."""

import asyncio
from collections.abc import Mapping

import msgspec
import pymongo

from storage.explore.engagements import EngagementStore
from storage.feed.entries import RECIPIENT, entry_document
from storage.graph.relationships import Relationship, relationship_document
from storage.identity.accounts import Account, Profile
from storage.mongo import Document, Mongo, to_document
from storage.posts.comments import CommentRow
from storage.posts.posts import PostRow
from storage.posts.responses import Response

_ROWS_PER_COMMAND = 5000
_COMMAND_SECONDS = 300
_COLLECTIONS: dict[type[msgspec.Struct], str] = {
    Account: "users",
    Profile: "profiles",
    PostRow: "posts",
    CommentRow: "comments",
    Response: "responses",
}


class BulkLoader:
    """One insert is in flight while the next is filled."""

    def __init__(self, mongo: Mongo) -> None:
        self._db = mongo.db
        self._engagements = EngagementStore(mongo)
        self._waiting: dict[str, list[Document]] = {}
        self._in_flight: asyncio.Task[None] | None = None

    async def is_empty(self) -> bool:
        return not any([await self._db[name].find_one({}) for name in ("users", "ties", "posts")])

    async def add(self, *records: msgspec.Struct) -> None:
        for record in records:
            if isinstance(record, Relationship):
                await self._add("ties", relationship_document(record))
            else:
                await self._add(_COLLECTIONS[type(record)], to_document(record))

    async def add_entries(self, user_ids: list[str], post: PostRow) -> None:
        entry = entry_document("", post.author_id, post.key)
        for user_id in user_ids:
            await self._add("feed_entries", {**entry, "_id": user_id + entry["_id"], RECIPIENT: user_id})

    async def add_topic_counts(self, counts: Mapping[str, int]) -> None:
        for id, count in counts.items():
            await self._add("topic_counts", {"_id": id, "topic": id.split()[0], "count": count})

    async def finish(self) -> None:
        for name in list(self._waiting):
            await self._send(name)
        if self._in_flight:
            await self._in_flight
        with pymongo.timeout(10 * _COMMAND_SECONDS):
            await self._engagements.derive_from_responses()

    async def _add(self, name: str, document: Document) -> None:
        self._waiting.setdefault(name, []).append(document)
        if len(self._waiting[name]) >= _ROWS_PER_COMMAND:
            await self._send(name)

    async def _send(self, name: str) -> None:
        if self._in_flight:
            await self._in_flight
        self._in_flight = asyncio.create_task(self._insert(name, self._waiting.pop(name)))
        await asyncio.sleep(0.001)  # lets it reach the socket

    async def _insert(self, name: str, documents: list[Document]) -> None:
        with pymongo.timeout(_COMMAND_SECONDS):
            await self._db[name].insert_many(documents, ordered=False)
