"""Imports chats and their history."""

import asyncio
import hashlib
from collections import defaultdict
from dataclasses import dataclass
from functools import partial

from domain.admin.imports.report import ImportRun
from domain.admin.imports.rows import ChatRow, MessageRow
from domain.chat import permissions
from domain.chat.consent import Consent
from domain.chat.log.appender import Append
from domain.chat.log.chat_log import ChatLog
from domain.chat.log.chat_state import ChatState
from domain.chat.members import MAX_TITLE, fill_founding
from domain.chat.messages import checked_text
from domain.chat.resolved import Resolved, named_users
from domain.core import clock
from domain.core.batches import in_batches
from domain.core.cards import Cards
from domain.core.errors import ApiError
from domain.core.text import label
from domain.identity.cards import load_cards
from domain.identity.run_as_user import RunAsUser
from storage.chat.chats import ChatStore, direct_key
from storage.chat.log import LogStore
from storage.chat.members import MemberStore
from storage.chat.records import Head, MembersEntry, MessageEntry
from storage.graph.relationships import RelationshipStore
from storage.identity.accounts import AccountStore
from storage.mongo import new_id

AT_ONCE = 16
_MESSAGES_PER_STEP = 500


def _group_id(external_id: str) -> str:
    return hashlib.sha256(f"imported chat {external_id}".encode()).hexdigest()[:24]


def _no_chat(run: ImportRun, row: MessageRow) -> ApiError:
    if row.chat in run.chat_lines:
        return ApiError("invalid", f"Its chat, on line {run.chat_lines[row.chat]}, was not imported.")
    return ApiError("invalid", f"There is no chat with the id {row.chat!r}. A private chat's row must be in this file.")


def _message(row: MessageRow, cards: Cards, state: ChatState, entry: MessageEntry) -> Resolved:
    head, member = state.head, state.members.get(entry.sender_id)
    if head.ordinal > (head.imported.ordinal if head.imported else 0):
        raise ApiError("conflict", "This chat has live messages, and history cannot go before them.")
    if head.imported and row.created_at < head.imported.created_at:
        raise ApiError("conflict", "This is older than the history that its chat has already.")
    if member is None:
        raise ApiError("invalid", f"{row.sender!r} is not a member of this chat.")
    entry.text, entry.created_at, entry.imported, entry.ordinal = row.text, row.created_at, True, entry.ordinal + 1
    entry.sender_ordinal, entry.previous_seq = member.sent_count + 1, head.last_message_seq
    return Resolved(entry, entry, None, {entry.sender_id: cards[entry.sender_id]})


