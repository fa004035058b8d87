"""Reads the headers that several routes share."""

import codecs
import re

from aiohttp import web
from aiohttp.http import RawRequestMessage
from multidict import CIMultiDict, CIMultiDictProxy

from domain.core.errors import ApiError


def _as_latin_1(error: UnicodeError) -> tuple[str, int]:
    """As browsers write headers."""
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("latin-1"), error.end


codecs.register_error("as_latin_1", _as_latin_1)


def bearer(request: web.Request) -> str:
    scheme, _, token = request.headers.get("Authorization", "").strip().partition(" ")
    if scheme.lower() != "bearer" or not token.strip():
        raise ApiError("unauthenticated", "This needs an `Authorization: Bearer <token>` header.")
    return token.strip()


def matches_etag(request: web.Request, etag: str) -> bool:
    return any(tag.value in ("*", etag.removeprefix("W/").strip('"')) for tag in request.if_none_match or ())


def idempotency_key(request: web.Request) -> str:
    return request.headers.get("Idempotency-Key", "").strip().strip('"')


def accepted_encodings(request: web.Request) -> set[str]:
    offers = request.headers.get("Accept-Encoding", "").lower().replace(" ", "").split(",")
    return {offer.partition(";")[0] for offer in offers if not re.search(r";q=0\.?0*$", offer)}


def with_text_headers(message: RawRequestMessage) -> RawRequestMessage:
    """aiohttp turns bytes that are not UTF-8 into lone surrogates, which fail wherever they are encoded again."""
    if all(map(str.isascii, message.headers.values())):
        return message
    headers = CIMultiDict(
        (name, value.encode(errors="surrogateescape").decode(errors="as_latin_1"))
        for name, value in message.headers.items()
    )
    return message._replace(headers=CIMultiDictProxy(headers))
