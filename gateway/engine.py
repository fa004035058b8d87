"""The Engine.IO layer, and the only module that builds on that library's internals.

The library checks requests and routes them to sessions. Its per-socket queue, tasks and timers are
replaced by an `Outbox`, one read loop and one timer, which is where most of its cost and its traps lay.
"""

import asyncio
import contextlib
import itertools
import logging
import time
from collections.abc import Callable
from typing import Any, Protocol, cast

import engineio
import msgspec
from aiohttp import WSMsgType, web
from engineio.async_socket import AsyncSocket
from engineio.exceptions import EngineIOError
from engineio.packet import NOOP, Packet

from domain.core import metrics
from domain.core.decoding import MAX_BODY_BYTES
from domain.core.errors import ApiError
from gateway.frames import frame, unframe
from gateway.outbox import Flusher, Outbox

_UPGRADE_SECONDS = 10
_POST_SECONDS = 30
_LAST_POLL_SECONDS = 2
_SLOWEST_BYTES_A_SECOND = 10_000  # a client polls again only once it has received the last reply
_POLL_CHECK_SECONDS = 1
_MAX_PACKETS_A_POST = 10_000  # a kilobyte of gzip can hold 300,000
_PACKETS_PER_TICK = 64  # then other sockets get a turn
_PYTHON_CLIENT_MAX_PACKETS = 16  # python-engineio's client hangs up on a longer poll reply
_PING = frame(b"2")
ADDRESS = web.RequestKey("address", str)

# The library logs session ids, which are secrets.
_SILENT = logging.Logger("engineio", logging.CRITICAL)


class Receiver(Protocol):
    def receive(self, packet: bytes) -> asyncio.Future[None] | None:
        """Take a MESSAGE packet. A future asks that nothing more be read until it is done."""

    def link_closed(self) -> None: ...


class _Encoded(str):
    """Stands in for the library's Packet in a poll reply."""

    __slots__ = ()

    def encode(self, b64: bool = False) -> str:  # type: ignore[override]
        return self


def _is_handshake(websocket: "web.WebSocketResponse[Any]", request: web.Request) -> bool:
    try:
        return websocket.can_prepare(request).ok
    except ValueError:  # from decoding a key that is not ASCII
        return False


