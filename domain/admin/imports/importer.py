"""Imports users and chat history from another system. Safe to repeat, also after a crash."""

import asyncio
from dataclasses import dataclass

from domain.admin.imports.chats import AT_ONCE, ChatImporter
from domain.admin.imports.report import ImportReport, ImportRun
from domain.admin.imports.rows import ChatRow, MessageRow, Row, UserRow, read_rows
from domain.core import clock
from domain.core.batches import in_batches
from domain.core.context import RequestContext
from domain.core.errors import ApiError
from domain.core.operations import Request, operation
from domain.identity import identifiers
from domain.identity.accounts import DeletedAccountIds, taken
from domain.identity.sign_in import CreateUser, new_records
from storage.errors import TakenError
from storage.identity.accounts import AccountStore
from storage.identity.public_names import holds_an_address
from storage.mongo import new_id

MAX_IMPORT_BYTES = 64 * 2**20


class ImportOptions(Request):
    day_first: bool | None = None  # how to read a date such as 01/02/2024
    dry_run: bool = False  # only read the file, and report the rows that cannot be read


@dataclass
class Importer:
    _chats: ChatImporter
    _deleted_ids: DeletedAccountIds
    _accounts: AccountStore

    @operation("admin.import", "POST /admin/import", access="admin", limit=None, takes_lines=True)
    async def run(self, ctx: RequestContext, request: ImportOptions) -> ImportReport:
        """Import users, chats and messages from JSON Lines. A bad row is reported by its line, and the rest is kept."""
        rows, faults = await asyncio.to_thread(read_rows, ctx.lines, request.day_first, clock.now())
        if not rows and not faults:
            raise ApiError("invalid", "The body is empty. Send the file's lines as it.")
        run = ImportRun(ImportReport(errors=faults))
        if not request.dry_run:
            await self._store(run, rows)
        return run.finish()

    async def _store(self, run: ImportRun, rows: list[Row]) -> None:
        for users in in_batches([row for row in rows if isinstance(row, UserRow)], AT_ONCE):
            await asyncio.gather(*(self._add_user(run, row) for row in users))
        chats = [row for row in rows if isinstance(row, ChatRow)]
        messages = [row for row in rows if isinstance(row, MessageRow)]
        await self._find_users(run, {name for row in chats for name in row.members} | {row.sender for row in messages})
        await self._chats.add_all(run, chats, messages)

    async def _add_user(self, run: ImportRun, row: UserRow) -> None:
        accounts = self._accounts
        with run.noting_faults(row):
            if await self._deleted_ids.of(row.id) and not await accounts.find("external_id", row.id):
                raise ApiError("conflict", "This person's account has been deleted, and is not brought back.")
            request = CreateUser(
                username=row.username or identifiers.random_username(),
                display_name=None if holds_an_address(row.display_name or "") else row.display_name,
                external_id=row.id,
                phone=row.phone,
                phone_verified=bool(row.phone) and row.phone_verified is True,
            )
            account, profile = new_records(new_id(), request)
            if row.email and row.email.strip():  # one that mail cannot go to must not cost a person their history
                account.email = identifiers.email_as_stored(row.email, "email")
                account.email_verified = row.email_verified is True
            account.password_hash, account.created_at = row.password_hash, row.created_at or account.created_at
            try:
                await accounts.create(account, profile, None)
                run.report.users.created += 1
            except TakenError as error:
                if await accounts.find("external_id", row.id) is None:
                    raise taken(error) from None
                run.report.users.existing += 1

    async def _find_users(self, run: ImportRun, names: set[str]) -> None:
        """By the other system's id, else by Hubbub's. Never by username, which a stranger may have taken."""
        for field in ("external_id", "_id"):
            for some in in_batches(list(names - run.user_ids.keys()), 1000):
                for account in await self._accounts.find_many(field, some):
                    run.user_ids[account.id if field == "_id" else account.external_id or ""] = account.id
