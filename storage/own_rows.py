"""A person's rows in a collection, for their export and their erasure. A package lists its own in `account_data.py`."""

from collections.abc import AsyncIterator
from typing import NamedTuple

from storage.commands import delete_some, in_pages, update_all
from storage.mongo import Document, Mongo

KEY_PREFIX = ""  # as `OwnRows.owner`: `_id` begins with the person's id and a space
_ROWS_PER_STEP = 1000


class OwnRows(NamedTuple):
    collection: str
    owner: str  # the field that holds the person's id
    exported: Document = {}  # the fields are named, so that nothing of other people's comes along
    where: Document = {}

    def query(self, user_id: str) -> Document:
        if self.owner == KEY_PREFIX:
            return {"_id": {"$gt": f"{user_id} ", "$lt": f"{user_id}!"}} | self.where
        return {self.owner: user_id} | self.where


def fields(names: str, **renamed: str) -> Document:
    return {"_id": 0, **dict.fromkeys(names.split(), 1), **renamed}


class OwnRowStore:
    def __init__(self, mongo: Mongo) -> None:
        self._db = mongo.db

    def pages(self, user_id: str, rows: OwnRows) -> AsyncIterator[list[Document]]:
        return in_pages(self._db[rows.collection], rows.query(user_id), Document, projection=rows.exported)

    async def erase_some(self, user_id: str, rows: OwnRows) -> bool:
        """False once there are none."""
        return await delete_some(self._db[rows.collection], rows.query(user_id), _ROWS_PER_STEP)

    async def erase_field(self, user_id: str, rows: OwnRows, field: str) -> None:
        await update_all(self._db[rows.collection], rows.query(user_id), {"$unset": {field: True}})
