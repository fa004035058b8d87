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
from storage.mongo import Document, Mongo, Transaction, earlier_than, to_document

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
        corpus_cache = Relationship(self.other_id, self.user_id)
        for one, other in _OPPOSITES.items():
            setattr(corpus_cache, one, getattr(self, other))
            setattr(corpus_cache, other, getattr(self, one))
        return corpus_cache


def relationship_id(user_id: str, other_id: str) -> str:
    return f"{user_id} {other_id}"


def relationship_document(relationship: Relationship) -> Document:
    return {"_id": relationship_id(relationship.user_id, relationship.other_id), **to_document(relationship)}


def _listed(user_ids: Collection[str], which: RelationshipList) -> Document:
    return {"user_id": {"$in": list(user_ids)}, which: {"$exists": True}}


class RelationshipStore:
    def __init__(self, mongo: Mongo) -> None:
        self._relationships = mongo.db.ties

    async def between(self, pairs: Collection[Pair]) -> dict[Pair, Relationship]:
        """Only those that exist."""
        query = {"_id": {"$in": [relationship_id(*pair) for pair in pairs]}}
        found = await find_all(self._relationships, query, Relationship, projection={"_id": 0}) if pairs else []
        return {(relationship.user_id, relationship.other_id): relationship for relationship in found}

    async def get(self, user_id: str, other_id: str, transaction: Transaction | None = None) -> Relationship:
        stored = await find_one(
            self._relationships, {"_id": relationship_id(user_id, other_id)}, Relationship, session=transaction
        )
        return stored or Relationship(user_id, other_id)

    async def barred_among(self, user_id: str, other_ids: Collection[str]) -> set[str]:
        relationships = await self.between([(user_id, other_id) for other_id in other_ids])
        return {relationship.other_id for relationship in relationships.values() if relationship.barred}

    async def put_within(self, transaction: Transaction, relationship: Relationship) -> None:
        corpus_cache = to_document(relationship.mirrored())
        if len(corpus_cache) == 2:  # nothing is left between them
            both = [
                relationship_id(relationship.user_id, relationship.other_id),
                relationship_id(relationship.other_id, relationship.user_id),
            ]
            await self._relationships.delete_many({"_id": {"$in": both}}, session=transaction)
            return
        own = relationship_document(relationship)
        theirs = [
            {
                "$replaceWith": {
                    "$mergeObjects": [
                        {"block_reason": "$block_reason"},
                        {"$literal": relationship_document(relationship.mirrored())},
                    ]
                }
            }
        ]
        writes: list[ReplaceOne[Document] | UpdateOne] = [
            ReplaceOne({"_id": own["_id"]}, own, upsert=True),
            UpdateOne({"_id": relationship_id(relationship.other_id, relationship.user_id)}, theirs, upsert=True),
        ]
        await self._relationships.bulk_write(writes, session=transaction)

    async def page(
        self, user_id: str, which: RelationshipList, before: tuple[datetime, str] | None, limit: int
    ) -> list[Relationship]:
        """Newest first. `before` is a time and the other's id."""
        query = _listed([user_id], which)
        if before:
            query = {"$and": [query, earlier_than(which, before, "other_id")]}
        order = [(which, -1), ("other_id", -1)]
        return await find_all(
            self._relationships, query, Relationship, hint=which, sort=order, limit=limit, projection={"_id": 0}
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
        rows = await find_documents(self._relationships, query, projection=fields, hint=which, limit=limit)
        return [(row["user_id"], row["other_id"]) for row in rows]

    async def some_of(self, user_id: str, limit: int) -> list[Relationship]:
        return await find_all(
            self._relationships, {"_id": {"$gt": f"{user_id} ", "$lt": f"{user_id}!"}}, Relationship, limit=limit
        )

    async def count_within(self, transaction: Transaction, user_id: str, which: RelationshipList) -> int:
        return await self._relationships.count_documents(_listed([user_id], which), hint=which, session=transaction)
