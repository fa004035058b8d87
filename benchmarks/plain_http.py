"""A minimal HTTP client for bodiless requests: on two cores, a heavier one would measure itself."""

import asyncio
import re

_LENGTH = re.compile(rb"Content-Length: (\d+)")


class PlainHttp:
    def __init__(self, port: int) -> None:
        self._port = port
        self._idle: list[tuple[asyncio.StreamReader, asyncio.StreamWriter]] = []

    async def request(self, method: str, path: str, token: str) -> tuple[int, bytes]:
        reader, writer = self._idle.pop() if self._idle else await asyncio.open_connection("127.0.0.1", self._port)
        writer.write(f"{method} /api/v1{path} HTTP/1.1\r\nHost: a\r\nAuthorization: Bearer {token}\r\n\r\n".encode())
        head = await reader.readuntil(b"\r\n\r\n")
        body = await reader.readexactly(int(_LENGTH.findall(head)[0]))
        self._idle.append((reader, writer))
        return int(head[9:12]), body

    def close(self) -> None:
        for _, writer in self._idle:
            writer.close()
