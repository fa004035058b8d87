"""Lets an app's back end notify its users of its own events: one person, a list or a chat, now or later."""

import re
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Annotated, Any

import msgspec
from msgspec import Meta

from domain.core import clock
from domain.core.batches import in_batches
from domain.core.context import RequestContext
from domain.core.errors import ApiError
from domain.core.notices import Notice, SocialType
from domain.core.operations import Creation, Empty, Id, Request, operation
from domain.core.text.lengths import label, paragraph
from domain.core.transactions import Write, Writer
from domain.identity.locales import Locale, checked_locale
from domain.notifications.broadcasts import PEOPLE_PER_STEP, Broadcasts, notice_for, send_broadcast, withdraw_broadcast
from domain.notifications.kinds import RETENTION
from domain.notifications.notices import address_of
from domain.notifications.wire import Category
from storage.chat.chats import ChatStore
from storage.identity.accounts import AccountStore
from storage.notifications.broadcasts import Broadcast, BroadcastStore, Content, Translation

MAX_TEXT = 500
MAX_TITLE = 100
MAX_URL = 2000
MAX_META_BYTES = 4096
MAX_PEOPLE = 20_000
MAX_TRANSLATIONS = 100
MAX_DELAY = timedelta(days=366)
_CHECKED_AT_ONCE = 1000
_ONE_LINE = "admin notifications"  # no rate limit holds a burst back, so it shares transactions
# A page of the web, an app's own scheme, or a path. Never one that a browser would run or read from the device.
_URL = re.compile(r"(?!(?:javascript|vbscript|data|blob|file):)(?:[a-z][a-z0-9+.-]*:|/(?![/\\]))\S*", re.IGNORECASE)
_ONLY_IF_CUSTOM = "user_ids", "chat_id", "title", "url", "category", "send_at", "expires_at", "translations"

Moment = Annotated[datetime, Meta(tz=True)]


class SendNotification(Creation, kw_only=True):
    user_id: Id | None = None
    user_ids: Annotated[list[Id], Meta(max_length=MAX_PEOPLE)] | None = None
    chat_id: Id | None = None  # for whoever is in it when it is sent
    notification_type: SocialType = "custom"
    actor_id: Id | None = None
    entity_type: Annotated[str, Meta(pattern=r"^[a-z][a-z0-9_]*$(?!\n)", max_length=32)] | None = None
    entity_id: Id | None = None
    text: str | None = None
    meta: dict[str, Any] | None = None
    title: str | None = None
    url: Annotated[str, Meta(max_length=MAX_URL)] | None = None
    category: Category | None = None
    send_at: Moment | None = None
    expires_at: Moment | None = None
    translations: Annotated[dict[Locale, Translation], Meta(max_length=MAX_TRANSLATIONS)] | None = None


class SentNotification(msgspec.Struct):
    notification_id: str | None  # for a `user_id`
    broadcast_id: str | None  # for the type `custom`


class BroadcastRef(Request):
    broadcast_id: Id


def _check(request: SendNotification) -> None:
    kind = request.notification_type
    if [request.user_id, request.user_ids, request.chat_id].count(None) != 2:
        raise ApiError("invalid", "Give one of `user_id`, `user_ids` and `chat_id`.", "user_id")
    if (kind == "custom") != bool(paragraph(request.text, MAX_TEXT, "text")):
        raise ApiError("invalid", "A `custom` notification needs `text`, and no other type takes it.", "text")
    if kind != "custom" and (given := [name for name in _ONLY_IF_CUSTOM if getattr(request, name) is not None]):
        raise ApiError("invalid", f"`{given[0]}` is for a `custom` notification.", given[0])
    if kind != "custom" and not request.actor_id:
        raise ApiError("invalid", f"A `{kind}` notification needs an `actor_id`.", "actor_id")
    if kind != "custom" and request.actor_id == request.user_id:
        raise ApiError("invalid", "Nobody is notified of what they did themselves.", "actor_id")
    if bool(request.entity_type) != bool(request.entity_id):
        raise ApiError("invalid", "Give both `entity_type` and `entity_id`, or neither.", "entity_id")
    if len(msgspec.json.encode(request.meta)) > MAX_META_BYTES:
        raise ApiError("invalid", f"`meta` is too long: at most {MAX_META_BYTES} bytes of JSON.", "meta")


def _translations(typed: dict[str, Translation]) -> list[tuple[str, Translation]]:
    checked = {}
    for tag, words in typed.items():
        locale, text = checked_locale(tag, "translations"), paragraph(words.text, MAX_TEXT, "translations")
        if not text or locale in checked:
            raise ApiError("invalid", f"`translations` must have {locale} once, with a `text`.", "translations")
        checked[locale] = Translation(title=label(words.title, MAX_TITLE, "translations"), text=text)
    return list(checked.items())


def _content(request: SendNotification) -> Content:
    url = (request.url or "").strip()
    if url and not (url.isprintable() and _URL.fullmatch(url)):
        raise ApiError(
            "invalid", "`url` is a link such as https://example.com/a, myapp://a or /a, with no spaces.", "url"
        )
    entity = (request.entity_type, request.entity_id) if request.entity_type and request.entity_id else None
    return Content(
        text=paragraph(request.text, MAX_TEXT, "text") or "",
        title=label(request.title, MAX_TITLE, "title"),
        translations=_translations(request.translations or {}),
        url=url or None,
        category=request.category,
        actor_id=request.actor_id,
        entity=entity or (("chat", request.chat_id) if request.chat_id else None),
        meta=msgspec.json.encode(request.meta).decode() if request.meta else None,
    )


