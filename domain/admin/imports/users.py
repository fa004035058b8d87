"""Imports people. A bad field is left out, so that nobody loses their messages by it. A later import mends it."""

import asyncio
import contextlib
from array import array
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import argon2
import numpy as np
from msgspec.structs import replace

from domain.admin.imports.rows import UserRow, text_of
from domain.admin.imports.run import AT_ONCE, ROWS_PER_READ, ImportRun
from domain.core.batches import in_batches
from domain.core.errors import ApiError
from domain.core.text.folding import skeleton
from domain.core.text.lengths import label
from domain.identity import identifiers
from domain.identity.accounts import DeletedAccountIds, taken
from domain.identity.sign_in import MAX_DISPLAY_NAME, CreateUser, new_records
from domain.identity.users import name_terms
from storage.errors import TakenError
from storage.identity.accounts import Account, AccountStore
from storage.identity.public_names import holds_an_address
from storage.mongo import new_id

_ADDRESSES = "phone", "email"
_NAMES = "username", "display_name"
_UNIQUE = {"username": "username_key", "phone": "phone", "email": "email"}  # each with the field that holds its key
_CLAIM = np.dtype([("digest", "i8"), ("is_unverified", "i8"), ("line", "i8"), ("at", "i8")])


def _password_hash(row: UserRow) -> str:
    """One that a narrow column has cut short shows by the length of its last part."""
    given = text_of(row, "password_hash")
    with contextlib.suppress(argon2.exceptions.InvalidHashError):
        cost = argon2.extract_parameters(given)
        is_whole = given.isascii() and cost.salt_len >= 8 and cost.hash_len >= 16 and cost.hash_len % 4 == 0
        if is_whole and cost.memory_cost <= 256 * 1024 and cost.time_cost <= 16 and cost.parallelism <= 16:
            return given
    raise ApiError("invalid", "`password_hash` must be a whole Argon2 hash, of at most 256 MiB and 16 passes.")


def _display_name(typed: str) -> str | None:
    return None if holds_an_address(typed) else label(typed, MAX_DISPLAY_NAME, "display_name")


_READERS: dict[str, Callable[[UserRow, ImportRun], Any]] = {
    "username": lambda row, _: identifiers.new_username(text_of(row, "username")),
    "display_name": lambda row, _: _display_name(text_of(row, "display_name")),
    "phone": lambda row, _: identifiers.phone(text_of(row, "phone"), row.region and text_of(row, "region")),
    # Also one that mail cannot go to, by which its person may sign in.
    "email": lambda row, _: identifiers.one_form("email", identifiers.email_as_typed(text_of(row, "email"), "email")),
    "password_hash": lambda row, _: _password_hash(row),
    "created_at": lambda row, run: run.file.times.read(row.created_at),
}
_BITS = {name: 1 << at for at, name in enumerate(_READERS)}
_CREATE, _MEND = 1 << len(_BITS), 2 << len(_BITS)


def _value(run: ImportRun, row: UserRow, name: str) -> Any:
    return None if getattr(row, name) in (None, "") else _READERS[name](row, run)


def _mendable(account: Account) -> set[str]:
    """What an import left out, and its person has not set since."""
    is_set = {name: bool(getattr(account, name)) for name in (*_ADDRESSES, "password_hash")}
    is_set["username"] = not identifiers.is_random_username(account.username)
    return {name for name in account.unmended or () if not is_set.get(name)}


def _is_verified(row: UserRow, name: str) -> bool:
    return getattr(row, f"{name}_verified", None) is True


def _key(name: str, value: str) -> str:
    return skeleton(value) if name == "username" else value


def _shown_name(row: UserRow, fields: dict[str, Any]) -> str | None:
    """With no display name, it is the username as it was written, even if that cannot be a username."""
    if row.display_name is None and row.username is not None:
        with contextlib.suppress(ApiError):
            return _display_name(text_of(row, "username").removeprefix("@"))
    return fields.get("display_name")


def _account_fields(row: UserRow, fields: dict[str, Any]) -> dict[str, Any]:
    verified = {f"{name}_verified": _is_verified(row, name) for name in _ADDRESSES if name in fields}
    return {name: value for name, value in fields.items() if name not in _NAMES} | verified


class UserPlan:
    """What to do with each of the file's user rows. It is a few numbers for each, since there may be very many."""

    def __init__(self, run: ImportRun) -> None:
        self._run = run
        self.flags = bytearray()  # `_CREATE`, `_MEND`, and the bits of the fields to leave out
        self._claims = {name: array("q") for name in _UNIQUE}  # of each, as `_CLAIM`

    def leave_out(self, at: int, line: int, name: str, error: ApiError) -> None:
        self.flags[at] |= _BITS[name]
        self._run.report.refuse(line, ApiError(error.problem.code, error.problem.message, name), kept=True)

    def claim(self, at: int, row: UserRow, name: str, value: str, holder: Account | None) -> None:
        """A value that only one may have. Its holder keeps it, unless only this row has it verified."""
        if holder and (getattr(holder, f"{name}_verified", True) or not _is_verified(row, name)):
            self.leave_out(at, row.line, name, taken(TakenError(name)))
        else:
            self._claims[name].extend((hash(value), not _is_verified(row, name), row.line, at))

    def settle(self) -> None:
        """Of the rows that claim one value, the first gets it, and a verified one before the others."""
        for name in _UNIQUE:
            claims = np.sort(np.frombuffer(self._claims.pop(name), _CLAIM))
            winners = np.searchsorted(claims["digest"], claims["digest"])
            for lost in np.flatnonzero(winners != np.arange(len(claims))):
                error = ApiError("conflict", f"The user on line {claims['line'][winners[lost]]} has this {name}.")
                self.leave_out(int(claims["at"][lost]), int(claims["line"][lost]), name, error)


