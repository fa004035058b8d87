"""`responses`: a person's reaction to a post or a comment, and their save or share of a post. One of each at most."""

from datetime import datetime
from typing import Literal

import msgspec

from storage.commands import find_all
from storage.mongo import Document, Mongo, earlier_than
from storage.rows import RowStore

ResponseKind = Literal["reaction", "save", "share"]
ReactionType = Literal["like", "love", "laugh", "wow", "sad", "angry"]

RESPONSE_COUNTERS = {"reaction": "like_count", "save": "save_count", "share": "share_count"}  # of its target
_NEWEST_FIRST = [("created_at", -1), ("_id", -1)]


def response_id(user_id: str, kind: ResponseKind, target_id: str) -> str:
    return f"{user_id} {kind} {target_id}"


class Response(msgspec.Struct, gc=False):
    id: str = msgspec.field(name="_id")
    user_id: str
    kind: ResponseKind
    target_id: str  # the post's or the comment's
    post_id: str
    created_at: datetime
    reaction_type: ReactionType | None = None


class ResponseStore(RowStore[Response]):
    def __init__(self, mongo: Mongo) -> None:
        super().__init__(mongo.db.responses, Response)

    async def to_target(
        self, post_id: str, target_id: str, kind: ResponseKind, before: tuple[datetime, str] | None, limit: int
    ) -> list[Response]:
        return await self._page({"post_id": post_id, "target_id": target_id, "kind": kind}, "of_target", before, limit)

    async def by_user(
        self, user_id: str, kind: ResponseKind, before: tuple[datetime, str] | None, limit: int
    ) -> list[Response]:
        return await self._page({"user_id": user_id, "kind": kind}, "of_user", before, limit)

    async def _page(
        self, query: Document, index: str, before: tuple[datetime, str] | None, limit: int
    ) -> list[Response]:
        query |= earlier_than("created_at", before) if before else {}
        return await find_all(self._rows, query, Response, hint=index, sort=_NEWEST_FIRST, limit=limit)
