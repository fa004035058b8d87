"""`chats`: each chat's head, as far as it is projected."""

import hashlib
from collections.abc import Collection
from datetime import datetime

from msgspec.structs import replace

from storage.batching import batched
from storage.bulk import is_newer, only_if, update_each
from storage.chat.records import Head
from storage.commands import find_documents, find_ids, find_named, find_newest, find_one, insert_unless_present
from storage.filter_keys import has_keys, stored_keys
from storage.mongo import Document, Mongo, to_document


def _document(head: Head) -> Document:
    document = to_document(head)
    document["filter_keys"] = stored_keys(head.custom) if head.custom else None
    if head.peer_ids is None:
        del document["peer_ids"]  # keeps groups out of the sparse index
    return document


def direct_key(user_id: str, other_id: str) -> str:
    return ":".join(sorted((user_id, other_id)))


class ChatStore:
    def __init__(self, mongo: Mongo) -> None:
        self._chats = mongo.db.chats
        self._heads = batched(lambda chat_ids: find_named(self._chats, chat_ids, Head))

    async def create_or_find(self, head: Head) -> str:
        """Store a chat with an empty log, and return its id, or that of the pair's existing private chat.

        A private chat's id follows from its pair, so `_id` keeps it unique, on shards too. Those of format 7 have
        other ids, and so are looked for first.
        """
        if head.direct_key:
            if existing := await find_ids(self._chats, {"direct_key": head.direct_key}, limit=1):
                return str(existing[0])
            head = replace(head, id=hashlib.sha256(f"private chat {head.direct_key}".encode()).hexdigest()[:24])
        await insert_unless_present(self._chats, [_document(head)])
        return head.id

    async def heads(self, chat_ids: Collection[str]) -> list[Head]:
        """Copy one before changing it."""
        return await self._heads.values(set(chat_ids))

    async def private_between(self, user_id: str, other_id: str) -> Head | None:
        return await find_one(self._chats, {"direct_key": direct_key(user_id, other_id)}, Head)

    async def recent_days(self, user_id: str, other_ids: Collection[str]) -> dict[str, list[int]]:
        """Of the private chat with each, where there is one."""
        others = {direct_key(user_id, other_id): other_id for other_id in other_ids}
        query, fields = {"direct_key": {"$in": list(others), "$gt": ""}}, {"_id": 0, "direct_key": 1, "recent_days": 1}
        rows = await find_documents(self._chats, query, projection=fields)
        return {others[row["direct_key"]]: row.get("recent_days", []) for row in rows}

    async def private_pairs(self, user_ids: Collection[str]) -> dict[str, list[str]]:
        """By chat."""
        query = {"peer_ids": {"$in": list(user_ids)}, "blocked": {"$ne": True}, "requested_of": None, "member_count": 2}
        rows = await find_documents(self._chats, query, projection=("peer_ids",))
        return {row["_id"]: row["peer_ids"] for row in rows}

    async def most_recent(self, keys: Collection[int], before: tuple[datetime, str] | None, limit: int) -> list[Head]:
        query = {"$or": [{"member_count": {"$gt": 0}}, {"managed": True}], **has_keys(keys)}
        return await find_newest(self._chats, query, Head, before, ("last_activity_at", "_id"), limit=limit)

    async def advance(self, heads: Collection[Head]) -> None:
        """Store each head, unless another process has taken its chat further."""
        await update_each(self._chats, {head.id: _document(head) for head in heads}, only_if(is_newer("projected_seq")))
