"""Makes every header's value text before anything reads it.

aiohttp turns bytes that are not UTF-8 into lone surrogates, which fail wherever they are encoded again. It does that
itself to an `Expect` header, before any middleware runs.
"""

from typing import Any

from aiohttp import web
from aiohttp.http import RawRequestMessage
from multidict import CIMultiDict, CIMultiDictProxy


def _as_text(value: str) -> str:
    return value.encode(errors="surrogateescape").decode(errors="replace")


def read_headers_as_text(runner: web.AppRunner) -> None:
    """After the runner's setup, and before its first connection."""
    assert runner.server is not None
    make_request = runner.server.request_factory

    def make_readable_request(message: RawRequestMessage, *rest: Any) -> web.BaseRequest:
        if not all(map(str.isascii, message.headers.values())):
            headers = CIMultiDict((name, _as_text(value)) for name, value in message.headers.items())
            message = message._replace(headers=CIMultiDictProxy(headers))
        return make_request(message, *rest)

    runner.server.request_factory = make_readable_request
