"""One Socket.IO connection: signing in, and running its events in order."""

import asyncio
import contextlib
import re
import secrets
import time
from collections import Counter
from collections.abc import Callable, Coroutine, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import msgspec
from socketio import packet as socketio_packet

from domain.core import metrics
from domain.core.background import Background
from domain.core.context import RequestContext, Session
from domain.core.decoding import ANY_OBJECT, decode
from domain.core.dispatch import Dispatcher
from domain.core.errors import ApiError, ErrorBody, Problem, log_failure, problem_of, unavailable
from domain.core.id_fields import EXTERNAL
from domain.core.limits import DEFAULT_LIMIT
from domain.core.operations import Lane, Operation
from domain.core.request_ids import RequestScope
from domain.identity.sessions import Sessions, signed_out
from gateway.directory import MAX_SOCKETS_PER_USER, Directory
from gateway.engine import Link
from gateway.frames import ack_frame, frame

TURN_SECONDS = 30  # the longest wait for a turn at signing in
# Past either bound the socket is not read, so a fast sender is slowed down rather than refused.
_MAX_IN_FLIGHT = 128
_MAX_IN_FLIGHT_BYTES = 128 * 1024
# No operation starts, and no result is sent, while this much is unsent, so replies alone never overflow the outbox.
_BACKLOG_PAUSE_BYTES = 256 * 1024
_BACKLOG_RECHECK_SECONDS = 0.02
_IN_TRANSIT_SECONDS = 0.9  # just under the shortest `retry_after`

_EVENT = re.compile(rb'42(?:/,)?(\d{0,16})\[\s*"([^"\\]{0,100})"\s*(?:,(.*))?\]\s*', re.DOTALL)
_ACK_ID = re.compile(rb"42(?:/,)?(\d{1,16})(?!\d)")
_CONNECT = re.compile(rb"40(/[\w/.-]{0,100})?(?:\?[^,]*)?,?(.*)", re.DOTALL)
_LEAVE = re.compile(rb"41(/[^,]*)?,?")
_DISCONNECT = frame(b"41")
_EXTERNAL_ID = f'"{EXTERNAL}'.encode()


class _BehindRefusalError(ApiError):
    pass


class _Auth(msgspec.Struct):
    token: str = ""


_AUTH = msgspec.json.Decoder(_Auth)


@dataclass(frozen=True)
class Services:
    operations: Mapping[bytes, Operation]
    timings: Mapping[str, Any]  # by operation, because finding a histogram by its labels is slow
    dispatcher: Dispatcher
    sessions: Sessions
    directory: Directory
    background: Background
    sign_ins: asyncio.Semaphore
    sign_in_seconds: float
    lingering: Counter[str] = field(default_factory=Counter)  # each account's connections that have left the namespace


