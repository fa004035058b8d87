"""Knows a deleted account again by its `external_id`, of which only a keyed digest is kept."""

from dataclasses import dataclass

from domain.core.signing import Signer
from storage.identity.accounts import Account, AccountStore


@dataclass
class DeletedAccountIds:
    _accounts: AccountStore
    _signer: Signer

    def digest(self, external_id: str) -> str:
        return self._signer.digest("departed", external_id.encode()).hex()

    async def of(self, external_id: str) -> list[Account]:
        return await self._accounts.deleted_with(self.digest(external_id))
