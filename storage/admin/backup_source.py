"""Reads a whole database for a backup, whatever its collections are."""

import asyncio
import time
from collections.abc import AsyncIterator
from typing import Any

import bson
from bson import Timestamp, json_util
from bson.codec_options import CodecOptions
from bson.raw_bson import RawBSONDocument
from pymongo.errors import OperationFailure

from storage.errors import StartupError
from storage.mongo import BY_ID, Mongo, new_id

Moment = Timestamp
RawRow = RawBSONDocument

RAW = CodecOptions(document_class=RawBSONDocument)
OWN_COLLECTIONS = {"type": "collection", "name": {"$not": {"$regex": r"^system\."}}}
_SNAPSHOT_IS_GONE = 239, 246, 286
_ROWS_PER_BATCH = 10_000
_CLOCK_SECONDS = 60


class MomentPassedError(Exception):
    """MongoDB no longer has the snapshot. It keeps each for five minutes by default."""


def _count(batch: bytes) -> int:
    count = at = 0
    while at < len(batch):
        count, at = count + 1, at + int.from_bytes(batch[at : at + 4], "little")
    return count


def as_changes(ids: list[Any], rows: list[RawRow]) -> bytes:
    """The ids to forget, and then the rows that take their places."""
    return bson.encode({"forget": ids}) + b"".join(bson.encode({"row": row}) for row in rows)


class BackupSource:
    def __init__(self, mongo: Mongo) -> None:
        self._client = mongo.client
        self._db = mongo.db

    async def format(self) -> int | None:
        deployment = await self._db.meta.find_one({"_id": "deployment"})
        return deployment["version"] if deployment else None

    async def mark(self) -> Moment:
        """Makes a change, and gives its moment. Every read that came before saw no later state."""
        deadline = time.monotonic() + _CLOCK_SECONDS
        async with self._client.start_session() as session:
            while time.monotonic() < deadline:
                change = [{"$set": {"mark": new_id(), "at": "$$NOW"}}]
                await self._db.meta.update_one({"_id": "backup"}, change, upsert=True, session=session)
                if session.operation_time:
                    return session.operation_time
                await asyncio.sleep(0.2)  # a member that has just started gives no times until it can sign them
        raise StartupError("MongoDB gives no cluster time, which a backup needs. See its log.")

    async def collections(self) -> list[str]:
        return sorted(await self._db.list_collection_names(filter=OWN_COLLECTIONS))

    async def estimate_rows(self, collections: list[str]) -> int:
        return sum([await self._db[name].estimated_document_count() for name in collections])

    async def scan(self, collection: str, after: Moment) -> AsyncIterator[tuple[bytes, int]]:
        """Batches of BSON, and how many rows each has. A row that changes meanwhile may be in any state, or absent."""
        async with self._client.start_session(causal_consistency=True) as session:
            session.advance_operation_time(after)
            # By `_id`, so that a row which is removed and stored again cannot come twice.
            batches = self._db[collection].find_raw_batches(sort=BY_ID, batch_size=_ROWS_PER_BATCH, session=session)
            async with batches:
                async for batch in batches:
                    assert isinstance(batch, bytes)
                    yield batch, _count(batch)

    async def rows(self, collection: str, ids: list[Any], moment: Moment, *, exactly: bool) -> list[RawRow]:
        """As of the moment, or else of any time since."""
        concern = (
            {"level": "snapshot", "atClusterTime": moment}
            if exactly
            else {"level": "majority", "afterClusterTime": moment}
        )
        find = {"find": collection, "filter": {"_id": {"$in": ids}}, "batchSize": len(ids) + 1, "readConcern": concern}
        try:
            cursor = await self._db.with_options(RAW).cursor_command(find, codec_options=RAW)
            return await cursor.to_list()
        except OperationFailure as error:
            if exactly and error.code in _SNAPSHOT_IS_GONE:
                raise MomentPassedError from None
            raise

    async def indexes(self) -> bytes:
        """Each collection's, as JSON."""
        listed = {
            name: [index async for index in await self._db[name].list_indexes() if index["name"] != "_id_"]
            for name in await self.collections()
        }
        return json_util.dumps(listed, indent=1).encode()
