"""The Socket.IO endpoint."""

import asyncio

from aiohttp import web

from domain.core import metrics
from domain.core.background import Background
from domain.core.dispatch import Dispatcher
from domain.core.errors import ApiError, unavailable
from domain.core.limits import Limit, RateLimiter
from domain.core.operations import Operations
from domain.core.settings import Settings
from domain.identity.sessions import Sessions
from gateway.connection import Connection, Services
from gateway.directory import Directory
from gateway.engine import ADDRESS, Engine

HANDSHAKES = Limit("new connections from this address", 6000, 60)
_SIGN_INS_AT_ONCE = 200  # a crowd takes turns, so that the event loop keeps answering those who are in
_DRAIN_SECONDS = 10
_STOPPING = "This node is stopping"


class SocketEndpoint:
    def __init__(
        self,
        operations: Operations,
        dispatcher: Dispatcher,
        sessions: Sessions,
        directory: Directory,
        limiter: RateLimiter,
        background: Background,
        settings: Settings,
    ) -> None:
        offered = [operation for operation in operations.by_name.values() if operation.on_socket]
        services = Services(
            {operation.name.encode(): operation for operation in offered},
            {operation.name: metrics.OPERATION_SECONDS.labels(operation.name, "socket") for operation in offered},
            dispatcher,
            sessions,
            directory,
            background,
            asyncio.Semaphore(_SIGN_INS_AT_ONCE),
            settings.timings.sign_in,
        )
        self._engine = Engine(
            lambda link, address: Connection(link, address, services), settings.ping_seconds, settings.timings.next_poll
        )
        self._limiter = limiter
        self._polling = settings.processes == 1
        self._draining = False

    async def handle(self, request: web.Request) -> web.StreamResponse:
        self._admit(request)
        return await self._engine.serve(request)

    def _admit(self, request: web.Request) -> None:
        query = request.query
        if request.method not in ("GET", "POST") or query.get("EIO") != "4" or "transport" not in query:
            raise ApiError("invalid", "Engine.IO takes GET and POST, with `EIO=4` and a `transport`: use Socket.IO 4.")
        if "j" in query:
            raise ApiError("invalid", "JSONP polling is not supported.")
        if not self._polling and query.get("transport") != "websocket":
            raise ApiError(
                "invalid", "This server runs several processes on one port: set `transports: ['websocket']`."
            )
        if not query.get("sid"):
            if self._draining:
                raise unavailable(_STOPPING)
            if self._limiter.enabled:
                self._limiter.take_locally(HANDSHAKES, request[ADDRESS]).enforce()

    async def drain(self) -> None:
        """Answer what is under way and close every socket, in a way that makes clients reconnect."""
        self._draining = True
        reason = unavailable(_STOPPING).problem
        for link in list(self._engine.sockets.values()):
            if not link.closing:
                link.receiver.finish(reason)
        deadline = asyncio.get_running_loop().time() + _DRAIN_SECONDS
        while self._engine.sockets and asyncio.get_running_loop().time() < deadline:
            await asyncio.sleep(0.02)
        for link in list(self._engine.sockets.values()):
            link.drop()
