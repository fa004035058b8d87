"""The pictures of people and groups."""

from dataclasses import dataclass

from domain.chat import permissions
from domain.chat.log.chat_log import ChatLog
from domain.chat.log.fold import ChatState
from domain.chat.log.reader import Resolved
from domain.chat.presenter import ChatPresenter
from domain.chat.requests import ChatRef
from domain.chat.settings import SETTING_CHANGES
from domain.chat.wire import Chat
from domain.core import clock
from domain.core.context import RequestContext
from domain.core.errors import ApiError
from domain.core.operations import Id, Request, operation
from domain.core.transactions import Write, Writer
from domain.graph.profiles import PROFILE_CHANGES
from domain.identity.sessions import Sessions
from domain.identity.users import User, as_owner_sees
from domain.media.attachments import Attachments
from domain.media.uploads import MediaRef
from domain.media.wire import avatar_url, media_ids_in
from storage.chat.records import Entry
from storage.identity.accounts import AccountStore, Profile
from storage.media.records import MediaFacts, Scope


class SetChatAvatar(ChatRef, kw_only=True):
    media_id: Id


@dataclass
class Avatars:
    _attachments: Attachments
    _sessions: Sessions
    _writer: Writer
    _presenter: ChatPresenter
    _accounts: AccountStore
    _log: ChatLog

    @operation("user.avatar.put", "PUT /users/me/avatar", limit=PROFILE_CHANGES)
    async def put_own(self, ctx: RequestContext, request: MediaRef) -> User:
        """Make a completed picture one's `profile_pic_url`. The earlier one is erased."""
        return await self._set_own(ctx.user_id, request.media_id)

    @operation("user.avatar.delete", "DELETE /users/me/avatar", limit=PROFILE_CHANGES)
    async def delete_own(self, ctx: RequestContext, request: Request) -> User:
        """Remove one's picture."""
        return await self._set_own(ctx.user_id, None)

    @operation("chat.avatar.put", "PUT /chats/{chat_id}/avatar", limit=SETTING_CHANGES)
    async def put_of_group(self, ctx: RequestContext, request: SetChatAvatar) -> Chat:
        """Make a completed picture a group's `avatar_url`, as its admin."""

        async def append(claimed: list[MediaFacts] | ApiError) -> None:
            if isinstance(claimed, ApiError):
                raise claimed
            await self._set_of_group(ctx, request.chat_id, avatar_url(request.media_id))

        media_ids, scope = [request.media_id], Scope("chat", request.chat_id, request.chat_id)
        await self._attachments.for_entry(
            ctx.user_id, media_ids, scope, append, lambda _: media_ids, ["image"], "media_id"
        )
        return await self._presenter.chat(ctx.user_id, request.chat_id)

    @operation("chat.avatar.delete", "DELETE /chats/{chat_id}/avatar", limit=SETTING_CHANGES)
    async def delete_of_group(self, ctx: RequestContext, request: ChatRef) -> Chat:
        """Remove a group's picture, as its admin."""
        await self._set_of_group(ctx, request.chat_id, None)
        return await self._presenter.chat(ctx.user_id, request.chat_id)

    async def _set_own(self, user_id: str, media_id: str | None) -> User:
        accounts, url = self._accounts, avatar_url(media_id) if media_id else None

        async def writes(write: Write) -> Profile:
            profile = (await accounts.profiles_within(write.transaction, [user_id]))[user_id]
            if profile.profile_pic_url != url:
                scope = Scope("profile", user_id)
                await self._attachments.within(
                    write, user_id, [media_id] if media_id else [], scope, ["image"], "media_id"
                )
                await self._attachments.release(media_ids_in(profile.profile_pic_url), write)
                await accounts.set_picture_within(write.transaction, user_id, url)
                profile.profile_pic_url = url
            return profile

        profile = await self._writer.commit(writes, touching=[user_id])
        await self._sessions.recheck([user_id])
        account = await accounts.find("_id", user_id)
        assert account
        return as_owner_sees(profile, account, clock.now().date())

    async def _set_of_group(self, ctx: RequestContext, chat_id: str, url: str | None) -> None:
        def build(state: ChatState, entry: Entry) -> Resolved | None:
            permissions.group_admin(state, ctx.user_id, "change its picture")
            if state.head.avatar_url == url:
                return None
            entry.head, entry.system = {"avatar_url": url}, "settings_changed"
            entry.released_ids = media_ids_in(state.head.avatar_url) or None
            return Resolved(entry, None, None, {ctx.user_id: ctx.session.card})

        await self._log.change(chat_id, ctx.user_id, "chat", build)
