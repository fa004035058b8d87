"""Read and delivered watermarks. They only move forward, and only when the client says so."""

import asyncio
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Annotated

import msgspec
from msgspec import Meta

from domain.chat.announcer import ChatAnnouncer
from domain.chat.hooks import chats_read
from domain.chat.log.projector import Projector
from domain.chat.log.states import FEW_MEMBERS, ChatStates, View
from domain.chat.presenter import MAX_MEMBERS_SHARING_MARKS, ChatPresenter
from domain.chat.targets import Targets
from domain.chat.unread import Unread
from domain.chat.wire import CHAT_MARKS, CHAT_STATE, Chat, ChatMarks, ChatRef, MemberMarks
from domain.core import clock
from domain.core.background import Background
from domain.core.cards import UserCard
from domain.core.context import RequestContext
from domain.core.errors import ApiError
from domain.core.hooks import Hooks
from domain.core.operations import Empty, Id, Request, Seq, operation
from domain.core.paging import Cursors, LongPageRequest, Page
from domain.identity.cards import load_cards
from storage.batching import Batcher
from storage.chat.members import LowestMarks, Member, MemberStore, MovedMarks, lowest_marks_of
from storage.identity.accounts import AccountStore

MAX_CHATS_A_REQUEST = 1000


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


class _Move(msgspec.Struct, eq=False, gc=False):
    view: View
    seq: int
    read_others: int | None = None  # for a read mark


def past_head(head_seq: int, field: str) -> ApiError:
    return ApiError("invalid", f"`{field}` is past the end of the chat, which is at {head_seq}.", field)


def _require_within(view: View, seq: int, field: str) -> None:
    if seq > view.state.head.seq:
        raise past_head(view.state.head.seq, field)


