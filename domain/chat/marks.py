"""Read and delivered watermarks. They only move forward, and only when the client says so."""

import asyncio
from dataclasses import dataclass
from typing import Annotated

import msgspec
from msgspec import Meta
from msgspec.structs import replace

from domain.chat.announcer import ChatAnnouncer
from domain.chat.hooks import chat_read
from domain.chat.log.states import ChatStates, View
from domain.chat.presenter import MAX_MEMBERS_SHARING_MARKS, ChatPresenter
from domain.chat.targets import Targets
from domain.chat.unread import Unread
from domain.chat.wire import CHAT_MARKS, CHAT_STATE, ChatMarks, ChatRef, MemberMarks
from domain.core import clock
from domain.core.cards import UserCard
from domain.core.context import RequestContext
from domain.core.errors import ApiError
from domain.core.hooks import Hooks
from domain.core.operations import Empty, Id, Request, Seq, operation
from domain.core.paging import Cursors, LongPageRequest, Page
from domain.identity.cards import load_cards
from storage.chat.members import MemberStore
from storage.identity.accounts import AccountStore

MAX_CHATS_A_REQUEST = 1000
_COALESCE_SECONDS = 0.05


class MoveMark(ChatRef, kw_only=True):
    seq: Seq


class MoveMarks(Request):
    chats: Annotated[dict[Id, Seq], Meta(max_length=MAX_CHATS_A_REQUEST)]


class ListReaders(LongPageRequest, kw_only=True):
    chat_id: Id
    message_id: Id


class OwnMarks(msgspec.Struct):
    read_seq: int
    delivered_seq: int
    unread_count: int


class ReaderPage(Page, kw_only=True):
    users: list[UserCard]


def past_head(head_seq: int, field: str) -> ApiError:
    return ApiError("invalid", f"`{field}` is past the end of the chat, which is at {head_seq}.", field)


@dataclass
class Marks:
    _hooks: Hooks
    _states: ChatStates
    _targets: Targets
    _cursors: Cursors
    _members: MemberStore
    _accounts: AccountStore
    _unread: Unread
    _presenter: ChatPresenter
    _announcer: ChatAnnouncer

    def __post_init__(self) -> None:
        self._unannounced: dict[str, dict[str, MemberMarks]] = {}
        self._unannounced_seq: dict[str, int] = {}

    @operation("chat.read", "PUT /chats/{chat_id}/read")
    async def read(self, ctx: RequestContext, request: MoveMark) -> OwnMarks:
        """Mark everything up to `seq` as read, and so as delivered."""
        return await self.read_up_to(ctx.user_id, request.chat_id, request.seq)

    @operation("chat.delivered", "PUT /chats/{chat_id}/delivered")
    async def delivered(self, ctx: RequestContext, request: MoveMark) -> OwnMarks:
        """Mark everything up to `seq` as having reached a device."""
        view = await self._states.view(ctx.user_id, request.chat_id)
        moved = await self._deliver(ctx.user_id, [view], {request.chat_id: request.seq}, "seq")
        return await self._own_marks(moved[0] if moved else view)

    @operation("chat.delivered.many", "POST /chats/delivered")
    async def delivered_many(self, ctx: RequestContext, request: MoveMarks) -> Empty:
        """Move the delivered marks of several chats. Chats that one is no longer in are passed over."""
        await self._deliver(ctx.user_id, await self._states.views([ctx.user_id], request.chats), request.chats, "chats")
        return Empty()

    @operation("message.reader.list", "GET /chats/{chat_id}/messages/{message_id}/readers")
    async def list_readers(self, ctx: RequestContext, request: ListReaders) -> ReaderPage:
        """List the members, other than its sender, who have read a message."""
        view = await self._states.view(ctx.user_id, request.chat_id)
        message = await self._targets.read_row(view, request.message_id)
        pager = self._cursors.open(f"readers {ctx.user_id} {message.id}", request, str)
        rows = await self._members.readers(request.chat_id, message.seq, pager.start or "", pager.wanted + 1)
        found = [row.user_id for row in rows if row.user_id != message.sender_id and not view.state.head.hides_marks]
        page = pager.take(found, lambda user_id: user_id)
        cards = await load_cards(self._accounts, page)
        return ReaderPage(users=[cards[user_id] for user_id in page], **pager.fields())

    async def read_up_to(self, user_id: str, chat_id: str, seq: int) -> OwnMarks:
        marks = await self._move_read_mark(user_id, chat_id, seq)
        await self._hooks.run(chat_read, user_id, chat_id, marks.read_seq)  # even if it did not move, for a retry
        return marks

    async def _move_read_mark(self, user_id: str, chat_id: str, seq: int) -> OwnMarks:
        view = await self._states.view(user_id, chat_id)
        if seq > view.state.head.seq:
            raise past_head(view.state.head.seq, "seq")
        if seq <= view.read_seq:
            return await self._own_marks(view)
        await self._members.mark_read(chat_id, user_id, seq, await self._unread.others_until(view, seq))
        (row,) = await self._members.rows([user_id], [chat_id])
        if row.read_seq > seq:  # another device got further meanwhile
            return await self._own_marks(await self._states.view(user_id, chat_id))
        view = view._replace(row=row)
        self._announce(view)
        (chat,) = await self._presenter.chats([view])
        self._announcer.to_user(user_id, CHAT_STATE, chat)
        return OwnMarks(chat.read_seq, chat.delivered_seq, chat.unread_count)

    async def _own_marks(self, view: View) -> OwnMarks:
        (unread_count,) = await self._unread.counts([view], clock.now())
        return OwnMarks(view.read_seq, view.delivered_seq, unread_count)

    async def _deliver(self, user_id: str, views: list[View], seqs: dict[str, int], field: str) -> list[View]:
        """Gives those that moved, as they now are."""
        for view in views:
            if seqs[view.row.chat_id] > view.state.head.seq:
                raise past_head(view.state.head.seq, field)
        moved = [
            view._replace(row=replace(view.row, delivered_seq=seq))
            for view in views
            if (seq := seqs[view.row.chat_id]) > view.delivered_seq
        ]
        await self._members.mark_delivered(user_id, {view.row.chat_id: view.delivered_seq for view in moved})
        for view in moved:
            self._announce(view)
        return moved

    def _announce(self, view: View) -> None:
        head, marks = view.state.head, MemberMarks(view.row.user_id, view.read_seq, view.delivered_seq)
        if head.hides_marks or view.is_unwelcome or head.member_count > MAX_MEMBERS_SHARING_MARKS:
            self._announcer.to_user(marks.user_id, CHAT_MARKS, ChatMarks(head.id, [marks]))
            return
        if not self._unannounced:
            asyncio.get_running_loop().call_later(_COALESCE_SECONDS, self._announce_coalesced)
        merged = self._unannounced.setdefault(head.id, {}).setdefault(marks.user_id, marks)
        merged.read_seq = max(merged.read_seq, marks.read_seq)
        merged.delivered_seq = max(merged.delivered_seq, marks.delivered_seq)
        self._unannounced_seq[head.id] = max(head.seq, self._unannounced_seq.get(head.id, 0))

    def _announce_coalesced(self) -> None:
        for chat_id, marks in self._unannounced.items():
            seq = self._unannounced_seq[chat_id]
            self._announcer.to_chat(chat_id, seq, CHAT_MARKS, ChatMarks(chat_id, list(marks.values())))
        self._unannounced, self._unannounced_seq = {}, {}
