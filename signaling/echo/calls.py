"""Test calls. One is not stored: it lives on the caller's node, with a process of its own."""

import asyncio
import contextlib
import logging
import os
import sys
from dataclasses import dataclass
from datetime import timedelta

import msgspec

from domain.calls.wire import CALL_SIGNAL, CALL_STATE, CallState, JoinedCall, Signal, as_joined, render
from domain.core import clock
from domain.core.background import Background
from domain.core.cards import UserCard
from domain.core.context import RequestContext
from domain.core.errors import ApiError
from domain.core.limits import Limit
from domain.core.operations import Request, operation
from domain.core.settings import Settings
from signaling import transitions
from signaling.echo.messages import EchoSettings, Report
from signaling.ice import IceServers
from signaling.sockets import SocketRegistry, call_socket_closed
from signaling.transitions import Change, Joiner
from storage.calls.records import CallType, EndReason
from storage.mongo import new_id

log = logging.getLogger(__name__)

ECHO = UserCard("echo", "echo", "Test call", None, True)
TEST_CALLS = Limit("test calls", 30, 3600)
_MAX_UNREAD_BYTES = 512 * 1024
_EXIT_SECONDS = 2
_INHERITED = "PATH", "PYTHON", "LD_LIBRARY_PATH", "DYLD_", "SSL_CERT_", "LANG", "LC_"


class StartTestCall(Request):
    call_type: CallType = "video"


class EchoCall:
    def __init__(self, caller: Joiner, card: UserCard, call_type: CallType, sockets: SocketRegistry) -> None:
        now, echo = clock.now(), Joiner(ECHO.user_id, "", ECHO.user_id, new_id())
        # The echo has joined first, so that the caller offers.
        self.record = transitions.start(
            new_id(), "", call_type, echo, [], (), open_to_others=True, now=now, ring=timedelta(1)
        )
        transitions.accept(self.record, caller, now, resuming=False)
        self.record.initiator_id, self.record.ring_until = caller.user_id, now
        self.caller = caller
        self._session_id = echo.session_id
        self._cards = {ECHO.user_id: ECHO, caller.user_id: card}
        self._sockets = sockets
        self._process: asyncio.subprocess.Process | None = None

    @property
    def shown(self) -> CallState:
        return render(self.record, self._cards)

    async def begin(self, echo_settings: EchoSettings) -> None:
        self._process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-m", "signaling.echo.peer"),
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.DEVNULL,
            # It decodes what a stranger sends, so it is not handed the server's settings.
            env={name: value for name, value in os.environ.items() if name.startswith(_INHERITED)},
            start_new_session=True,
        )
        self.take(echo_settings)

    def take(self, message: EchoSettings | Signal) -> None:
        assert self._process and self._process.stdin
        if self._process.stdin.transport.get_write_buffer_size() > _MAX_UNREAD_BYTES:
            raise ApiError("rate_limited", "The test call has more signals than it can read.", wait=1)
        if not self._process.stdin.is_closing():
            self._process.stdin.write(msgspec.json.encode(message) + b"\n")

    async def change(self, event: Change) -> CallState:
        now, before = clock.now(), self.record
        self.record = transitions.applied(before, event, now)
        if not self.record.is_live:
            self.hang_up()
        if self.record is not before:
            await self._sockets.send(self.caller.socket, CALL_STATE, self.shown)
        return self.shown

    def hang_up(self) -> None:
        if self._process and self._process.stdin:
            self._process.stdin.close()

    async def run(self, seconds: float) -> None:
        assert self._process and self._process.stdout
        reason: EndReason = "disconnected"
        try:
            async with asyncio.timeout(seconds):
                async for line in self._process.stdout:
                    await self._handle_report(msgspec.json.decode(line, type=Report))
        except TimeoutError:
            reason = "timeout"
        finally:
            await self.change(lambda draft, now: transitions.leave(draft, ECHO.user_id, now, reason))
            try:
                await asyncio.wait_for(self._process.wait(), _EXIT_SECONDS)
            except TimeoutError:
                with contextlib.suppress(ProcessLookupError):
                    self._process.kill()
                await self._process.wait()

    async def _handle_report(self, report: Report) -> None:
        if report.failure:
            log.info("A test call failed", extra={"reason": report.failure})
        elif report.answer:
            answer = Signal(self.record.id, ECHO.user_id, self._session_id, report.answer)
            await self._sockets.send(self.caller.socket, CALL_SIGNAL, answer)


@dataclass
class EchoCalls:
    _settings: Settings
    _ice: IceServers
    _sockets: SocketRegistry
    _background: Background

    def __post_init__(self) -> None:
        self._calls: dict[str, EchoCall] = {}  # until their processes have gone

    @operation("call.test", None, limit=TEST_CALLS)
    async def start(self, ctx: RequestContext, request: StartTestCall) -> JoinedCall:
        """Start a call with the server, which plays one's audio and video back. Offer to the participant `echo`."""
        assert ctx.socket is not None
        settings, user_id = self._settings, ctx.user_id
        if not settings.test_calls:
            raise ApiError("forbidden", "Test calls are turned off on this server.")
        if any(other.caller.user_id == user_id and other.record.is_live for other in self._calls.values()):
            raise ApiError("conflict", "You are in a test call already. Leave it first.")
        if len(self._calls) >= settings.test_calls:
            raise ApiError("rate_limited", f"At most {settings.test_calls} test calls run at a time.", wait=5)
        caller = Joiner(user_id, ctx.session.login_id, self._sockets.address_of(ctx.socket, user_id), new_id())
        echo = EchoCall(caller, ctx.session.card, request.call_type, self._sockets)
        self._calls[echo.record.id] = echo
        networks = list(map(str, settings.test_call_networks))
        try:
            await echo.begin(
                EchoSettings(self._ice.for_user(user_id).ice_servers, networks, settings.test_call_seconds)
            )
        except BaseException:
            del self._calls[echo.record.id]
            raise
        self._background.spawn(self._run(echo))
        self.note_closed(user_id)
        return as_joined(echo.shown, user_id)

    def find(self, call_id: str, user_id: str) -> EchoCall | None:
        echo = self._calls.get(call_id)
        return echo if echo and echo.caller.user_id == user_id else None

    @call_socket_closed.handler
    def note_closed(self, user_id: str) -> None:
        for echo in self._calls.values():
            if echo.caller.user_id == user_id and not self._sockets.is_open(echo.caller.socket):
                echo.hang_up()

    async def _run(self, echo: EchoCall) -> None:
        try:
            await echo.run(self._settings.test_call_seconds)
        finally:
            del self._calls[echo.record.id]
