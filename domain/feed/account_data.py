"""Erases a person's feed. It is not exported, since it holds only other people's posts."""

from dataclasses import dataclass

from domain.core.jobs import Unfinished
from domain.identity.hooks import erase_account
from domain.identity.personal_data import PersonalData
from storage.feed.account_data import FEED_ENTRIES


@dataclass
class FeedAccountData:
    _data: PersonalData

    @erase_account.handler
    async def erase_rows(self, *, user_id: str) -> Unfinished | None:
        return await self._data.erase(user_id, FEED_ENTRIES)
