"""The number on the app's icon: unread messages, plus unread notifications that are not about them."""

import asyncio
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass

import msgspec

from domain.chat.log.chat_log import ChatLog
from domain.chat.unread import Unread
from domain.core import clock
from domain.notifications.kinds import BADGED_TYPES
from storage.batching import batched
from storage.notifications.notifications import NotificationStore
from storage.notifications.preferences import PreferenceStore


class UnreadCounts(msgspec.Struct):
    unread_count: int
    badge: int


@dataclass
class Badges:
    _store: NotificationStore
    _preferences: PreferenceStore
    _log: ChatLog
    _unread: Unread

    def __post_init__(self) -> None:
        self._counts = batched(self.of)

    async def counts(self, user_id: str) -> UnreadCounts:
        return (await self._counts.ask([user_id]))[user_id]

    async def of(self, user_ids: Collection[str]) -> dict[str, UnreadCounts]:
        now = clock.now()
        unread, views = await asyncio.gather(self._store.count_unread(user_ids, now), self._log.states.views(user_ids))
        counts = {
            user_id: UnreadCounts(
                sum(kind.total for kind in kinds),
                sum(kind.total for kind in kinds if kind.notification_type in BADGED_TYPES and not kind.of_chat),
            )
            for user_id, kinds in unread.items()
        }
        in_muted_chats = Counter[str]()
        for view, count in zip(views, await self._unread.counts(views, now), strict=True):
            if not count or view.is_request or view.is_unwelcome:
                continue
            if view.row.muted_until and view.row.muted_until > now:
                in_muted_chats[view.row.user_id] += count
            else:
                counts[view.row.user_id].badge += count
        for user_id, preferences in (await self._preferences.of_users(in_muted_chats)).items():
            counts[user_id].badge += in_muted_chats[user_id] * preferences.badge_counts_muted_chats
        return counts