class Link(AsyncSocket):
    """One Engine.IO session, over polling or a websocket."""

    connected: bool
    upgraded: bool
    closing: bool

    def __init__(self, server: "Engine", sid: str, request: web.Request) -> None:
        super().__init__(server, sid)
        self.outbox = Outbox(server.flusher, lambda: self.drop("slow reader"))
        self.receiver = server.accept(self, request[ADDRESS])
        self._poll_limit = (
            _PYTHON_CLIENT_MAX_PACKETS if "python" in request.headers.get("User-Agent", "").lower() else None
        )
        self._posting = self._probing = False
        self._heard, self._heard_at = True, time.monotonic()
        self.silent_seconds = 0.0  # set if it is dropped for its silence
        self._ended_by_client = self._is_at_fault = False
        self._poll_deadline: asyncio.TimerHandle | None = None
        self._timer = asyncio.get_running_loop().call_later(server.ping_interval, self._ping)

    def drop(self, reason: str | None = None) -> None:
        """End the session. `reason` is for the metrics, when the client is at fault."""
        if self.closing:
            return
        self.closing = True
        if reason:
            self._is_at_fault = True
            metrics.SOCKETS_DROPPED.labels(reason).inc()
        self._timer.cancel()
        self._cancel_poll_deadline()
        self.outbox.close()
        self.receiver.link_closed()
        del self.receiver  # old cycles are collected rarely, so an ended session must leave none
        if self.outbox.on_held:
            self.outbox.on_held()
        if self.upgraded or self._is_at_fault or self._ended_by_client:
            self._forget()
        else:  # the client has yet to learn of it
            asyncio.get_running_loop().call_later(_LAST_POLL_SECONDS, self._forget)

    async def close(self, wait: bool = True, abort: bool = False, reason: str | None = None) -> None:
        self.drop("bad request")

    def _forget(self) -> None:
        self.closed = True
        self.server.sockets.pop(self.sid, None)

    def _expect_poll(self, reply_bytes: int = 0) -> None:
        """A tab that is closed between two polls breaks no connection."""
        self._cancel_poll_deadline()
        if not (self.closing or self.upgrading or self.upgraded):
            seconds = self.server.next_poll_seconds + reply_bytes / _SLOWEST_BYTES_A_SECOND
            self._poll_deadline = asyncio.get_running_loop().call_later(seconds, self._drop_as_silent)

    def _cancel_poll_deadline(self) -> None:
        if self._poll_deadline:
            self._poll_deadline.cancel()
            self._poll_deadline = None

    def _ping(self) -> None:
        self._heard = False
        self.outbox.push(_PING)
        self._timer = asyncio.get_running_loop().call_later(self.server.ping_timeout, self._pong_due)

    def _pong_due(self) -> None:
        if self._heard:  # its pong may be queued behind other packets
            self._ping()
        else:
            self._drop_as_silent()

    def _drop_as_silent(self) -> None:
        self.silent_seconds = time.monotonic() - self._heard_at
        self.drop("silent")

    def _take(self, packet: bytes) -> asyncio.Future[None] | None:
        self._heard, self._heard_at = True, time.monotonic()
        kind = packet[:1]
        if self.closing:
            return None
        if kind == b"4":
            return self.receiver.receive(packet)
        if kind == b"3":
            self._timer.cancel()
            self._timer = asyncio.get_running_loop().call_later(self.server.ping_interval, self._ping)
        elif kind == b"1":
            self._ended_by_client = True
            self.drop()
        elif kind != b"6":
            self.drop("malformed packet")
        return None

    async def handle_get_request(self, environ: dict[str, Any]) -> Any:
        request = environ["aiohttp.request"]
        if request.query["transport"] == "websocket":
            return await self._upgrade_websocket(environ)
        return await self._poll(request)

    async def _poll(self, request: web.Request) -> list[Any]:
        if self.outbox.on_held:
            raise EngineIOError("two polls at once")
        self._cancel_poll_deadline()
        self._heard_at = time.monotonic()
        self.outbox.flush()
        if not (self.outbox.peek_held() or self.closing or self.upgrading):
            await self._wait_for_packets(request)
        if request.transport is None:  # the client has gone, and this reply would be lost
            self._ended_by_client = True
            self.drop()
        packets = list(itertools.islice(unframe(self.outbox.peek_held()), self._poll_limit))
        size = sum(len(frame(packet)) for packet in packets)
        self.outbox.drop_held(size)
        self._expect_poll(size)
        if self.closing and not packets and not self._ended_by_client:
            # In a reply of its own: the JavaScript client drops acks that arrive together with the close.
            self._forget()
            packets = [b"1"]
        return [_Encoded(packet.decode()) for packet in packets] or [Packet(NOOP)]

    async def _wait_for_packets(self, request: web.Request) -> None:
        """A ping ends the wait at the latest. aiohttp does not tell a handler that its connection has closed."""
        arrived = asyncio.Event()
        self.outbox.on_held = arrived.set
        try:
            while request.transport and not arrived.is_set():
                with contextlib.suppress(TimeoutError):
                    async with asyncio.timeout(_POLL_CHECK_SECONDS):
                        await arrived.wait()
        finally:
            self.outbox.on_held = None

    async def handle_post_request(self, environ: dict[str, Any]) -> None:
        if self._posting:
            raise EngineIOError("two posts at once")
        self._posting = True
        try:
            async with asyncio.timeout(_POST_SECONDS):
                body = await environ["aiohttp.request"].read()
        except Exception as error:
            raise EngineIOError("oversized or cut short") from error
        else:
            packets = body.split(b"\x1e", _MAX_PACKETS_A_POST)
            if len(packets) > _MAX_PACKETS_A_POST:
                self.drop("too many packets")
            for count, packet in enumerate(packets, 1):
                if self.closing:
                    break
                if pause := self._take(packet):
                    await pause
                elif count % _PACKETS_PER_TICK == 0:
                    await asyncio.sleep(0)
            if self._is_at_fault:
                raise EngineIOError("refused")
        finally:
            self._posting = False

    async def _upgrade_websocket(self, environ: dict[str, Any]) -> web.StreamResponse:
        request = environ["aiohttp.request"]
        # Compression would cost about 100 KiB a connection, and a frame could no longer be shared.
        websocket = web.WebSocketResponse(compress=False, decode_text=False, max_msg_size=MAX_BODY_BYTES + 1, timeout=1)
        if self._probing or not _is_handshake(websocket, request) or request.transport is None:
            if not self.connected:
                self.drop()
            raise ApiError("invalid", "This is not a valid websocket handshake, or one is already under way.")
        transport = request.transport
        if not self.connected:
            await websocket.prepare(request)
        elif not await self._probe(websocket, request):
            return websocket
        self.connected = self.upgraded = True
        self.outbox.attach(transport)
        request[_UPGRADED] = self
        return websocket

    async def _probe(self, websocket: "web.WebSocketResponse[Any]", request: web.Request) -> bool:
        """The upgrade from polling. Polls are served meanwhile, as a proxy may open a websocket and pass no frame."""
        self._probing, agreed = True, False
        try:
            await websocket.prepare(request)
            with contextlib.suppress(TimeoutError, ConnectionError):
                async with asyncio.timeout(_UPGRADE_SECONDS):
                    if (await websocket.receive()).data == b"2probe":
                        self.upgrading = True
                        self._cancel_poll_deadline()
                        await websocket.send_str("3probe")
                        if self.outbox.on_held:
                            self.outbox.on_held()  # the client waits for its open poll to end
                        agreed = (await websocket.receive()).data == b"5" and not self.closing
        finally:
            was_paused, self._probing, self.upgrading = self.upgrading, False, False
            if was_paused and not agreed:
                self._expect_poll()
        return agreed

    async def read_until_closed(self, websocket: "web.WebSocketResponse[Any]") -> None:
        count = 0
        try:
            while not self.closing:
                message = await websocket.receive()
                if message.type is not WSMsgType.TEXT:
                    if message.type in (WSMsgType.BINARY, WSMsgType.ERROR):
                        self.drop("binary, oversized or broken frame")
                    break
                count += 1
                if pause := self._take(message.data):
                    await pause
                elif count % _PACKETS_PER_TICK == 0:
                    await asyncio.sleep(0)
                del message  # an idle connection must not hold its last, possibly large, frame
        except ConnectionError:
            pass  # from answering a websocket ping on a dying connection
        finally:
            self.drop()
        await websocket.close()
        if error := websocket.exception():  # it keeps the error, whose frames would keep it
            error.__traceback__ = error.__context__ = None