@dataclass
class ChatImporter:
    _run_as: RunAsUser
    _log: ChatLog
    _consent: Consent
    _accounts: AccountStore
    _relationships: RelationshipStore
    _chats: ChatStore
    _members: MemberStore
    _log_store: LogStore

    async def add_all(self, run: ImportRun, chats: list[ChatRow], messages: list[MessageRow]) -> None:
        by_name, histories = defaultdict[str, list[MessageRow]](list), defaultdict[str, list[MessageRow]](list)
        for row in messages:
            by_name[row.chat].append(row)
        for some in in_batches(chats, AT_ONCE):
            await asyncio.gather(*(self._add_chat(run, row, by_name.get(row.id, [])) for row in some))
        for name, own in by_name.items():
            histories[await self._chat_named(run, name)] += own  # two of the file's chats may be one pair's
        for several in in_batches(list(histories.items()), AT_ONCE):
            await asyncio.gather(*(self._add_history(run, *each) for each in several))
        pairs = [row.members for row in chats if row.chat_type == "private" and row.id in run.chat_ids]
        for few in in_batches(pairs, AT_ONCE):  # now that the history shows who has answered
            await asyncio.gather(*(self._consent.review_pair(*set(map(run.user_id, pair))) for pair in few))

    async def _chat_named(self, run: ImportRun, name: str) -> str:
        if name in run.chat_ids:
            return run.chat_ids[name]
        if name in run.chat_lines:  # its row was refused
            return ""
        return _group_id(name) if await self._chats.heads([_group_id(name)]) else name

    async def _add_chat(self, run: ImportRun, row: ChatRow, messages: list[MessageRow]) -> None:
        first_line = run.chat_lines.setdefault(row.id, row.line)
        with run.noting_faults(row):
            if first_line != row.line:
                raise ApiError("invalid", f"The chat on line {first_line} has this id too.")
            members, title = list(dict.fromkeys(map(run.user_id, row.members))), label(row.title, MAX_TITLE, "title")
            began_at = min((each.created_at or clock.now()) for each in (row, *messages))
            head = Head(_group_id(row.id), row.chat_type, began_at)
            if len(members) > permissions.MAX_MEMBERS or (row.chat_type == "private" and len(members) != 2):
                message = f"A private chat has 2 members, and a group at most {permissions.MAX_MEMBERS}."
                raise ApiError("invalid", message)
            if row.chat_type == "private":
                if await self._relationships.barred_among(members[0], members[1:]):
                    raise ApiError("forbidden", "One of these two has blocked the other.")
                head.id, head.peer_ids, head.direct_key = new_id(), sorted(members), direct_key(*members)
            for founding in await self._log_store.at([(head.id, 1)]):
                if not isinstance(founding, MembersEntry) or set(founding.added or ()) != set(members):
                    raise ApiError("conflict", "A group with this id was imported before, with other members.")
            cards = await load_cards(self._accounts, members)

            def build(state: ChatState, entry: MembersEntry) -> Resolved | None:
                if not fill_founding(state, entry, members, title):
                    return None
                entry.imported, entry.created_at = True, head.last_activity_at
                return Resolved(entry, None, None, {user_id: cards[user_id] for user_id in named_users(entry)})

            chat_id = await self._chats.create_or_find(head)
            await self._members.prepare_rows(chat_id, members)
            founded, _ = await self._log.change(chat_id, members[0], MembersEntry, build, project=True)
            run.chat_ids[row.id] = chat_id
            run.report.chats.created += founded is not None
            run.report.chats.existing += founded is None

    async def _add_history(self, run: ImportRun, chat_id: str, rows: list[MessageRow]) -> None:
        log, sent = self._log, list[tuple[MessageRow, str]]()
        state = (await log.states.fresh([chat_id])).get(chat_id)
        for row in sorted(rows, key=lambda row: (row.created_at, row.line)):
            with run.noting_faults(row):
                if state is None:
                    raise _no_chat(run, row)
                checked_text(row.text, optional=False)
                sent.append((row, run.user_id(row.sender)))
        if state is None:
            return
        cards = await load_cards(self._accounts, {sender_id for _, sender_id in sent})
        for some in in_batches(sent, _MESSAGES_PER_STEP):
            keyed = {(chat_id, sender_id, f"import {row.id}"): row for row, sender_id in reversed(some)}
            for entry in await self._log_store.by_retry_key(keyed):
                del keyed[entry.chat_id, entry.sender_id, entry.client_id]
            run.report.messages.existing += len(some) - len(keyed)
            new = sorted(keyed.items(), key=lambda item: (item[1].created_at, item[1].line))
            appends = [
                log.appender.submit(Append(key, MessageEntry, partial(_message, row, cards), lambda *_: None))
                for key, row in new
            ]
            for (_, row), outcome in zip(new, await asyncio.gather(*appends, return_exceptions=True), strict=True):
                with run.noting_faults(row):
                    if outcome:
                        raise outcome
                    run.report.messages.created += 1
            await log.projector.project_backlog()
        state = (await log.states.fresh([chat_id]))[chat_id]
        if last := state.head.imported:
            for user_id in state.members:
                await self._run_as.remove(user_id, "chat.read", chat_id=chat_id, seq=last.seq)
