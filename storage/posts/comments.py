"""`comments`. A deleted one stays as a tombstone, so that its replies keep their place."""

from collections.abc import Collection, Mapping
from datetime import datetime

import msgspec
from pymongo import ReturnDocument

from storage.commands import find_all, find_ids, find_one
from storage.mongo import Document, Mongo, Transaction, to_document

_SHOWN = {"$or": [{"deleted_at": None}, {"reply_count": {"$gt": 0}}]}


class CommentRow(msgspec.Struct, gc=False):
    id: str = msgspec.field(name="_id")
    key: str
    post_id: str
    author_id: str
    parent_id: str | None
    text: str | None
    created_at: datetime
    mention_ids: list[str] = []
    depth: int = 0
    like_count: int = 0
    reactions: dict[str, int] = {}
    reply_count: int = 0  # of the replies that are shown: tombstones count only while they have replies
    edited_at: datetime | None = None
    deleted_at: datetime | None = None


class CommentStore:
    def __init__(self, mongo: Mongo) -> None:
        self._comments = mongo.db.comments

    async def named(self, comment_ids: Collection[str]) -> dict[str, CommentRow]:
        found = await find_all(self._comments, {"_id": {"$in": list(comment_ids)}}, CommentRow) if comment_ids else []
        return {comment.id: comment for comment in found}

    async def get_within(self, transaction: Transaction, comment_id: str) -> CommentRow | None:
        return await find_one(self._comments, {"_id": comment_id}, CommentRow, session=transaction)

    async def put_within(self, transaction: Transaction, comment: CommentRow) -> None:
        await self._comments.replace_one({"_id": comment.id}, to_document(comment), upsert=True, session=transaction)

    async def count_within(self, transaction: Transaction, comment_id: str, steps: Mapping[str, int]) -> CommentRow:
        row = await self._comments.find_one_and_update(
            {"_id": comment_id}, {"$inc": steps}, return_document=ReturnDocument.AFTER, session=transaction
        )
        return msgspec.convert(row, CommentRow)

    async def under(
        self, post_id: str, parent_id: str | None, past: str | None, limit: int, *, newest_first: bool
    ) -> list[CommentRow]:
        return await self._page(
            {"post_id": post_id, "parent_id": parent_id, **_SHOWN}, "threaded", past, limit, newest_first
        )

    async def of_post(self, post_id: str, past: str | None, limit: int, *, newest_first: bool) -> list[CommentRow]:
        return await self._page({"post_id": post_id, **_SHOWN}, "flat", past, limit, newest_first)

    async def by_author(self, author_id: str, past: str | None, limit: int) -> list[CommentRow]:
        return await self._page({"author_id": author_id, "deleted_at": None}, "of_author", past, limit, True)

    async def by_commenters_within(
        self, transaction: Transaction, post_id: str, author_ids: Collection[str], parent_id: str | None, limit: int
    ) -> list[CommentRow]:
        """Those that stand, newest first: anywhere on the post, or under this parent."""
        query: Document = {"post_id": post_id, "author_id": {"$in": list(author_ids)}, "deleted_at": None}
        query |= {"parent_id": parent_id} if parent_id else {}
        options = {"hint": "of_commenter", "sort": [("key", -1)], "limit": limit, "session": transaction}
        return await find_all(self._comments, query, CommentRow, **options)

    async def latest_beside(self, comment: CommentRow) -> str | None:
        """The id of its author's latest in the same place."""
        query: Document = {"post_id": comment.post_id, "parent_id": comment.parent_id, "author_id": comment.author_id}
        found = await self._page({**query, "deleted_at": None}, "threaded", None, 1, True)
        return found[0].id if found else None

    async def erase_some(self, post_id: str, limit: int) -> int:
        ids = await find_ids(self._comments, {"post_id": post_id}, limit=limit)
        return (await self._comments.delete_many({"_id": {"$in": ids}})).deleted_count

    async def _page(
        self, query: Document, index: str, past: str | None, limit: int, newest_first: bool
    ) -> list[CommentRow]:
        if past:
            query["key"] = {"$lt" if newest_first else "$gt": past}
        order = [("key", -1 if newest_first else 1)]
        return await find_all(self._comments, query, CommentRow, hint=index, sort=order, limit=limit)
