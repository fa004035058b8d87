"""Reads chats as of their true head: the projection, plus the entries beyond it."""

import asyncio
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from cachetools import FIFOCache

from domain.chat.log.chat_state import ChatState
from domain.chat.resolved import size_in_bytes
from domain.core.background import Background
from domain.core.errors import ApiError
from storage.batching import Batcher, batched
from storage.chat.chats import ChatStore
from storage.chat.log import LogStore
from storage.chat.members import Member, MemberStore
from storage.chat.records import Entry, Head, Membership, MemberState

FEW_MEMBERS = 10  # up to which it is cheaper to deal with a whole chat than to pick out members
_MAX_CACHE_BYTES = 128 * 2**20
_CHAT_BYTES, _MEMBER_BYTES = 1000, 250
# A node that only receives or reads a chat does not learn what is projected; past this it reloads instead.
_MAX_CHANGES_BYTES = 2**20
_member_state_fields = attrgetter(*MemberState.__struct_fields__)


class View(NamedTuple):
    """One member's access to a chat. Loading it is the check that they are in it."""

    state: ChatState
    member: MemberState
    row: Membership

    @property
    def key(self) -> Member:
        return self.row.user_id, self.row.chat_id

    @property
    def is_request(self) -> bool:
        """One that this person has yet to accept."""
        return self.state.head.requested_of == self.row.user_id

    @property
    def is_unwelcome(self) -> bool:
        return self.row.is_unwelcome and not self.member.has_chosen  # the row may lag

    @property
    def peer_id(self) -> str | None:
        return next((user_id for user_id in self.state.head.peer_ids or () if user_id != self.row.user_id), None)

    @property
    def read_seq(self) -> int:
        return max(self.row.read_seq, self.member.joined_seq - 1)

    @property
    def delivered_seq(self) -> int:
        return max(self.row.delivered_seq, self.member.joined_seq - 1)


def no_such_chat() -> ApiError:
    return ApiError("not_found", "There is no such chat, or you are not in it.", "chat_id")


