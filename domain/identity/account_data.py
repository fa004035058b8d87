"""Erases and exports a person's account and logins."""

from dataclasses import dataclass

from domain.core import clock
from domain.core.jobs import Unfinished
from domain.identity.hooks import ExportFiles, erase_account, export_account
from domain.identity.personal_data import PersonalData, json_file, jsonl_file
from domain.identity.sessions import signed_out
from domain.identity.users import as_owner_sees
from storage.daily_counts import ACTIVE_DAYS
from storage.identity.account_data import IDEMPOTENCY_KEYS, PROFILE, SIGN_IN_ROWS
from storage.identity.accounts import AccountStore


@dataclass
class IdentityAccountData:
    _data: PersonalData
    _accounts: AccountStore

    @erase_account.handler
    async def erase_rows(self, *, user_id: str) -> Unfinished | None:
        """The deletion has blanked the account. These are what requests and closing sockets have written since."""
        await self._data.erase_field(user_id, PROFILE, "last_seen_at")
        return await self._data.erase(user_id, *SIGN_IN_ROWS, IDEMPOTENCY_KEYS, ACTIVE_DAYS)

    @export_account.handler
    async def export(self, user_id: str) -> ExportFiles:
        account, profile = await self._accounts.find("_id", user_id), await self._accounts.profile(user_id)
        if not (account and profile):
            raise signed_out()
        yield json_file("profile", as_owner_sees(profile, account, clock.now().date()))
        facts = {"created_at": account.created_at, "external_id": account.external_id}
        yield json_file("account", facts | {"last_seen_at": profile.last_seen_at})
        yield jsonl_file("logins", self._data.listed(user_id, "auth.login.list", "logins"))
