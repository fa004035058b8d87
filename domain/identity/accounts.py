"""Loading and changing an account, with the errors that the API gives."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from domain.core.context import RequestContext
from domain.core.errors import ApiError
from domain.core.signing import Signer
from domain.identity.cards import no_such_user
from domain.identity.sessions import signed_out
from storage.errors import TakenError
from storage.identity.accounts import Account, AccountStore


async def load_account(accounts: AccountStore, user_id: str) -> Account:
    if account := await accounts.find("_id", user_id):
        return account
    raise no_such_user()


async def own_account(accounts: AccountStore, ctx: RequestContext) -> Account:
    if account := await accounts.find("_id", ctx.user_id):
        return account
    raise signed_out()


async def end_all_logins(accounts: AccountStore, user_id: str, **changes: Any) -> None:
    while not await accounts.end_logins(await load_account(accounts, user_id), **changes):
        pass  # its logins changed meanwhile


def taken(error: TakenError) -> ApiError:
    remedy = " Unless it has verified it, whoever does gets it." * (error.field in ("phone", "email"))
    return ApiError("conflict", f"Another account has this {error.field}.{remedy}", error.field)


@contextlib.contextmanager
def refusing_taken() -> Iterator[None]:
    try:
        yield
    except TakenError as error:
        raise taken(error) from None


@dataclass
class DeletedAccountIds:
    """Knows a deleted account again by its `external_id`, of which only a keyed digest is kept."""

    _accounts: AccountStore
    _signer: Signer

    def digest(self, external_id: str) -> str:
        return self._signer.digest("departed", external_id.encode()).hex()

    async def of(self, external_id: str) -> list[Account]:
        return await self._accounts.deleted_with(self.digest(external_id))
