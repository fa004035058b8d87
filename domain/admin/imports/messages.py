"""Imports a chat's history."""

import asyncio
from dataclasses import dataclass
from functools import partial
from itertools import compress

from domain.admin.imports.chats import PlannedChat, has_live_messages
from domain.admin.imports.file import ListedMessage
from domain.admin.imports.rows import MessageRow
from domain.admin.imports.run import ROWS_PER_READ, ImportRun
from domain.admin.imports.times import milliseconds
from domain.chat.consent import Consent
from domain.chat.log.appender import Append
from domain.chat.log.chat_log import ChatLog
from domain.chat.log.chat_state import ChatState
from domain.chat.resolved import Resolved
from domain.core.batches import in_batches
from domain.core.cards import Cards
from domain.core.errors import ApiError
from domain.core.text.entities import parse
from domain.identity.cards import load_cards
from domain.identity.run_as_user import RunAsUser
from storage.chat.log import LogStore, RetryKey
from storage.chat.records import MessageEntry
from storage.identity.accounts import AccountStore

_LIVE = "This chat has live messages, and history cannot go before them."
_OLDER = (
    "This is older than the history that its chat has already. Import the oldest messages first, "
    "or set `allow_older` to put it after that history."
)


def _retry_key(run: ImportRun, chat: PlannedChat, row: MessageRow) -> RetryKey:
    return chat.id, run.user_ids[row.sender], f"import {row.id}"


def _check(run: ImportRun, chat: PlannedChat, listed: ListedMessage) -> None:
    """A group's message may be from someone who has since left it."""
    if chat.refusal:
        raise chat.refusal.with_traceback(None)
    sender_id = run.user_id(listed.sender, "sender")
    if chat.chat_type == "private":
        peer_ids = chat.head.peer_ids if chat.head else map(run.user_ids.get, chat.members)
        if sender_id not in (peer_ids or ()):
            raise ApiError("invalid", f"{listed.sender!r} is not one of this private chat's two.", "sender")
    if listed.same_id_line and not listed.is_copy:
        raise ApiError("invalid", f"The message on line {listed.same_id_line} has this id too.", "id")


def _message(row: MessageRow, cards: Cards, state: ChatState, entry: MessageEntry) -> Resolved:
    if has_live_messages(state.head):
        raise ApiError("conflict", _LIVE)
    member = state.members.get(entry.sender_id)
    entry.text, entry.created_at, entry.imported, entry.ordinal = row.text, row.created_at, True, entry.ordinal + 1
    entry.sender_ordinal, entry.previous_seq = member.sent_count + 1 if member else 0, state.head.last_message_seq
    entry.spans = list(parse(row.text).spans) or None  # an @name of another system may be a stranger's here
    return Resolved(entry, entry, None, {entry.sender_id: cards[entry.sender_id]})


@dataclass
class MessageImporter:
    _run_as: RunAsUser
    _log: ChatLog
    _consent: Consent
    _accounts: AccountStore
    _log_store: LogStore

    async def plan(self, run: ImportRun, chat: PlannedChat, *, allow_older: bool) -> bytearray:
        """For each of its messages, in order, whether to add it."""
        wanted, older, counts = bytearray(), list[tuple[int, int]](), run.report.counts
        newest = milliseconds(chat.head.imported.created_at) if chat.head and chat.head.imported else 0
        is_closed = chat.head is not None and has_live_messages(chat.head)
        for some in in_batches(enumerate(run.file.messages(chat.names, run.user_ids)), ROWS_PER_READ):
            good: dict[int, ListedMessage] = {}
            for at, listed in some:
                try:
                    _check(run, chat, listed)
                except ApiError as error:
                    run.report.refuse(listed.line, error)
                    continue
                if listed.is_copy:
                    counts.messages.existing += 1
                else:
                    good[at] = listed
            wanted += bytes(len(some))
            stored = await self._stored_among(run, chat, good) if newest else {}
            # Then this is the file that the history came from, mended: what it adds would otherwise be lost.
            allow_older = allow_older or any(stored.values())
            for at, listed in good.items():
                if stored.get(at):
                    counts.messages.existing += 1
                elif at in stored:
                    run.report.refuse(
                        listed.line, ApiError("conflict", "Another message was imported with this id.", "id")
                    )
                elif is_closed:
                    run.report.refuse(listed.line, ApiError("conflict", _LIVE))
                else:
                    wanted[at] = True
                    if listed.time < newest:
                        older.append((at, listed.line))
            await asyncio.sleep(0)
        if allow_older:
            counts.older_messages += len(older)
        else:
            for at, line in older:
                wanted[at] = False
                run.report.refuse(line, ApiError("conflict", _OLDER, "created_at"))
        counts.messages.created += sum(wanted)
        return wanted

    async def _stored_among(
        self, run: ImportRun, chat: PlannedChat, listed: dict[int, ListedMessage]
    ) -> dict[int, bool]:
        """For each whose id is stored, whether that is this message. Its text or its time may have been mended."""
        rows = {at: run.file.message(each) for at, each in listed.items()}
        keys, stored = {_retry_key(run, chat, row): at for at, row in rows.items()}, {}
        for entry in await self._log_store.by_retry_key(keys):
            row = rows[at := keys[entry.chat_id, entry.sender_id, entry.client_id]]
            stored[at] = entry.created_at == row.created_at or getattr(entry, "text", None) in (row.text, None)
        return stored

    async def store(self, run: ImportRun, chat: PlannedChat, wanted: bytearray) -> None:
        log = self._log
        due = compress(run.file.messages(chat.names, run.user_ids), wanted) if any(wanted) else ()
        for some in in_batches(due, ROWS_PER_READ):
            rows = list(map(run.file.message, some))
            cards = await load_cards(self._accounts, {run.user_ids[row.sender] for row in rows})
            appends = [
                log.appender.submit(
                    Append(_retry_key(run, chat, row), MessageEntry, partial(_message, row, cards), lambda *_: None)
                )
                for row in rows
            ]
            for row, outcome in zip(rows, await asyncio.gather(*appends, return_exceptions=True), strict=True):
                if outcome:  # someone has written in the chat since the plan was made
                    run.report.counts.messages.created -= 1
                    with run.report.refusing(row.line):
                        raise outcome
            await log.projector.project_backlog()
        state = (await log.states.fresh([chat.id]))[chat.id]
        if last := state.head.imported:
            for user_id in state.members:
                await self._run_as.remove(user_id, "chat.read", chat_id=chat.id, seq=last.seq)
        if state.head.peer_ids:  # now that the history shows who has answered
            await self._consent.review_pair(*state.head.peer_ids)
