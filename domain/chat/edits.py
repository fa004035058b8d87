"""Editing and deleting messages. Each change is an entry of its own, about an earlier one."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial

from msgspec import UNSET, UnsetType

from domain.chat import permissions
from domain.chat.log.chat_log import ChatLog
from domain.chat.log.chat_state import ChatState
from domain.chat.mentions import MAX_MENTIONS, MentionIds, fill_mentions, still_named
from domain.chat.messages import MESSAGES, charge_for_length, checked_text
from domain.chat.resolved import Resolved
from domain.chat.targets import StaleReadError, Target, Targets, until_fresh
from domain.chat.wire import Message, MessageRef
from domain.core.cards import SYSTEM
from domain.core.content_filter import ContentFilter
from domain.core.context import RequestContext
from domain.core.custom import Custom, checked_custom
from domain.core.errors import ApiError
from domain.core.limits import RateLimiter
from domain.core.operations import operation
from domain.core.text.entities import mentioned_at, names_at, parse
from domain.graph.mentions import Mentions
from storage.chat.records import DeleteEntry, EditEntry, GoneRun, MessageEntry


class EditMessage(MessageRef, kw_only=True):
    text: str | None = None  # it may be emptied if there is an attachment or a `custom`
    custom: Custom | UnsetType | None = UNSET
    mention_ids: MentionIds | None = None  # by default they stay, but for those whose @name leaves the text
    mentions_from_text: bool = False  # also mention the members whose @names are in the text


def checked_parts(request: EditMessage) -> tuple[str | None, str | None]:
    """The new text and `custom`. None leaves one as it is, and an empty one removes it."""
    text = None if request.text is None else checked_text(request.text, optional=True) or ""
    return text, None if request.custom is UNSET else checked_custom(request.custom) or ""


def _require_editor(state: ChatState, actor_id: str, message: MessageEntry) -> None:
    if actor_id not in (message.sender_id, SYSTEM.user_id):
        raise ApiError("forbidden", "Only its sender may edit a message.")
    if message.forwarded_from_id:
        raise ApiError("forbidden", "A forwarded message carries its author's name, and cannot be edited.")
    if actor_id != SYSTEM.user_id:
        permissions.require_sender(state, actor_id)


async def delete_message(log: ChatLog, target: Target, actor_id: str) -> tuple[Resolved | None, ChatState]:
    permissions.require_deleter(target.read_at, actor_id, target.row)
    preview: MessageEntry | None = target.row  # the chat's newest message afterwards, read only if this one is it
    if target.read_at.head.last_message_seq == target.row.seq:
        preview = await log.reader.newest_existing(target.read_at, target.row.previous_seq)

    def build(state: ChatState, change: DeleteEntry) -> Resolved | None:
        message, fields = target.as_of(state), dict[str, object]()
        permissions.require_deleter(state, actor_id, message)
        if message.deleted_at:
            return None
        if state.head.last_message_seq == message.seq:
            if preview and (preview.seq == message.seq or state.current(preview).deleted_at):
                raise StaleReadError  # other deletions have come between
            fields["last_message_seq"] = preview.seq if preview else 0
        if message.seq in state.head.pinned_seqs:
            fields["pinned_seqs"] = [seq for seq in state.head.pinned_seqs if seq != message.seq]
        change.head, change.target_sender_id = fields or None, message.sender_id
        change.emptied = GoneRun(message.previous_seq, message.seq, message.ordinal)
        change.unmentioned_seq = max(map(message.mention_seq, message.mention_seqs or ()), default=0)
        change.released_ids = [each.id for each in message.attachments or ()] or None
        return target.changed_by(change, state)

    return await log.change(target.row.chat_id, actor_id, DeleteEntry, build)


@dataclass
class Edits:
    _limiter: RateLimiter
    _content_filter: ContentFilter
    _targets: Targets
    _log: ChatLog
    _mentions: Mentions

    @operation("message.edit", "PATCH /chats/{chat_id}/messages/{message_id}", limit=MESSAGES)
    async def edit(self, ctx: RequestContext, request: EditMessage) -> Message:
        """Replace the text, `custom` or mentions of one's own message. What it had before is not kept."""
        if request == EditMessage(chat_id=request.chat_id, message_id=request.message_id):
            raise ApiError("invalid", "Give the new `text`, `custom` or `mention_ids`.", "text")
        screened = await self._screened(ctx, request)
        read = partial(self._targets.read_target, ctx.user_id, request.chat_id, request.message_id)
        return await self.apply(ctx.user_id, read, request, *screened)

    async def apply(
        self,
        actor_id: str,
        read: Callable[[], Awaitable[Target]],
        request: EditMessage,
        given: str | None,
        given_custom: str | None,
    ) -> Message:
        """With the text and `custom` as `checked_parts` gives them. The back end may edit anyone's message."""
        listed = request.mention_ids and await self._mentions.unbarred(actor_id, request.mention_ids)

        async def attempt() -> Message:
            target = await read()
            text = target.row.text or "" if given is None else given
            spans = await self._mentions.resolve(
                target.row.sender_id, parse(text, MAX_MENTIONS), names_at(target.row.text, target.row.spans)
            )

            def build(state: ChatState, change: EditEntry) -> Resolved | None:
                _require_editor(state, actor_id, target.row)
                message, change.text, change.spans = target.existing(state, change), text, spans or None
                if given is None and message.text != target.row.text:
                    raise StaleReadError
                change.custom = message.custom or "" if given_custom is None else given_custom
                checked_text(text, optional=bool(message.attachments or change.custom))
                wanted = still_named(message, change) if listed is None else listed
                wanted = wanted + mentioned_at(spans) if request.mentions_from_text else wanted
                is_changed = fill_mentions(state, message, change, wanted)
                is_changed |= (message.text or "", message.custom or "") != (text, change.custom)
                return target.changed_by(change, state) if is_changed else None

            return target.render(*await self._log.change(request.chat_id, actor_id, EditEntry, build))

        return await until_fresh(attempt)

    @operation("message.delete", "DELETE /chats/{chat_id}/messages/{message_id}", limit=MESSAGES)
    async def delete(self, ctx: RequestContext, request: MessageRef) -> Message:
        """Delete a message for everyone, as its sender or a group's admin. A tombstone keeps its place."""

        async def attempt() -> Message:
            target = await self._targets.read_target(ctx.user_id, request.chat_id, request.message_id)
            return target.render(*await delete_message(self._log, target, ctx.user_id))

        return await until_fresh(attempt)

    async def _screened(self, ctx: RequestContext, request: EditMessage) -> tuple[str | None, str | None]:
        text, custom = checked_parts(request)
        if text is None and custom is None:
            return None, None
        charge_for_length(self._limiter, ctx, text, custom)
        about = {"chat_id": request.chat_id, "message_id": request.message_id}
        new = await self._content_filter.screen(ctx, "message", text, custom, **about)
        # A hook that masks the text that it was not sent must not wipe the one that is stored.
        text = None if text is None else checked_text(new.text, optional=True) or ""
        return text, None if custom is None else new.custom or ""
