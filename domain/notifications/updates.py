"""Keeps stored notifications in step with what they are about, and announces each change."""

import asyncio
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from domain.core import clock
from domain.core.announcer import Announcer
from domain.notifications.presenter import NotificationPresenter, Shown
from domain.notifications.push_queue import PushQueue
from domain.notifications.wire import NOTIFICATION, NOTIFICATION_STATE, NotificationState
from storage.notifications.notifications import NotificationRow, NotificationStore


@dataclass
class NotificationUpdates:
    _store: NotificationStore
    _presenter: NotificationPresenter
    _pushes: PushQueue
    _announcer: Announcer

    async def show(self, rows: Sequence[NotificationRow]) -> list[Shown]:
        """Whoever looks at a row also corrects it, so a change that a crash cut short does not stay half done."""
        shown = await self._presenter.show(rows, clock.now())
        if len(shown) < len(rows) or any(_is_behind(item) for item in shown):
            kept = {item.row.id for item in shown}
            await self.revise(
                read=[item.row for item in shown if item.notification.read_at and not item.row.read_at],
                withdrawn=[row for row in rows if row.id not in kept],
                moved=[replace(item.row, seq=item.seq) for item in shown if item.seq != item.row.seq],
            )
            for item in (item for item in shown if item.seq != item.row.seq):
                self._announcer.to_user(item.row.user_id, NOTIFICATION, item.notification)
        return shown

    async def restate(self, rows: Sequence[NotificationRow]) -> None:
        """Sends again, with no alert, those that have changed under the same version."""
        for item in await self.show(rows):
            self._announcer.to_user(item.row.user_id, NOTIFICATION, item.notification)
        await self._pushes.correct_badges({(row.user_id, None) for row in rows if not row.read_at})

    async def revise(
        self,
        *,
        read: Collection[NotificationRow] = (),
        withdrawn: Collection[NotificationRow] = (),
        moved: Collection[NotificationRow] = (),
        chats_read: Collection[tuple[str, str]] = (),
    ) -> None:
        """`chats_read` names people and chats whose badges are to be corrected too."""
        await self._store.revise(clock.now(), read, withdrawn, moved)
        states = {row.user_id: NotificationState([], False, [], 0) for row in (*read, *withdrawn)}
        for row in read:
            states[row.user_id].notification_ids.append(row.id)
        for row in withdrawn:
            states[row.user_id].removed_ids.append(row.id)
        changes = {(row.user_id, row.entity_id if row.seq else None) for row in (*read, *withdrawn)}
        counts, _ = await asyncio.gather(
            self._store.unread_totals(states), self._pushes.correct_badges(changes.union(chats_read))
        )
        for user_id, state in states.items():
            state.unread_count = counts[user_id]
            self._announcer.to_user(user_id, NOTIFICATION_STATE, state)

    async def mark_all_read(self, user_id: str, some_ids: list[str]) -> None:
        now = clock.now()
        await self._store.mark_all_read(user_id, now)
        await self._pushes.correct_badges([(user_id, None)])
        count = (await self._store.unread_totals([user_id]))[user_id]
        self._announcer.to_user(user_id, NOTIFICATION_STATE, NotificationState(some_ids, True, [], count))


def _is_behind(item: Shown) -> bool:
    return item.notification.read_at != item.row.read_at or item.seq != item.row.seq
