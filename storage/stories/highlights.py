"""`highlights`: named lists of a person's stories that stay on their profile."""

from datetime import datetime

import msgspec

from storage.commands import find_all, find_one
from storage.mongo import Mongo, Transaction, to_document


class HighlightRow(msgspec.Struct):
    id: str = msgspec.field(name="_id")
    owner_id: str
    title: str
    story_ids: list[str]
    created_at: datetime


class HighlightStore:
    def __init__(self, mongo: Mongo) -> None:
        self._highlights = mongo.db.highlights

    async def get(self, highlight_id: str, transaction: Transaction | None = None) -> HighlightRow | None:
        return await find_one(self._highlights, {"_id": highlight_id}, HighlightRow, session=transaction)

    async def owned_by(self, owner_id: str, transaction: Transaction | None = None) -> list[HighlightRow]:
        """Newest first."""
        order = [("created_at", -1), ("_id", -1)]
        return await find_all(self._highlights, {"owner_id": owner_id}, HighlightRow, sort=order, session=transaction)

    async def put_within(self, transaction: Transaction, row: HighlightRow) -> None:
        await self._highlights.replace_one({"_id": row.id}, to_document(row), upsert=True, session=transaction)

    async def remove_within(self, transaction: Transaction, highlight_id: str) -> None:
        await self._highlights.delete_one({"_id": highlight_id}, session=transaction)
