"""`comments`. A deleted one stays as a tombstone, so that its replies keep their place."""

from collections.abc import Collection
from datetime import datetime

import msgspec

from storage.commands import find_all
from storage.mongo import Document, Mongo, Transaction
from storage.rows import RowStore
from storage.text_spans import TextSpan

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
    spans: list[TextSpan] = []


class CommentStore(RowStore[CommentRow]):
    def __init__(self, mongo: Mongo) -> None:
        super().__init__(mongo.db.comments, CommentRow)

    async def of_post(
        self, post_id: str, parent_id: str | None, past: str | None, limit: int, *, flat: bool, newest_first: bool
    ) -> list[CommentRow]:
        """Those under this parent, or at the top; with `flat`, at any depth."""
        query = {"post_id": post_id, **_SHOWN} | ({} if flat else {"parent_id": parent_id})
        return await self._page(query, "flat" if flat else "threaded", past, limit, newest_first)

    async def by_author(self, author_id: str, past: str | None, limit: int) -> list[CommentRow]:
        return await self._page({"author_id": author_id, "deleted_at": None}, "of_author", past, limit, True)

    async def by_commenters_within(
        self, transaction: Transaction, post_id: str, author_ids: Collection[str], parent_id: str | None, limit: int
    ) -> list[CommentRow]:
        """Those not deleted, newest first: anywhere on the post, or under this parent."""
        query: Document = {"post_id": post_id, "author_id": {"$in": list(author_ids)}, "deleted_at": None}
        query |= {"parent_id": parent_id} if parent_id else {}
        options = {"hint": "of_commenter", "sort": [("key", -1)], "limit": limit, "session": transaction}
        return await find_all(self._rows, query, CommentRow, **options)

    async def latest_beside(self, comment: CommentRow) -> str | None:
        """The id of its author's latest in the same place."""
        query: Document = {"post_id": comment.post_id, "parent_id": comment.parent_id, "author_id": comment.author_id}
        found = await self._page({**query, "deleted_at": None}, "threaded", None, 1, True)
        return found[0].id if found else None

    async def _page(
        self, query: Document, index: str, past: str | None, limit: int, newest_first: bool
    ) -> list[CommentRow]:
        if past:
            query["key"] = {"$lt" if newest_first else "$gt": past}
        order = [("key", -1 if newest_first else 1)]
        return await find_all(self._rows, query, CommentRow, hint=index, sort=order, limit=limit)
