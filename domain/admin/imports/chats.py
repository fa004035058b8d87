"""Imports chats: finds or founds the one that each of the file's names means."""

import asyncio
import hashlib
from dataclasses import dataclass, field
from datetime import datetime

from domain.admin.imports.rows import ChatRow, text_of
from domain.admin.imports.run import AT_ONCE, ImportRun
from domain.chat import permissions
from domain.chat.details import checked_title
from domain.chat.log.chat_log import ChatLog
from domain.chat.log.chat_state import ChatState
from domain.chat.member_changes import fill_founding
from domain.chat.resolved import Resolved, named_users
from domain.core import clock
from domain.core.batches import in_batches
from domain.core.errors import ApiError
from domain.identity.cards import load_cards
from storage.chat.chats import ChatStore, direct_key
from storage.chat.log import LogStore
from storage.chat.members import MemberStore
from storage.chat.records import ChatType, Head, MembersEntry, SettingsEntry
from storage.graph.relationships import RelationshipStore
from storage.identity.accounts import AccountStore


def _group_id(external_id: str) -> str:
    return hashlib.sha256(f"imported chat {external_id}".encode()).hexdigest()[:24]


def has_live_messages(head: Head) -> bool:
    return head.ordinal > (head.imported.ordinal if head.imported else 0)


@dataclass
class PlannedChat:
    names: list[str]  # in the file, where two may be one pair's
    chat_type: ChatType = "group"
    id: str = ""  # a new private chat has none until it is stored
    head: Head | None = None  # as it was, if it had been founded
    members: list[str] = field(default_factory=list)  # their names, if it has a row
    title: str | None = None  # to give it
    began_at: datetime | None = None
    refusal: ApiError | None = None  # of each of its messages


@dataclass
class ChatImporter:
    _log: ChatLog
    _accounts: AccountStore
    _relationships: RelationshipStore
    _chats: ChatStore
    _members: MemberStore
    _log_store: LogStore

    async def plan(self, run: ImportRun) -> list[PlannedChat]:
        first: dict[str, ChatRow] = {}
        for row in run.file.chats:
            if (earlier := first.setdefault(row.id, row)) is not row:
                run.report.refuse(
                    row.line, ApiError("invalid", f"The chat on line {earlier.line} has this id too.", "id")
                )
        planned: dict[object, PlannedChat] = {}
        for names in in_batches(list(first | dict.fromkeys(run.file.chats_with_messages)), AT_ONCE):
            reads = (self._of_row(run, first[name]) if name in first else self._named(name) for name in names)
            for chat in await asyncio.gather(*reads):
                key = tuple(chat.names) if chat.refusal else chat.id or frozenset(map(run.user_ids.get, chat.members))
                if (same := planned.setdefault(key, chat)) is not chat:
                    same.names += chat.names
                if chat.members:
                    is_new = same is chat and not chat.head
                    run.report.counts.chats.created += is_new
                    run.report.counts.chats.existing += not is_new
        return list(planned.values())

    async def _founded(self, chat_id: str) -> Head | None:
        state = (await self._log.states.fresh([chat_id])).get(chat_id)
        return state.head if state and state.members else None

    async def _named(self, name: str) -> PlannedChat:
        """By messages alone: a group that was imported before, or a chat's id in Hubbub."""
        if head := await self._founded(_group_id(name)) or await self._founded(name):
            return PlannedChat([name], head.chat_type, head.id, head)
        problem = (
            f"There is no chat with the id {name!r}, or its row is bad. A private chat's row must be in this file."
        )
        return PlannedChat([name], refusal=ApiError("invalid", problem, "chat"))

    async def _of_row(self, run: ImportRun, row: ChatRow) -> PlannedChat:
        """A missing member refuses it whole, which can be mended. One who is added later would see no history."""
        with run.report.refusing(row.line):
            chat = await (self._private(run, row) if row.chat_type == "private" else self._group(run, row))
            chat.began_at = run.file.first_message_at(row.id) or clock.now()
            if row.created_at:
                with run.report.refusing(row.line, kept=True):
                    chat.began_at = min(chat.began_at, run.file.times.read(row.created_at))
            return chat
        return PlannedChat(
            [row.id], refusal=ApiError("invalid", f"Its chat, on line {row.line}, was not imported.", "chat")
        )

    async def _private(self, run: ImportRun, row: ChatRow) -> PlannedChat:
        names = {run.user_id(name, "members"): name for name in row.members}
        if len(names) != 2:
            raise ApiError("invalid", "A private chat has 2 members.", "members")
        one, other = names
        if await self._relationships.barred_among(one, [other]):
            raise ApiError("forbidden", "One of these two has blocked the other.", "members")
        stored = await self._chats.private_between(one, other)
        head = stored and await self._founded(stored.id)
        return PlannedChat([row.id], "private", stored.id if stored else "", head, list(names.values()))

    async def _group(self, run: ImportRun, row: ChatRow) -> PlannedChat:
        living = [name for name in row.members if name not in run.deleted_ids] or row.members
        names = {run.user_id(name, "members"): name for name in living}
        if len(names) > permissions.MAX_MEMBERS:
            raise ApiError("invalid", f"A group has at most {permissions.MAX_MEMBERS} members.", "members")
        chat = PlannedChat([row.id], "group", _group_id(row.id), None, list(names.values()))
        takes_title = True
        for founding in await self._log_store.at([(chat.id, 1)]):
            deleted = {user_id for name in row.members for user_id in run.deleted_ids.get(name, ())}
            if not isinstance(founding, MembersEntry) or set(founding.added or ()) - deleted != names.keys():
                raise ApiError("conflict", "A group with this id was imported before, with other members.", "members")
            if not (head := await self._founded(chat.id)):
                raise ApiError("conflict", "Everyone has left this group, and it is not brought back.", "id")
            chat.head = head
            takes_title = not (head.title or (founding.head or {}).get("title") or has_live_messages(head))
        with run.report.refusing(row.line, kept=True):
            title = checked_title(text_of(row, "title")) if row.title is not None else None
            chat.title = title if takes_title else None
        return chat

    async def store(self, run: ImportRun, chats: list[PlannedChat]) -> None:
        for some in in_batches([chat for chat in chats if chat.members], AT_ONCE):
            await asyncio.gather(*(self._store(chat, [run.user_ids[name] for name in chat.members]) for chat in some))

    async def _store(self, chat: PlannedChat, members: list[str]) -> None:
        head = Head(chat.id, chat.chat_type, chat.began_at or clock.now())
        cards = await load_cards(self._accounts, members)

        def found(state: ChatState, entry: MembersEntry) -> Resolved | None:
            if not fill_founding(state, entry, members, chat.title):
                return None
            entry.imported, entry.created_at = True, head.last_activity_at
            return Resolved(entry, None, None, {user_id: cards[user_id] for user_id in named_users(entry)})

        def mend_title(state: ChatState, entry: SettingsEntry) -> None:
            entry.imported, entry.head = True, None if state.head.title else {"title": chat.title}

        if chat.chat_type == "private":
            head.peer_ids, head.direct_key = sorted(members), direct_key(*members)
        chat.id = await self._chats.create_or_find(head)
        await self._members.prepare_rows(chat.id, members)
        await self._log.change(chat.id, members[0], MembersEntry, found, project=True)
        if chat.head and chat.title:
            await self._log.change_settings(chat.id, cards[members[0]], mend_title, project=True)
