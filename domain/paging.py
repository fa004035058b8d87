"""Cursors, and the byte budget that keeps any page below a socket's backlog limit."""

import base64
import binascii
import hmac
from collections.abc import Iterable
from typing import Annotated, Any, TypeVar

import msgspec
from msgspec import Meta

from domain.errors import ApiError
from domain.operations import Request
from domain.signing import Signer

T = TypeVar("T")

PAGE_BYTES = 512 * 1024
_SIGNATURE_BYTES = 12
Cursor = Annotated[str, Meta(max_length=512)]


class PageRequest(Request, kw_only=True):
    cursor: Cursor | None = None
    limit: Annotated[int, Meta(ge=1, le=50)] = 20


class LongPageRequest(Request, kw_only=True):
    cursor: Cursor | None = None
    limit: Annotated[int, Meta(ge=1, le=200)] = 20


class Page(msgspec.Struct, kw_only=True):
    next_cursor: str | None
    has_more: bool


def size_of(item: object) -> int:
    return len(msgspec.json.encode(item))


def within_budget(items: Iterable[T], budget: int = PAGE_BYTES) -> list[T]:
    """The longest prefix that fits, and never less than one item."""
    kept: list[T] = []
    for item in items:
        budget -= size_of(item)
        if budget < 0 and kept:
            break
        kept.append(item)
    return kept


class Cursors:
    """A cursor is a position signed for one viewer and one list, which `scope` names."""

    def __init__(self, signer: Signer) -> None:
        self._signer = signer

    def page(self, scope: str, position: object | None) -> dict[str, Any]:
        """The paging fields of a reply that continues at `position`, or ends if that is None."""
        if position is None:
            return {"next_cursor": None, "has_more": False}
        content = msgspec.json.encode(position)
        cursor = base64.urlsafe_b64encode(self._signature(scope, content) + content).rstrip(b"=")
        return {"next_cursor": cursor.decode(), "has_more": True}

    def read(self, scope: str, cursor: str | None, position_type: Any) -> Any:
        if not cursor:
            return None
        try:
            signed = base64.urlsafe_b64decode(cursor + "==")
        except (binascii.Error, ValueError):
            signed = b""
        signature, content = signed[:_SIGNATURE_BYTES], signed[_SIGNATURE_BYTES:]
        if not hmac.compare_digest(signature, self._signature(scope, content)):
            raise ApiError("invalid", "This cursor does not belong to this list. Start again without it.", "cursor")
        return msgspec.json.decode(content, type=position_type)

    def _signature(self, scope: str, content: bytes) -> bytes:
        return self._signer.digest(f"cursor {scope}", content)[:_SIGNATURE_BYTES]
