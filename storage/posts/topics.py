"""`locations`, and `topic_counts`: how many discoverable posts each hashtag and location has."""

import zlib
from collections.abc import Collection, Mapping, Sequence

import msgspec
from pymongo import DeleteMany, UpdateOne

from storage.commands import aggregate, find_all
from storage.mongo import Document, Mongo, Transaction, has_prefixes, to_document

# A count is spread over several rows, so that posts on a popular topic seldom conflict.
_SLOTS = 16
_ROWS_PER_SEARCH = 5000


def count_id(topic: str, author_id: str) -> str:
    return f"{topic} {zlib.crc32(author_id.encode()) % _SLOTS}"


class LocationRow(msgspec.Struct):
    id: str = msgspec.field(name="_id")
    name: str
    name_terms: list[str]
    latitude: float | None = None
    longitude: float | None = None
    address: str | None = None


class TopicStore:
    def __init__(self, mongo: Mongo) -> None:
        self._counts = mongo.db.topic_counts
        self._locations = mongo.db.locations

    async def count_within(self, transaction: Transaction, author_id: str, steps: Mapping[str, int]) -> None:
        writes: list[UpdateOne | DeleteMany] = [
            UpdateOne(
                {"_id": count_id(topic, author_id)}, {"$inc": {"count": step}, "$set": {"topic": topic}}, upsert=True
            )
            for topic, step in steps.items()
            if step
        ]
        if fallen := [count_id(topic, author_id) for topic, step in steps.items() if step < 0]:
            writes.append(DeleteMany({"_id": {"$in": fallen}, "count": 0}))  # a hashtag is its author's text too
        if writes:
            await self._counts.bulk_write(writes, session=transaction)

    async def counts(self, topics: Collection[str]) -> dict[str, int]:
        ids = [f"{topic} {slot}" for topic in topics for slot in range(_SLOTS)]
        return dict.fromkeys(topics, 0) | await self._totals([{"$match": {"_id": {"$in": ids}}}])

    async def counts_starting(self, prefix: str) -> dict[str, int]:
        """Of the topics that have posts. Of very many, those first in the alphabet."""
        starting = {"_id": {"$gte": prefix, "$lt": prefix + "\U0010ffff"}, "count": {"$gt": 0}}
        return await self._totals([{"$match": starting}, {"$sort": {"_id": 1}}, {"$limit": _ROWS_PER_SEARCH}])

    async def add_location(self, location: LocationRow) -> LocationRow:
        """The stored one with this id, which may be an earlier one."""
        insert = {"$setOnInsert": to_document(location)}
        stored = await self._locations.find_one_and_update({"_id": location.id}, insert, upsert=True)
        return location if stored is None else msgspec.convert(stored, LocationRow)

    async def locations(self, ids: Collection[str]) -> dict[str, LocationRow]:
        found = await find_all(self._locations, {"_id": {"$in": list(ids)}}, LocationRow) if ids else []
        return {location.id: location for location in found}

    async def locations_named(self, prefixes: Sequence[str], after_id: str, limit: int) -> list[LocationRow]:
        query = {**has_prefixes("name_terms", prefixes), "_id": {"$gt": after_id}}
        return await find_all(self._locations, query, LocationRow, sort=[("_id", 1)], limit=limit)

    async def _totals(self, pipeline: list[Document]) -> dict[str, int]:
        rows = await aggregate(self._counts, [*pipeline, {"$group": {"_id": "$topic", "count": {"$sum": "$count"}}}])
        return {row["_id"]: row["count"] for row in rows}
