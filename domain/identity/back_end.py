"""Answers what the core asks of accounts for the app's back end: who is an admin, and people's external ids."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from domain.core.back_end import is_admin
from domain.core.external_ids import external_ids_of, ids_known_as
from domain.core.id_fields import Named
from storage.identity.accounts import AccountStore


@dataclass
class AccountsForBackEnd:
    _accounts: AccountStore

    @is_admin.handler
    async def has_role(self, user_id: str) -> bool:
        account = await self._accounts.find("_id", user_id)
        return account is not None and account.role == "admin"

    @ids_known_as.handler
    async def user_ids(
        self, named: Named, external_ids: Collection[str], viewer_id: str | None
    ) -> Mapping[str, str] | None:
        """For a person it reads their own account alone, so that not even its time tells of another's."""
        if named != "user":
            return None
        field, values = ("external_id", external_ids) if viewer_id is None else ("_id", [viewer_id])
        return {external_id: id for id, external_id in (await self._accounts.external_ids(field, values)).items()}

    @external_ids_of.handler
    async def external_ids(self, named: Named, ids: Collection[str]) -> Mapping[str, str] | None:
        return await self._accounts.external_ids("_id", ids) if named == "user" else None
