"""Cursors, and the byte budget that keeps any page below a socket's backlog limit."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Any, TypeVar

import msgspec
from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESSIV
from msgspec import Meta

from domain.core import base64url
from domain.core.errors import ApiError
from domain.core.operations import Request
from domain.core.signing import Signer

T = TypeVar("T")

PAGE_BYTES = 512 * 1024
Cursor = Annotated[str, Meta(max_length=512)]
TimeAndId = tuple[datetime, str]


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
    items = list(items)
    if size_of(items) <= budget:
        return items
    kept: list[T] = []
    for item in items:
        budget -= size_of(item)
        if budget < 0 and kept:
            break
        kept.append(item)
    return kept


class Cursors:
    """A cursor is a position sealed for one viewer and one list, which `scope` names.

    It is encrypted, because it may name a row that the viewer cannot see; with SIV, so that an ETag can hold.
    """

    def __init__(self, signer: Signer) -> None:
        self._cipher = AESSIV(signer.digest("cursor key", b""))

    def page(self, scope: str, position: object | None) -> dict[str, Any]:
        """The paging fields of a reply that continues at `position`, or ends if that is None."""
        if position is None:
            return {"next_cursor": None, "has_more": False}
        sealed = self._cipher.encrypt(msgspec.json.encode(position), [scope.encode()])
        return {"next_cursor": base64url.encode(sealed), "has_more": True}

    def read(self, scope: str, cursor: str | None, position_type: Any) -> Any:
        if not cursor:
            return None
        try:
            content = self._cipher.decrypt(base64url.decode(cursor), [scope.encode()])
            return msgspec.json.decode(content, type=position_type)
        except (InvalidTag, ValueError, msgspec.DecodeError):  # the last, if another version sealed it
            message = "This cursor does not belong to this list. Start again without it."
            raise ApiError("invalid", message, "cursor") from None

    def open(self, scope: str, request: PageRequest | LongPageRequest, position_type: Any) -> "Pager":
        return Pager(self, scope, self.read(scope, request.cursor, position_type), request.limit)


@dataclass
class Pager:
    """Cuts one page out of a list, and keeps where the next begins: at the position of the last row that it covers."""

    _cursors: Cursors
    _scope: str
    start: Any  # the cursor's position, or None for the first page
    _limit: int
    _end: object = None

    @property
    def wanted(self) -> int:
        """How many rows to read. The extra one tells whether there are more."""
        return self._limit + 1

    def take(self, found: list[T], position_of: Callable[[T], object]) -> list[T]:
        return self._cut(found, found[: self._limit], position_of)

    def fit(self, shown: list[T], position_of: Callable[[T], object]) -> list[T]:
        """After `take`, for items so large that the byte budget may end the page sooner."""
        return self._cut(shown, within_budget(shown), position_of)

    def fields(self) -> dict[str, Any]:
        return self._cursors.page(self._scope, self._end)

    def _cut(self, items: list[T], kept: list[T], position_of: Callable[[T], object]) -> list[T]:
        if len(kept) < len(items):
            self._end = position_of(kept[-1])
        return kept
