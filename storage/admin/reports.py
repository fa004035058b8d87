"""`reports`: what people have reported, each with its own copy of the text and files as evidence."""

from datetime import datetime, timedelta
from typing import Literal

import msgspec
from msgspec.structs import replace

from storage.commands import find_all, find_one
from storage.media.attachments import AttachmentStore
from storage.media.records import NOBODY, MediaFacts
from storage.mongo import LONG_AGO, Document, Mongo, Transaction, new_id, to_document
from storage.rows import RowStore

TargetType = Literal["user", "message", "post", "comment", "story"]
Reason = Literal["spam", "harassment", "hate", "violence", "sexual", "self_harm", "impersonation", "illegal", "other"]
ReportStatus = Literal["open", "dismissed", "removed", "handled"]

KEPT_AFTER_REVIEW = timedelta(days=30)
_SCRUBBED_PER_STEP = 100


class ReportRow(msgspec.Struct, kw_only=True):
    id: str = msgspec.field(name="_id")
    reporter_id: str
    target_type: TargetType
    target_id: str
    subject_id: str  # whose content it is
    reason: Reason
    details: str | None
    text: str | None  # as the reporter saw it
    media: list[MediaFacts]  # its own copies
    created_at: datetime
    status: ReportStatus = "open"
    note: str | None = None
    resolved_by: str | None = None
    resolved_at: datetime | None = None
    expires_at: datetime | None = None
    custom: str | None = None  # as the reporter saw it


class ReportStore(RowStore[ReportRow]):
    def __init__(self, mongo: Mongo) -> None:
        super().__init__(mongo.db.reports, ReportRow)
        self._mongo = mongo
        self._uploads = AttachmentStore(mongo)

    async def add_within(self, transaction: Transaction, row: ReportRow) -> ReportRow:
        """Gives the reporter's open one instead, if that says and shows the same."""
        fields = "target_id", "reporter_id", "status", "reason", "details", "text", "custom"
        same = {name: getattr(row, name) for name in fields}
        same["$expr"] = {"$eq": ["$media.sha256", [each.sha256 for each in row.media]]}
        if earlier := await find_one(self._rows, {"$or": [{"_id": row.id}, same]}, ReportRow, session=transaction):
            return earlier
        copies = await self.copy_files_within(transaction, row, row.created_at)
        await self._rows.insert_one(to_document(replace(row, media=copies)), session=transaction)
        return row

    async def copy_files_within(self, transaction: Transaction, row: ReportRow, now: datetime) -> list[MediaFacts]:
        """Of those that still exist. The copies share the bytes, and outlive the originals."""
        copies = []
        for original in row.media:
            if source := await self._uploads.copying_within(transaction, original.id):
                copies.append(facts := replace(original, id=new_id()))
                copy = replace(source.copied(facts, NOBODY, now), report_id=row.id, review_at=now + KEPT_AFTER_REVIEW)
                await self._uploads.put_within(transaction, copy)
        return copies

    async def page(self, status: ReportStatus, past_id: str | None, limit: int) -> list[ReportRow]:
        """The open ones oldest first, and the others newest first."""
        order, beyond = (1, "$gt") if status == "open" else (-1, "$lt")
        query: Document = {"status": status} | ({"_id": {beyond: past_id}} if past_id else {})
        return await find_all(self._rows, query, ReportRow, sort=[("_id", order)], limit=limit)

    async def resolve(self, target_id: str, outcome: Document, overruled_id: str | None = None) -> None:
        """Closes the open ones, and gives the outcome to one more even if it is closed."""
        which = [{"status": "open"}, {"_id": overruled_id}]
        await self._rows.update_many({"target_id": target_id, "$or": which}, {"$set": outcome})

    async def scrub(self, user_id: str) -> None:
        """Erases the words of their own reports, and the copies in those about them that were dismissed."""
        dismissed: Document = {"subject_id": user_id, "status": "dismissed"}

        async def some(transaction: Transaction) -> bool:
            with_files: Document = {**dismissed, "media": {"$ne": []}}
            rows = await find_all(self._rows, with_files, ReportRow, limit=_SCRUBBED_PER_STEP, session=transaction)
            await self._uploads.review([each.id for row in rows for each in row.media], LONG_AGO, transaction)
            named = {"_id": {"$in": [row.id for row in rows]}}
            await self._rows.update_many(named, {"$set": {"media": []}}, session=transaction)
            return len(rows) == _SCRUBBED_PER_STEP

        while await self._mongo.transact(some):
            pass
        await self._rows.update_many(dismissed, {"$set": {"text": None, "custom": None}})
        await self._rows.update_many({"reporter_id": user_id}, {"$set": {"details": None}})
