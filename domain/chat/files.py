"""Answers the questions of media about uploads that are in a chat."""

from collections.abc import Sequence
from dataclasses import dataclass

from domain.chat.log.chat_state import ChatState
from domain.chat.log.states import ChatStates
from domain.core import clock
from domain.media.hooks import Reach, file_reach, is_upload_held, is_upload_left_behind, message_ids_of
from domain.media.wire import avatar_url
from storage.chat.log import LogStore
from storage.chat.records import MessageEntry
from storage.media.records import AttachmentRow


def _chat_id(upload: AttachmentRow) -> str | None:
    return upload.scope.chat_id if upload.scope else None


@dataclass
class ChatFiles:
    _states: ChatStates
    _log_store: LogStore

    @file_reach.handler
    async def reach(self, viewer_id: str, upload: AttachmentRow) -> Reach | None:
        if (chat_id := _chat_id(upload)) and (views := await self._states.views([viewer_id], [chat_id])):
            if viewer_id == upload.owner_id and await self._is_being_sent(upload):
                return "private"
            seq = await self._seq_of(upload, views[0].state)
            if seq is not None and views[0].member.may_see(seq):
                return "private"
        return None

    async def _is_being_sent(self, upload: AttachmentRow) -> bool:
        """It is claimed before its message is stored, and its owner's app shows it meanwhile."""
        return upload.scope is not None and upload.scope.type == "message" and not await self._messages([upload])

    @is_upload_held.handler
    async def is_held(self, upload: AttachmentRow) -> bool | None:
        if chat_id := _chat_id(upload):
            state = (await self._states.fresh([chat_id])).get(chat_id)
            return state is not None and await self._seq_of(upload, state) is not None
        return None

    @is_upload_left_behind.handler
    async def is_left_behind(self, upload: AttachmentRow) -> bool:
        chat_id = _chat_id(upload)
        return chat_id is not None and not await self._states.views([upload.owner_id], [chat_id])

    @message_ids_of.handler
    async def message_ids(self, uploads: Sequence[AttachmentRow]) -> dict[str, str]:
        return {media_id: message.id for media_id, message in (await self._messages(uploads)).items()}

    async def _messages(self, uploads: Sequence[AttachmentRow]) -> dict[str, MessageEntry]:
        """The messages that these were claimed for, as stored, by the upload's id."""
        keys = {
            row.id: (row.scope.chat_id, row.owner_id, row.scope.id)
            for row in uploads
            if row.scope and row.scope.type == "message" and row.scope.chat_id
        }
        found = (row for row in await self._log_store.by_retry_key(keys.values()) if isinstance(row, MessageEntry))
        stored = {(entry.chat_id, entry.sender_id, entry.client_id): entry for entry in found}
        return {media_id: stored[key] for media_id, key in keys.items() if key in stored}

    async def _seq_of(self, upload: AttachmentRow, state: ChatState) -> int | None:
        """Of the message that holds it now; for the chat's avatar, the head."""
        if upload.scope and upload.scope.type == "chat":
            return state.head.seq if state.head.avatar_url == avatar_url(upload.id) else None
        if stored := (await self._messages([upload])).get(upload.id):
            message = state.current(stored)
            if not message.is_gone(clock.now()) and any(each.id == upload.id for each in message.attachments or ()):
                return message.seq
        return None
