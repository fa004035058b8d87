"""Engine.IO packets as websocket frames, built once however many sockets receive them."""

from collections.abc import Iterator

import msgspec

from domain.core.operations import Event

_encode = msgspec.json.Encoder().encode

WEBSOCKET_CLOSE = b"\x88\x02\x03\xe8"


def frame(packet: bytes) -> bytes:
    size = len(packet)
    if size < 126:
        return b"\x81%c%b" % (size, packet)
    if size < 2**16:
        return b"\x81\x7e%b%b" % (size.to_bytes(2), packet)
    return b"\x81\x7f%b%b" % (size.to_bytes(8), packet)


def unframe(frames: bytes) -> Iterator[bytes]:
    """The packets in a run of frames made by `frame`, for a client that polls."""
    at = 0
    while at < len(frames):
        size, at = frames[at + 1], at + 2
        if size >= 126:
            width = 2 if size == 126 else 8
            size, at = int.from_bytes(frames[at : at + width]), at + width
        yield frames[at : at + size]
        at += size


def event_frame(event: Event, payload: object) -> bytes:
    return frame(b"42" + _encode((event.name, payload)))


def ack_frame(ack_id: bytes, result: object) -> bytes:
    return frame(b"43%b[%b]" % (ack_id, _encode(result)))
