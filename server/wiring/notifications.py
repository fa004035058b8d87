"""Wires the notification pipeline of one node."""

import asyncio
from typing import Any

from domain.core.queue import BatchQueue
from domain.notifications.admin import NotificationAdmin
from domain.notifications.badges import Badges
from domain.notifications.chat_alerts import ChatAlerts
from domain.notifications.cleanup import NotificationCleanup
from domain.notifications.devices import Devices
from domain.notifications.inbox import Inbox
from domain.notifications.notifier import SWEEP_SECONDS, Notifier
from domain.notifications.preferences import Preferences
from domain.notifications.presenter import NotificationPresenter
from domain.notifications.push_queue import PushQueue
from domain.notifications.push_sender import PushSender
from domain.notifications.updates import NotificationUpdates
from server.wiring.core import Core
from server.wiring.delivery import DeliveryWiring
from server.wiring.push import PushProviders
from storage.calls.calls import CallStore
from storage.identity.logins import LoginStore
from storage.notifications.stores import NotificationStores
from storage.posts.comments import CommentStore


class NotificationWiring:
    def __init__(self, core: Core, delivery: DeliveryWiring, push: PushProviders) -> None:
        mongo, background, chats = core.mongo, core.background, delivery.chats
        stores, logins = NotificationStores(mongo), LoginStore(mongo)
        queue = PushQueue(stores, push.providers, delivery.presence.maybe_online)
        upkeep = NotificationUpdates(
            stores.notifications,
            NotificationPresenter(chats, CallStore(mongo), core.access, CommentStore(mongo)),
            queue,
            chats.announcer,
        )
        badges = Badges(stores.notifications, chats)
        self._background = background
        self._pushes = stores.pushes
        self._courier = PushSender(stores, logins, push.providers, queue, upkeep, badges, background)
        queue.on_due = self._courier.wake
        self.notifier = Notifier(stores.notifications, upkeep, queue, chats.announcer, background)
        self.chat_alerts = ChatAlerts(stores, chats, self.notifier, upkeep, queue, background)
        self._lanes: list[BatchQueue[Any]] = [self.chat_alerts.lane, *self._courier.lanes.values()]
        self.preferences = Preferences(stores, queue)
        self.social = NotificationCleanup(stores.notifications, chats.relationships, upkeep)
        self.inbox = Inbox(stores, upkeep, badges, chats.cursors)
        self.subjects: list[object] = [
            self.inbox,
            self.preferences,
            Devices(stores.devices, logins, push.providers, push.services, push.web_push_public_key),
            NotificationAdmin(stores, chats.accounts, self.notifier),
        ]

    def start_working(self) -> None:
        for lane in self._lanes:
            lane.start()
        self._background.every(SWEEP_SECONDS, self.notifier.sweep)

    async def wind_down(self) -> None:
        await asyncio.gather(*(lane.wind_down() for lane in self._lanes))

    async def pushes_waiting(self) -> dict[str, int]:
        return {lane: await self._pushes.count_waiting(lane) for lane in self._courier.lanes}
