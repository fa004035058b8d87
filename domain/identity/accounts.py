"""Loading and changing an account, with the errors that the API gives."""

import contextlib
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

from domain.core import clock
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


def require_good_standing(account: Account) -> None:
    if account.banned:
        raise ApiError("forbidden", "This account is banned.")
    if until := account.suspension_end(clock.now()):
        raise ApiError("forbidden", f"This account is suspended until {until:%Y-%m-%d %H:%M} UTC.")


def require_no_takeover(ctx: RequestContext, account: Account) -> None:
    """Or an admin could keep another's power after losing their own, under the other's name."""
    if account.role and ctx.viewer and ctx.user_id != account.id:
        raise ApiError("forbidden", "Only the admin key may act as a moderator or admin, or change how they sign in.")


async def end_all_logins(accounts: AccountStore, user_id: str, **changes: Any) -> None:
    while not await accounts.end_logins(await load_account(accounts, user_id), **changes):
        pass  # its logins changed meanwhile


def taken(error: TakenError) -> ApiError:
    remedy = " Unless it has verified it, whoever does gets it." * (error.field in ("phone", "email"))
    remedy += " Names that look alike, or differ only in accents, count as one." * (error.field == "username")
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

    async def among(self, external_ids: Collection[str]) -> dict[str, list[Account]]:
        by_digest, found = {self.digest(each): each for each in external_ids}, dict[str, list[Account]]()
        for account in await self._accounts.deleted_with(by_digest):
            found.setdefault(by_digest[account.departed_as or ""], []).append(account)
        return found
