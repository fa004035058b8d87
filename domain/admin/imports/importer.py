"""Imports users and chat history from another system. Safe to repeat, also after a crash.

Each step first makes a plan, which only reads, and which decides and reports everything. Then it stores what it
planned. No plan reads what an earlier step stored, so a dry run, which leaves out the storing, reports the same.
"""

import asyncio
from dataclasses import dataclass

from domain.admin.imports.chats import ChatImporter, PlannedChat
from domain.admin.imports.file import ImportFile
from domain.admin.imports.messages import MessageImporter
from domain.admin.imports.report import ImportReport, Reporter
from domain.admin.imports.run import AT_ONCE, ImportRun
from domain.admin.imports.users import UserImporter
from domain.core import clock
from domain.core.batches import in_batches
from domain.core.context import RequestContext
from domain.core.errors import ApiError
from domain.core.operations import Request, operation

MAX_IMPORT_BYTES = 64 * 2**20


class ImportOptions(Request):
    day_first: bool | None = None  # how to read a date such as 01/02/2024
    dry_run: bool = False  # report all that the import would, and store nothing
    allow_older: bool = False  # put messages that are older than a chat's imported history after it


@dataclass
class Importer:
    _users: UserImporter
    _chats: ChatImporter
    _messages: MessageImporter

    @operation("admin.import", "POST /admin/import", access="admin", limit=None, takes_lines=True)
    async def run(self, ctx: RequestContext, request: ImportOptions) -> ImportReport:
        """Import users, chats and messages from JSON Lines. A bad row is reported by its line, and the rest is kept."""
        report = Reporter()
        run = ImportRun(await asyncio.to_thread(ImportFile, ctx.lines, request.day_first, clock.now(), report), report)
        if run.file.is_empty:
            raise ApiError("invalid", "The body is empty. Send the file's lines as it.")
        users = await self._users.plan(run)
        if not request.dry_run:
            await self._users.store(run, users)
        chats = await self._chats.plan(run)
        if not request.dry_run:
            await self._chats.store(run, chats)

        async def add_history(chat: PlannedChat) -> None:
            wanted = await self._messages.plan(run, chat, allow_older=request.allow_older)
            if not (request.dry_run or chat.refusal):
                await self._messages.store(run, chat, wanted)

        for some in in_batches(chats, AT_ONCE):
            await asyncio.gather(*map(add_history, some))
        return report.finish()
