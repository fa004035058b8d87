"""Erases and exports a person's reports."""

from dataclasses import dataclass

from domain.identity.hooks import ExportFiles, erase_account, export_account
from domain.identity.personal_data import PersonalData, jsonl_file
from storage.admin.account_data import REPORTS
from storage.admin.reports import ReportStore


@dataclass
class AdminAccountData:
    _data: PersonalData
    _reports: ReportStore

    @erase_account.handler
    async def scrub_reports(self, *, user_id: str) -> None:
        await self._reports.scrub(user_id)

    @export_account.handler
    async def export(self, user_id: str) -> ExportFiles:
        yield jsonl_file("reports", self._data.stored(user_id, REPORTS))
