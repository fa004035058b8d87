"""The leases of processes that append to the log, and what a lapsed one left unfinished.

An entry's `stamp` is its writer's number followed by a batch count. A writer's row holds the stamp
up to which all is projected and announced, so what is left to do is one index range.
"""

import msgspec
from pymongo import ReturnDocument

from storage.chat.records import MembersEntry
from storage.commands import aggregate, find_all
from storage.mongo import Document, Mongo, from_now

_BATCH_BITS = 39  # 17 years at 1,000 batches a second, for each of 16 million process starts


class Writer(msgspec.Struct):
    number: int = msgspec.field(name="_id")
    checkpoint: int
    repaired_entries: int = 0
    silent_seconds: float = 0


def first_stamp(number: int) -> int:
    return number << _BATCH_BITS


def writer_of(stamp: int) -> int:
    return stamp >> _BATCH_BITS


def _unfinished(writer: Writer) -> Document:
    return {"stamp": {"$gt": writer.checkpoint, "$lt": first_stamp(writer.number + 1)}}


class WriterStore:
    def __init__(self, mongo: Mongo) -> None:
        self._meta = mongo.db.meta
        self._writers = mongo.db.log_writers
        self._log = mongo.db.messages

    async def next_number(self) -> int:
        counter = await self._meta.find_one_and_update(
            {"_id": "log_writers"}, {"$inc": {"count": 1}}, upsert=True, return_document=ReturnDocument.AFTER
        )
        assert counter is not None
        return int(counter["count"])

    async def renew(self, number: int, checkpoint: int, seconds: float) -> None:
        lease = {
            "checkpoint": checkpoint,
            "renewed_at": "$$NOW",
            "lease_until": from_now(seconds),
            "repaired_entries": 0,
        }
        await self._writers.update_one({"_id": number}, [{"$set": lease}], upsert=True)

    async def retire(self, writer: Writer) -> None:
        await self._writers.delete_one({"_id": writer.number, "checkpoint": {"$lte": writer.checkpoint}})

    async def claim_lapsed(self, seconds: float) -> Writer | None:
        """Take a lapsed writer for `seconds`; if this process dies too, another then takes it."""
        silence = {"$divide": [{"$subtract": ["$$NOW", "$renewed_at"]}, 1000]}
        row = await self._writers.find_one_and_update(
            {"$expr": {"$lt": ["$lease_until", "$$NOW"]}},
            [{"$set": {"lease_until": from_now(seconds), "silent_seconds": silence}}],
            sort=[("lease_until", 1)],
            return_document=ReturnDocument.AFTER,
        )
        return None if row is None else msgspec.convert(row, Writer)

    async def count_unfinished(self, writer: Writer) -> int:
        return await self._log.count_documents(_unfinished(writer))

    async def unfinished_heads(self, writer: Writer) -> dict[str, int]:
        pipeline = [{"$match": _unfinished(writer)}, {"$group": {"_id": "$chat_id", "seq": {"$max": "$seq"}}}]
        return {row["_id"]: row["seq"] for row in await aggregate(self._log, pipeline)}

    async def unfinished_joins(self, writer: Writer) -> list[MembersEntry]:
        return await find_all(self._log, {**_unfinished(writer), "added": {"$exists": True}}, MembersEntry)

    async def note_repaired(self, writer: Writer, entries: int) -> None:
        same_lapse = {"_id": writer.number, "checkpoint": writer.checkpoint}
        await self._writers.update_one(same_lapse, {"$set": {"repaired_entries": entries}})
