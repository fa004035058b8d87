"""Wires one process together. `serve` and `worker` are the same node, with and without a public port."""

import asyncio
import contextlib
import logging
from collections.abc import AsyncIterator

from domain.admin.failed_jobs import JobAdmin
from domain.admin.webhook_payloads import WebhookPayloads
from domain.calls.wire import CALL_STATE
from domain.core.background import report
from domain.core.content_filter import POLL_SECONDS
from domain.core.operations import operation_table
from domain.core.transactions import Writer
from domain.notifications.wire import NOTIFICATION
from gateway.sockets import SocketEndpoint
from server.settings import Settings
from server.wiring.accounts import AccountWiring
from server.wiring.backend import BackendWiring
from server.wiring.calls import CallWiring
from server.wiring.chat import ChatWiring
from server.wiring.core import Core
from server.wiring.delivery import DeliveryWiring
from server.wiring.explore import ExploreWiring
from server.wiring.media import MediaWiring
from server.wiring.notifications import NotificationWiring
from server.wiring.push import PushProviders, open_providers
from server.wiring.social import SocialWiring
from server.wiring.stories import story_subjects
from storage import migrations
from storage.heartbeat import BEAT_SECONDS
from storage.mongo import Mongo
from storage.redis_link import RedisLink

log = logging.getLogger(__name__)

_SETTLE_SECONDS = 5


class Node:
    def __init__(self, settings: Settings, mongo: Mongo, redis: RedisLink, push: PushProviders, epoch: str) -> None:
        self.stopping = False
        core = self.core = Core(settings, mongo, redis)
        backend = self._backend = BackendWiring(settings, core.jobs)
        delivery = self._delivery = DeliveryWiring(core, backend)
        notifications = self.notifications = NotificationWiring(core, delivery, push)
        writer = Writer(mongo, core.jobs, core.worker, notifications.notifier, backend.webhooks)
        explore = self._explore = ExploreWiring(core)
        media = self.media = MediaWiring(core, delivery.chats, writer)
        calls = self._calls = CallWiring(core, delivery, notifications.notifier)
        chat = ChatWiring(core, delivery.chats, notifications, media, calls, backend, epoch)
        social = self.social = SocialWiring(core, delivery, writer, notifications.social, media, explore)
        accounts = self.accounts = AccountWiring(
            core, delivery, writer, backend, chat, social, media, explore, notifications.inbox
        )

        social.on_block.append(calls.vetting.follow_block)
        delivery.replay.sources.append((CALL_STATE, calls.history.for_new_sockets))
        delivery.replay.sources.append((NOTIFICATION, notifications.inbox.unconfirmed))
        self.operations = accounts.acting.operations = operation_table(
            [
                *accounts.subjects,
                *chat.subjects,
                delivery.presence,
                *notifications.subjects,
                *calls.subjects,
                *social.subjects,
                *media.subjects,
                *story_subjects(core, delivery.chats, writer, chat, media, explore),
                JobAdmin(core.jobs, core.cursors),
            ]
        )
        self.sockets = SocketEndpoint(
            self.operations,
            core.dispatcher,
            core.sessions,
            delivery.directory,
            core.limiter,
            core.background,
            ping_seconds=settings.ping_seconds,
            polling=settings.processes == 1,
        )

    async def start(self) -> None:
        core, chats = self.core, self._delivery.chats
        core.background.every(BEAT_SECONDS, core.heartbeat.beat)
        core.background.every(BEAT_SECONDS, core.heartbeat.compare)
        await core.bus.start()
        await chats.log.start()
        core.sessions.start()
        await self._calls.start()
        core.background.spawn(self._delivery.presence.run())
        await self._explore.start()
        await chats.screening.refresh()
        core.background.every(POLL_SECONDS, chats.screening.refresh)
        self.media.start(is_worker=core.settings.worker)
        if core.settings.worker:
            core.background.spawn(core.worker.run())
            self.notifications.start_working()
            self._backend.start_working(WebhookPayloads(core.stores, chats), core.background)

    async def stop(self) -> None:
        """What cannot be finished in time is left to repair, as after a crash."""
        core, chats = self.core, self._delivery.chats
        try:
            async with asyncio.timeout(_SETTLE_SECONDS):
                await asyncio.gather(core.worker.wind_down(), self.notifications.wind_down(), self.media.wind_down())
                await chats.log.drain()
                await self._delivery.presence.publish_changes()
                await self._explore.interactions.flush()
                await core.bus.flush()
        except TimeoutError:
            log.warning("Stopped before everything was projected; repair will finish it")
        except Exception as error:
            report("stopping", error)
        await core.background.stop()
        await self.media.close()
        await self._backend.close()
        await chats.stores.close()
        await core.bus.stop()


@contextlib.asynccontextmanager
async def running_node(settings: Settings) -> AsyncIterator[Node]:
    assert settings.mongo_url and settings.redis_url
    async with contextlib.AsyncExitStack() as stack:
        mongo = await Mongo.connect(settings.mongo_url)
        stack.push_async_callback(mongo.close)
        deployment = await migrations.require_current(mongo)
        redis = RedisLink(settings.redis_url, deployment.name)
        stack.push_async_callback(redis.close)
        await redis.check_settings()
        push = await stack.enter_async_context(open_providers(settings, mongo))
        node = Node(settings, mongo, redis, push, deployment.epoch)
        stack.push_async_callback(node.stop)
        await node.start()
        yield node
