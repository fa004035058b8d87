"""`locations`, and `topic_counts`: how many discoverable posts each hashtag and location has."""

import zlib
from collections import Counter
from collections.abc import Collection, Iterable
from typing import NamedTuple

import msgspec
from pymongo import DeleteMany, UpdateOne

from storage.commands import aggregate, find_all, find_ids, find_named
from storage.mongo import BY_ID, Document, Mongo, Prefixes, Transaction, has_prefixes, to_document
from storage.posts.posts import PostRow

# A count is spread over several rows, so that posts on a popular topic seldom conflict.
_SLOTS = 16
_EXTERNAL = "x"  # ends the slots of accounts with an `external_id`, which visitors may not count
_ROWS_PER_SEARCH = 5000


def count_id(topic: str, author_id: str, external: bool = False) -> str:
    return f"{topic} {zlib.crc32(author_id.encode()) % _SLOTS}{_EXTERNAL * external}"


def counted(posts: Iterable[PostRow]) -> Counter[tuple[str, str]]:
    """How many of them each row counts, by how they spell its topic."""
    return Counter(
        (count_id(topic, post.author_id, post.external), post.spellings.get(topic[1:], topic[1:]))
        for post in posts
        if post.discoverable
        for topic in post.topics
    )


class TopicCount(NamedTuple):
    posts: int
    spelling: str | None  # as the latest post in its fullest row had it, if that was not as its key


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

    async def count_within(self, transaction: Transaction, before: Iterable[PostRow], after: Iterable[PostRow]) -> None:
        """Moves the rows as posts change from the one to the other."""
        steps = counted(after)
        steps.subtract(counted(before))
        writes: list[UpdateOne | DeleteMany] = []
        for (id, spelling), step in steps.items():
            change: Document = {"$inc": {"count": step}, "$set": {"topic": (topic := id.rpartition(" ")[0])}}
            if step > 0:
                change.setdefault("$unset" if spelling == topic[1:] else "$set", {})["spelling"] = spelling
            writes += [UpdateOne({"_id": id}, change, upsert=True)] if step else []
        if fallen := [id for (id, _), step in steps.items() if step < 0]:
            writes.append(DeleteMany({"_id": {"$in": fallen}, "count": 0}))  # a hashtag is its author's text too
        if writes:
            await self._counts.bulk_write(writes, session=transaction)

    async def counts(self, topics: Collection[str], *, with_external: bool) -> dict[str, TopicCount]:
        ends = ["", _EXTERNAL] if with_external else [""]
        ids = [f"{topic} {slot}{end}" for topic in topics for slot in range(_SLOTS) for end in ends]
        return dict.fromkeys(topics, TopicCount(0, None)) | await self._totals([{"$match": {"_id": {"$in": ids}}}])

    async def counts_starting(self, prefix: str, *, with_external: bool) -> dict[str, TopicCount]:
        """Of the topics that have posts. Of very many, those first in the alphabet."""
        starting = {"_id": {"$gte": prefix, "$lt": prefix + "\U0010ffff"}, "count": {"$gt": 0}}
        first: list[Document] = [{"$match": starting}, {"$sort": {"_id": 1}}, {"$limit": _ROWS_PER_SEARCH}]
        without_external = {"$match": {"_id": {"$not": {"$regex": f"{_EXTERNAL}$"}}}}
        return await self._totals(first if with_external else [*first, without_external])

    async def add_location(self, location: LocationRow) -> LocationRow:
        """The stored one with this id, which may be an earlier one."""
        # An id follows from the folded name. A place from before format 9 has the id that it would get now as `alias`.
        if earlier := await find_ids(self._locations, {"alias": location.id}, limit=1):
            location = msgspec.structs.replace(location, id=earlier[0])
        insert = {"$setOnInsert": to_document(location)}
        if not location.unlisted:  # which also lists an earlier one
            insert["$set"] = {"unlisted": insert["$setOnInsert"].pop("unlisted")}
        stored = await self._locations.find_one_and_update({"_id": location.id}, insert, upsert=True)
        return location if stored is None else msgspec.convert(stored, LocationRow)

    async def locations(self, ids: Collection[str]) -> dict[str, LocationRow]:
        return await find_named(self._locations, ids, LocationRow)

    async def locations_named(self, prefixes: Prefixes, after_id: str, limit: int) -> list[LocationRow]:
        query = {**has_prefixes("name_terms", prefixes), "_id": {"$gt": after_id}}
        return await find_all(self._locations, query, LocationRow, sort=BY_ID, limit=limit)

    async def _totals(self, pipeline: list[Document]) -> dict[str, TopicCount]:
        spelling = {"$top": {"sortBy": {"count": -1, "_id": 1}, "output": "$spelling"}}
        total = {"$group": {"_id": "$topic", "count": {"$sum": "$count"}, "spelling": spelling}}
        rows = await aggregate(self._counts, [*pipeline, total])
        return {row["_id"]: TopicCount(row["count"], row["spelling"]) for row in rows}