@dataclass
class UserImporter:
    _deleted_ids: DeletedAccountIds
    _accounts: AccountStore

    async def plan(self, run: ImportRun) -> UserPlan:
        """It also finds those whom chats and messages name: never by username, which a stranger may have taken."""
        plan = UserPlan(run)
        named = run.file.senders.keys() | {name for chat in run.file.chats for name in chat.members}
        for some in in_batches(enumerate(run.file.users()), ROWS_PER_READ):
            plan.flags += bytes(len(some))
            accounts, wanted = await self._find(run, [row.id for _, (row, _) in some]), []
            for at, (row, earlier) in some:
                with run.report.refusing(row.line):
                    wanted.append((at, row, self._read(run, plan, at, row, earlier, accounts.get(row.id))))
                    if row.id in named and not earlier:
                        run.user_ids[row.id] = accounts[row.id].id if row.id in accounts else new_id()
            for name, stored_as in _UNIQUE.items():
                claims = [(at, row, _key(name, fields[name])) for at, row, fields in wanted if name in fields]
                found = await self._accounts.find_many(stored_as, [key for *_, key in claims]) if claims else []
                holders = {getattr(account, stored_as): account for account in found}
                for at, row, key in claims:
                    plan.claim(at, row, name, key, holders.get(key))
        plan.settle()
        for names in in_batches(named - run.user_ids.keys(), ROWS_PER_READ):
            run.user_ids |= {account.id: account.id for account in await self._accounts.find_many("_id", names)}
            run.user_ids |= {name: account.id for name, account in (await self._find(run, names)).items()}
        return plan

    async def _find(self, run: ImportRun, names: list[str]) -> dict[str, Account]:
        """By the other system's ids. It notes those whose accounts have been deleted."""
        accounts = {each.external_id or "": each for each in await self._accounts.find_many("external_id", names)}
        for name, deleted in (await self._deleted_ids.among([n for n in names if n not in accounts])).items():
            run.deleted_ids[name] = {account.id for account in deleted}
        return accounts

    def _read(
        self, run: ImportRun, plan: UserPlan, at: int, row: UserRow, earlier: UserRow | None, account: Account | None
    ) -> dict[str, Any]:
        """The fields that are to be set."""
        if earlier and replace(row, line=earlier.line) != earlier:
            raise ApiError("invalid", f"The user on line {earlier.line} has this id too.", "id")
        run.require_not_deleted(row.id, "id")
        run.report.counts.users.existing += bool(account or earlier)
        run.report.counts.users.created += not (account or earlier)
        if earlier:
            return {}
        fields, settable = {}, _mendable(account) if account else _READERS.keys()
        for name in _READERS:
            try:
                if (value := _value(run, row, name)) and name in settable:
                    fields[name] = value
            except ApiError as error:
                plan.leave_out(at, row.line, name, error)
        plan.flags[at] |= _CREATE if not account else _MEND if fields else 0
        return fields

    async def store(self, run: ImportRun, plan: UserPlan) -> None:
        if not any(flags & (_CREATE | _MEND) for flags in plan.flags):
            return  # and the rows need not be read again
        due = ((at, row) for at, (row, _) in enumerate(run.file.users()) if plan.flags[at] & (_CREATE | _MEND))
        for some in in_batches(due, AT_ONCE):
            await asyncio.gather(*(self._store(run, plan, at, row) for at, row in some))

    async def _store(self, run: ImportRun, plan: UserPlan, at: int, row: UserRow) -> None:
        """Allows for what others have done since the plan was made."""
        while True:
            bad = [name for name, bit in _BITS.items() if plan.flags[at] & bit]
            fields = {name: value for name in _READERS if name not in bad and (value := _value(run, row, name))}
            try:
                return await (
                    self._create(run, row, fields, bad) if plan.flags[at] & _CREATE else self._mend(row, fields)
                )
            except TakenError as error:
                if plan.flags[at] & _CREATE and (account := await self._accounts.find("external_id", row.id)):
                    run.user_ids[row.id] = account.id
                    run.report.counts.users.created -= 1
                    run.report.counts.users.existing += 1
                    return None
                if error.field not in fields:
                    raise
                plan.leave_out(at, row.line, error.field, taken(error))

    async def _create(self, run: ImportRun, row: UserRow, fields: dict[str, Any], bad: list[str]) -> None:
        username = fields.get("username") or identifiers.random_username()
        request = CreateUser(username=username, display_name=_shown_name(row, fields), external_id=row.id)
        account, profile = new_records(run.user_ids.get(row.id) or new_id(), request)
        await self._accounts.create(
            replace(account, unmended=bad or None, **_account_fields(row, fields)), profile, None
        )

    async def _mend(self, row: UserRow, given: dict[str, Any]) -> None:
        account = await self._accounts.find("external_id", row.id)
        if not (account and (profile := await self._accounts.profile(account.id))):
            return
        mendable = _mendable(account)
        fields = {name: value for name, value in given.items() if name in mendable}
        names = {"username": fields["username"]} if "username" in fields else {}
        if identifiers.lower_case(profile.display_name) == account.username and fields.keys() & _NAMES:
            names["display_name"] = _shown_name(row, given) or names.get("username", account.username)
        if names:
            await self._accounts.update_profile(account.id, names, name_terms, (), skeleton(names.get("username", "")))
        unmended = sorted(mendable - fields.keys()) or None
        await self._accounts.update_account(account.id, _account_fields(row, fields) | {"unmended": unmended})
