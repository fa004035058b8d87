"""Reads the headers that several routes share."""

import re
from typing import Any

from aiohttp import web
from aiohttp.http import RawRequestMessage
from multidict import CIMultiDict, CIMultiDictProxy

from domain.core.errors import ApiError


def bearer(request: web.Request) -> str:
    scheme, _, token = request.headers.get("Authorization", "").strip().partition(" ")
    if scheme.lower() != "bearer" or not token.strip():
        raise ApiError("unauthenticated", "This needs an `Authorization: Bearer <token>` header.")
    return token.strip()


def matches_etag(request: web.Request, etag: str) -> bool:
    return any(tag.value in ("*", etag.removeprefix("W/").strip('"')) for tag in request.if_none_match or ())


def idempotency_key(request: web.Request) -> str:
    key = request.headers.get("Idempotency-Key", "").strip().strip('"')
    if "\N{REPLACEMENT CHARACTER}" in key:  # different keys would be taken for one
        raise ApiError("invalid", "Idempotency-Key is not text in UTF-8. From a browser, use ASCII.", "idempotency_key")
    return key


def accepted_encodings(request: web.Request) -> set[str]:
    offers = request.headers.get("Accept-Encoding", "").lower().replace(" ", "").split(",")
    return {offer.partition(";")[0] for offer in offers if not re.search(r";q=0\.?0*$", offer)}


def _as_text(value: str) -> str:
    return value.encode(errors="surrogateescape").decode(errors="replace")


def read_headers_as_text(runner: web.AppRunner) -> None:
    """Call it after the runner's setup, and before its first connection.

    aiohttp turns bytes that are not UTF-8 into lone surrogates, which fail wherever they are encoded again. It does
    that itself to an `Expect` header, before any middleware runs.
    """
    assert runner.server is not None
    make_request = runner.server.request_factory

    def make_readable_request(message: RawRequestMessage, *rest: Any) -> web.BaseRequest:
        if not all(map(str.isascii, message.headers.values())):
            headers = CIMultiDict((name, _as_text(value)) for name, value in message.headers.items())
            message = message._replace(headers=CIMultiDictProxy(headers))
        return make_request(message, *rest)

    runner.server.request_factory = make_readable_request
