"""The commands of any store whose rows are read and written whole, by id."""

from collections.abc import Collection, Mapping
from typing import Generic, TypeVar

import msgspec

from storage.commands import delete_some, find_named, find_one
from storage.mongo import Collection as MongoCollection
from storage.mongo import Transaction, to_document, update_and_read

Row = TypeVar("Row", bound=msgspec.Struct)


class RowStore(Generic[Row]):
    def __init__(self, rows: MongoCollection, record: type[Row]) -> None:
        self._rows = rows
        self._record = record

    async def get(self, id: str, transaction: Transaction | None = None) -> Row | None:
        return await find_one(self._rows, {"_id": id}, self._record, session=transaction)

    async def named(self, ids: Collection[str], transaction: Transaction | None = None) -> dict[str, Row]:
        return await find_named(self._rows, ids, self._record, session=transaction)

    async def put_within(self, transaction: Transaction, row: Row) -> None:
        document = to_document(row)
        await self._rows.replace_one({"_id": document["_id"]}, document, upsert=True, session=transaction)

    async def count_within(self, transaction: Transaction, id: str, steps: Mapping[str, int]) -> Row | None:
        """The row after its counters have moved."""
        document = await update_and_read(self._rows, {"_id": id}, {"$inc": steps}, session=transaction)
        return None if document is None else msgspec.convert(document, self._record)

    async def remove_within(self, transaction: Transaction, id: str) -> bool:
        return (await self._rows.delete_one({"_id": id}, session=transaction)).deleted_count == 1

    async def erase_some(self, limit: int, **fields: object) -> bool:
        """Of the rows that have these fields. False once there are none."""
        return await delete_some(self._rows, fields, limit)
