"""What the writer of a lapsed lease left unfinished.

An entry's `stamp` is the number of its writer's lease followed by a batch count. The lease holds the stamp
up to which all is projected and announced, so what is left to do is one index range.
"""

from storage.chat.records import MembersEntry
from storage.commands import aggregate, find_all
from storage.mongo import Document, Mongo
from storage.node_leases import Lease

_BATCH_BITS = 39  # 17 years at 1,000 batches a second, for each of 16 million process starts


def first_stamp(number: int) -> int:
    return number << _BATCH_BITS


def writer_of(stamp: int) -> int:
    return stamp >> _BATCH_BITS


def _unfinished(lease: Lease) -> Document:
    """Until its first batch is finished, a lease's checkpoint is that of its node's earlier one, or zero."""
    return {"stamp": {"$gt": max(lease.checkpoint, first_stamp(lease.number)), "$lt": first_stamp(lease.number + 1)}}


class UnfinishedEntries:
    def __init__(self, mongo: Mongo) -> None:
        self._log = mongo.db.messages

    async def count(self, lease: Lease) -> int:
        return await self._log.count_documents(_unfinished(lease))

    async def heads(self, lease: Lease) -> dict[str, int]:
        pipeline = [{"$match": _unfinished(lease)}, {"$group": {"_id": "$chat_id", "seq": {"$max": "$seq"}}}]
        return {row["_id"]: row["seq"] for row in await aggregate(self._log, pipeline, allowDiskUse=True)}

    async def joins(self, lease: Lease) -> list[MembersEntry]:
        return await find_all(self._log, {**_unfinished(lease), "added": {"$exists": True}}, MembersEntry)
