"""Requests to push services and to the app's back end: bounded in time and size, and never redirected."""

import email.utils
from collections.abc import Mapping
from datetime import UTC
from typing import NamedTuple

import aiohttp
from aiohttp.abc import AbstractResolver
from yarl import URL

from domain.core import clock

REQUEST_SECONDS = 15  # Google asks for at least 10
MAX_REPLY_BYTES = 16 * 1024
_MAX_WAIT_SECONDS = 24 * 3600


class NoReplyError(Exception):
    """Its text names the kind of failure, and never the URL."""


class Reply(NamedTuple):
    status: int
    body: bytes
    retry_after: float | None


def parse_retry_after(header: str) -> float | None:
    """Seconds, or an HTTP date."""
    try:
        if header.strip().isdecimal():
            return min(int(header), _MAX_WAIT_SECONDS)
        moment = email.utils.parsedate_to_datetime(header)
        seconds = (moment.replace(tzinfo=moment.tzinfo or UTC) - clock.now()).total_seconds()
    except (ValueError, OverflowError):
        return None
    return max(0, min(seconds, _MAX_WAIT_SECONDS))


class HttpClient:
    def __init__(self, resolver: AbstractResolver | None = None) -> None:
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, resolver=resolver, keepalive_timeout=60),  # lanes set the limit
            cookie_jar=aiohttp.DummyCookieJar(),
            timeout=aiohttp.ClientTimeout(total=REQUEST_SECONDS),
            skip_auto_headers=["Accept-Encoding"],
            auto_decompress=False,
        )

    async def post(self, url: str, body: bytes, headers: Mapping[str, str], most: int = MAX_REPLY_BYTES) -> Reply:
        """The reply is cut after `most` bytes."""
        try:
            request = self._session.post(URL(url, encoded=True), data=body, headers=headers, allow_redirects=False)
            async with request as response:
                content = b""
                while more := await response.content.read(most - len(content)):
                    content += more
                wait = response.headers.get("Retry-After")
                return Reply(response.status, content, parse_retry_after(wait) if wait else None)
        except (aiohttp.ClientError, OSError) as error:
            raise NoReplyError(f"no reply: {type(error).__name__}") from error

    async def close(self) -> None:
        await self._session.close()
