"""Gives the open reports of format 7, which named the reported files, copies of their own."""

from functools import partial

from storage import clock
from storage.admin.reports import ReportRow, ReportStore
from storage.commands import find_ids, find_one
from storage.media.attachments import AttachmentStore
from storage.mongo import Mongo, Transaction, to_document

_REPORTS_PER_STEP = 500


async def upgrade(mongo: Mongo) -> None:
    past_id = ""
    while True:
        query = {"status": "open", "_id": {"$gt": past_id}, "media": {"$ne": []}}
        if not (ids := await find_ids(mongo.db.reports, query, sort=[("_id", 1)], limit=_REPORTS_PER_STEP)):
            return
        for report_id in ids:
            await mongo.transact(partial(_copy_files, mongo, report_id))
        past_id = ids[-1]


async def _copy_files(mongo: Mongo, report_id: str, transaction: Transaction) -> None:
    row = await find_one(mongo.db.reports, {"_id": report_id}, ReportRow, session=transaction)
    files = await AttachmentStore(mongo).named([each.id for each in row.media] if row else [], transaction)
    if row and not any(file.report_id for file in files.values()):
        copies = list(map(to_document, await ReportStore(mongo).copy_files_within(transaction, row, clock.now())))
        await mongo.db.reports.update_one({"_id": report_id}, {"$set": {"media": copies}}, session=transaction)
