"""`affinities`: the days on which one person last did each thing to another. Nobody is ever shown them."""

from collections.abc import Collection, Mapping
from datetime import datetime
from typing import Literal

import msgspec
from pymongo import UpdateOne

from storage.commands import find_all
from storage.graph.relationships import Pair, relationship_id
from storage.mongo import Mongo

Interaction = Literal["story_views", "comments", "likes", "visits"]
# Ranking counts each up to this many, so older ones need not be kept.
MOST_KEPT: dict[Interaction, int] = {"story_views": 7, "comments": 20, "likes": 50, "visits": 10}


class Affinity(msgspec.Struct, gc=False):
    """Days are ordinals, oldest first."""

    other_id: str
    story_views: list[int] = []
    comments: list[int] = []
    likes: list[int] = []
    visits: list[int] = []


class AffinityStore:
    def __init__(self, mongo: Mongo) -> None:
        self._rows = mongo.db.affinities

    async def add(self, counts: Mapping[Pair, Mapping[Interaction, int]], day: int, expires_at: datetime) -> None:
        writes = []
        for pair, own in counts.items():
            pushed = {kind: {"$each": [day] * count, "$slice": -MOST_KEPT[kind]} for kind, count in own.items()}
            change = {"$push": pushed, "$set": {"other_id": pair[1], "expires_at": expires_at}}
            writes.append(UpdateOne({"_id": relationship_id(*pair)}, change, upsert=True))
        await self._rows.bulk_write(writes, ordered=False)

    async def erase_of(self, user_id: str) -> None:
        await self._rows.delete_many({"_id": {"$gt": f"{user_id} ", "$lt": f"{user_id}!"}})

    async def towards(self, user_id: str, other_ids: Collection[str]) -> dict[str, Affinity]:
        query = {"_id": {"$in": [relationship_id(user_id, other_id) for other_id in other_ids]}}
        found = await find_all(self._rows, query, Affinity, projection={"_id": 0, "expires_at": 0})
        return {affinity.other_id: affinity for affinity in found}
