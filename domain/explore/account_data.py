"""Erases and exports what a person did with posts."""

from dataclasses import dataclass

from domain.core.jobs import Unfinished
from domain.explore.recorder import EngagementRecorder
from domain.identity.hooks import ExportFiles, erase_account, export_account
from domain.identity.personal_data import Pages, PersonalData, jsonl_file
from storage.explore.account_data import ENGAGEMENTS
from storage.explore.engagements import EngagementStore, Signal


@dataclass
class ExploreAccountData:
    _data: PersonalData
    _engagements: EngagementStore
    _recorder: EngagementRecorder

    @erase_account.handler
    async def erase_rows(self, *, user_id: str) -> Unfinished | None:
        return await self._data.erase(user_id, ENGAGEMENTS)

    @export_account.handler
    async def export(self, user_id: str) -> ExportFiles:
        yield jsonl_file("engagement", self._engagement(user_id))

    async def _engagement(self, user_id: str) -> Pages:
        await self._recorder.flush_for(user_id)
        async for rows in self._engagements.all_of(user_id):
            yield [
                {
                    "post_id": row.post_id,
                    "at": row.at,
                    "attention": row.attention,
                    "did": [str(each.name).lower() for each in Signal(row.signals)],
                }
                for row in rows
            ]
