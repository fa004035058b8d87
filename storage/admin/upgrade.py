"""Gives the open reports of format 7, which named the reported files, copies of their own."""

from functools import partial

from storage import clock
from storage.admin.reports import ReportRow, ReportStore
from storage.commands import find_one, in_pages
from storage.media.attachments import AttachmentStore
from storage.mongo import Document, Mongo, Transaction, to_document


async def upgrade(mongo: Mongo) -> None:
    with_files = {"status": "open", "media": {"$ne": []}}
    async for reports in in_pages(mongo.db.reports, with_files, Document, projection=("_id",)):
        for report in reports:
            await mongo.transact(partial(_copy_files, mongo, report["_id"]))


async def _copy_files(mongo: Mongo, report_id: str, transaction: Transaction) -> None:
    row = await find_one(mongo.db.reports, {"_id": report_id}, ReportRow, session=transaction)
    files = await AttachmentStore(mongo).named([each.id for each in row.media] if row else [], transaction)
    if row and not any(file.report_id for file in files.values()):
        copies = list(map(to_document, await ReportStore(mongo).copy_files_within(transaction, row, clock.now())))
        await mongo.db.reports.update_one({"_id": report_id}, {"$set": {"media": copies}}, session=transaction)
