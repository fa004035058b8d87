"""A minimal HTTP client for bodiless requests: on two cores, a heavier one would measure itself."""

import asyncio
import re
from typing import cast

_LENGTH = re.compile(rb"Content-Length: (\d+)")


class _Connection(asyncio.Protocol):
    """For one request at a time."""

    transport: asyncio.Transport
    _reply: asyncio.Future[tuple[int, bytes]] | None = None
    _received = b""

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast(asyncio.Transport, transport)

    def send(self, request: bytes) -> asyncio.Future[tuple[int, bytes]]:
        self._received, self._reply = b"", asyncio.get_running_loop().create_future()
        self.transport.write(request)
        return self._reply

    def data_received(self, data: bytes) -> None:
        self._received += data
        head, _, body = self._received.partition(b"\r\n\r\n")
        if self._reply and not self._reply.done() and (length := _LENGTH.search(head)) and len(body) == int(length[1]):
            self._reply.set_result((int(head[9:12]), body))

    def connection_lost(self, error: Exception | None) -> None:
        if self._reply and not self._reply.done():
            self._reply.set_exception(error or ConnectionResetError())


class PlainHttp:
    def __init__(self, port: int) -> None:
        self._port = port
        self._idle: list[_Connection] = []

    async def request(self, method: str, path: str, token: str) -> tuple[int, bytes]:
        connection = await self._take()
        request = f"{method} /api/v1{path} HTTP/1.1\r\nHost: a\r\nAuthorization: Bearer {token}\r\n\r\n"
        reply = await connection.send(request.encode())
        self._idle.append(connection)
        return reply

    async def _take(self) -> _Connection:
        while self._idle:
            if not (connection := self._idle.pop()).transport.is_closing():
                return connection
        return (await asyncio.get_running_loop().create_connection(_Connection, "127.0.0.1", self._port))[1]

    def close(self) -> None:
        for connection in self._idle:
            connection.transport.close()