def _times(request: SendNotification, now: datetime) -> tuple[timedelta, datetime]:
    """How long it is to wait, and when it expires."""
    delay = max((request.send_at or now) - now, timedelta(0))
    if delay > MAX_DELAY:
        raise ApiError("invalid", f"`send_at` must lie within {MAX_DELAY.days} days from now.", "send_at")
    lifetime = request.expires_at - now - delay if request.expires_at else RETENTION
    if lifetime <= timedelta(0):
        raise ApiError("invalid", "`expires_at` must lie in the future, and after `send_at`.", "expires_at")
    return delay, now + delay + min(lifetime, RETENTION)


@dataclass
class NotificationAdmin:
    _accounts: AccountStore
    _chats: ChatStore
    _store: BroadcastStore
    _broadcasts: Broadcasts
    _writer: Writer

    @operation(
        "admin.notification.send", "POST /admin/notifications", status=201, access="admin", limit=None, audited=False
    )
    async def send(self, ctx: RequestContext, request: SendNotification) -> SentNotification:
        """Notify a person, a list or a chat. A `custom` one has its own `text`; other types have an actor."""
        _check(request)
        if request.notification_type != "custom":
            return await self._send_social(request, ctx.new_id)
        content = _content(request)
        broadcast = await self._store.get(ctx.new_id) if request.idempotency_key else None
        broadcast = broadcast or await self._store_new(ctx.new_id, request, content)
        own_id = address_of(notice_for(request.user_id, broadcast, content))[1] if request.user_id else None
        return SentNotification(own_id, broadcast.id)

    @operation("admin.notification.withdraw", "DELETE /admin/notifications/{broadcast_id}", access="admin", limit=None)
    async def withdraw(self, ctx: RequestContext, request: BroadcastRef) -> Empty:
        """Take a broadcast back, sent or not. It leaves every inbox, and what has not been pushed yet will not be."""

        async def writes(write: Write) -> None:
            if (stored := await self._store.get(request.broadcast_id, write.transaction)) is None:
                raise ApiError("not_found", "There is no such broadcast, or it has expired.", "broadcast_id")
            await self._store.put_within(write.transaction, Broadcast(stored.id, stored.expires_at, withdrawn=True))
            write.queue_job(withdraw_broadcast(broadcast_id=stored.id))

        await self._writer.commit(writes, touching=[request.broadcast_id])
        await self._broadcasts.withdraw_some(broadcast_id=request.broadcast_id)  # all of a small one
        return Empty()

    async def _store_new(self, id: str, request: SendNotification, content: Content) -> Broadcast:
        delay, expires_at = _times(request, clock.now())
        user_ids = sorted({request.user_id} if request.user_id else set(request.user_ids or ()))
        member_count = await self._check_named(request, user_ids)
        broadcast = Broadcast(id, expires_at, content=content, chat_id=request.chat_id, user_ids=user_ids)
        is_at_once = len(user_ids) == 1 and not delay  # and so needs no job
        notices = await self._broadcasts.notices(broadcast, content, user_ids) if is_at_once else []

        async def writes(write: Write) -> None:
            if request.idempotency_key and await self._store.get(id, write.transaction):
                return
            await self._store.put_within(write.transaction, Broadcast(id, expires_at) if is_at_once else broadcast)
            if is_at_once:
                write.notices += notices
            elif delay or len(user_ids) + member_count >= PEOPLE_PER_STEP:
                write.queue_job(
                    send_broadcast(broadcast_id=id), max(timedelta(0), (request.send_at or write.now) - write.now)
                )
            else:
                write.run_before_reply(send_broadcast(broadcast_id=id))

        await self._writer.commit(writes, touching=[id, _ONE_LINE])
        return broadcast

    async def _send_social(self, request: SendNotification, cause_id: str) -> SentNotification:
        assert request.user_id and request.actor_id
        await self._check_named(request, [request.user_id])
        entity = request.entity_type or "user", request.entity_id or request.actor_id
        notice = Notice(
            request.user_id, request.notification_type, *entity, request.actor_id, cause_id, meta=request.meta
        )

        async def writes(write: Write) -> None:
            write.notices.append(notice)

        await self._writer.commit(writes, touching=[address_of(notice)[1], _ONE_LINE])
        return SentNotification(address_of(notice)[1], None)

    async def _check_named(self, request: SendNotification, user_ids: list[str]) -> int:
        """Gives the size of its chat, if it has one."""
        named = dict.fromkeys(user_ids, "user_id" if request.user_id else "user_ids")
        named |= {request.actor_id: "actor_id"} if request.actor_id else {}
        for some in in_batches(named, _CHECKED_AT_ONCE):
            if missing := set(some) - await self._accounts.existing(some):
                raise ApiError("not_found", f"User not found: {min(missing)}", named[min(missing)])
        heads = await self._chats.heads([request.chat_id]) if request.chat_id else []
        if request.chat_id and not (heads and heads[0].exists):
            raise ApiError("not_found", "There is no such chat.", "chat_id")
        return sum(head.member_count for head in heads)
