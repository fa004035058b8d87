"""The rows of an import, and how one line becomes one."""

import re
from datetime import datetime
from functools import lru_cache
from typing import Annotated, Any

import msgspec
from msgspec import Meta

from domain.admin.imports.times import TimeReader
from domain.chat.messages import checked_text
from domain.core import decoding
from domain.core.errors import ApiError
from storage.chat.records import ChatType

Name = Annotated[str, Meta(min_length=1, max_length=255)]


class Row(msgspec.Struct, kw_only=True, gc=False):
    """A field of the type `Any` is read later, so that a bad one does not cost the row."""

    line: int


class UserRow(Row, kw_only=True):
    id: Name
    username: Any = None
    display_name: Any = None
    email: Any = None
    phone: Any = None
    region: Any = None
    email_verified: Any = None  # only `true` counts; other systems put all sorts here
    phone_verified: Any = None
    password_hash: Any = None
    created_at: Any = None


class ChatRow(Row, kw_only=True):
    id: Name
    members: Annotated[list[Name], Meta(min_length=1)]
    chat_type: ChatType = "group"
    title: Any = None
    created_at: Any = None


class MessageRow(Row, kw_only=True):
    chat: Name
    sender: Name
    text: str
    created_at: datetime
    id: Name | None = None


class DeletedRow(Row, kw_only=True):
    """A message that had been deleted."""


_TYPES: dict[str, type[Row]] = {"user": UserRow, "chat": ChatRow, "message": MessageRow}
_DELETION_FIELDS = {"deleted_at", "deleted", "is_deleted"}


def _plain(key: str) -> str:
    return re.sub(r"[\s_-]", "", key).casefold()


_FIELDS = {
    _plain(name): name
    for name in ("type", *_DELETION_FIELDS, *(name for kind in _TYPES.values() for name in kind.__struct_fields__))
}


@lru_cache(1024)
def _field_named(key: str) -> str | None:
    return _FIELDS.get(_plain(key))


def _tidy(value: Any) -> Any:
    """An id may be a number, or MongoDB's object."""
    if type(value) is str:
        return value.strip()
    return str(value) if type(value) is int else value.get("$oid", value) if type(value) is dict else value


def _is_deleted(fields: dict[str, Any], times: TimeReader) -> bool:
    """What may mean either is an error: a deleted text must not come back, nor another be lost."""
    for name in sorted(fields.keys() & _DELETION_FIELDS):
        given = str(fields[name]).lower()
        if given not in ("false", "0", "null") and (given in ("true", "1") or times.read(fields[name], name)):
            return True
    return False


def text_of(row: Row, field: str) -> str:
    """Of a field that is there."""
    if isinstance(value := getattr(row, field), str):
        return value
    raise ApiError("invalid", f"`{field}` must be text.", field)


def read_row(line: int, raw: bytes, times: TimeReader) -> Row:
    fields = {
        name: _tidy(value) if type(value) is not str else value if name == "text" else value.strip()
        for key, value in decoding.decode(raw, decoding.ANY_OBJECT).items()
        if value is not None and value != "" and (name := _field_named(key))
    }
    if (kind := _TYPES.get(str(fields.get("type")).casefold())) is None:
        raise ApiError("invalid", "`type` is user, chat or message.", "type")
    if kind is MessageRow:
        if not _DELETION_FIELDS.isdisjoint(fields) and _is_deleted(fields, times):
            return DeletedRow(line=line)
        if "created_at" in fields:
            fields["created_at"] = times.read(fields["created_at"])
    elif kind is ChatRow:
        fields["chat_type"] = str(fields.get("chat_type", "group")).casefold()
        if isinstance(fields.get("members"), list):
            fields["members"] = list(map(_tidy, fields["members"]))
    fields["line"] = line
    if isinstance(row := decoding.convert(fields, kind), MessageRow):
        checked_text(row.text, optional=False)
    return row
