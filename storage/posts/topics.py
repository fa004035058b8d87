"""`locations`, and `topic_counts`: how many discoverable posts each hashtag and location has."""

import zlib
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence

import msgspec
from pymongo import DeleteMany, UpdateOne

from storage.commands import aggregate, find_all, find_named
from storage.mongo import BY_ID, Document, Mongo, Transaction, has_prefixes, to_document
from storage.posts.posts import PostRow

# A count is spread over several rows, so that posts on a popular topic seldom conflict.
_SLOTS = 16
_EXTERNAL = "x"  # ends the slots of accounts with an `external_id`, which visitors may not count
_ROWS_PER_SEARCH = 5000


def count_id(topic: str, author_id: str, external: bool = False) -> str:
    return f"{topic} {zlib.crc32(author_id.encode()) % _SLOTS}{_EXTERNAL * external}"


def count_steps(before: Iterable[PostRow], after: Iterable[PostRow]) -> dict[str, int]:
    """How the rows must move when posts change from the one to the other."""
    steps = Counter[str]()
    for posts, step in ((before, -1), (after, 1)):
        for post in (post for post in posts if post.discoverable):
            steps.update({count_id(topic, post.author_id, post.external): step for topic in post.topics})
    return {id: step for id, step in steps.items() if step}


class LocationRow(msgspec.Struct):
    id: str = msgspec.field(name="_id")
    name: str
    name_terms: list[str]
    latitude: float | None = None
    longitude: float | None = None
    address: str | None = None
    unlisted: bool = False


class TopicStore:
    def __init__(self, mongo: Mongo) -> None:
        self._counts = mongo.db.topic_counts
        self._locations = mongo.db.locations

    async def count_within(self, transaction: Transaction, steps: Mapping[str, int]) -> None:
        writes: list[UpdateOne | DeleteMany] = [
            UpdateOne({"_id": id}, {"$inc": {"count": step}, "$set": {"topic": id.rpartition(" ")[0]}}, upsert=True)
            for id, step in steps.items()
        ]
        if fallen := [id for id, step in steps.items() if step < 0]:
            writes.append(DeleteMany({"_id": {"$in": fallen}, "count": 0}))  # a hashtag is its author's text too
        if writes:
            await self._counts.bulk_write(writes, session=transaction)

    async def counts(self, topics: Collection[str], *, with_external: bool) -> dict[str, int]:
        ends = ["", _EXTERNAL] if with_external else [""]
        ids = [f"{topic} {slot}{end}" for topic in topics for slot in range(_SLOTS) for end in ends]
        return dict.fromkeys(topics, 0) | await self._totals([{"$match": {"_id": {"$in": ids}}}])

    async def counts_starting(self, prefix: str, *, with_external: bool) -> dict[str, int]:
        """Of the topics that have posts. Of very many, those first in the alphabet."""
        starting = {"_id": {"$gte": prefix, "$lt": prefix + "\U0010ffff"}, "count": {"$gt": 0}}
        first: list[Document] = [{"$match": starting}, {"$sort": {"_id": 1}}, {"$limit": _ROWS_PER_SEARCH}]
        without_external = {"$match": {"_id": {"$not": {"$regex": f"{_EXTERNAL}$"}}}}
        return await self._totals(first if with_external else [*first, without_external])

    async def add_location(self, location: LocationRow) -> LocationRow:
        """The stored one with this id, which may be an earlier one."""
        insert = {"$setOnInsert": to_document(location)}
        if not location.unlisted:  # which also lists an earlier one
            insert["$set"] = {"unlisted": insert["$setOnInsert"].pop("unlisted")}
        stored = await self._locations.find_one_and_update({"_id": location.id}, insert, upsert=True)
        return location if stored is None else msgspec.convert(stored, LocationRow)

    async def locations(self, ids: Collection[str]) -> dict[str, LocationRow]:
        return await find_named(self._locations, ids, LocationRow)

    async def locations_named(self, prefixes: Sequence[str], after_id: str, limit: int) -> list[LocationRow]:
        query = {**has_prefixes("name_terms", prefixes), "_id": {"$gt": after_id}}
        return await find_all(self._locations, query, LocationRow, sort=BY_ID, limit=limit)

    async def _totals(self, pipeline: list[Document]) -> dict[str, int]:
        rows = await aggregate(self._counts, [*pipeline, {"$group": {"_id": "$topic", "count": {"$sum": "$count"}}}])
        return {row["_id"]: row["count"] for row in rows}
