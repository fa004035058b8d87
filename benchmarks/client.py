"""A minimal Socket.IO client: on two cores, a heavier one would measure itself."""

import asyncio
import itertools
import re
from collections.abc import Callable
from typing import Any

import msgspec

_UPGRADE = (
    b"GET /socket.io/?EIO=4&transport=websocket HTTP/1.1\r\nHost: 127.0.0.1\r\nUpgrade: websocket\r\n"
    b"Connection: Upgrade\r\nSec-WebSocket-Version: 13\r\nSec-WebSocket-Key: SHViYnViIGJlbmNobWFyaw==\r\n\r\n"
)
_ACK = re.compile(rb"43(\d+)")


class Client(asyncio.Protocol):
    def __init__(self, token: str, on_event: Callable[[bytes], None]) -> None:
        self.open = False
        self._token = token
        self._on_event = on_event
        self._unread = b""
        self._in_headers = True
        self._ack_ids = itertools.count(1)
        self._replies: dict[int, asyncio.Future[Any]] = {}

    async def connect(self, port: int, from_address: str = "127.0.0.1") -> "Client":
        loop = asyncio.get_running_loop()
        signed_in = self._replies[0] = loop.create_future()
        await loop.create_connection(lambda: self, "127.0.0.1", port, local_addr=(from_address, 0))
        await signed_in
        return self

    async def call(self, operation: str, **fields: object) -> Any:
        ack_id = next(self._ack_ids)
        acknowledged = self._replies[ack_id] = asyncio.get_running_loop().create_future()
        self._write(b"42%d%b" % (ack_id, msgspec.json.encode([operation, fields])))
        (reply,) = msgspec.json.decode(await acknowledged)
        if "error" in reply:
            raise RuntimeError(reply["error"])
        return reply

    def close(self) -> None:
        self._transport.close()

    def connection_made(self, transport: Any) -> None:
        self._transport, self.open = transport, True
        transport.write(_UPGRADE)

    def connection_lost(self, error: Exception | None) -> None:
        self.open = False
        for reply in self._replies.values():
            if not reply.done():
                reply.set_exception(ConnectionError("the server closed a socket"))

    def data_received(self, data: bytes) -> None:
        data, at = self._unread + data, 0
        if self._in_headers and (end := data.find(b"\r\n\r\n")) >= 0:
            self._in_headers, at = False, end + 4
        while not self._in_headers and at + 2 <= len(data):
            size, start = data[at + 1], at + 2
            if size >= 126:
                start += 2 if size == 126 else 8
                size = int.from_bytes(data[at + 2 : start])
            if start + size > len(data):
                break
            at = start + size
            self._handle(data[start:at])
        self._unread = data[at:]

    def _handle(self, packet: bytes) -> None:
        if packet.startswith(b"42"):
            self._on_event(packet)
        elif ack := _ACK.match(packet):
            self._replies.pop(int(ack[1])).set_result(packet[ack.end() :])
        elif packet == b"2":
            self._write(b"3")
        elif packet.startswith(b"0{"):
            self._write(b"40" + msgspec.json.encode({"token": self._token}))
        elif packet.startswith(b"40"):
            self._replies.pop(0).set_result(None)
        elif packet.startswith(b"44"):
            self._replies.pop(0).set_exception(RuntimeError(packet))

    def _write(self, packet: bytes) -> None:
        size = len(packet)
        length = bytes([0x80 | size]) if size < 126 else b"\xfe" + size.to_bytes(2)
        self._transport.write(b"\x81" + length + bytes(4) + packet)  # a mask of zeros changes nothing
