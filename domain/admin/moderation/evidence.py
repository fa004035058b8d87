"""Answers the questions of media about the copies that reports keep."""

from dataclasses import dataclass
from datetime import datetime

from domain.core import clock
from domain.media.hooks import Reach, file_reach, kept_as_evidence
from storage.admin.reports import KEPT_AFTER_REVIEW, ReportRow, ReportStore
from storage.identity.accounts import AccountStore
from storage.media.records import AttachmentRow


@dataclass
class Evidence:
    _reports: ReportStore
    _accounts: AccountStore

    @file_reach.handler
    async def reach(self, viewer_id: str, upload: AttachmentRow) -> Reach | None:
        """Staff may fetch a copy, unless the report is about them."""
        report = await self._report_of(upload)
        if report is None:
            return None
        viewer = await self._accounts.find("_id", viewer_id)
        return "private" if viewer and viewer.role is not None and viewer_id != report.subject_id else None

    @kept_as_evidence.handler
    async def kept_until(self, upload: AttachmentRow) -> datetime | None:
        report = await self._report_of(upload)
        return (report.expires_at or clock.now() + KEPT_AFTER_REVIEW) if report else None

    async def _report_of(self, upload: AttachmentRow) -> ReportRow | None:
        report = await self._reports.get(upload.report_id) if upload.report_id else None
        if report is None or (report.expires_at and report.expires_at <= clock.now()):
            return None
        return report if any(each.id == upload.id for each in report.media) else None
