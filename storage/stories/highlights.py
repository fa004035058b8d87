"""`highlights`: named lists of a person's stories that stay on their profile."""

from datetime import datetime

import msgspec

from storage.commands import find_newest
from storage.mongo import Mongo, Transaction
from storage.rows import RowStore


class HighlightRow(msgspec.Struct):
    id: str = msgspec.field(name="_id")
    owner_id: str
    title: str
    story_ids: list[str]
    created_at: datetime


class HighlightStore(RowStore[HighlightRow]):
    def __init__(self, mongo: Mongo) -> None:
        super().__init__(mongo.db.highlights, HighlightRow)

    async def owned_by(self, owner_id: str, transaction: Transaction | None = None) -> list[HighlightRow]:
        """Newest first."""
        return await find_newest(self._rows, {"owner_id": owner_id}, HighlightRow, None, session=transaction)
