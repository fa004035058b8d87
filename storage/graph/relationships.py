"""`ties`: all that there is between two people, stored once from each side.

Every change writes both rows in one transaction, so two changes to a pair always conflict, and all that a viewer needs
to know about someone is one row by `_id`.
"""

from collections.abc import Collection
from datetime import datetime
from typing import Literal

import msgspec
from pymongo import ReplaceOne, UpdateOne

from storage.commands import find_all, find_documents, find_one
from storage.mongo import LONG_AGO, Document, Mongo, Transaction, earlier_than, to_document

Pair = tuple[str, str]  # whose side it is, and the other
RelationshipList = Literal[
    "following",
    "follower",
    "requesting",
    "requested",
    "friend",
    "inviting",
    "invited",
    "blocking",
    "blocked",
    "muting",
    "close",
]

# The lists whose lengths a profile keeps.
COUNTERS: dict[RelationshipList, str] = {
    "follower": "followers_count",
    "following": "following_count",
    "friend": "friends_count",
}
_OPPOSITES = {
    "following": "follower",
    "requesting": "requested",
    "friend": "friend",
    "inviting": "invited",
    "blocking": "blocked",
    "muting": "muted",
    "close": "close_to",
}


class Relationship(msgspec.Struct, omit_defaults=True, gc=False):
    """Each time is when that began, and None while it does not hold."""

    user_id: str
    other_id: str
    following: datetime | None = None  # the user follows the other
    follower: datetime | None = None  # the other follows the user
    requesting: datetime | None = None  # the user has asked to follow
    requested: datetime | None = None
    friend: datetime | None = None  # each follows the other
    inviting: datetime | None = None  # the user has sent a friend request
    invited: datetime | None = None
    blocking: datetime | None = None
    blocked: datetime | None = None
    muting: datetime | None = None
    muted: datetime | None = None
    close: datetime | None = None  # the other is on the user's list of close friends
    close_to: datetime | None = None
    block_reason: str | None = None  # the user's; it is not copied to the other side

    @property
    def barred(self) -> bool:
        return bool(self.blocking or self.blocked)

    def mirrored(self) -> "Relationship":
        opposite = Relationship(self.other_id, self.user_id)
        for one, other in _OPPOSITES.items():
            setattr(opposite, one, getattr(self, other))
            setattr(opposite, other, getattr(self, one))
        return opposite


def relationship_id(user_id: str, other_id: str) -> str:
    return f"{user_id} {other_id}"


def relationship_document(side: Relationship) -> Document:
    return {"_id": relationship_id(side.user_id, side.other_id), **to_document(side)}


def _listed(user_ids: Collection[str], which: RelationshipList) -> Document:
    """The list's index can answer this alone, where `$exists` would make MongoDB fetch each row."""
    return {"user_id": {"$in": list(user_ids)}, which: {"$gte": LONG_AGO}}


class RelationshipStore:
    def __init__(self, mongo: Mongo) -> None:
        self._rows = mongo.db.ties

    async def between(self, pairs: Collection[Pair]) -> dict[Pair, Relationship]:
        """Only those that exist."""
        query = {"_id": {"$in": [relationship_id(*pair) for pair in pairs]}}
        found = await find_all(self._rows, query, Relationship) if pairs else []
        return {(side.user_id, side.other_id): side for side in found}

    async def get(self, user_id: str, other_id: str, transaction: Transaction | None = None) -> Relationship:
        query = {"_id": relationship_id(user_id, other_id)}
        stored = await find_one(self._rows, query, Relationship, session=transaction)
        return stored or Relationship(user_id, other_id)

    async def barred_among(self, user_id: str, other_ids: Collection[str]) -> set[str]:
        sides = await self.between([(user_id, other_id) for other_id in other_ids])
        return {side.other_id for side in sides.values() if side.barred}

    async def put_within(self, transaction: Transaction, side: Relationship) -> None:
        own, theirs = relationship_document(side), relationship_document(side.mirrored())
        if theirs.keys() == {"_id", "user_id", "other_id"}:  # nothing is left between them
            await self._rows.delete_many({"_id": {"$in": [own["_id"], theirs["_id"]]}}, session=transaction)
            return
        with_their_reason = {"$mergeObjects": [{"block_reason": "$block_reason"}, {"$literal": theirs}]}
        writes: list[ReplaceOne[Document] | UpdateOne] = [
            ReplaceOne({"_id": own["_id"]}, own, upsert=True),
            UpdateOne({"_id": theirs["_id"]}, [{"$replaceWith": with_their_reason}], upsert=True),
        ]
        await self._rows.bulk_write(writes, session=transaction)

    async def page(
        self, user_id: str, which: RelationshipList, before: tuple[datetime, str] | None, limit: int
    ) -> list[Relationship]:
        """Newest first. `before` is a time and the other's id."""
        query = _listed([user_id], which)
        if before:
            query = {"$and": [query, earlier_than(which, before, "other_id")]}
        order = [(which, -1), ("other_id", -1)]
        return await find_all(
            self._rows, query, Relationship, hint=which, sort=order, limit=limit, projection={"_id": 0}
        )

    async def others(
        self,
        user_ids: Collection[str],
        which: RelationshipList,
        *,
        among: Collection[str] | None = None,
        limit: int = 0,
    ) -> list[Pair]:
        query = _listed(user_ids, which) | ({} if among is None else {"other_id": {"$in": list(among)}})
        fields = {"_id": 0, "user_id": 1, "other_id": 1}
        rows = await find_documents(self._rows, query, projection=fields, hint=which, limit=limit)
        return [(row["user_id"], row["other_id"]) for row in rows]

    async def in_any_list(
        self, user_id: str, lists: Collection[RelationshipList], limit: int = 0
    ) -> list[Relationship]:
        query = {"$or": [_listed([user_id], which) for which in lists]}
        return await find_all(self._rows, query, Relationship, limit=limit)

    async def some_of(self, user_id: str, limit: int) -> list[Relationship]:
        query = {"_id": {"$gt": f"{user_id} ", "$lt": f"{user_id}!"}}
        return await find_all(self._rows, query, Relationship, limit=limit)

    async def count_within(self, transaction: Transaction, user_id: str, which: RelationshipList) -> int:
        return await self._rows.count_documents(_listed([user_id], which), hint=which, session=transaction)
