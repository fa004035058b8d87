"""`reports`."""

from datetime import datetime
from typing import Literal

import msgspec

from storage.commands import find_all, find_one
from storage.media.records import MediaFacts
from storage.mongo import Document, Mongo, Transaction, to_document

TargetType = Literal["user", "message", "post", "comment", "story"]
Reason = Literal["spam", "harassment", "hate", "violence", "sexual", "self_harm", "impersonation", "illegal", "other"]
ReportStatus = Literal["open", "dismissed", "removed", "handled"]


class ReportRow(msgspec.Struct, kw_only=True):
    id: str = msgspec.field(name="_id")
    reporter_id: str
    target_type: TargetType
    target_id: str
    subject_id: str  # whose content it is
    reason: Reason
    details: str | None
    text: str | None  # as the reporter saw it
    media: list[MediaFacts]
    created_at: datetime
    status: ReportStatus = "open"
    note: str | None = None
    resolved_by: str | None = None
    resolved_at: datetime | None = None
    expires_at: datetime | None = None


class ReportStore:
    def __init__(self, mongo: Mongo) -> None:
        self._reports = mongo.db.reports

    async def get(self, report_id: str) -> ReportRow | None:
        return await find_one(self._reports, {"_id": report_id}, ReportRow)

    async def add_within(self, transaction: Transaction, row: ReportRow) -> ReportRow:
        """Gives the reporter's open one on the same target instead, if there is one."""
        same = {"target_id": row.target_id, "reporter_id": row.reporter_id, "status": "open"}
        if earlier := await find_one(self._reports, {"$or": [{"_id": row.id}, same]}, ReportRow, session=transaction):
            return earlier
        await self._reports.insert_one(to_document(row), session=transaction)
        return row

    async def page(self, status: ReportStatus, past_id: str | None, limit: int) -> list[ReportRow]:
        """The open ones oldest first, and the others newest first."""
        order, beyond = (1, "$gt") if status == "open" else (-1, "$lt")
        query: Document = {"status": status} | ({"_id": {beyond: past_id}} if past_id else {})
        return await find_all(self._reports, query, ReportRow, sort=[("_id", order)], limit=limit)

    async def resolve(self, target_id: str, outcome: Document) -> None:
        await self._reports.update_many({"target_id": target_id, "status": "open"}, {"$set": outcome})

    async def is_open_on(self, subject_id: str, media_id: str) -> bool:
        query = {"subject_id": subject_id, "status": "open", "media.id": media_id}
        return await self._reports.find_one(query, {"_id": 1}) is not None

    async def scrub(self, user_id: str) -> None:
        await self._reports.update_many({"subject_id": user_id}, {"$set": {"text": None, "media": [], "details": None}})
        await self._reports.update_many({"reporter_id": user_id}, {"$set": {"details": None}})
