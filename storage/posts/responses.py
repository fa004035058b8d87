"""`responses`: a person's reaction to a post or a comment, and their save or share of a post. One of each at most."""

from collections.abc import Collection
from datetime import datetime
from typing import Literal

import msgspec

from storage.commands import find_all, find_ids, find_one
from storage.mongo import Document, Mongo, Transaction, earlier_than, to_document

ResponseKind = Literal["reaction", "save", "share"]
ReactionType = Literal["like", "love", "laugh", "wow", "sad", "angry"]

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


class ResponseStore:
    def __init__(self, mongo: Mongo) -> None:
        self._responses = mongo.db.responses

    async def named(self, ids: Collection[str]) -> dict[str, Response]:
        found = await find_all(self._responses, {"_id": {"$in": list(ids)}}, Response) if ids else []
        return {response.id: response for response in found}

    async def get_within(self, transaction: Transaction, id: str) -> Response | None:
        return await find_one(self._responses, {"_id": id}, Response, session=transaction)

    async def put_within(self, transaction: Transaction, response: Response) -> None:
        await self._responses.replace_one({"_id": response.id}, to_document(response), upsert=True, session=transaction)

    async def remove_within(self, transaction: Transaction, id: str) -> None:
        await self._responses.delete_one({"_id": id}, session=transaction)

    async def to_target(
        self, post_id: str, target_id: str, kind: ResponseKind, before: tuple[datetime, str] | None, limit: int
    ) -> list[Response]:
        return await self._page({"post_id": post_id, "target_id": target_id, "kind": kind}, "of_target", before, limit)

    async def by_user(
        self, user_id: str, kind: ResponseKind, before: tuple[datetime, str] | None, limit: int
    ) -> list[Response]:
        return await self._page({"user_id": user_id, "kind": kind}, "of_user", before, limit)

    async def erase_some(self, post_id: str, limit: int) -> int:
        ids = await find_ids(self._responses, {"post_id": post_id}, limit=limit)
        return (await self._responses.delete_many({"_id": {"$in": ids}})).deleted_count

    async def _page(
        self, query: Document, index: str, before: tuple[datetime, str] | None, limit: int
    ) -> list[Response]:
        query |= earlier_than("created_at", before) if before else {}
        return await find_all(self._responses, query, Response, hint=index, sort=_NEWEST_FIRST, limit=limit)
