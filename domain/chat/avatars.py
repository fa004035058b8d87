"""The pictures of groups."""

from dataclasses import dataclass

from domain.chat import permissions
from domain.chat.attachments import ChatAttachments
from domain.chat.log.chat_log import ChatLog
from domain.chat.log.chat_state import ChatState
from domain.chat.presenter import ChatPresenter
from domain.chat.requests import ChatRef
from domain.chat.settings import SETTING_CHANGES
from domain.chat.wire import Chat
from domain.core.context import RequestContext
from domain.core.errors import ApiError
from domain.core.operations import Id, operation
from domain.media.wire import avatar_url, media_ids_in
from storage.chat.records import SettingsEntry
from storage.media.records import MediaFacts, Scope


class SetChatAvatar(ChatRef, kw_only=True):
    media_id: Id


@dataclass
class GroupAvatars:
    _attachments: ChatAttachments
    _log: ChatLog
    _presenter: ChatPresenter

    @operation("chat.avatar.put", "PUT /chats/{chat_id}/avatar", limit=SETTING_CHANGES)
    async def put(self, ctx: RequestContext, request: SetChatAvatar) -> Chat:
        """Make a completed picture a group's `avatar_url`, as its admin."""

        async def append(claimed: list[MediaFacts] | ApiError) -> None:
            if isinstance(claimed, ApiError):
                raise claimed
            await self._set(ctx, request.chat_id, avatar_url(request.media_id))

        media_ids, scope = [request.media_id], Scope("chat", request.chat_id, request.chat_id)
        await self._attachments.for_entry(
            ctx.user_id, media_ids, scope, append, lambda _: media_ids, ["image"], "media_id"
        )
        return await self._presenter.chat(ctx.user_id, request.chat_id)

    @operation("chat.avatar.delete", "DELETE /chats/{chat_id}/avatar", limit=SETTING_CHANGES)
    async def delete(self, ctx: RequestContext, request: ChatRef) -> Chat:
        """Remove a group's picture, as its admin."""
        await self._set(ctx, request.chat_id, None)
        return await self._presenter.chat(ctx.user_id, request.chat_id)

    async def _set(self, ctx: RequestContext, chat_id: str, url: str | None) -> None:
        def fill(state: ChatState, entry: SettingsEntry) -> None:
            permissions.require(state, ctx.user_id, "set_avatar")
            if state.head.avatar_url != url:
                entry.head, entry.system = {"avatar_url": url}, "settings_changed"
                entry.released_ids = media_ids_in(state.head.avatar_url) or None

        await self._log.change_settings(chat_id, ctx.session.card, fill)
