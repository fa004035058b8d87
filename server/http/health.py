"""`/healthz`, `/readyz` and `/metrics`."""

import contextlib
from dataclasses import dataclass

from aiohttp import web
from prometheus_client import CONTENT_TYPE_LATEST, REGISTRY, generate_latest

from domain.core import metrics
from domain.core.errors import Problem
from domain.notifications.push_sender import PushSender
from server.http.api import error_response, json_response
from server.http.callers import Callers
from server.http.headers import bearer
from server.http.queries import with_query_check
from server.node import Node
from storage.jobs import JobStore
from storage.mongo import time_limit


@dataclass
class Health:
    _node: Node

    def routes(self, *, open_metrics: bool) -> list[web.RouteDef]:
        """The probes take any query: monitors add their own, and a refusal would read as a node that is down."""
        return [
            web.get("/healthz", self._alive),
            web.get("/readyz", self._ready),
            *with_query_check(
                ["name[]"], [web.get("/metrics", self._metrics if open_metrics else self._guarded_metrics)]
            ),
        ]

    async def _alive(self, request: web.Request) -> web.Response:
        if self._node.heartbeat.is_stuck:
            return error_response(Problem("unavailable", "MongoDB is up, but this node cannot use it. Restart it."))
        return json_response({"status": "alive"})

    async def _ready(self, request: web.Request) -> web.Response:
        if self._node.stopping:
            return error_response(Problem("unavailable", "This node is stopping."))
        if self._node.heartbeat.is_stuck:
            return await self._alive(request)
        if not await self._node.mongo.is_writable():
            return error_response(Problem("unavailable", "MongoDB has no reachable primary."))
        # Without Redis a node still stores and delivers, so it stays in service.
        return json_response({"status": "ready", "redis": "up" if self._node.bus.connected else "down"})

    async def _guarded_metrics(self, request: web.Request) -> web.Response:
        self._node.container.get(Callers).require_admin_key(bearer(request))
        return await self._metrics(request)

    async def _metrics(self, request: web.Request) -> web.Response:
        """`?name[]=` picks metrics, as Prometheus's own servers allow."""
        names = request.query.getall("name[]", [])
        metrics.REDIS_UP.set(self._node.bus.connected)
        counted = {
            "hubbub_jobs": (metrics.JOBS, self._node.container.get(JobStore).count_by_state),
            "hubbub_pushes_waiting": (metrics.PUSHES_WAITING, self._node.container.get(PushSender).count_waiting),
        }
        with contextlib.suppress(Exception), time_limit(1):  # metrics matter most while MongoDB is down
            for gauge, count in (counted[name] for name in counted if name in (names or counted)):
                for label, value in (await count()).items():
                    gauge.labels(label).set(value)
        body = generate_latest(REGISTRY.restricted_registry(names) if names else REGISTRY)
        return web.Response(body=body, headers={"Content-Type": CONTENT_TYPE_LATEST})
