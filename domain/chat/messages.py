"""Sending and forwarding messages."""

import asyncio
import contextlib
from collections.abc import Awaitable, Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Annotated, Protocol

import msgspec
from msgspec import Meta

from domain.chat import permissions
from domain.chat.attachments import ChatAttachments
from domain.chat.log.appender import Append, Appender
from domain.chat.log.chat_state import ChatState
from domain.chat.marks import Marks, past_head
from domain.chat.mentions import MAX_MENTIONS, MentionIds, mentionable
from domain.chat.render import render_message
from domain.chat.resolved import Resolved
from domain.chat.targets import Target, Targets, no_such_message, until_fresh
from domain.chat.wire import ChatRef, Message
from domain.core import clock
from domain.core.cards import Cards
from domain.core.content_filter import ContentFilter
from domain.core.context import RequestContext
from domain.core.custom import Custom, checked_custom
from domain.core.errors import ApiError
from domain.core.limits import Limit, RateLimiter
from domain.core.operations import Id, Key, Seq, operation
from domain.core.text.entities import Parsed, mentioned_at, parse
from domain.core.text.lengths import check_length
from domain.graph.mentions import Mentions
from domain.identity.cards import load_cards
from domain.media.limits import MAX_ATTACHMENTS
from storage.chat.records import MessageEntry
from storage.filter_keys import stored_keys
from storage.identity.accounts import AccountStore
from storage.media.records import MediaFacts, Scope
from storage.text_spans import TextSpan

MAX_TEXT = 16_000
MAX_IN_A_REQUEST = 5
MESSAGES = Limit("messages", 1200, 60)
_CHARACTERS_PER_USE = 1000
_CHARACTERS_PER_FIELD = 10


class NewMessage(ChatRef, kw_only=True):
    client_id: Key | None = None
    idempotency_key: Key | None = None  # stands in for a missing `client_id`


class SendMessage(NewMessage, kw_only=True):
    text: str | None = None
    attachment_ids: Annotated[list[Id], Meta(max_length=MAX_ATTACHMENTS)] | None = None
    reply_to_id: Id | None = None
    mention_ids: MentionIds | None = None
    mentions_from_text: bool = False  # also mention the members whose @names are in the text
    custom: Custom | None = None
    read_seq: Seq | None = None


class ForwardMessage(NewMessage, kw_only=True):
    from_chat_id: Id
    message_id: Id


class _Content(msgspec.Struct, gc=False):
    text: str | None
    custom: str | None
    cards: Cards
    mention_ids: list[str] | None = None
    forwarded_from_id: str | None = None
    reply_to: Target | None = None
    read_seq: int = 0
    attachments: list[MediaFacts] | None = None
    story_id: str | None = None
    spans: Sequence[TextSpan] = ()
    refusal: ApiError | None = None  # raised from the append, which first looks for an earlier attempt

    def attach(self, claimed: list[MediaFacts] | ApiError) -> None:
        if isinstance(claimed, ApiError):
            self.refusal = claimed
        else:
            self.attachments = claimed


def checked_text(text: str | None, *, optional: bool, field: str = "text") -> str | None:
    if not text or text.isspace():
        if not optional:
            raise ApiError("invalid", "A message needs `text` that is not blank.", "text")
        return None
    check_length(text, MAX_TEXT, field)
    return text


