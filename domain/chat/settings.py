"""A chat's settings: those that all members share, which are entries, and each person's own, which are not."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Annotated

from msgspec import UNSET, Meta, UnsetType

from domain.chat import consent, permissions
from domain.chat.attachments import ChatAttachments
from domain.chat.consent import Consent
from domain.chat.details import OF_GROUPS, UpdateChat, checked_details, fill_details, given_fields, screened_details
from domain.chat.hooks import mute_changed
from domain.chat.log.chat_log import ChatLog, Fill
from domain.chat.log.chat_state import ChatState
from domain.chat.messages import checked_text
from domain.chat.presenter import ChatPresenter
from domain.chat.targets import Targets, until_fresh
from domain.chat.wire import CHAT_STATE, Chat, ChatRef, MessageRef
from domain.core.announcer import Announcer
from domain.core.back_end import BackEnd
from domain.core.content_filter import ContentFilter
from domain.core.context import RequestContext
from domain.core.errors import ApiError
from domain.core.hooks import Hooks
from domain.core.limits import Limit
from domain.core.operations import Id, operation
from domain.media.wire import avatar_url, media_ids_in
from storage.chat.members import MemberStore
from storage.chat.records import SettingsEntry
from storage.media.records import MediaFacts, Scope

MAX_PINNED_MESSAGES = 100
_MAX_PINS_IN_ALL = 1000
SETTING_CHANGES = Limit("changes of a chat's settings", 600, 60)


class SetChatAvatar(ChatRef, kw_only=True):
    media_id: Id


class UpdateOwnState(ChatRef, kw_only=True):
    pinned: bool | UnsetType = UNSET
    archived: bool | UnsetType = UNSET
    muted_until: Annotated[datetime, Meta(tz=True)] | UnsetType | None = UNSET
    draft: str | UnsetType | None = UNSET


def _in_utc(moment: datetime, field: str) -> datetime:
    try:
        return moment.astimezone(UTC)
    except OverflowError:
        raise ApiError("invalid", f"`{field}` must lie in the years 1 to 9999, in UTC.", field) from None


def _with_room(state: ChatState, user_id: str) -> list[int]:
    """The pins, but for those from before every member's time. Only those that one can see, and so unpin, count."""
    oldest = min(member.first_visible_seq for member in state.members.values())
    seqs = [seq for seq in state.head.pinned_seqs if seq >= oldest]
    if sum(state.members[user_id].may_see(seq) for seq in seqs) >= MAX_PINNED_MESSAGES:
        raise ApiError("conflict", f"A chat holds at most {MAX_PINNED_MESSAGES} pins. Unpin one.", "message_id")
    if len(seqs) >= _MAX_PINS_IN_ALL:
        raise ApiError("conflict", f"This group has {_MAX_PINS_IN_ALL} pins, with those from before you.", "message_id")
    return seqs


