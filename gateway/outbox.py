"""One FIFO for all that a socket is sent, written straight to the transport once the work at hand is done."""

import asyncio
from collections.abc import Callable

from gateway.frames import WEBSOCKET_CLOSE

MAX_BACKLOG_BYTES = 2**20
_LINGER_SECONDS = 3
_LOOP_TURNS = 4  # a request's answer follows its events by up to three turns of the event loop, and shares their write


class Flusher:
    def __init__(self) -> None:
        self.due: list[Outbox] = []
        self._call_soon = asyncio.get_running_loop().call_soon

    def add(self, outbox: "Outbox") -> None:
        if not self.due:
            self._call_soon(self._wait, _LOOP_TURNS)
        self.due.append(outbox)

    def _wait(self, turns: int) -> None:
        if turns > 1:
            self._call_soon(self._wait, turns - 1)
            return
        due, self.due = self.due, []
        for outbox in due:
            outbox.flush()


class Outbox:
    __slots__ = ("_flusher", "_held", "_on_overflow", "_queued", "_transport", "closed", "on_held", "user_id")

    def __init__(self, flusher: Flusher, on_overflow: Callable[[], None]) -> None:
        self.closed = False
        self.user_id: str | None = None  # who is signed in: a connection can leave, and return as someone else
        self.on_held: Callable[[], None] | None = None
        self._flusher = flusher
        self._on_overflow = on_overflow
        self._queued: list[bytes] = []
        self._transport: asyncio.Transport | None = None
        self._held = bytearray()  # with no websocket: what the next poll will take

    def push(self, frames: bytes) -> None:
        if not self._queued:
            self._flusher.add(self)
        self._queued.append(frames)

    @property
    def backlog(self) -> int:
        transport = self._transport
        written = transport.get_write_buffer_size() if transport and not transport.is_closing() else len(self._held)
        return written + sum(map(len, self._queued))

    def flush(self) -> None:
        frames = b"".join(self._queued)
        self._queued.clear()
        transport = self._transport
        if self.closed or not frames:
            return
        if transport is None:
            self._held += frames
            backlog = len(self._held)
            if self.on_held:
                self.on_held()
        elif transport.is_closing():
            return
        else:
            transport.write(frames)
            backlog = transport.get_write_buffer_size()
        if backlog > MAX_BACKLOG_BYTES:
            self._abort()
            self._on_overflow()

    def peek_held(self) -> bytes:
        return bytes(self._held)

    def drop_held(self, size: int) -> None:
        del self._held[:size]

    def attach(self, transport: asyncio.Transport) -> None:
        """From now on write to a websocket, starting with what no poll has taken."""
        self._transport = transport
        self._queued.insert(0, self.peek_held())
        self._held.clear()
        self.flush()

    def close(self) -> None:
        """Send what is queued, and give a reader that has stalled only a moment to take it."""
        self.flush()
        self.closed = True
        self._on_overflow = lambda: None  # lets go of the session
        transport = self._transport
        if transport and not transport.is_closing():
            transport.write(WEBSOCKET_CLOSE)
            transport.close()
        if transport:
            asyncio.get_running_loop().call_later(_LINGER_SECONDS, self._abort)

    def _abort(self) -> None:
        self.closed = True
        self._held.clear()
        if self._transport:
            self._transport.abort()
