"""`responses`: a person's reaction to a post or a comment, and their save or share of a post. One of each at most."""

from datetime import datetime
from typing import Literal

import msgspec

from storage.commands import find_newest
from storage.mongo import Mongo
from storage.rows import RowStore

ResponseKind = Literal["reaction", "save", "share"]
ReactionType = Literal["like", "love", "laugh", "wow", "sad", "angry"]

# Of its target.
RESPONSE_COUNTERS: dict[ResponseKind, str] = {"reaction": "like_count", "save": "save_count", "share": "share_count"}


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
        query = {"post_id": post_id, "target_id": target_id, "kind": kind}
        return await find_newest(self._rows, query, Response, before, hint="of_target", limit=limit)

    async def by_user(
        self, user_id: str, kind: ResponseKind, before: tuple[datetime, str] | None, limit: int
    ) -> list[Response]:
        query = {"user_id": user_id, "kind": kind}
        return await find_newest(self._rows, query, Response, before, hint="of_user", limit=limit)
