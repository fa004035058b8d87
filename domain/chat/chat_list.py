"""A person's chats."""

from dataclasses import dataclass

from domain.chat.log.states import ChatStates, View
from domain.chat.presenter import ChatPresenter
from domain.chat.unread import Unread
from domain.chat.wire import Chat, ChatRef
from domain.core import clock
from domain.core.context import RequestContext
from domain.core.custom import CustomFilter, matches, shown_custom
from domain.core.operations import operation
from domain.core.paging import Cursors, LongPageRequest, Page, within_budget
from storage.chat.records import ChatType
from storage.filter_keys import keys_of

Rank = tuple[bool, bool, float, str]


class ListChats(LongPageRequest, kw_only=True):
    chat_type: ChatType | None = None
    unread: bool | None = None
    archived: bool = False
    requests: bool = False  # the message requests that one has yet to accept, in place of the others
    unread_first: bool = False
    custom: CustomFilter | None = None


class ChatPage(Page, kw_only=True):
    chats: list[Chat]
    unread_total: int


def _is_listed(request: ListChats, view: View, unread_count: int) -> bool:
    return (
        view.row.archived == request.archived
        and view.is_request == request.requests
        and request.chat_type in (None, view.state.head.chat_type)
        and request.unread in (None, unread_count > 0)
    )


def _rank(request: ListChats, view: View, unread_count: int) -> Rank:
    head = view.state.head
    return view.row.pinned, request.unread_first and unread_count > 0, head.last_activity_at.timestamp(), head.id


@dataclass
class ChatList:
    _cursors: Cursors
    _states: ChatStates
    _unread: Unread
    _presenter: ChatPresenter

    @operation("chat.list", "GET /chats")
    async def list_chats(self, ctx: RequestContext, request: ListChats) -> ChatPage:
        """List one's chats: pinned first, then by latest activity. `unread_total` covers all but message requests."""
        filters = request.chat_type, request.unread, request.archived, request.requests, request.unread_first
        keys = keys_of(request.custom)
        scope = f"chats {ctx.user_id} {filters}{keys or ''}"
        before = self._cursors.read(scope, request.cursor, Rank)
        # The total needs every chat anyway, so they are ordered here and a message costs no write per member.
        views = await self._states.views([ctx.user_id])
        counts = await self._unread.counts(views, clock.now())
        ranks = {
            _rank(request, view, count): (view, count)
            for view, count in zip(views, counts, strict=True)
            if _is_listed(request, view, count) and (not keys or matches(keys, shown_custom(view.state.head.custom)))
        }
        rest = sorted((rank for rank in ranks if before is None or rank < before), reverse=True)
        page = [ranks[rank] for rank in rest[: request.limit]]
        chats = within_budget(await self._presenter.chats([view for view, _ in page], [count for _, count in page]))
        position = rest[len(chats) - 1] if len(rest) > len(chats) else None
        total = sum(count for view, count in zip(views, counts, strict=True) if not view.is_request)
        return ChatPage(chats=chats, unread_total=total, **self._cursors.page(scope, position))

    @operation("chat.get", "GET /chats/{chat_id}")
    async def get(self, ctx: RequestContext, request: ChatRef) -> Chat:
        """Read one chat."""
        return await self._presenter.chat(ctx.user_id, request.chat_id)