@dataclass
class ChatStates:
    _background: Background
    _members: MemberStore
    _chats: ChatStore
    _log_store: LogStore

    def __post_init__(self) -> None:
        # Every append and fresh read stores its chat again, so the first in is the least recently used.
        self._cache: FIFOCache[str, ChatState] = FIFOCache(_MAX_CACHE_BYTES, _weight)
        self._refreshes = Batcher(self._refresh, self._background.spawn)
        self._views = batched(self._read_views)

    def cached(self, chat_id: str) -> ChatState | None:
        """Possibly stale. Only an append may trust it, because a stale append collides."""
        return self._cache.get(chat_id)

    async def fresh(self, chat_ids: Iterable[str]) -> Mapping[str, ChatState]:
        """With every member. The result may hold other chats too, and lacks those that do not exist."""
        return await self._refreshes.ask(chat_ids)

    async def view(self, user_id: str, chat_id: str) -> View:
        if view := (await self._views.ask([(user_id, chat_id)])).get((user_id, chat_id)):
            return view
        raise no_such_chat()

    async def views_of(self, members: Collection[Member]) -> list[View]:
        """Of those who are in their chats. It loads no chat's other members."""
        cached = {member for member in members if member[1] in self._cache}
        views = await self._views.values(cached)
        if rest := set(members) - cached:
            found = await self.views({user_id for user_id, _ in rest}, {chat_id for _, chat_id in rest})
            views += [view for view in found if view.key in rest]
        return views

    async def views(self, user_ids: Collection[str], chat_ids: Collection[str] | None = None) -> list[View]:
        """Their chats (all, or those named) in a fixed number of commands, without loading other members."""
        if chat_ids is not None and not any(chat_id in self._cache for chat_id in chat_ids):
            return await self._stored_views(user_ids, chat_ids)
        rows = await self._members.rows(user_ids, chat_ids)
        states = {row.chat_id: state for row in rows if (state := self._usable(row.chat_id))}
        # One that has moved may be far behind, and its stored head is then nearer.
        for chat_id in await self._log_store.moved_past({id: state.head.seq for id, state in states.items()}):
            del states[chat_id]
        return _views(states, rows) + await self._stored_views(user_ids, {row.chat_id for row in rows} - states.keys())

    async def _stored_views(self, user_ids: Collection[str], chat_ids: Collection[str]) -> list[View]:
        if not chat_ids:
            return []
        # In this order: rows are projected before heads, so these rows are at least as new as these heads.
        heads = await self._chats.heads(chat_ids)
        rows = await self._members.rows(user_ids, chat_ids)
        states = _projected(heads, rows)
        for chat_id, state in states.items():
            if (cached := self._cache.get(chat_id)) and cached.head.seq > state.head.seq:
                states[chat_id] = cached  # spares reading a busy chat's whole tail
        await self._catch_up(states, expected=False)
        return _views(states, rows)

    def remember(self, state: ChatState) -> ChatState:
        """Cache a whole state of stored entries. Returns it, or the newer one already cached."""
        cached = self._cache.get(state.head.id)
        newest = cached if cached and cached.head.seq > state.head.seq else state
        self._cache[state.head.id] = newest
        return newest

    def absorb(self, chat_id: str, entries: Iterable[Entry]) -> None:
        """Entries that another node stored. Knowing them spares the next append here a collision."""
        if state := self._cache.get(chat_id):
            if state.changes_bytes > _MAX_CHANGES_BYTES:
                del self._cache[chat_id]
            else:
                self.remember(state.advanced(entries))

    def note_projected(self, chat_id: str, seq: int) -> None:
        if (state := self._cache.get(chat_id)) and state.changes:
            self.remember(state.without_changes_up_to(seq))

    def _usable(self, chat_id: str) -> ChatState | None:
        state = self._cache.get(chat_id)
        return state if state and state.changes_bytes <= _MAX_CHANGES_BYTES else None

    async def _read_views(self, members: set[Member]) -> dict[Member, View]:
        """Only a row has a chat loaded, so that a stranger cannot. No view has a mark that is past its head."""
        cached = {chat_id: state for _, chat_id in members if (state := self._usable(chat_id))}
        small = {chat_id for chat_id, state in cached.items() if state.head.member_count <= FEW_MEMBERS}
        rows, states = await asyncio.gather(self._members.named(members, small), self._refresh(set(cached)))
        rows = [row for row in rows if (row.user_id, row.chat_id) in members]
        states |= await self._refresh({row.chat_id for row in rows if not _reaches(states.get(row.chat_id), row)})
        return {view.key: view for view in _views(states, rows)}

    async def _refresh(self, chat_ids: set[str]) -> dict[str, ChatState]:
        states = {chat_id: state for chat_id in chat_ids if (state := self._usable(chat_id))}
        if heads := await self._chats.heads(chat_ids - states.keys()):
            states |= _projected(heads, await self._members.members_of([head.id for head in heads]))
        await self._catch_up(states, expected=True)
        return {chat_id: self.remember(state) for chat_id, state in states.items()}

    async def _catch_up(self, states: dict[str, ChatState], *, expected: bool) -> None:
        heads = {chat_id: state.head.seq for chat_id, state in states.items()}
        tails = await self._log_store.tails(heads, expected=expected)
        for chat_id, entries in groupby(tails, lambda entry: entry.chat_id):
            states[chat_id] = states[chat_id].advanced(entries)


def _reaches(state: ChatState | None, row: Membership) -> bool:
    return state is not None and state.head.seq >= max(row.read_seq, row.delivered_seq)


def _views(states: Mapping[str, ChatState], rows: Iterable[Membership]) -> list[View]:
    return [
        View(state, member, row)
        for row in rows
        if (state := states.get(row.chat_id)) and (member := state.members.get(row.user_id))
    ]


def _weight(state: ChatState) -> int:
    size = _CHAT_BYTES + len(state.members) * _MEMBER_BYTES + state.changes_bytes
    size += len(state.head.custom or "") + size_in_bytes(state.newest)
    return min(size, _MAX_CACHE_BYTES // 2)  # the cache refuses what outweighs it, and an append needs its chat there


def _projected(heads: list[Head], rows: list[Membership]) -> dict[str, ChatState]:
    states = {head.id: ChatState(head, {}) for head in heads}
    for row in rows:
        if row.is_member and (state := states.get(row.chat_id)):
            member = state.members[row.user_id] = MemberState(*_member_state_fields(row))
            if (sent := state.head.sent.get(row.user_id)) and sent[1] >= max(row.last_sent_seq, row.joined_seq):
                member.sent_count, member.last_sent_seq = sent
    return states
