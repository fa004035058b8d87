"""Finding and reading chats, as the back end, which is in none of them."""

from dataclasses import dataclass
from datetime import datetime

import msgspec

from domain.chat.history import History, ListMessages, MessagePage
from domain.chat.log.chat_state import ChatState
from domain.chat.log.states import ChatStates, View
from domain.chat.members import ListMembers, MemberPage, Members
from domain.chat.render import pinned_ids
from domain.chat.wire import Chat, ChatRef
from domain.core.cards import SYSTEM
from domain.core.context import RequestContext
from domain.core.custom import Custom, CustomFilter, matches, shown_custom
from domain.core.errors import ApiError
from domain.core.operations import Id, operation
from domain.core.paging import Cursors, Page, PageRequest, TimeAndId
from domain.core.structs import copied_from
from storage.chat import records
from storage.chat.chats import ChatStore
from storage.chat.records import ChatType, Head, Membership, MemberState
from storage.filter_keys import keys_of


class ListAllChats(PageRequest, kw_only=True):
    user_id: Id | None = None  # of a member
    custom: CustomFilter | None = None


class ChatSummary(msgspec.Struct):
    chat_id: str
    chat_type: ChatType
    title: str | None
    peer_ids: list[str] | None
    member_count: int
    message_count: int
    last_activity_at: datetime
    history: records.History
    managed: bool
    external_id: str | None
    custom: Custom | None


class ChatSummaryPage(Page, kw_only=True):
    chats: list[ChatSummary]


class AdminChat(Chat):
    """What is a member's own, such as marks and the preview, is blank."""

    peer_ids: list[str] | None
    message_count: int


def _own_fields(head: Head) -> dict[str, object]:
    return {"chat_id": head.id, "message_count": head.ordinal, "custom": shown_custom(head.custom)}


def admin_chat(head: Head) -> AdminChat:
    return copied_from(
        head,
        AdminChat,
        **_own_fields(head),
        **dict.fromkeys(
            ("joined_seq", "read_seq", "delivered_seq", "unread_count", "unread_mentions", "state_version"), 0
        ),
        **dict.fromkeys(("peer", "others_read_seq", "others_delivered_seq", "last_message", "muted_until", "draft")),
        first_seq=1,
        head_seq=head.seq,
        role="admin",
        pinned_message_ids=pinned_ids(head.id, head.pinned_seqs, 1),
        pinned=False,
        archived=False,
    )


def no_such_chat() -> ApiError:
    return ApiError("not_found", "There is no such chat.", "chat_id")


def require_exists(state: ChatState) -> None:
    if not state.head.exists:
        raise no_such_chat()


async def existing_chat(states: ChatStates, chat_id: str) -> ChatState:
    if (state := (await states.fresh([chat_id])).get(chat_id)) is None:
        raise no_such_chat()
    require_exists(state)
    return state


async def whole_history(states: ChatStates, chat_id: str) -> View:
    state = await existing_chat(states, chat_id)
    # A private chat that was deleted and opened again starts anew.
    start = min(member.joined_seq for member in state.members.values()) if state.head.peer_ids else 1
    return View(state, MemberState(joined_seq=start), Membership(chat_id=chat_id, user_id=SYSTEM.user_id))


def _position(head: Head) -> TimeAndId:
    return head.last_activity_at, head.id


@dataclass
class ChatReading:
    _cursors: Cursors
    _chats: ChatStore
    _states: ChatStates
    _history: History
    _members: Members

    @operation("admin.chat.list", "GET /admin/chats", access="admin", limit=None)
    async def list_chats(self, ctx: RequestContext, request: ListAllChats) -> ChatSummaryPage:
        """List all chats, or one person's, latest activity first, without their messages."""
        keys = keys_of(request.custom)
        pager = self._cursors.open(f"all chats{request.user_id or ''}{keys or ''}", request, TimeAndId)
        if request.user_id:
            heads = (view.state.head for view in await self._states.views([request.user_id]))
            rest = (head for head in heads if not pager.start or _position(head) < pager.start)
            found = sorted((head for head in rest if matches(keys, shown_custom(head.custom))), key=_position)[::-1]
        else:
            found = await self._chats.most_recent(keys, pager.start, pager.wanted)
        chats = [copied_from(head, ChatSummary, **_own_fields(head)) for head in pager.take(found, _position)]
        chats = pager.fit(chats, lambda chat: (chat.last_activity_at, chat.chat_id))
        return ChatSummaryPage(chats=chats, **pager.fields())

    @operation("admin.chat.get", "GET /admin/chats/{chat_id}", access="admin", limit=None)
    async def get(self, ctx: RequestContext, request: ChatRef) -> AdminChat:
        """Read any chat, without its messages."""
        return admin_chat((await existing_chat(self._states, request.chat_id)).head)

    @operation("admin.chat.member.list", "GET /admin/chats/{chat_id}/members", access="admin", limit=None)
    async def list_members(self, ctx: RequestContext, request: ListMembers) -> MemberPage:
        """List any chat's members, longest-standing first."""
        return await self._members.page(await existing_chat(self._states, request.chat_id), SYSTEM.user_id, request)

    @operation("admin.message.list", "GET /admin/chats/{chat_id}/messages", access="admin", limit=None, audited=True)
    async def list_messages(self, ctx: RequestContext, request: ListMessages) -> MessagePage:
        """Page through any chat's whole history, as `message.list` does. It moves no mark."""
        return await self._history.page(await whole_history(self._states, request.chat_id), request)
