"""Stores a notification, and then routes it to sockets and to the push queue."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from domain.core import clock
from domain.core.announcer import Announcer
from domain.core.background import Background
from domain.core.notices import Notice
from domain.core.queue import BatchQueue, worker_queues
from domain.notifications.notices import address_of, with_notice, with_notices
from domain.notifications.push_queue import PushQueue
from domain.notifications.unread_webhooks import UnreadWebhooks
from domain.notifications.updates import NotificationUpdates
from domain.notifications.wire import NOTIFICATION
from storage.mongo import LONG_AGO, Transaction
from storage.notifications.notifications import Address, NotificationRow, NotificationStore


@dataclass
class Notifier:
    _store: NotificationStore
    _updates: NotificationUpdates
    _pushes: PushQueue
    _unread_webhooks: UnreadWebhooks
    _announcer: Announcer
    _background: Background

    @worker_queues.handler
    async def queues(self) -> list[BatchQueue[NotificationRow]]:
        return [BatchQueue(self._store.unrouted, self._route_leased, capacity=200)]

    async def store_within(self, transaction: Transaction, notices: Iterable[Notice]) -> list[NotificationRow]:
        """Store notices together with the write that caused them. After the commit, pass the result to `route_soon`."""
        by_address: dict[Address, list[Notice]] = {}
        for notice in notices:  # a crowd's notices for one notification cost one write, and one alert
            by_address.setdefault(address_of(notice), []).append(notice)
        rows = []
        for address, together in by_address.items():
            if row := with_notices(await self._store.get_within(transaction, address), together, clock.now()):
                await self._store.put_within(transaction, row)
                rows.append(row)
        return rows

    async def notify_once(self, notices: Sequence[Notice]) -> None:
        """For a caller that repeats until this has returned, and so needs no transaction."""
        now = clock.now()
        rows = [
            replace(
                row,
                version=1,
                route_at=None,
                chat_id=None if notice.broadcast_id else (notice.meta or {}).get("chat_id"),
            )
            for notice in notices
            if (row := with_notice(None, notice, now))
        ]
        await self.route(await self._store.advance(rows))

    async def review(self, notices: Sequence[Notice]) -> None:
        """Withdraw those of their notifications that no longer apply."""
        await self._updates.show(await self._store.named([address_of(notice) for notice in notices], LONG_AGO))

    def route_soon(self, rows: Sequence[NotificationRow]) -> None:
        if rows:
            self._background.spawn(self.route(rows))

    async def route(self, rows: Sequence[NotificationRow]) -> None:
        """Safe to repeat: a version is pushed once, and clients know one that they have seen."""
        now = clock.now()
        news = [
            item
            for item in await self._updates.show([row for row in rows if row.expires_at > now])
            if not item.notification.read_at or item.style == "cancel"
        ]
        for item in news:
            self._announcer.to_user(item.row.user_id, NOTIFICATION, item.notification)
        await self._pushes.add(news)
        await self._unread_webhooks.queue(news)
        await self._store.note_routed([row for row in rows if row.route_at])

    async def _route_leased(self, rows: list[NotificationRow]) -> None:
        """What a process stored just before it died."""
        await self.route(rows)
        await self._store.unrouted.end(rows)
