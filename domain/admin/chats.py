"""Chats and calls through the admin API."""

from dataclasses import dataclass
from datetime import datetime

import msgspec

from domain.calls.wire import CallState, cards_of, render
from domain.chat.log.chat_log import ChatLog
from domain.chat.log.chat_state import ChatState
from domain.chat.messages import checked_text
from domain.chat.render import render_message
from domain.chat.wire import Message
from domain.core import clock
from domain.core.cards import SYSTEM
from domain.core.context import RequestContext
from domain.core.operations import Creation, Id, operation
from domain.core.paging import Cursors, Page, PageRequest, TimeAndId
from domain.core.structs import copied_from
from storage.calls.calls import CallStore
from storage.chat.chats import ChatStore
from storage.chat.records import ChatType, SettingsEntry
from storage.identity.accounts import AccountStore


class SendSystemMessage(Creation, kw_only=True):
    chat_id: Id
    text: str


class ChatSummary(msgspec.Struct):
    chat_id: str
    chat_type: ChatType
    title: str | None
    peer_ids: list[str] | None
    member_count: int
    message_count: int
    last_activity_at: datetime


class ChatSummaryPage(Page, kw_only=True):
    chats: list[ChatSummary]


class LiveCallPage(Page, kw_only=True):
    calls: list[CallState]


@dataclass
class ChatAdmin:
    _calls: CallStore
    _cursors: Cursors
    _chats: ChatStore
    _accounts: AccountStore
    _log: ChatLog

    @operation("admin.chat.list", "GET /admin/chats", access="admin", limit=None)
    async def list_chats(self, ctx: RequestContext, request: PageRequest) -> ChatSummaryPage:
        """List all chats, latest activity first, without their messages."""
        pager = self._cursors.open("all chats", request, TimeAndId)
        found = await self._chats.most_recent(pager.start, pager.wanted)
        page = pager.take(found, lambda head: (head.last_activity_at, head.id))
        chats = [copied_from(head, ChatSummary, chat_id=head.id, message_count=head.ordinal) for head in page]
        return ChatSummaryPage(chats=chats, **pager.fields())

    @operation("admin.call.list", "GET /admin/calls", access="admin", limit=None)
    async def list_calls(self, ctx: RequestContext, request: PageRequest) -> LiveCallPage:
        """List the calls that are ringing or active."""
        pager = self._cursors.open("live calls", request, str)
        page = pager.take(await self._calls.all_live(pager.start or "", pager.wanted), lambda call: call.chat_id)
        cards = await cards_of(self._accounts, page)
        calls = pager.fit([render(call, cards) for call in page], lambda call: call.chat_id)
        return LiveCallPage(calls=calls, **pager.fields())

    @operation("admin.message.send", "POST /admin/chats/{chat_id}/messages", status=201, access="admin", limit=None)
    async def send(self, ctx: RequestContext, request: SendSystemMessage) -> Message:
        """Put a system message in a chat. Like the others, it is never unread and notifies nobody."""
        text = checked_text(request.text, optional=False)

        def fill(state: ChatState, entry: SettingsEntry) -> None:
            entry.system, entry.text = "notice", text

        resolved = await self._log.change_settings(request.chat_id, SYSTEM, fill, ctx.new_id)
        assert resolved
        return render_message(resolved, 0, clock.now())
