"""The back end's system messages."""

from dataclasses import dataclass

from domain.admin.chats.reading import require_exists
from domain.chat.log.chat_log import ChatLog
from domain.chat.log.chat_state import ChatState
from domain.chat.messages import checked_text, fill_message
from domain.chat.render import render_message
from domain.chat.resolved import Resolved
from domain.chat.wire import Message
from domain.core import clock
from domain.core.cards import SYSTEM
from domain.core.context import RequestContext
from domain.core.custom import Custom, checked_custom
from domain.core.operations import Creation, Id, operation
from domain.core.text.entities import parse
from storage.chat.records import MessageEntry, SettingsEntry
from storage.filter_keys import stored_keys


class SendSystemMessage(Creation, kw_only=True):
    chat_id: Id
    text: str
    custom: Custom | None = None
    notify: bool = False


@dataclass
class SystemMessages:
    _log: ChatLog

    @operation("admin.message.send", "POST /admin/chats/{chat_id}/messages", status=201, access="admin", limit=None)
    async def send(self, ctx: RequestContext, request: SendSystemMessage) -> Message:
        """Put a system message in a chat. Only with `notify` is it unread, previewed and pushed."""
        text, custom = checked_text(request.text, optional=False), checked_custom(request.custom)

        def fill_quiet(state: ChatState, entry: SettingsEntry) -> None:
            require_exists(state)
            entry.system, entry.text = "notice", text
            entry.custom, entry.filter_keys = custom, stored_keys(custom) or None

        def build_counted(state: ChatState, entry: MessageEntry) -> Resolved:
            require_exists(state)
            fill_message(state, entry, text, custom)
            entry.spans = list(parse(text).spans) or None
            return Resolved(entry, entry, None, {SYSTEM.user_id: SYSTEM})

        if request.notify:
            resolved, _ = await self._log.change(
                request.chat_id, SYSTEM.user_id, MessageEntry, build_counted, ctx.new_id
            )
        else:
            resolved = await self._log.change_settings(request.chat_id, SYSTEM, fill_quiet, ctx.new_id)
        assert resolved
        return render_message(resolved, 0, clock.now())
