"""The pictures of people."""

from dataclasses import dataclass

from domain.core import clock
from domain.core.context import RequestContext
from domain.core.operations import Request, operation
from domain.core.transactions import Write, Writer
from domain.graph.profiles import PROFILE_CHANGES
from domain.identity.sessions import Sessions
from domain.identity.users import User, as_owner_sees
from domain.media.attachments import Attachments
from domain.media.uploads import MediaRef
from domain.media.wire import avatar_url, media_ids_in
from storage.identity.accounts import AccountStore, Profile
from storage.media.records import Scope


@dataclass
class Avatars:
    _attachments: Attachments
    _sessions: Sessions
    _writer: Writer
    _accounts: AccountStore

    @operation("user.avatar.put", "PUT /users/me/avatar", limit=PROFILE_CHANGES)
    async def put(self, ctx: RequestContext, request: MediaRef) -> User:
        """Make a completed picture one's `profile_pic_url`. The earlier one is erased."""
        return await self._set(ctx.user_id, request.media_id)

    @operation("user.avatar.delete", "DELETE /users/me/avatar", limit=PROFILE_CHANGES)
    async def delete(self, ctx: RequestContext, request: Request) -> User:
        """Remove one's picture."""
        return await self._set(ctx.user_id, None)

    async def _set(self, user_id: str, media_id: str | None) -> User:
        accounts, url = self._accounts, avatar_url(media_id) if media_id else None

        async def writes(write: Write) -> Profile:
            profile = (await accounts.profiles_within(write.transaction, [user_id]))[user_id]
            if profile.profile_pic_url != url:
                scope = Scope("profile", user_id)
                media_ids = [media_id] if media_id else []
                await self._attachments.within(write, user_id, media_ids, scope, ["image"], "media_id")
                await self._attachments.release(media_ids_in(profile.profile_pic_url), write)
                await accounts.set_picture_within(write.transaction, user_id, url)
                profile.profile_pic_url = url
            return profile

        profile = await self._writer.commit(writes, touching=[user_id])
        await self._sessions.recheck([user_id])
        account = await accounts.find("_id", user_id)
        assert account
        return as_owner_sees(profile, account, clock.now().date())
