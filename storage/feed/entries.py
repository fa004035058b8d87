"""`feed_entries`: which posts each person's feed may show. They are candidates, and grant nothing."""

from collections.abc import Collection
from datetime import timedelta

from pymongo import InsertOne

from storage.mongo import WHOLE_RESULT, Document, Mongo, Transaction, write_unless_present
from storage.posts.posts import time_of

ENTRY_LIFETIME = timedelta(days=30)


def entry_document(user_id: str, author_id: str, key: str) -> Document:
    """`_id` is the reader and the post's key, so it is the index that a feed is read by."""
    return {"_id": f"{user_id} {key}", "author_id": author_id, "expires_at": time_of(key) + ENTRY_LIFETIME}


def _of(user_id: str, before: str | None = None, since: str = "") -> Document:
    return {"_id": {"$gte": f"{user_id} {since}", "$lt": f"{user_id} {before}" if before else f"{user_id}!"}}


class EntryStore:
    def __init__(self, mongo: Mongo) -> None:
        self._entries = mongo.db.feed_entries

    async def add(self, user_ids: Collection[str], author_id: str, keys: Collection[str]) -> None:
        documents = (entry_document(user_id, author_id, key) for user_id in user_ids for key in keys)
        await write_unless_present(self._entries, [InsertOne(document) for document in documents])

    async def add_own_within(self, transaction: Transaction, author_id: str, key: str) -> None:
        await self._entries.insert_one(entry_document(author_id, author_id, key), session=transaction)

    async def remove_author(self, user_id: str, author_id: str) -> None:
        await self._entries.delete_many({**_of(user_id), "author_id": author_id})

    async def keys(self, user_id: str, before: str | None, since: str, limit: int) -> list[str]:
        """Newest first."""
        cursor = self._entries.find(
            _of(user_id, before, since), {"_id": 1}, sort=[("_id", -1)], limit=limit, batch_size=WHOLE_RESULT
        )
        return [row["_id"][len(user_id) + 1 :] for row in await cursor.to_list()]
