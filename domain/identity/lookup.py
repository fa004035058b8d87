"""Finds the account that someone means by what they typed.

Accounts from before usernames were folded, and domains brought to one form, may differ only in spelling. So the very
spelling goes first, and another finds an account only if it leaves no doubt.
"""

from collections.abc import Collection, Iterable

from domain.core.text.folding import fold, skeleton
from domain.identity import identifiers
from storage.identity.accounts import Account, AccountStore


def meant_by(names: Iterable[str], accounts: Collection[Account]) -> dict[str, Account]:
    """By name, for those that mean one of these accounts."""
    spelt, folded = {account.username: account for account in accounts}, dict[str, list[Account]]()
    for account in accounts:
        folded.setdefault(fold(account.username), []).append(account)
    meant = {}
    for name in names if accounts else ():
        alike = folded.get(fold(name), [])
        if found := alike[0] if len(alike) == 1 else spelt.get(identifiers.lower_case(name)):
            meant[name] = found
    return meant


async def accounts_named(accounts: AccountStore, names: Collection[str]) -> dict[str, Account]:
    spellings, keys = set(map(identifiers.lower_case, names)), set(map(skeleton, names))
    return meant_by(names, await accounts.with_usernames(spellings, keys) if names else [])


async def find_account(accounts: AccountStore, field: str, value: str) -> Account | None:
    """Takes what `identifiers.login` gives."""
    if field == "username":
        return (await accounts_named(accounts, [value])).get(value)
    found = await accounts.find_many(field, {value, identifiers.one_form(field, value)})
    return min(found, key=lambda account: getattr(account, field) != value, default=None)