_UPGRADED = web.RequestKey("upgraded", Link)  # whose websocket the request has become


class Engine(engineio.AsyncServer):
    def __init__(self, accept: Callable[[Link, str], Receiver], ping_seconds: float, next_poll_seconds: float) -> None:
        super().__init__(
            async_mode="aiohttp",
            ping_interval=ping_seconds,
            ping_timeout=ping_seconds * 0.8,
            max_http_buffer_size=MAX_BODY_BYTES,
            http_compression=False,
            cors_allowed_origins=[],  # the HTTP adapter applies one rule to every path
            monitor_clients=False,
            logger=_SILENT,
        )
        self.accept = accept
        self.next_poll_seconds = next_poll_seconds
        self.flusher = Flusher()

    async def serve(self, request: web.Request) -> web.StreamResponse:
        response: Any = await self.handle_request(request)
        # Read only now: the library's calls, and all they hold, would otherwise last as long as the connection.
        if link := request.pop(_UPGRADED, None):
            await link.read_until_closed(response)
        elif isinstance(response, web.Response):
            response.headers["Cache-Control"] = "no-store"
            if request.method == "POST" and response.status == 200:
                response.body = b"ok"  # the library's is in capitals, which the protocol does not allow
        return cast(web.StreamResponse, response)

    def create_queue(self, *args: object, **kwargs: object) -> None:
        """A Link has its Outbox instead."""

    async def _handle_connect(self, environ: dict[str, Any], transport: str, jsonp_index: int | None = None) -> Any:
        link = Link(self, self.generate_id(), environ["aiohttp.request"])
        self.sockets[link.sid] = link
        link.outbox.push(self._open_frame(link.sid, transport))
        if transport == "websocket":
            return await link._upgrade_websocket(environ)
        link.connected = True
        return self._ok(await link._poll(environ["aiohttp.request"]))

    def _open_frame(self, sid: str, transport: str) -> bytes:
        handshake = {
            "sid": sid,
            "upgrades": self._upgrades(sid, transport),
            "pingInterval": int(self.ping_interval * 1000),
            "pingTimeout": int(self.ping_timeout * 1000),
            "maxPayload": self.max_http_buffer_size,
        }
        return frame(b"0" + msgspec.json.encode(handshake))