def charge_for_length(limiter: RateLimiter, ctx: RequestContext, text: str | None, custom: str | None = None) -> None:
    """A long text, or a `custom` with many fields, costs as much to deliver and index as many short messages."""
    length = len(text or "") + (_CHARACTERS_PER_FIELD * custom.count('":') if custom else 0)
    if length >= _CHARACTERS_PER_USE and ctx.caller == "client":
        limiter.charge(MESSAGES, ctx.user_id, length // _CHARACTERS_PER_USE)


def fill_message(state: ChatState, entry: MessageEntry, text: str | None, custom: str | None) -> None:
    """What every message has, whoever sends it."""
    head = state.head
    entry.text, entry.ordinal, entry.previous_seq = text, entry.ordinal + 1, head.last_message_seq
    if custom:
        entry.custom, entry.filter_keys = custom, stored_keys(custom)
    if head.disappear_seconds:
        entry.expires_at = entry.gone_at = entry.created_at + timedelta(seconds=head.disappear_seconds)


class Keyed(Protocol):
    client_id: str | None
    idempotency_key: str | None


def client_id_of(request: Keyed) -> str:
    if client_id := request.client_id or request.idempotency_key:
        return client_id
    raise ApiError("invalid", "A message needs a `client_id`, so that a retry cannot double it.", "client_id")


def _scope(request: NewMessage) -> Scope:
    return Scope("message", client_id_of(request), request.chat_id)


def _media_ids(message: Message) -> list[str]:
    return [each.media_id for each in message.attachments]


@dataclass
class Messages:
    _marks: Marks
    _attachments: ChatAttachments
    _appender: Appender
    _limiter: RateLimiter
    _content_filter: ContentFilter
    _targets: Targets
    _accounts: AccountStore
    _mentions: Mentions

    @operation("message.send", "POST /chats/{chat_id}/messages", status=201, limit=MESSAGES, pipelined=True)
    def send(self, ctx: RequestContext, request: SendMessage) -> Awaitable[Message]:
        """Send a message. A retry with the same `client_id` gives the first one; `read_seq` moves the read mark."""
        custom = checked_custom(request.custom)
        text = checked_text(request.text, optional=bool(custom or request.attachment_ids))
        session = ctx.session
        charge_for_length(self._limiter, ctx, text, custom)
        content = _Content(text, custom, {session.user_id: session.card}, read_seq=request.read_seq or 0)
        try:
            self._content_filter.check_words(text, custom=custom)
        except ApiError as error:
            content.refusal = error
        parsed = parse(text, MAX_MENTIONS)
        names_people = request.mention_ids or parsed.named
        if request.reply_to_id or names_people or request.attachment_ids or self._content_filter.asks_app:
            return self._send_after_reading(ctx, request, content, parsed)
        content.spans = parsed.spans
        sent = self._append(ctx, request, content)
        return asyncio.ensure_future(self._then_mark_read(ctx, sent, content.read_seq)) if content.read_seq else sent

    @operation("message.forward", "POST /chats/{chat_id}/forwards", status=201, limit=MESSAGES, form_of="message.send")
    async def forward(self, ctx: RequestContext, request: ForwardMessage) -> Message:
        """Send a copy of a message from one of one's chats, naming its author. Later changes do not follow it."""
        content, originals = _Content(None, None, {}), None
        try:
            source = await self._targets.read_target(ctx.user_id, request.from_chat_id, request.message_id)
            if source.row.is_gone(clock.now()):
                raise no_such_message()
            if source.row.expires_at:
                raise ApiError("forbidden", "A disappearing message cannot be forwarded.", "message_id")
        except ApiError as error:
            content.refusal = error
        else:
            content.text, content.custom, originals = source.row.text, source.row.custom, source.row.attachments
            content.spans = source.row.spans or ()
            charge_for_length(self._limiter, ctx, content.text, content.custom)
            content.forwarded_from_id = source.row.forwarded_from_id or source.row.sender_id
            content.cards = await load_cards(self._accounts, [ctx.user_id, content.forwarded_from_id])
        if await self._filter(ctx, request, content, [each.id for each in originals or ()]):
            content.spans = await self._mentions.spans_in(ctx.user_id, content.text)
        if not originals:
            return await self._append(ctx, request, content)

        def append(copies: list[MediaFacts] | ApiError) -> Awaitable[Message]:
            content.attach(copies)
            return self._append(ctx, request, content)

        return await self._attachments.copies_for_entry(ctx.user_id, originals, _scope(request), append, _media_ids)

    async def reply_to_story(
        self, ctx: RequestContext, request: NewMessage, text: str | None, story_id: str, refusal: ApiError | None
    ) -> Message:
        charge_for_length(self._limiter, ctx, text)
        content = _Content(text, None, {ctx.user_id: ctx.session.card}, story_id=story_id, refusal=refusal)
        await self._filter(ctx, request, content, [])
        content.spans = await self._mentions.spans_in(ctx.user_id, content.text)
        return await self._append(ctx, request, content)

    async def _send_after_reading(
        self, ctx: RequestContext, request: SendMessage, content: _Content, parsed: Parsed
    ) -> Message:
        if await self._filter(ctx, request, content, request.attachment_ids or []):
            parsed = parse(content.text, MAX_MENTIONS)
        content.spans = await self._mentions.resolve(ctx.user_id, parsed)
        content.mention_ids = await self._mentions.unbarred(ctx.user_id, request.mention_ids or [])
        content.mention_ids += mentioned_at(content.spans) if request.mentions_from_text else []

        async def attempt() -> Message:
            try:
                if request.reply_to_id:
                    content.reply_to = await self._targets.read_target(
                        ctx.user_id, request.chat_id, request.reply_to_id, "reply_to_id"
                    )
                    content.cards |= content.reply_to.cards
            except ApiError as error:
                content.refusal = error
            return await self._append(ctx, request, content)

        def append(claimed: list[MediaFacts] | ApiError) -> Awaitable[Message]:
            content.attach(claimed)
            return until_fresh(attempt)

        sending = (
            self._attachments.for_entry(ctx.user_id, request.attachment_ids, _scope(request), append, _media_ids)
            if request.attachment_ids
            else until_fresh(attempt)
        )
        return await self._then_mark_read(ctx, sending, content.read_seq)

    async def _filter(self, ctx: RequestContext, request: NewMessage, content: _Content, media_ids: list[str]) -> bool:
        """True if the app has replaced the text."""
        about = {"chat_id": request.chat_id, "client_id": client_id_of(request), "attachment_ids": media_ids}
        typed = content.text
        try:
            if content.refusal is None:
                names = await self._attachments.file_names(ctx.user_id, media_ids)
                self._content_filter.check_words(*names)
                text, content.custom = await self._content_filter.screen(
                    ctx, "message", typed, content.custom, **about, file_names=names
                )
                content.text = checked_text(text, optional=bool(content.custom or media_ids))
        except ApiError as error:
            content.refusal = error
        return content.text != typed

    async def _then_mark_read(self, ctx: RequestContext, sending: Awaitable[Message], read_seq: int) -> Message:
        message = await sending
        if read_seq:
            with contextlib.suppress(ApiError):  # the message is stored, even if its sender has since left
                await self._marks.read_up_to(ctx.user_id, message.chat_id, read_seq)
        return message

    def _append(self, ctx: RequestContext, request: NewMessage, content: _Content) -> asyncio.Future[Message]:
        client_id, sender_id = client_id_of(request), ctx.user_id

        def build(state: ChatState, entry: MessageEntry) -> Resolved:
            member, head = permissions.require_sender(state, sender_id), state.head
            if content.refusal:
                raise content.refusal
            if head.requested_of and head.requested_of != sender_id and member.sent_count >= MAX_IN_A_REQUEST:
                raise ApiError("forbidden", f"A request holds {MAX_IN_A_REQUEST} messages. Wait until it is accepted.")
            if content.read_seq > head.seq:
                raise past_head(head.seq, "read_seq")
            fill_message(state, entry, content.text, content.custom)
            entry.attachments, entry.sender_ordinal = content.attachments, member.sent_count + 1
            entry.forwarded_from_id, entry.story_id = content.forwarded_from_id, content.story_id
            if content.mention_ids:
                entry.mention_ids = mentionable(state, entry, content.mention_ids) or None
            if content.spans:
                entry.spans = list(content.spans)
            quoted = content.reply_to.as_of(state) if content.reply_to else None
            if quoted:
                entry.reply_to_seq = quoted.seq
            return Resolved(entry, entry, quoted, content.cards)

        def answer(resolved: Resolved | None, state: ChatState) -> Message:
            assert resolved is not None
            sender, seq = state.members.get(sender_id), resolved.entry.seq
            # A retry by someone who has since left still learns that it was stored, and no more.
            return render_message(resolved, min(sender.first_visible_seq, seq) if sender else seq, clock.now())

        return self._appender.submit(Append((request.chat_id, sender_id, client_id), MessageEntry, build, answer))
