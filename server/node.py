"""Wires one process together. `serve` and `worker` are the same node, with and without a public port."""

import asyncio
import contextlib
import logging
from collections.abc import AsyncIterator
from dataclasses import dataclass

from domain.chat.sync import Epoch
from domain.core.background import Background, report
from domain.core.hooks import Hooks
from domain.core.lifecycle import Repeated, node_started, node_stopped, node_stopping, worker_started, worker_stopping
from domain.core.operations import Operations
from domain.core.services import Declarations
from domain.core.settings import Settings
from domain.notifications.push import PushProviders
from gateway.fanout import Fanout
from gateway.sockets import SocketEndpoint
from server.push import open_providers
from server.wiring import Container, services
from storage import migrations
from storage.bus import Bus
from storage.heartbeat import Heartbeat
from storage.mongo import Mongo
from storage.redis_link import RedisLink

log = logging.getLogger(__name__)

_SETTLE_SECONDS = 5


@dataclass
class Node:
    settings: Settings
    mongo: Mongo
    bus: Bus
    background: Background
    operations: Operations
    sockets: SocketEndpoint
    container: Container
    _fanout: Fanout
    _hooks: Hooks
    _declarations: Declarations

    def __post_init__(self) -> None:
        assert self.settings.mongo_url
        self.heartbeat = Heartbeat(self.mongo, self.settings.mongo_url, self.settings.timings.heartbeat)
        self.stopping = False

    async def start(self) -> None:
        self.background.every(self.settings.timings.heartbeat, self.heartbeat.beat)
        self.background.every(self.settings.timings.heartbeat, self.heartbeat.compare)
        await self._fanout.start()
        await self._hooks.run(node_started)
        if self.settings.worker:
            await self._hooks.run(worker_started)
        for repeated in self._declarations.of_type(Repeated):
            if self.settings.worker or not repeated.workers_only:
                for step in self._declarations.methods(repeated):
                    self.background.every(repeated.seconds, step)

    async def stop(self) -> None:
        """What cannot be finished in time is left to repair, as after a crash."""
        try:
            async with asyncio.timeout(_SETTLE_SECONDS):
                await asyncio.gather(*(handler() for handler in self._hooks.handlers(worker_stopping)))
                await self._hooks.run(node_stopping)
                await self.bus.flush()
        except TimeoutError:
            log.warning("Stopped before everything was projected; repair will finish it")
        except Exception as error:
            report("stopping", error)
        await self.background.stop()
        await self._hooks.run(node_stopped)
        await self.bus.stop()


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
        given = {Settings: settings, Mongo: mongo, RedisLink: redis, PushProviders: push, Epoch: deployment.epoch}
        container = Container(given)
        for service in services():  # now, so that one that cannot be built stops the start
            container.get(service)
        node = container.get(Node)
        stack.push_async_callback(node.stop)
        await node.start()
        yield node
