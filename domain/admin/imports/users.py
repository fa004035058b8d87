"""Imports people. A bad field is left out, so that nobody loses their messages by it. A later import mends it."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import argon2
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


def _password_hash(row: UserRow) -> str:
    given = text_of(row, "password_hash")
    try:
        cost = argon2.extract_parameters(given)
        if given.isascii() and cost.memory_cost <= 256 * 1024 and cost.time_cost <= 16 and cost.parallelism <= 16:
            return given
    except argon2.exceptions.InvalidHashError:
        pass
    raise ApiError("invalid", "`password_hash` must be Argon2, of at most 256 MiB and 16 passes.", "password_hash")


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


def _mendable(account: Account) -> set[str]:
    """What an import left out, and its person has not set since."""
    is_set = {name: bool(getattr(account, name)) for name in (*_ADDRESSES, "password_hash")}
    is_set["username"] = not identifiers.is_random_username(account.username)
    return {name for name in account.unmended or () if not is_set.get(name)}


@dataclass
class PlannedUser:
    row: UserRow
    account: Account | None  # if there is one already
    fields: dict[str, Any] = field(default_factory=dict)  # that are to be set
    bad: list[str] = field(default_factory=list)

    def leave_out(self, run: ImportRun, name: str, error: ApiError) -> None:
        self.fields.pop(name, None)
        self.bad.append(name)
        run.report.refuse(self.row.line, ApiError(error.problem.code, error.problem.message, name), kept=True)

    def is_verified(self, name: str) -> bool:
        return getattr(self.row, f"{name}_verified", None) is True

    @property
    def shown_name(self) -> str | None:
        """Without a display name, the username as it was written, even if it cannot be one."""
        written = self.row.username.removeprefix("@")[:MAX_DISPLAY_NAME] if isinstance(self.row.username, str) else ""
        return self.fields.get("display_name") or _display_name(written)

    def account_fields(self, names: set[str]) -> dict[str, Any]:
        fields = {name: self.fields[name] for name in self.fields.keys() & names - set(_NAMES)}
        return fields | {f"{name}_verified": self.is_verified(name) for name in _ADDRESSES if name in fields}


@dataclass
class UserImporter:
    _deleted_ids: DeletedAccountIds
    _accounts: AccountStore

    async def plan(self, run: ImportRun) -> list[PlannedUser]:
        first: dict[str, UserRow] = {}
        for row in run.file.users:
            if (earlier := first.setdefault(row.id, row)) is row:
                continue
            if replace(row, line=earlier.line) == earlier:
                run.report.counts.users.existing += 1
            else:
                run.report.refuse(
                    row.line, ApiError("invalid", f"The user on line {earlier.line} has this id too.", "id")
                )
        accounts, users = await self._find(run, set(first)), list[PlannedUser]()
        for rows in in_batches(list(first.values()), ROWS_PER_READ):
            users += filter(None, (self._read(run, row, accounts.get(row.id)) for row in rows))
            await asyncio.sleep(0)
        for name in ("username", *_ADDRESSES):
            await self._settle(run, name, [user for user in users if name in user.fields])
        return users

    async def _find(self, run: ImportRun, listed: set[str]) -> dict[str, Account]:
        """By the other system's id, else by Hubbub's. Never by username, which a stranger may have taken."""
        names = listed | run.file.senders.keys() | {name for chat in run.file.chats for name in chat.members}
        accounts: dict[str, Account] = {}
        for some in in_batches(list(names), ROWS_PER_READ):
            accounts |= {each.external_id or "": each for each in await self._accounts.find_many("external_id", some)}
            if others := [name for name in some if name not in accounts and name not in listed]:
                accounts |= {each.id: each for each in await self._accounts.find_many("_id", others)}
            for name, deleted in (await self._deleted_ids.among([n for n in some if n not in accounts])).items():
                run.deleted_ids[name] = {account.id for account in deleted}
        run.user_ids = {name: account.id for name, account in accounts.items()}
        run.user_ids |= {name: new_id() for name in listed - accounts.keys() - run.deleted_ids.keys()}
        return accounts

    def _read(self, run: ImportRun, row: UserRow, account: Account | None) -> PlannedUser | None:
        with run.report.refusing(row.line):
            run.user_id(row.id, "id")
            user = PlannedUser(row, account)
            for name, read in _READERS.items():
                try:
                    value = None if getattr(row, name) in (None, "") else read(row, run)
                except ApiError as error:
                    user.leave_out(run, name, error)
                else:
                    user.fields |= {name: value} if value and (not account or name in _mendable(account)) else {}
            run.report.counts.users.existing += account is not None
            run.report.counts.users.created += account is None
            return user
        return None

    async def _settle(self, run: ImportRun, name: str, users: list[PlannedUser]) -> None:
        """Who gets a value that only one may have: its holder, then who has verified it, and then the first row."""
        stored_as, key_of = ("username_key", skeleton) if name == "username" else (name, str)
        lines: dict[str, int] = {}
        for some in in_batches(sorted(users, key=lambda user: not user.is_verified(name)), ROWS_PER_READ):
            keys = [key_of(user.fields[name]) for user in some]
            holders = {getattr(each, stored_as): each for each in await self._accounts.find_many(stored_as, keys)}
            for user, key in zip(some, keys, strict=True):
                holder = holders.get(key)
                if holder and (getattr(holder, f"{name}_verified", True) or not user.is_verified(name)):
                    user.leave_out(run, name, taken(TakenError(name)))
                elif (line := lines.setdefault(key, user.row.line)) != user.row.line:
                    user.leave_out(run, name, ApiError("conflict", f"The user on line {line} has this {name}."))

    async def store(self, run: ImportRun, users: list[PlannedUser]) -> None:
        for some in in_batches([user for user in users if user.fields or not user.account], AT_ONCE):
            await asyncio.gather(*(self._store(run, user) for user in some))

    async def _store(self, run: ImportRun, user: PlannedUser) -> None:
        """Allows for what others have done since the plan was made."""
        while True:
            try:
                return await (self._mend(user, user.account.id) if user.account else self._create(run, user))
            except TakenError as error:
                if not user.account and (account := await self._accounts.find("external_id", user.row.id)):
                    run.user_ids[user.row.id] = account.id
                    run.report.counts.users.created -= 1
                    run.report.counts.users.existing += 1
                    return None
                if error.field not in user.fields:
                    raise
                user.leave_out(run, error.field, taken(error))

    async def _create(self, run: ImportRun, user: PlannedUser) -> None:
        username = user.fields.get("username") or identifiers.random_username()
        request = CreateUser(username=username, display_name=user.shown_name, external_id=user.row.id)
        account, profile = new_records(run.user_ids[user.row.id], request)
        account = replace(account, unmended=user.bad or None, **user.account_fields(set(_READERS)))
        await self._accounts.create(account, profile, None)

    async def _mend(self, user: PlannedUser, user_id: str) -> None:
        account, profile = await self._accounts.find("_id", user_id), await self._accounts.profile(user_id)
        if not (account and profile):
            return
        mendable = _mendable(account)
        names = {"username": user.fields["username"]} if "username" in mendable & user.fields.keys() else {}
        if identifiers.lower_case(profile.display_name) == account.username and user.fields.keys() & _NAMES:
            names["display_name"] = user.shown_name or profile.display_name
        if names:
            await self._accounts.update_profile(user_id, names, name_terms, (), skeleton(names.get("username", "")))
        unmended = sorted(mendable - user.fields.keys()) or None
        await self._accounts.update_account(user_id, user.account_fields(mendable) | {"unmended": unmended})
