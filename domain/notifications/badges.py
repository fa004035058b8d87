"""The number on the app's icon: unread messages, plus unread notifications that are not about them."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass

from domain.chat.log.chat_log import ChatLog
from domain.chat.unread import Unread
from domain.core import clock
from domain.notifications.kinds import BADGED_TYPES
from storage.notifications.notifications import NotificationStore
from storage.notifications.preferences import PreferencesRow


@dataclass
class Badges:
    _store: NotificationStore
    _log: ChatLog
    _unread: Unread

    async def of(self, people: Mapping[str, PreferencesRow]) -> dict[str, int]:
        now = clock.now()
        badges, views = await asyncio.gather(
            self._store.count_unread(people, now, badged_types=BADGED_TYPES), self._log.states.views(people)
        )
        for view, count in zip(views, await self._unread.counts(views, now), strict=True):
            user_id, muted_until = view.row.user_id, view.row.muted_until
            if view.is_request or view.is_unwelcome:
                continue
            if people[user_id].badge_counts_muted_chats or not (muted_until and muted_until > now):
                badges[user_id] += count
        return badges
