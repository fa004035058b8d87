"""The number on the app's icon: unread messages, plus unread notifications that are not about them."""

import asyncio
from collections.abc import Collection, Mapping
from dataclasses import dataclass

import msgspec

from domain.chat.log.chat_log import ChatLog
from domain.chat.unread import Unread
from domain.core import clock
from domain.notifications.kinds import BADGED_TYPES
from storage.batching import batched
from storage.notifications.notifications import NotificationStore
from storage.notifications.preferences import PreferencesRow, PreferenceStore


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
        self._counts = batched(self._read_counts)

    async def counts(self, user_id: str) -> UnreadCounts:
        return (await self._counts.ask([user_id]))[user_id]

    async def _read_counts(self, user_ids: Collection[str]) -> dict[str, UnreadCounts]:
        return await self.of(await self._preferences.of_users(user_ids))

    async def of(self, people: Mapping[str, PreferencesRow]) -> dict[str, UnreadCounts]:
        now = clock.now()
        unread, views = await asyncio.gather(self._store.count_unread(people, now), self._log.states.views(people))
        counts = {
            user_id: UnreadCounts(
                sum(kind.total for kind in kinds),
                sum(kind.total for kind in kinds if kind.notification_type in BADGED_TYPES and not kind.of_chat),
            )
            for user_id, kinds in unread.items()
        }
        for view, count in zip(views, await self._unread.counts(views, now), strict=True):
            user_id, muted_until = view.row.user_id, view.row.muted_until
            if view.is_request or view.is_unwelcome:
                continue
            if people[user_id].badge_counts_muted_chats or not (muted_until and muted_until > now):
                counts[user_id].badge += count
        return counts
