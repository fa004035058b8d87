"""The rows of an import, and how one line becomes one."""

import json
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
_YES = "true", "t", "yes", "y", "1"
_NO = re.compile(r"|false|f|no?|0|null|none|0000-00-00.*|0001-01-01.*")  # the last two are MySQL's and Go's
_NEEDED_TEXTS = "id", "members", "chat", "sender", "text"
_NOT_TEXT = re.compile("[\0\ud800-\udfff]")
# Not msgspec, which would refuse the whole row for one field's fault. pandas writes NaN for null.
_JSON = json.JSONDecoder(parse_constant=lambda _: None)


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
    if type(value) is int or (type(value) is float and value.is_integer() and abs(value) < 2**53):
        return str(int(value))
    return value.get("$oid", value) if type(value) is dict else value


def _is_deleted(fields: dict[str, Any], times: TimeReader) -> bool:
    """What may mean either is an error: a deleted text must not come back, nor another be lost."""
    for name in sorted(fields.keys() & _DELETION_FIELDS):
        if _NO.fullmatch(given := str(fields[name]).lower()):
            continue
        try:
            return given in _YES or bool(times.read(fields[name], name))
        except ApiError:
            raise ApiError("invalid", f"`{name}` is the time of its deletion, true, false or null.", name) from None
    return False


def _require_whole(field: str, text: str) -> str:
    if _NOT_TEXT.search(text):
        raise ApiError("invalid", f"`{field}` holds NUL, or half of a character such as an emoji.", field)
    return text


def text_of(row: Row, field: str) -> str:
    """Of a field that is there."""
    if isinstance(value := getattr(row, field), str):
        return _require_whole(field, value)
    raise ApiError("invalid", f"`{field}` must be text.", field)


def fields_of(raw: bytes) -> dict[str, Any]:
    """Those that are known and not empty, by their own names. So `_id` stands for `id` only where that is missing."""
    try:
        given = _JSON.decode(raw.decode())
    except (ValueError, RecursionError) as error:
        raise ApiError("invalid", f"The line is not one object of valid JSON in UTF-8 ({error}).") from None
    if type(given) is not dict:
        raise ApiError("invalid", "Each line is one JSON object. `jq -c '.[]'` writes an array so.")
    return {
        name: _tidy(value) if type(value) is not str else value if name == "text" else value.strip()
        for key, value in given.items()
        if value is not None and value != "" and (name := _field_named(key)) and (name == key or name not in given)
    }


def read_row(line: int, raw: bytes, times: TimeReader) -> Row:
    fields = fields_of(raw)
    if (kind := _TYPES.get(str(fields.get("type")).casefold())) is None:
        raise ApiError("invalid", "`type` is user, chat or message.", "type")
    if kind is MessageRow:
        if not _DELETION_FIELDS.isdisjoint(fields) and _is_deleted(fields, times):
            return DeletedRow(line=line)
        if "created_at" in fields:
            fields["created_at"] = times.read(fields["created_at"])
    elif kind is ChatRow:
        fields["chat_type"] = ascii(fields.get("chat_type", "group")).strip("'").casefold()
        if isinstance(fields.get("members"), list):
            fields["members"] = list(map(_tidy, fields["members"]))
    for name in _NEEDED_TEXTS if b"\\u" in raw else ():  # only an escape can give what is not text
        for each in value if isinstance(value := fields.get(name), list) else [value]:
            _require_whole(name, each if isinstance(each, str) else "")
    fields["line"] = line
    if isinstance(row := decoding.convert(fields, kind), MessageRow):
        checked_text(row.text, optional=False)
    return row
