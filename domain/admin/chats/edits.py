"""Changing and deleting anyone's message, as the back end."""

from dataclasses import dataclass
from functools import partial

from msgspec import UNSET, UnsetType
from msgspec.structs import asdict

from domain.admin.chats.reading import whole_history
from domain.chat.edits import EditMessage, Edits, checked_parts, delete_message
from domain.chat.log.chat_log import ChatLog
from domain.chat.targets import Target, Targets, until_fresh
from domain.chat.wire import Message, MessageRef
from domain.core.cards import SYSTEM
from domain.core.context import RequestContext
from domain.core.custom import Custom
from domain.core.errors import ApiError
from domain.core.operations import operation

_PATH = "/admin/chats/{chat_id}/messages/{message_id}"


class UpdateAnyMessage(MessageRef, kw_only=True):
    text: str | None = None
    custom: Custom | UnsetType | None = UNSET


@dataclass
class MessageAdmin:
    _log: ChatLog
    _targets: Targets
    _edits: Edits

    @operation("admin.message.update", f"PATCH {_PATH}", access="admin", limit=None)
    async def update(self, ctx: RequestContext, request: UpdateAnyMessage) -> Message:
        """Replace the text or `custom` of anyone's message, or of a system message that notified."""
        if request.text is None and request.custom is UNSET:
            raise ApiError("invalid", "Give the new `text` or `custom`.", "text")
        edit = EditMessage(**asdict(request))
        return await self._edits.apply(SYSTEM.user_id, partial(self._read, request), edit, *checked_parts(edit))

    @operation("admin.message.delete", f"DELETE {_PATH}", access="admin", limit=None)
    async def delete(self, ctx: RequestContext, request: MessageRef) -> Message:
        """Delete anyone's message, or a system message that notified. A tombstone keeps its place."""

        async def attempt() -> Message:
            target = await self._read(request)
            return target.render(*await delete_message(self._log, target, SYSTEM.user_id))

        return await until_fresh(attempt)

    async def _read(self, message: MessageRef) -> Target:
        return await self._targets.read_in(await whole_history(self._log.states, message.chat_id), message.message_id)
