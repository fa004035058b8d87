"""aioapns's connection, made fit to share between many sends.

The library writes requests. Replies are read here, because its own reading hangs on a reset stream or
an error with no reason, breaks the connection when a send is cancelled, and never returns flow-control credit.
"""

import asyncio
import contextlib
from typing import Any

import h2.connection
import h2.events
import h2.exceptions
import jwt
import msgspec
from aioapns.common import NotificationRequest, NotificationResult
from aioapns.connection import APNsTLSClientProtocol, JWTAuthorizationHeaderProvider
from aioapns.exceptions import ConnectionClosed

from domain.core import clock
from domain.notifications.push import NOT_UNDERSTOOD
from gateway.push import payloads

_LARGEST_REQUEST_BYTES = 5120
_MAX_REPLY_BYTES = 4096


class _Failure(msgspec.Struct):
    reason: str = ""
    timestamp: int | None = None


def _failure_in(body: bytes) -> _Failure:
    return payloads.decode(body, _Failure) or _Failure()


class NotTakenError(ConnectionClosed):
    """Apple did nothing with the push, so another connection may send it at once."""


class _OpenAfterGoaway(h2.connection.H2ConnectionStateMachine):
    """h2 refuses every frame after a GOAWAY, though the streams that it names may yet be answered (RFC 9113, 6.8)."""

    def process_input(self, input_: h2.connection.ConnectionInputs) -> list[h2.events.Event]:
        return [] if input_ is h2.connection.ConnectionInputs.RECV_GOAWAY else super().process_input(input_)


class _ProviderToken(JWTAuthorizationHeaderProvider):
    """Dated by the deployment's clock, where the library's is by the machine's."""

    _header, _renew_at = "", 0.0

    def get_header(self) -> str:
        if (now := clock.seconds()) >= self._renew_at:
            token = jwt.encode({"iss": self.team_id, "iat": int(now)}, self.key, "ES256", {"kid": self.key_id})
            self._header, self._renew_at = f"bearer {token}", now + self.TOKEN_TTL
        return self._header


class ApnsConnection(APNsTLSClientProtocol):
    INACTIVITY_TIME = 3600  # Apple wants connections kept

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        signer = self.auth_provider
        assert isinstance(signer, JWTAuthorizationHeaderProvider)
        self.auth_provider = _ProviderToken(signer.key, signer.key_id, signer.team_id)
        self.conn.state_machine = _OpenAfterGoaway()
        self._most_streams = 0  # until Apple says; at first that is one
        self._replies: dict[int, tuple[str, bytes]] = {}
        self._progress = asyncio.Event()
        self._heard_at = 0.0
        self._retired = False
        self._goaway: str | None = None
        self._closed_because: str | None = None

    @property
    def is_busy(self) -> bool:
        """Makes the pool open another. Short of that, sends wait here for a stream."""
        return self._retired or self._closed_because is not None

    def retire(self) -> None:
        """Take no new sends, and close after those under way."""
        self._retired = True
        if not self.requests:
            self.close()

    def close(self, reason: str = "connection closed") -> None:
        self._closed_because = self._closed_because or reason
        if self.transport:
            self.transport.abort()

    async def send_notification(self, request: NotificationRequest) -> NotificationResult:
        started = self.loop.time()
        try:
            while not self._has_room():
                self._progress.clear()
                await self._progress.wait()
            return await self._exchange(request)
        except asyncio.CancelledError:
            if self._heard_at < started:
                self.close("connection silent")
            raise

    def _has_room(self) -> bool:
        if self.is_busy:
            raise NotTakenError(self._goaway or self._closed_because or "connection retired")
        has_stream = len(self.requests) < self._most_streams
        return has_stream and self.conn.outbound_flow_control_window >= _LARGEST_REQUEST_BYTES

    async def _exchange(self, request: NotificationRequest) -> NotificationResult:
        try:
            stream_id = self.conn.get_next_available_stream_id()
        except h2.exceptions.NoAvailableStreamIDError:
            self.retire()
            raise NotTakenError("connection used up") from None
        try:
            return await super().send_notification(request)
        except asyncio.CancelledError:
            with contextlib.suppress(h2.exceptions.H2Error):
                self.conn.reset_stream(stream_id)
                self.flush()
            raise
        finally:
            self.requests.pop(request.notification_id, None)
            self.request_streams.pop(stream_id, None)
            self._replies.pop(stream_id, None)
            self.free_channels.release()
            self._progress.set()
            if self._retired:
                self.retire()

    def flush(self) -> None:
        if self._closed_because is None:
            super().flush()

    def data_received(self, data: bytes) -> None:
        self._heard_at = self.loop.time()
        try:
            for event in self.conn.receive_data(data):
                self._take(event)
        except h2.exceptions.H2Error:
            self.close("broken HTTP/2")
        self.flush()
        self._progress.set()

    def connection_lost(self, exc: Exception | None) -> None:
        self._closed_because = self._closed_because or self._goaway or "connection lost"
        for stream_id in list(self.request_streams):
            self._answer(stream_id, ConnectionClosed(self._closed_because))
        self.requests.clear()
        self._progress.set()
        with contextlib.suppress(ValueError):  # it closed before the pool had listed it
            super().connection_lost(exc)

    def _take(self, event: h2.events.Event) -> None:
        match event:
            case h2.events.RemoteSettingsChanged():
                self._most_streams = min(self.conn.remote_settings.max_concurrent_streams, self.free_channels.bound)
            case h2.events.ResponseReceived():
                self._replies[event.stream_id] = dict(event.headers).get(b":status", b"").decode(), b""
            case h2.events.DataReceived():
                self.conn.acknowledge_received_data(event.flow_controlled_length, event.stream_id)
                status, body = self._replies.get(event.stream_id, ("", b""))
                self._replies[event.stream_id] = status, (body + event.data)[:_MAX_REPLY_BYTES]
            case h2.events.StreamEnded():
                status, body = self._replies.pop(event.stream_id, ("", b""))
                failure = _failure_in(body) if body else _Failure()
                reason = NOT_UNDERSTOOD if status == "200" and body else failure.reason  # Apple's 200 is empty
                self._answer(event.stream_id, NotificationResult("", status, reason, failure.timestamp))
            case h2.events.StreamReset():
                self._answer(event.stream_id, ConnectionClosed("stream reset"))
            case h2.events.ConnectionTerminated():
                self._goaway = f"GOAWAY {_failure_in(event.additional_data or b'').reason[:50]}".strip()
                for stream_id in self.request_streams:
                    if stream_id > (event.last_stream_id or 0):
                        self._answer(stream_id, NotTakenError(self._goaway))
                self.retire()

    def _answer(self, stream_id: int, result: NotificationResult | Exception) -> None:
        waiting = self.requests.get(self.request_streams.get(stream_id, ""))
        if waiting is None or waiting.done():
            return
        if isinstance(result, Exception):
            waiting.set_exception(result)
        else:
            waiting.set_result(result)
