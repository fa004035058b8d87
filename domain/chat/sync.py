"""Catching up: every entry after a client's positions, or an explicit reset."""

import asyncio
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, NewType

import msgspec
from msgspec import Meta

from domain.calls.wire import CallState
from domain.chat import permissions
from domain.chat.hooks import live_calls, unread_notifications
from domain.chat.kinds import message_entry, render_entry
from domain.chat.log.chat_log import ChatLog
from domain.chat.log.states import View
from domain.chat.presenter import ChatPresenter, states_of
from domain.chat.wire import Chat, ChatEntry
from domain.core import clock
from domain.core.context import RequestContext
from domain.core.hooks import Hooks
from domain.core.operations import Id, Request, Seq, operation
from domain.core.paging import PAGE_BYTES, Cursor, Cursors, Page, size_of, within_budget
from storage.chat.log import LogStore, Place
from storage.chat.members import MemberStore
from storage.chat.records import MemberState

MAX_BEHIND = 10_000
_CHATS_PER_PAGE = 350
_ENTRIES_PER_CHAT = 500
# Estimates, so that little is read which the page's byte budget then leaves out.
_USUAL_CHAT_BYTES = 1200
_USUAL_ENTRY_BYTES = 600
_LEFT_PER_PAGE = 2000


Epoch = NewType("Epoch", str)  # changes when clients' positions stop being valid


class Sync(Request):
    chats: dict[Id, Seq] = {}
    epoch: Annotated[str, Meta(max_length=64)] | None = None
    only: bool = False
    cursor: Cursor | None = None


class SyncedChat(msgspec.Struct):
    chat: Chat
    entries: list[ChatEntry]
    has_more: bool
    reset: bool


class Synced(Page, kw_only=True):
    epoch: str
    chats: list[SyncedChat]
    left_chat_ids: list[str]
    calls: list[CallState]
    unread_notifications: int
    server_time: datetime


def resume_from(position: int, member: MemberState, head_seq: int) -> int | None:
    """The seq after which to replay, or None if the client must drop the chat and reload it.

    Entries are replayed only from the joining. What a member may read from before that is history.
    """
    start = max(position, member.joined_seq - 1)
    has_gap = position < start and (position > 0 or member.first_visible_seq < member.joined_seq)
    return None if has_gap or position > head_seq or head_seq - start > MAX_BEHIND else start


@dataclass
class ChatSync:
    _hooks: Hooks
    _epoch: Epoch
    _cursors: Cursors
    _log: ChatLog
    _members: MemberStore
    _presenter: ChatPresenter
    _log_store: LogStore

    @operation("sync", "POST /sync")
    async def sync(self, ctx: RequestContext, request: Sync) -> Synced:
        """Get one's chats, and for those named with a position the entries after it, oldest first."""
        scope = f"sync {ctx.user_id}"
        after_id = self._cursors.read(scope, request.cursor, str) or ""
        named = sorted(chat_id for chat_id in request.chats if chat_id > after_id)
        candidates, last_id = await self._candidates(ctx.user_id, request, named, after_id)
        views = sorted(await self._log.states.views([ctx.user_id], candidates), key=lambda view: view.row.chat_id)
        joinable = [view.row.chat_id for view in views if permissions.allows(view.state, ctx.user_id, "see_open_calls")]
        chats, unread, calls = await asyncio.gather(
            self._synced(request, views),
            self._hooks.ask(unread_notifications, ctx.user_id),
            self._hooks.ask(live_calls, ctx.user_id, joinable),
        )
        if len(chats) < len(views):
            last_id = chats[-1].chat.chat_id
        present = {view.row.chat_id for view in views}
        return Synced(
            epoch=self._epoch,
            chats=chats,
            left_chat_ids=[chat_id for chat_id in named if chat_id not in present and chat_id <= (last_id or chat_id)],
            calls=calls,
            unread_notifications=unread,
            server_time=clock.now(),
            **self._cursors.page(scope, last_id),
        )

    async def _candidates(
        self, user_id: str, request: Sync, named: list[str], after_id: str
    ) -> tuple[list[str], str | None]:
        """The chats that this page looks at, and the id that it ends with if more follow."""
        ids = named if request.only else await self._members.chat_ids_of([user_id], after_id, _CHATS_PER_PAGE + 1)
        ends = [
            some[limit - 1] for some, limit in ((ids, _CHATS_PER_PAGE), (named, _LEFT_PER_PAGE)) if len(some) > limit
        ]
        last_id = min(ends, default=None)
        return [chat_id for chat_id in ids if chat_id <= (last_id or chat_id)], last_id

    async def _synced(self, request: Sync, views: list[View]) -> list[SyncedChat]:
        """As many of the chats, from the first, as fit a page."""
        starts: dict[str, int | None] = {}
        places: list[Place] = []
        for view in views:
            head = view.state.head
            if len(starts) * _USUAL_CHAT_BYTES + len(places) * _USUAL_ENTRY_BYTES >= PAGE_BYTES:
                break
            start: int | None = head.seq
            if head.id in request.chats:
                valid = request.epoch in (None, self._epoch)
                start = resume_from(request.chats[head.id], view.member, head.seq) if valid else None
            starts[head.id] = start
            if start is not None:
                places += [(head.id, seq + 1) for seq in range(start, min(head.seq, start + _ENTRIES_PER_CHAT))]
        views = views[: len(starts)]
        chats = await self._presenter.chats(views)
        entries = await self._entries(places, views, chats)
        synced: list[SyncedChat] = []
        budget = PAGE_BYTES
        for chat in chats:
            start, missed = starts[chat.chat_id], entries.get(chat.chat_id, [])
            budget -= size_of(chat) + (size_of(missed[0]) if missed else 0)
            if budget < 0 and synced:
                break
            shown = missed[:1] + (within_budget(missed[1:], budget) if budget > 0 else [])
            budget -= size_of(shown[1:]) + 64
            has_more = start is not None and start + len(shown) < chat.head_seq
            synced.append(SyncedChat(chat, shown, has_more, start is None))
        return synced

    async def _entries(self, places: list[Place], views: list[View], chats: list[Chat]) -> dict[str, list[ChatEntry]]:
        """A chat's preview is often all that is new in it, and is not read again."""
        shown = {
            (chat.chat_id, message.seq): message_entry(message) for chat in chats if (message := chat.last_message)
        }
        rows = await self._log_store.at([place for place in places if place not in shown])
        resolved, _ = await self._log.reader.resolve(rows, states_of(views))
        starts, now = {chat.chat_id: chat.first_seq for chat in chats}, clock.now()
        for item in resolved:
            shown[item.entry.chat_id, item.entry.seq] = render_entry(item, starts[item.entry.chat_id], now)
        entries: dict[str, list[ChatEntry]] = {}
        for place in places:
            entries.setdefault(place[0], []).append(shown[place])
        return entries
