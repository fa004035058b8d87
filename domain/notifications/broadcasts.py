"""Sends a broadcast to its people a step at a time, and takes one back.

A person's notification has its id from the broadcast, so a step that is repeated after a crash adds nothing.
"""

import asyncio
import time
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

import msgspec

from domain.core import clock
from domain.core.jobs import JobPolicy, Unfinished, job
from domain.core.notices import Notice
from domain.identity.locales import closest_locale
from domain.notifications.hooks import AccessCheck, check_access
from domain.notifications.notifier import Notifier
from domain.notifications.updates import NotificationUpdates
from storage.chat.members import MemberStore
from storage.identity.accounts import AccountStore
from storage.notifications.broadcasts import Broadcast, BroadcastStore, Content, Translation
from storage.notifications.notifications import NotificationRow, NotificationStore

PEOPLE_PER_STEP = 100
_POLICY = JobPolicy("broadcasts", concurrency=8)


@job("notification.broadcast", lambda settings: _POLICY)
async def send_broadcast(*, broadcast_id: str) -> None:
    """Its time has come."""


@job("notification.withdraw_broadcast", lambda settings: _POLICY)
async def withdraw_broadcast(*, broadcast_id: str) -> None:
    """Remove its notifications, which nobody is shown any more."""


def notice_for(user_id: str, broadcast: Broadcast, content: Content, words: Translation | None = None) -> Notice:
    entity_type, entity_id = content.entity or ("user", content.actor_id or user_id)
    return Notice(
        user_id,
        "custom",
        entity_type,
        entity_id,
        content.actor_id,
        cause_id=broadcast.id,
        text=(words or content).text,
        meta=msgspec.json.decode(content.meta) if content.meta else None,
        expires_at=broadcast.expires_at,
        broadcast_id=broadcast.id,
        title=(words and words.title) or content.title,
        url=content.url,
        category=content.category,
    )


@dataclass
class Broadcasts:
    _store: BroadcastStore
    _accounts: AccountStore
    _members: MemberStore
    _notifications: NotificationStore
    _notifier: Notifier
    _updates: NotificationUpdates

    def __post_init__(self) -> None:
        self._one_full_step = asyncio.Lock()

    async def notices(self, broadcast: Broadcast, content: Content, user_ids: list[str]) -> list[Notice]:
        """Each in its person's language. A deleted account gets none."""
        locales, translations = await self._accounts.locales(user_ids), dict(content.translations)
        spoken = {locale for locale in locales.values() if locale and translations}
        words = {locale: translations.get(closest_locale(locale, translations) or "") for locale in spoken}
        return [notice_for(user_id, broadcast, content, words.get(locale or "")) for user_id, locale in locales.items()]

    @send_broadcast.handler
    async def send_some(self, *, broadcast_id: str, after_id: str = "") -> Unfinished | None:
        broadcast = await self._store.with_next_people(broadcast_id, after_id, PEOPLE_PER_STEP)
        if not (broadcast and broadcast.content and broadcast.expires_at > clock.now()):
            return None
        chat_id, content = broadcast.chat_id, broadcast.content
        user_ids = await self._members.ids_in(chat_id, after_id, PEOPLE_PER_STEP) if chat_id else broadcast.user_ids
        notices = await self.notices(broadcast, content, user_ids)
        if len(user_ids) < PEOPLE_PER_STEP:
            await self._notifier.notify_once(notices)
            await self._store.note_sent(broadcast_id)
            return None
        async with self._one_full_step:
            started = time.monotonic()
            await self._notifier.notify_once(notices)
            await asyncio.sleep(time.monotonic() - started)  # half the time is left to chats
        return Unfinished(after_id=user_ids[-1])

    @withdraw_broadcast.handler
    async def withdraw_some(self, *, broadcast_id: str) -> Unfinished | None:
        rows = await self._notifications.of_broadcast(broadcast_id, PEOPLE_PER_STEP)
        await self._updates.revise(withdrawn=rows)
        return Unfinished() if len(rows) == PEOPLE_PER_STEP else None


@dataclass
class BroadcastAccess:
    _store: BroadcastStore

    @check_access.handler
    async def check(self, rows: Sequence[NotificationRow], now: datetime) -> AccessCheck | None:
        """So a withdrawal holds at once, also against a step that was under way."""
        ids = {row.broadcast_id for row in rows if row.broadcast_id}
        if not (withdrawn := await self._store.withdrawn_among(ids) if ids else None):
            return None
        return AccessCheck((), lambda relations: {row.id for row in rows if row.broadcast_id in withdrawn})
