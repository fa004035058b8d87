"""Limits on users' text, counted in characters as a person sees them."""

import itertools

import regex

from domain.core.errors import ApiError

MAX_TEXT_BYTES = 64 * 1024
_BYTES_PER_CHARACTER = 32
_ELLIPSIS = "…"
_CHARACTER = regex.compile(r"\X")
_FLAG = regex.compile(r"\p{Regional_Indicator}{2}")  # `\X` takes time in the square of a run of these
_CONTROLS = regex.compile(r"[[\p{Cc}\u202a-\u202e\u2066-\u2069]--\s]", regex.V1)  # and direction overrides
_VISIBLE = regex.compile(r"[^\s\p{Default_Ignorable_Code_Point}]")


def check_length(text: str, limit: int, field: str) -> None:
    if len(text) <= limit:  # at most 4 bytes each, which no limit here takes past the byte cap
        return
    byte_cap = min(limit * _BYTES_PER_CHARACTER, MAX_TEXT_BYTES)
    if len(text.encode()) > byte_cap:
        raise ApiError("invalid", f"`{field}` is too long: at most {limit} characters in {byte_cap} bytes.", field)
    if next(itertools.islice(_CHARACTER.finditer(_FLAG.sub("f", text)), limit, None), None):
        raise ApiError("invalid", f"`{field}` is too long: at most {limit} characters.", field)


def cut(text: str, most_bytes: int) -> str:
    """At most this many bytes of UTF-8. If that shortens it, it ends after a whole character, with an ellipsis."""
    if len(encoded := text[: most_bytes + 1].encode()) <= most_bytes:
        return text
    fitting = encoded[: max(0, most_bytes - len(_ELLIPSIS.encode()))].decode(errors="ignore")
    # With one more code point, the last character found is the first that does not fit whole.
    characters = _CHARACTER.findall(text[: len(fitting) + 1])
    return "".join(characters[:-1]) + _ELLIPSIS


def label(text: str | None, limit: int, field: str) -> str | None:
    """A name or title: one line, trimmed. None if that leaves nothing to see."""
    cleaned = " ".join(_CONTROLS.sub("", text or "").split())
    check_length(cleaned, limit, field)
    return cleaned if _VISIBLE.search(cleaned) else None


def paragraph(text: str | None, limit: int, field: str) -> str | None:
    """Text that may have several lines, trimmed. None if that leaves nothing."""
    cleaned = (text or "").replace("\r\n", "\n").strip()
    check_length(cleaned, limit, field)
    return cleaned or None
