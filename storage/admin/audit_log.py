"""`audit_log`: a row for each change that a moderator or admin has asked for."""

from datetime import datetime

import msgspec

from storage.commands import find_all
from storage.mongo import Document, Mongo, to_document


class AuditRow(msgspec.Struct):
    id: str = msgspec.field(name="_id")
    actor_id: str | None  # None for the admin key
    address: str
    operation: str
    fields: dict[str, str]
    outcome: str
    at: datetime
    expires_at: datetime
    as_user_id: str | None = None
    request_id: str | None = None


class AuditStore:
    def __init__(self, mongo: Mongo) -> None:
        self._log = mongo.db.audit_log

    async def add(self, row: AuditRow) -> None:
        await self._log.insert_one(to_document(row))

    async def conclude(self, row_id: str, outcome: str) -> None:
        await self._log.update_one({"_id": row_id}, {"$set": {"outcome": outcome}})

    async def newest(self, before_id: str | None, limit: int) -> list[AuditRow]:
        query: Document = {"_id": {"$lt": before_id}} if before_id else {}
        return await find_all(self._log, query, AuditRow, sort=[("_id", -1)], limit=limit)