@dataclass
class ChatSettings:
    _hooks: Hooks
    _back_end: BackEnd
    _content_filter: ContentFilter
    _log: ChatLog
    _members: MemberStore
    _consent: Consent
    _presenter: ChatPresenter
    _announcer: Announcer
    _targets: Targets
    _attachments: ChatAttachments

    @operation("chat.update", "PATCH /chats/{chat_id}", limit=SETTING_CHANGES)
    async def update(self, ctx: RequestContext, request: UpdateChat) -> Chat:
        """Change a chat's title, `custom` or settings. `disappear_seconds` is for new messages; 0 is never."""
        wanted, is_back_end = checked_details(given_fields(request)), await self._back_end.is_calling(ctx)

        def require_allowed(state: ChatState) -> None:
            permissions.require(state, ctx.user_id, "update_group" if wanted.keys() & OF_GROUPS else "set_disappearing")
            permissions.require_accepted(state, ctx.user_id)
            # A private chat has no admin for the back end to choose, so none of its settings is a member's.
            reserved = sorted(wanted.keys() if state.head.peer_ids else wanted.keys() & {"custom"})
            if reserved and state.head.managed and not is_back_end:
                problem = f"Only the app's back end may change this chat's `{reserved[0]}`."
                raise ApiError("forbidden", problem, reserved[0])

        def fill(state: ChatState, entry: SettingsEntry) -> None:
            require_allowed(state)
            fill_details(state, entry, wanted)

        if self._content_filter.asks_app:  # which need not hear of what is refused anyway
            require_allowed((await self._log.states.view(ctx.user_id, request.chat_id)).state)
        wanted = await screened_details(self._content_filter, ctx, request.chat_id, wanted)
        return await self._change(ctx, request.chat_id, fill, project="custom" in wanted)

    @operation("chat.avatar.put", "PUT /chats/{chat_id}/avatar", limit=SETTING_CHANGES)
    async def put_avatar(self, ctx: RequestContext, request: SetChatAvatar) -> Chat:
        """Make a completed picture a group's `avatar_url`, as its admin."""

        async def append(claimed: list[MediaFacts] | ApiError) -> None:
            if isinstance(claimed, ApiError):
                raise claimed
            await self._set_avatar(ctx, request.chat_id, avatar_url(request.media_id))

        media_ids, scope = [request.media_id], Scope("chat", request.chat_id, request.chat_id)
        await self._attachments.for_entry(
            ctx.user_id, media_ids, scope, append, lambda _: media_ids, ["image"], "media_id"
        )
        return await self._presenter.chat(ctx.user_id, request.chat_id)

    @operation("chat.avatar.delete", "DELETE /chats/{chat_id}/avatar", limit=SETTING_CHANGES)
    async def delete_avatar(self, ctx: RequestContext, request: ChatRef) -> Chat:
        """Remove a group's picture, as its admin."""
        await self._set_avatar(ctx, request.chat_id, None)
        return await self._presenter.chat(ctx.user_id, request.chat_id)

    @operation("chat.request.accept", "POST /chats/{chat_id}/accept", limit=SETTING_CHANGES)
    async def accept(self, ctx: RequestContext, request: ChatRef) -> Chat:
        """Accept a message request, or any other chat that one has not written in, as answering it also does."""

        def fill(state: ChatState, entry: SettingsEntry) -> None:
            member = permissions.require(state, ctx.user_id, "accept")
            if state.head.requested_of not in (None, ctx.user_id):
                raise ApiError("forbidden", "Only the person who was asked may accept a request.")
            if not member.has_chosen:
                entry.head = consent.acceptance(state.head, ctx.user_id)

        return await self._change(ctx, request.chat_id, fill, project=True)

    @operation("chat.request.decline", "POST /chats/{chat_id}/decline", limit=SETTING_CHANGES)
    async def decline(self, ctx: RequestContext, request: ChatRef) -> Chat:
        """Decline a message request, as archiving it also does. Its sender can add nothing, and is not notified."""
        if not (await self._log.states.view(ctx.user_id, request.chat_id)).is_request:
            raise ApiError("conflict", "This chat is not a message request that waits for your answer.", "chat_id")
        return await self.update_own(ctx, UpdateOwnState(chat_id=request.chat_id, archived=True))

    @operation("message.pin", "PUT /chats/{chat_id}/messages/{message_id}/pin", limit=SETTING_CHANGES)
    async def pin(self, ctx: RequestContext, request: MessageRef) -> Chat:
        """Pin a message for everyone. In a group, only admins may."""
        return await until_fresh(lambda: self._set_pinned(ctx, request, pinned=True))

    @operation("message.unpin", "DELETE /chats/{chat_id}/messages/{message_id}/pin", limit=SETTING_CHANGES)
    async def unpin(self, ctx: RequestContext, request: MessageRef) -> Chat:
        """Unpin a message for everyone. Deleting one does this too."""
        return await until_fresh(lambda: self._set_pinned(ctx, request, pinned=False))

    @operation("chat.state.update", "PATCH /chats/{chat_id}/state")
    async def update_own(self, ctx: RequestContext, request: UpdateOwnState) -> Chat:
        """Pin, archive or mute a chat, or keep a draft, for oneself on all one's devices. Null clears a field."""
        fields = given_fields(request)
        if "draft" in fields:
            fields["draft"] = checked_text(fields["draft"], optional=True, field="draft")
        if fields.get("muted_until"):
            fields["muted_until"] = _in_utc(fields["muted_until"], "muted_until")
        view = await self._log.states.view(ctx.user_id, request.chat_id)
        if fields:
            await self._members.set_own(view.row.chat_id, ctx.user_id, fields)
        if "archived" in fields and not view.member.has_chosen:
            await self._consent.review(ctx.user_id, [request.chat_id])
        if "muted_until" in fields:
            await self._hooks.run(mute_changed, ctx.user_id)
        chat = await self._presenter.chat(ctx.user_id, request.chat_id)
        self._announcer.to_user(ctx.user_id, CHAT_STATE, chat)
        return chat

    async def _set_pinned(self, ctx: RequestContext, request: MessageRef, *, pinned: bool) -> Chat:
        target = await self._targets.read_target(ctx.user_id, request.chat_id, request.message_id)

        def fill(state: ChatState, entry: SettingsEntry) -> None:
            permissions.require(state, ctx.user_id, "pin")
            permissions.require_accepted(state, ctx.user_id)
            message, seqs = target.existing(state, entry) if pinned else target.as_of(state), state.head.pinned_seqs
            if pinned and message.seq not in seqs:
                entry.head = {"pinned_seqs": [*_with_room(state, ctx.user_id), message.seq]}
                entry.system = "message_pinned"
            elif not pinned and message.seq in seqs:
                entry.head = {"pinned_seqs": [seq for seq in seqs if seq != message.seq]}

        return await self._change(ctx, request.chat_id, fill)

    async def _set_avatar(self, ctx: RequestContext, chat_id: str, url: str | None) -> None:
        def fill(state: ChatState, entry: SettingsEntry) -> None:
            permissions.require(state, ctx.user_id, "set_avatar")
            if state.head.avatar_url != url:
                entry.head, entry.system = {"avatar_url": url}, "settings_changed"
                entry.released_ids = media_ids_in(state.head.avatar_url) or None

        await self._log.change_settings(chat_id, ctx.session.card, fill)

    async def _change(self, ctx: RequestContext, chat_id: str, fill: Fill, *, project: bool = False) -> Chat:
        await self._log.change_settings(chat_id, ctx.session.card, fill, project=project)
        return await self._presenter.chat(ctx.user_id, chat_id)