class Connection:
    """Operations run one at a time, in the order received.

    But a send does not wait for earlier sends. One with a lane waits for those in other lanes only to be answered.
    """

    __slots__ = (
        "_address",
        "_busy",
        "_deadline",
        "_farewell",
        "_has_left",
        "_has_queued",
        "_in_flight",
        "_in_flight_bytes",
        "_inbox",
        "_lingers_for",
        "_link",
        "_on_close",
        "_refusal",
        "_room",
        "_running",
        "_sends",
        "_services",
        "_ticks",
        "session",
    )

    def __init__(self, link: Link, address: str, services: Services) -> None:
        self.session: Session | None = None
        self._link = link
        self._address = address
        self._services = services
        self._inbox: list[tuple[bytes, float]] = []  # with the times they arrived
        self._busy = False
        self._on_close: tuple[Callable[[], None], ...] = ()
        self._in_flight = self._in_flight_bytes = 0  # received and not yet answered
        self._sends: set[asyncio.Future[Any]] | None = None  # queued, and not yet answered
        self._refusal: tuple[float, Problem] | None = None
        self._room: asyncio.Future[None] | None = None
        # By lane, oldest first: each one's outcome, and what answers it. One with no lane runs alone.
        self._running: dict[Lane | None, tuple[asyncio.Future[Any], Callable[[], None]]] = {}
        self._ticks: tuple[asyncio.Future[None], ...] = ()  # that they wait for
        self._farewell: Problem | None = None  # set once no more operations are taken
        self._deadline: asyncio.TimerHandle | None = self._drop_in(services.sign_in_seconds)
        self._has_queued = False  # for a turn at signing in
        self._has_left = False
        self._lingers_for: str | None = None

    def receive(self, packet: bytes) -> asyncio.Future[None] | None:
        self._in_flight += 1
        self._in_flight_bytes += len(packet)
        self._inbox.append((packet, time.perf_counter()))
        self._work()
        if self._is_full() and not self._link.closing:
            self._room = asyncio.get_running_loop().create_future()
        return self._room

    def write(self, frames: bytes) -> None:
        self._link.outbox.push(frames)

    @property
    def silent_seconds(self) -> float:
        return self._link.silent_seconds

    def when_closed(self, callback: Callable[[], None]) -> None:
        if self.session:
            self._on_close += (callback,)
        else:
            callback()

    def end_if_in_the_way(self, tick: asyncio.Future[None]) -> None:
        self._ticks += (tick,)
        self._end_ticks_in_the_way()

    def finish(self, reason: Problem) -> None:
        """Deliver nothing more, answer what is under way, refuse the rest, and close."""
        self._farewell = reason
        self._leave()
        self._work()

    def link_closed(self) -> None:
        self._inbox.clear()
        self._cancel_deadline()
        self._stop_lingering()
        self._leave()
        self._make_room()

    def _is_full(self) -> bool:
        return self._in_flight >= _MAX_IN_FLIGHT or self._in_flight_bytes >= _MAX_IN_FLIGHT_BYTES

    def _is_backed_up(self) -> bool:
        return self._link.outbox.backlog > _BACKLOG_PAUSE_BYTES and not (self._farewell or self._link.closing)

    def _make_room(self) -> None:
        if self._room:
            room, self._room = self._room, None
            if not room.done():
                room.set_result(None)

    def _end_ticks_in_the_way(self) -> None:
        """Only one operation may wait behind them, and only one that would wait for a tick itself."""
        if self._inbox and (len(self._inbox) > 1 or not self._next_lane()):
            for tick in self._ticks:
                if not tick.done():
                    tick.set_result(None)

    def _next_lane(self) -> Lane | None:
        event = _EVENT.fullmatch(self._inbox[0][0])
        operation = self._services.operations.get(event[2]) if event else None
        return operation.lane if operation else None

    def _work(self) -> None:
        while self._inbox and not self._busy:
            if self._running and (None in self._running or self._next_lane() in (None, *self._running)):
                self._end_ticks_in_the_way()
                break
            if self._is_backed_up():
                self._busy = True
                asyncio.get_running_loop().call_later(_BACKLOG_RECHECK_SECONDS, self._resume)
            else:
                self._start(*self._inbox.pop(0))
        if self._farewell and not self._in_flight:
            if self._farewell.code == "unauthenticated":
                self._link.outbox.push(_DISCONNECT)  # clients do not reconnect after this one
            self._link.drop()

    def _resume(self) -> None:
        self._busy = False
        self._work()

    def _done(self, size: int) -> None:
        self._in_flight -= 1
        self._in_flight_bytes -= size
        if self._room and not self._is_full():
            self._make_room()

    def _start(self, packet: bytes, arrived: float) -> None:
        if event := _EVENT.fullmatch(packet):
            self._start_operation(event[1], event[2], event[3], len(packet), arrived)
            return
        if (connect := _CONNECT.fullmatch(packet)) and not self.session:
            self._busy = True
            self._stop_lingering()
            self._deadline = self._deadline or self._drop_in(self._services.sign_in_seconds)
            self._services.background.spawn(self._sign_in(connect[1], connect[2], len(packet)))
            return
        self._done(len(packet))
        if ack := _ACK_ID.match(packet):
            self._refuse(ack[1], None, ApiError("invalid", "An event is a JSON array of a name and one object."))
        elif leave := _LEAVE.fullmatch(packet):
            if self.session and leave[1] in (None, b"/"):
                self._has_left, self._has_queued = True, False
                self._linger(self.session.user_id)
                self._leave()
        else:
            self._link.drop("malformed packet")

    def _start_operation(self, ack_id: bytes, name: bytes, body: bytes | None, size: int, arrived: float) -> None:
        operation = self._services.operations.get(name)
        try:
            if self._farewell:
                raise ApiError(self._farewell.code, self._farewell.message, wait=self._farewell.retry_after)
            if self.session is None:
                raise ApiError("unauthenticated", "Connect with `auth: {token}` before sending events.")
            if operation is None:
                raise ApiError("not_found", f"Sockets have no operation `{name.decode(errors='replace')}`.")
            self._check_not_behind_refusal(operation, arrived)
            body = b"{}" if body is None or body == b"null" else body
            dispatcher, ctx = self._services.dispatcher, RequestContext(self.session, self._address, self)
            work = (
                dispatcher.run_with_external_ids(operation, ctx, decode(body, ANY_OBJECT))
                if _EXTERNAL_ID in body
                else dispatcher.start(operation, ctx, decode(body, operation.decoder))
            )
        except Exception as error:
            self._done(size)
            self._refuse(ack_id, operation, error)
            return
        if isinstance(work, asyncio.Future):
            self._sends = self._sends or set()
            self._sends.add(work)
            work.add_done_callback(lambda done: self._answer(done, ack_id, operation, size, arrived))
            return
        done, scope = asyncio.get_running_loop().create_future(), RequestScope()
        self._running[operation.lane] = done, partial(self._answer, done, ack_id, operation, size, arrived, scope)
        self._services.background.spawn(self._run(work, done, operation, arrived, scope))

    async def _run(
        self,
        work: Coroutine[Any, Any, Any],
        done: asyncio.Future[Any],
        operation: Operation,
        arrived: float,
        scope: RequestScope,
    ) -> None:
        try:
            with contextlib.closing(work), scope:
                if self._sends:
                    await asyncio.wait(self._sends)
                    self._check_not_behind_refusal(operation, arrived)
                done.set_result(await work)
        except Exception as error:
            done.set_exception(error)
        self._ticks = tuple(tick for tick in self._ticks if not tick.done())
        for lane, (outcome, answer) in list(self._running.items()):
            if not outcome.done():
                break
            del self._running[lane]
            answer()

    def _answer(
        self,
        done: asyncio.Future[Any],
        ack_id: bytes,
        operation: Operation,
        size: int,
        arrived: float,
        scope: RequestScope | None = None,
    ) -> None:
        if self._sends:
            self._sends.discard(done)
            self._sends = self._sends or None
        if done.cancelled():
            return
        if self._is_backed_up() and not done.exception():  # a short retry can have a long answer
            again = partial(self._answer, done, ack_id, operation, size, arrived)
            asyncio.get_running_loop().call_later(_BACKLOG_RECHECK_SECONDS, again)
            return
        if error := done.exception():
            self._refuse(ack_id, operation, error, scope)
        elif ack_id:
            self._link.outbox.push(ack_frame(ack_id, done.result()))
        self._services.timings[operation.name].observe(time.perf_counter() - arrived)
        self._done(size)
        self._work()

    def _check_not_behind_refusal(self, operation: Operation, arrived: float) -> None:
        """What was already on its way when an operation was told to retry is refused too.

        A send would otherwise overtake the retry, and in an outage each operation would wait out its own timeout.
        """
        if self._refusal:
            until, problem = self._refusal
            if arrived >= until:
                self._refusal = None
            elif _is_held_back(operation, problem):
                raise _BehindRefusalError(problem.code, problem.message, wait=problem.retry_after)

    def _refuse(
        self, ack_id: bytes, operation: Operation | None, error: BaseException, scope: RequestScope | None = None
    ) -> None:
        name = operation.name if operation else "unknown"
        problem = self._reported(name, error, scope)
        metrics.OPERATION_ERRORS.labels(name, problem.code).inc()
        if operation and _is_held_back(operation, problem) and not isinstance(error, _BehindRefusalError):
            self._refusal = time.perf_counter() + _IN_TRANSIT_SECONDS, problem
        if ack_id:
            self._link.outbox.push(ack_frame(ack_id, ErrorBody(problem)))

    def _reported(self, name: str, error: BaseException, scope: RequestScope | None = None) -> Problem:
        with scope or RequestScope() as entered:
            problem = problem_of(error)
            log_failure(problem, operation=name, route="socket", user_id=self.session and self.session.user_id)
        return msgspec.structs.replace(problem, request_id=entered.id)

    async def _sign_in(self, namespace: bytes | None, auth: bytes, size: int) -> None:
        try:
            if self._sends:  # from before it left: their acks must not be taken for the next login's
                await asyncio.wait(self._sends)
            if namespace not in (None, b"/"):
                raise ApiError("not_found", "Hubbub uses the default namespace only.")
            token = decode(auth or b"{}", _AUTH).token
            if not token:
                raise ApiError("unauthenticated", "Connect with `auth: {token}`.")
            await self._enter_in_turn(token)
        except Exception as error:
            self._leave()
            self._link.outbox.push(_refusal_frame(namespace, self._reported("connect", error)))
        self._done(size)
        self._resume()

    async def _enter_in_turn(self, token: str) -> None:
        turns = self._services.sign_ins
        if turns.locked() and self._deadline and not self._has_queued:  # once, or each attempt would buy more time
            self._has_queued = True
            self._cancel_deadline()
            self._deadline = self._drop_in(TURN_SECONDS + self._services.sign_in_seconds)
        try:
            async with asyncio.timeout(TURN_SECONDS):
                await turns.acquire()
        except TimeoutError:
            raise unavailable("Too many sockets are signing in") from None
        try:
            if not self._link.closing:
                await self._enter(await self._services.sessions.authenticate(token))
        finally:
            turns.release()

    async def _enter(self, session: Session) -> None:
        directory = self._services.directory
        if self._has_left:  # a return passes no limit on new connections
            await self._services.dispatcher.admit(DEFAULT_LIMIT, RequestContext(session, self._address))
        if self._link.closing:
            return
        if self._farewell:
            raise ApiError(self._farewell.code, self._farewell.message)
        ready = directory.enter(session, self)
        self.session = session
        await ready
        if session.ended:
            raise signed_out()
        if self.session:
            self._cancel_deadline()
            self._link.outbox.push(frame(b'40{"sid":"%b"}' % secrets.token_urlsafe(15).encode()))
            self._link.outbox.user_id = session.user_id
            directory.open(session, self._link.outbox)

    def _leave(self) -> None:
        if self.session:
            session, self.session = self.session, None
            self._link.outbox.user_id = None
            self._services.directory.leave(session, self, self._link.outbox)
        callbacks, self._on_close = self._on_close, ()
        for callback in callbacks:
            callback()

    def _linger(self, user_id: str) -> None:
        """The connection stays, with no deadline: the Swift client would reopen it each time that it was closed."""
        if self._services.lingering[user_id] < MAX_SOCKETS_PER_USER:
            self._services.lingering[user_id] += 1
            self._lingers_for = user_id
        else:
            self._link.drop("never signed in")

    def _stop_lingering(self) -> None:
        if user_id := self._lingers_for:
            self._lingers_for = None
            self._services.lingering[user_id] -= 1
            if not self._services.lingering[user_id]:
                del self._services.lingering[user_id]

    def _drop_in(self, seconds: float) -> asyncio.TimerHandle:
        return asyncio.get_running_loop().call_later(seconds, self._link.drop, "never signed in")

    def _cancel_deadline(self) -> None:
        if self._deadline:
            self._deadline.cancel()
            self._deadline = None


def _is_held_back(operation: Operation, problem: Problem) -> bool:
    return problem.code == "unavailable" or (operation.pipelined and problem.code == "rate_limited")


def _refusal_frame(namespace: bytes | None, problem: Problem) -> bytes:
    # Clients show `message`. `data` reads both as an error body and as the error inside one.
    error = msgspec.to_builtins(problem)
    data = {"message": problem.message, "data": {"error": error, **error}}
    refusal = socketio_packet.Packet(socketio_packet.CONNECT_ERROR, data, namespace.decode() if namespace else None)
    return frame(b"4" + refusal.encode().encode())
