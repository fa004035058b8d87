"""Passes offers, answers and candidates between the sockets that are bound to a call."""

from dataclasses import dataclass

from msgspec import UNSET, UnsetType

from domain.calls.wire import CALL_SIGNAL, CallRef, Candidate, Description, Signal
from domain.core.background import Background
from domain.core.context import RequestContext
from domain.core.errors import ApiError
from domain.core.limits import Limit, RateLimiter
from domain.core.operations import Empty, Id, operation
from domain.core.paging import size_of
from signaling import transitions
from signaling.call_writer import CallWriter, may_see, no_such_call
from signaling.echo.calls import EchoCalls
from signaling.sockets import SocketRegistry
from storage.batching import Batcher
from storage.calls.calls import CallStore
from storage.calls.records import CallRecord, ParticipantRow

MAX_SIGNAL_BYTES = 80_000
SIGNALS = Limit("call signals", 1200, 60)
_BYTES_PER_USE = 500  # so that a whole burst stays below what overflows the receiver's socket


class SendSignal(CallRef, kw_only=True):
    to_user_id: Id
    description: Description | None = None
    candidate: Candidate | UnsetType | None = UNSET


def _sender_and_receiver(
    record: CallRecord, user_id: str, socket: str, to_user_id: str
) -> tuple[ParticipantRow, ParticipantRow]:
    sender, receiver = transitions.joined_participant(record, user_id), record.participant(to_user_id)
    if sender.socket != socket:
        raise ApiError("conflict", "Another socket is bound to this call. Accept it here with your `session_id` first.")
    if receiver is None or receiver is sender or receiver.state != "joined":
        raise ApiError("conflict", "`to_user_id` is not another person who has joined this call.", "to_user_id")
    if receiver.grace_until:
        raise ApiError("conflict", "This person is reconnecting. Signal again once they are `connected`.", "to_user_id")
    return sender, receiver


@dataclass
class Relay:
    _store: CallStore
    _call_writer: CallWriter
    _sockets: SocketRegistry
    _echoes: EchoCalls
    _background: Background
    _limiter: RateLimiter

    def __post_init__(self) -> None:
        self._reads = Batcher(self._store.named, self._background.spawn)

    @operation("call.signal", None, limit=SIGNALS)
    async def signal(self, ctx: RequestContext, request: SendSignal) -> Empty:
        """Send another participant a `description` or a `candidate`, in the browser's own JSON forms."""
        assert ctx.socket is not None
        if bool(request.candidate) if request.description else request.candidate is UNSET:
            raise ApiError("invalid", "Give exactly one of `description` and `candidate`.", "description")
        if request.description and not request.description.sdp and request.description.type != "rollback":
            raise ApiError("invalid", "This `description` has no `sdp`.", "description")
        size = size_of([request.description, request.candidate or None])
        if size > MAX_SIGNAL_BYTES:
            raise ApiError("invalid", f"A signal holds at most {MAX_SIGNAL_BYTES} bytes of JSON.", "description")
        self._limiter.charge(SIGNALS, ctx.user_id, size // _BYTES_PER_USE)
        echo = self._echoes.find(request.call_id, ctx.user_id)
        record = echo.record if echo else await self._visible(request.call_id, ctx.user_id)
        socket = self._sockets.address_of(ctx.socket, ctx.user_id)
        sender, receiver = _sender_and_receiver(record, ctx.user_id, socket, request.to_user_id)
        assert sender.session_id and receiver.socket
        signal = Signal(record.id, ctx.user_id, sender.session_id)
        if request.description:
            signal.description = request.description
        else:
            signal.candidate = request.candidate
        if echo:
            echo.take(signal)
        elif not await self._sockets.send(receiver.socket, CALL_SIGNAL, signal):
            raise ApiError("unavailable", "This person's node cannot be reached now.", wait=1)
        return Empty()

    async def _visible(self, call_id: str, user_id: str) -> CallRecord:
        """Read afresh for each signal, so that a leaving or a removal holds from its acknowledgement, on every node."""
        stored = (await self._reads.ask([call_id])).get(call_id)
        if stored is None:
            raise no_such_call()
        (record,) = await self._call_writer.current([stored])
        if user_id not in record.joined_ids:  # it will be refused; an outsider is not told why
            chat = await self._call_writer.chat_of(record.chat_id)
            if not (chat and may_see(record, chat, user_id)):
                raise no_such_call()
        return record
