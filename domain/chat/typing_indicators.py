"""Who is typing. Nothing is stored."""

from dataclasses import dataclass

import msgspec

from domain.chat import permissions
from domain.chat.announcer import ChatAnnouncer
from domain.chat.log.states import ChatStates
from domain.chat.presenter import MAX_MEMBERS_SHARING_MARKS
from domain.chat.wire import ChatRef
from domain.core.cards import UserCard
from domain.core.context import RequestContext
from domain.core.limits import Limit, RateLimiter
from domain.core.operations import Empty, Event, operation

TYPING = Limit("typing notices", 600, 60)
# In a large group each notice costs a write per member, and nobody can follow more than a few.
_IN_A_LARGE_GROUP = Limit("typing notices in a large group", 10, 5)


class SetTyping(ChatRef, kw_only=True):
    typing: bool = True


class Typing(msgspec.Struct):
    chat_id: str
    user: UserCard
    typing: bool


CHAT_TYPING = Event(
    "chat.typing", Typing, "Someone else started or stopped typing. Forget it after 6 s without another."
)


@dataclass
class TypingIndicators:
    _states: ChatStates
    _limiter: RateLimiter
    _announcer: ChatAnnouncer

    @operation("chat.typing", "POST /chats/{chat_id}/typing", limit=TYPING, lane="typing")
    async def set_typing(self, ctx: RequestContext, request: SetTyping) -> Empty:
        """Tell the others that one is typing; repeat every 4 s while it lasts."""
        view = await self._states.view(ctx.user_id, request.chat_id)
        permissions.require_sender(view.state, ctx.user_id)
        head = view.state.head
        if view.is_request or view.is_unwelcome or ctx.user_id in head.closed_by:
            return Empty()  # the others may not learn that one is there
        if (
            head.member_count <= MAX_MEMBERS_SHARING_MARKS
            or self._limiter.take_locally(_IN_A_LARGE_GROUP, head.id).remaining >= 0
        ):
            payload = Typing(head.id, ctx.session.card, request.typing)
            self._announcer.to_chat(head.id, head.seq, CHAT_TYPING, payload, except_user=ctx.user_id)
        return Empty()