def _merged(moves: Iterable[_Move]) -> list[tuple[View, MovedMarks]]:
    """One write for each member."""
    merged: dict[Member, tuple[View, MovedMarks]] = {}
    for move in sorted(moves, key=lambda move: move.seq):
        view = move.view
        if move.read_others is not None:
            marks = MovedMarks(view.row, move.seq, move.seq, move.read_others)
        elif earlier := merged.get(view.key):
            marks = earlier[1]._replace(delivered_seq=move.seq)
        else:
            marks = MovedMarks(view.row, move.seq)
        merged[view.key] = view, marks
    return list(merged.values())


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
    _projector: Projector
    _background: Background

    def __post_init__(self) -> None:
        self._moves = Batcher(self._write, self._background.spawn, max_keys=MAX_CHATS_A_REQUEST)
        self._reads = Batcher(self._follow_reads, self._background.spawn)

    @operation("chat.read", "PUT /chats/{chat_id}/read", lane="marks")
    async def read(self, ctx: RequestContext, request: MoveMark) -> OwnMarks:
        """Mark everything up to `seq` as read, and so as delivered."""
        return await self.read_up_to(ctx.user_id, request.chat_id, request.seq)

    @operation("chat.delivered", "PUT /chats/{chat_id}/delivered", lane="marks")
    async def delivered(self, ctx: RequestContext, request: MoveMark) -> OwnMarks:
        """Mark everything up to `seq` as having reached a device."""
        view = await self._states.view(ctx.user_id, request.chat_id)
        _require_within(view, request.seq, "seq")
        if request.seq > view.delivered_seq:
            await self._moves.ask([_Move(view, request.seq)])
        return await self._own_marks(view, request.seq)

    @operation("chat.delivered.many", "POST /chats/delivered", lane="marks")
    async def delivered_many(self, ctx: RequestContext, request: MoveMarks) -> Empty:
        """Move the delivered marks of several chats. Chats that one is no longer in are passed over."""
        views = await self._states.views_of([(ctx.user_id, chat_id) for chat_id in request.chats])
        moves = [_Move(view, request.chats[view.row.chat_id]) for view in views]
        for move in moves:
            _require_within(move.view, move.seq, "chats")
        await self._moves.get([move for move in moves if move.seq > move.view.delivered_seq])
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
        view = await self._states.view(user_id, chat_id)
        _require_within(view, seq, "seq")
        if seq >= view.state.head.last_message_seq:  # whoever has read every message has seen what edits added
            seq = max(seq, view.state.head.last_mention_seq)
        if seq <= view.read_seq:  # perhaps a retry, after a crash cut short what follows the write
            await self._moves.ask()  # to keep in step with the tick's other reads
            await self._reads.ask([_Move(view, view.read_seq)])
            return await self._own_marks(view, seq)
        await self._moves.ask([move := _Move(view, seq, await self._unread.others_until(view, seq))])
        chat = (await self._reads.ask([move]))[view.key]
        return OwnMarks(chat.read_seq, chat.delivered_seq, chat.unread_count)

    async def _own_marks(self, view: View, delivered_seq: int) -> OwnMarks:
        (unread_count,) = await self._unread.counts([view], clock.now())
        return OwnMarks(view.read_seq, max(view.delivered_seq, delivered_seq), unread_count)

    async def _write(self, moves: set[_Move]) -> None:
        merged = _merged(moves)
        await self._members.move_marks([marks for _, marks in merged])
        self._announce(merged)

    def _announce(self, merged: list[tuple[View, MovedMarks]]) -> None:
        shared: dict[tuple[str, int], list[MemberMarks]] = {}
        for view, moved in merged:
            head, user_id = view.state.head, view.row.user_id
            marks = MemberMarks(
                user_id, max(view.read_seq, moved.read_seq), max(view.delivered_seq, moved.delivered_seq)
            )
            if head.peer_ids:
                self._projector.note_marks(head.id, is_read=marks.read_seq == marks.delivered_seq)
            if head.hides_marks or view.is_unwelcome or head.member_count > MAX_MEMBERS_SHARING_MARKS:
                self._announcer.to_user(user_id, CHAT_MARKS, ChatMarks(head.id, [marks]))
            else:
                shared.setdefault((head.id, head.seq), []).append(marks)
        for (chat_id, seq), together in shared.items():
            self._announcer.to_chat(chat_id, seq, CHAT_MARKS, ChatMarks(chat_id, together))

    async def _follow_reads(self, reads: set[_Move]) -> dict[Member, Chat]:
        """Gives the chats whose marks moved, which are also sent to the readers' own devices."""
        in_order = sorted(reads, key=lambda move: move.seq)
        chats, _ = await asyncio.gather(
            self._present([move.view for move in in_order if move.read_others is not None]),
            self._hooks.run(chats_read, {move.view.key: move.seq for move in in_order}),
        )
        for (user_id, _chat_id), chat in chats.items():
            self._announcer.to_user(user_id, CHAT_STATE, chat)
        return chats

    async def _present(self, views: list[View]) -> dict[Member, Chat]:
        if not views:
            return {}
        views, lowest_marks = await self._reread(views)
        chats = await self._presenter.chats(views, known_marks=lowest_marks)
        return {view.key: chat for view, chat in zip(views, chats, strict=True)}

    async def _reread(self, views: list[View]) -> tuple[list[View], list[LowestMarks]]:
        """Their `state_version` has risen, and another device may have changed a setting, or read further."""
        small = {v.row.chat_id: v.state.members for v in views if v.state.head.member_count <= FEW_MEMBERS}
        wanted = {view.key for view in views} | {(user_id, id) for id, members in small.items() for user_id in members}
        rows = {(row.user_id, row.chat_id): row for row in await self._members.named(wanted, small)}
        views = [view._replace(row=rows.get(view.key, view.row)) for view in views]
        ahead = await self._states.views_of([view.key for view in views if view.read_seq > view.state.head.seq])
        return list({view.key: view for view in views + ahead}.values()), [
            lowest_marks_of(chat_id, [row for user_id in members if (row := rows.get((user_id, chat_id)))])
            for chat_id, members in small.items()
        ]
