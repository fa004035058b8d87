"""Exports a person's calls. None is erased: a call holds only their id, and is the others' history too."""

from dataclasses import dataclass

from domain.identity.hooks import ExportFiles, export_account
from domain.identity.personal_data import PersonalData, jsonl_file
from storage.calls.account_data import CALLS


@dataclass
class CallAccountData:
    _data: PersonalData

    @export_account.handler
    async def export(self, user_id: str) -> ExportFiles:
        shown = self._data.listed(user_id, "call.list", "calls")
        yield jsonl_file("calls", self._data.shown_then_stored(user_id, "call_id", CALLS, shown))
