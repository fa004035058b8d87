"""Reads that all see one moment, so that a check can compare rows while a server changes them."""

import asyncio
import contextlib
from collections.abc import AsyncIterator
from typing import Any, TypeVar

from pymongo.errors import PyMongoError

from storage.commands import aggregate, find_all, find_ids
from storage.mongo import BY_ID, Document, Mongo, Transaction

T = TypeVar("T")

_KEYS_PER_PAGE = 500
_WINDOW, _LASTING_SECONDS = "minSnapshotHistoryWindowInSeconds", 300


class Snapshot:
    """Its moment is that of its first read. MongoDB keeps it only so long, so each serves one page of work."""

    def __init__(self, mongo: Mongo, session: Transaction) -> None:
        self._db = mongo.db
        self._session = session

    async def named(self, collection: str, ids: list[str], record: type[T]) -> list[T]:
        return await self.find(collection, {"_id": {"$in": ids}}, record) if ids else []

    async def find(self, collection: str, query: Document, record: type[T], **options: Any) -> list[T]:
        return await find_all(self._db[collection], query, record, session=self._session, **options)

    async def tally(self, collection: str, query: Document, *by: str, of: str | int = 1) -> dict[Any, int]:
        """Counts or sums, by the value of one field or by a tuple of several."""
        key = f"${by[0]}" if len(by) == 1 else [f"${field}" for field in by]
        pipeline: list[Document] = [{"$match": query}, {"$group": {"_id": key, "total": {"$sum": of}}}]
        rows = await aggregate(self._db[collection], pipeline, session=self._session, allowDiskUse=True)
        return {row["_id"] if len(by) == 1 else tuple(row["_id"]): row["total"] for row in rows}

    async def stream(self, collection: str, pipeline: list[Document]) -> AsyncIterator[Document]:
        async with await self._db[collection].aggregate(pipeline, session=self._session) as rows:
            async for row in rows:
                yield row


@contextlib.asynccontextmanager
async def snapshot(mongo: Mongo) -> AsyncIterator[Snapshot]:
    async with mongo.client.start_session(snapshot=True) as session:
        yield Snapshot(mongo, session)


@contextlib.asynccontextmanager
async def lasting_snapshots(mongo: Mongo) -> AsyncIterator[None]:
    """Meanwhile MongoDB keeps them for its default five minutes, where that has been cut and this user may set it."""
    admin, usual, is_over = mongo.client.admin, None, asyncio.Event()

    async def lengthen() -> None:
        nonlocal usual
        with contextlib.suppress(PyMongoError):  # a router has no such parameter
            if (await admin.command({"getParameter": 1, _WINDOW: 1}))[_WINDOW] < _LASTING_SECONDS:
                usual = (await admin.command({"setParameter": 1, _WINDOW: _LASTING_SECONDS}))["was"]

    async def keep_long() -> None:
        """Another command that ends meanwhile shortens it again."""
        while not is_over.is_set():
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(is_over.wait(), 1)
            await lengthen()

    await lengthen()
    keeping = asyncio.create_task(keep_long())
    try:
        yield
    finally:
        is_over.set()
        await keeping
        if usual is not None:
            with contextlib.suppress(PyMongoError):
                await admin.command({"setParameter": 1, _WINDOW: usual})


class Keys:
    """The ids of a collection's rows, a page at a time."""

    def __init__(self, mongo: Mongo, collection: str) -> None:
        self._rows = mongo.db[collection]

    async def estimate(self) -> int:
        return await self._rows.estimated_document_count()

    async def pages(self) -> AsyncIterator[list[str]]:
        after = ""
        while ids := await find_ids(self._rows, {"_id": {"$gt": after}}, sort=BY_ID, limit=_KEYS_PER_PAGE):
            yield ids
            after = ids[-1]


class DerivedKeys(Keys):
    """The `_id`s that a pipeline gives, each once: for counters whose own rows may be missing."""

    def __init__(self, mongo: Mongo, collection: str, pipeline: list[Document]) -> None:
        super().__init__(mongo, collection)
        self._pipeline = [*pipeline, {"$group": {"_id": "$_id"}}]

    async def estimate(self) -> int:
        counted = await aggregate(self._rows, [*self._pipeline, {"$count": "keys"}], allowDiskUse=True)
        return counted[0]["keys"] if counted else 0

    async def pages(self) -> AsyncIterator[list[str]]:
        async with await self._rows.aggregate(self._pipeline, allowDiskUse=True, batchSize=_KEYS_PER_PAGE) as cursor:
            while rows := await cursor.to_list(_KEYS_PER_PAGE):
                yield [row["_id"] for row in rows]
