"""Lets an app's back end notify its users of its own events."""

from dataclasses import dataclass
from typing import Annotated, Any

import msgspec
from msgspec import Meta

from domain.core.context import RequestContext
from domain.core.errors import ApiError
from domain.core.notices import Notice, SocialType
from domain.core.operations import Creation, Id, operation
from domain.core.text.lengths import paragraph
from domain.identity.cards import load_cards
from domain.notifications.notices import address_of
from domain.notifications.notifier import Notifier
from storage.identity.accounts import AccountStore
from storage.mongo import Mongo

MAX_TEXT = 500
MAX_META_BYTES = 4096


class SendNotification(Creation, kw_only=True):
    user_id: Id
    notification_type: SocialType = "custom"
    actor_id: Id | None = None
    entity_type: Annotated[str, Meta(pattern=r"^[a-z][a-z0-9_]*$(?!\n)", max_length=32)] | None = None
    entity_id: Id | None = None
    text: str | None = None
    meta: dict[str, Any] | None = None


class SentNotification(msgspec.Struct):
    notification_id: str


@dataclass
class NotificationAdmin:
    _accounts: AccountStore
    _notifier: Notifier
    _mongo: Mongo

    @operation(
        "admin.notification.send", "POST /admin/notifications", status=201, access="admin", limit=None, audited=False
    )
    async def send(self, ctx: RequestContext, request: SendNotification) -> SentNotification:
        """Notify a person. A `custom` one has its own `text`; the other types have an actor, and dedupe and group."""
        notice = _notice(request, ctx.new_id)
        cards = await load_cards(self._accounts, {request.user_id, request.actor_id or request.user_id})
        for field, user_id in (("user_id", request.user_id), ("actor_id", request.actor_id)):
            if user_id and user_id not in cards:
                raise ApiError("not_found", "User not found.", field)
        rows = await self._mongo.transact(lambda transaction: self._notifier.store_within(transaction, [notice]))
        self._notifier.route_soon(rows)
        return SentNotification(address_of(notice)[1])


def _notice(request: SendNotification, cause_id: str) -> Notice:
    kind, text = request.notification_type, paragraph(request.text, MAX_TEXT, "text")
    if (kind == "custom") != bool(text):
        raise ApiError("invalid", "A `custom` notification needs `text`, and no other type takes it.", "text")
    if kind != "custom" and not request.actor_id:
        raise ApiError("invalid", f"A `{kind}` notification needs an `actor_id`.", "actor_id")
    if kind != "custom" and request.actor_id == request.user_id:
        raise ApiError("invalid", "Nobody is notified of what they did themselves.", "actor_id")
    if bool(request.entity_type) != bool(request.entity_id):
        raise ApiError("invalid", "Give both `entity_type` and `entity_id`, or neither.", "entity_id")
    if len(msgspec.json.encode(request.meta)) > MAX_META_BYTES:
        raise ApiError("invalid", f"`meta` is too long: at most {MAX_META_BYTES} bytes of JSON.", "meta")
    entity = request.entity_type or "user", request.entity_id or request.actor_id or request.user_id
    return Notice(request.user_id, kind, *entity, request.actor_id, cause_id, text, request.meta)
