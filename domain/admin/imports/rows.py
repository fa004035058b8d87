"""Reads a JSON Lines file of users, chats and messages. Pure: a bad row is noted, and the rest are kept."""

import hashlib
import io
import json
import re
from collections import Counter
from datetime import UTC, datetime, timedelta
from typing import Annotated, Any

import argon2
import msgspec
from dateutil import parser
from msgspec import Meta

from domain.core import decoding
from domain.core.errors import ApiError
from storage.chat.records import ChatType

Name = Annotated[str, Meta(min_length=1, max_length=255)]

_MAX_TIME_LENGTH = 200
_EPOCH = re.compile(r"\d{9,10}(\.\d+)?|\d{12,13}")
# dateutil takes GMT+1 for an hour behind. JavaScript and Go also name the zone after its offset.
_BESIDE_AN_OFFSET = re.compile(r"(?:GMT|UTC)(?=[+-]\d)|\(.*\)$|(?<=[+-]\d{4}) [A-Z]{3,5}$")
_DAY_AND_MONTH = re.compile(r"(\d\d?)[./-](\d\d?)[./-]\d{2}")
_DATE_FIELD = re.compile(rf'(?<!\\)"created.?at"\s*:\s*"\s*{_DAY_AND_MONTH.pattern}', re.IGNORECASE)
_YEAR_FIRST = re.compile(r"\d{4}")
_ZONES = {"EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7, "CET": 1, "CEST": 2}


def _is_usable(password_hash: str) -> bool:
    try:
        cost = argon2.extract_parameters(password_hash)
    except argon2.exceptions.InvalidHashError:
        return False
    return (
        password_hash.isascii() and cost.memory_cost <= 256 * 1024 and cost.time_cost <= 16 and cost.parallelism <= 16
    )


class Row(msgspec.Struct, kw_only=True):
    line: int
    created_at: datetime | None = None


class UserRow(Row, kw_only=True):
    id: Name
    username: str | None = None
    display_name: str | None = None
    email: str | None = None
    phone: str | None = None
    email_verified: Any = None  # only `true` counts; other systems put all sorts here
    phone_verified: Any = None
    password_hash: str | None = None

    def __post_init__(self) -> None:
        if self.password_hash and not _is_usable(self.password_hash):
            raise ValueError("`password_hash` must be Argon2, of at most 256 MiB and 16 passes. Leave another kind out")


class ChatRow(Row, kw_only=True):
    id: Name
    members: Annotated[list[Name], Meta(min_length=1)]
    chat_type: ChatType = "group"
    title: str | None = None


class MessageRow(Row, kw_only=True):
    chat: Name
    sender: Name
    text: str
    created_at: datetime
    id: Name | None = None


class Fault(msgspec.Struct):
    line: int
    message: str


_TYPES: dict[str, type[Row]] = {"user": UserRow, "chat": ChatRow, "message": MessageRow}


def _plain(key: str) -> str:
    return re.sub(r"[\s_-]", "", key).casefold()


def _zone(name: str | None, offset: int | None) -> int:
    if offset is None and name and name not in _ZONES:
        raise ValueError(f"unknown time zone {name}")
    return 3600 * _ZONES.get(name or "", 0) if offset is None else offset


def _moment(typed: object, day_first: bool | None, now: datetime) -> datetime:
    if len(text := str(typed).strip()) > _MAX_TIME_LENGTH:  # reading one takes time in the square of its length
        raise ApiError("invalid", f"`created_at` is a time of at most {_MAX_TIME_LENGTH} characters.")
    text = _BESIDE_AN_OFFSET.sub("", text).strip()
    try:
        if _EPOCH.fullmatch(text):
            moment = datetime.fromtimestamp(float(text) / (1000 if float(text) > 1e11 else 1), UTC)
        else:
            orders = [False] if _YEAR_FIRST.match(text) else [False, True] if day_first is None else [day_first]
            if day_first is not None and (numbers := _DAY_AND_MONTH.match(text)) and int(numbers[1 + day_first]) > 12:
                raise ValueError("there is no such month")
            # With two defaults, so that a date which lacks its year, month or day is caught too.
            defaults = datetime(2000, 1, 1, tzinfo=UTC), datetime(2004, 3, 3, tzinfo=UTC)
            moment, *others = {
                parser.parse(text, default=each, dayfirst=order, tzinfos=_zone) for order in orders for each in defaults
            }
            if others:
                raise ApiError(
                    "invalid",
                    f"`created_at` {text[:50]!r} could be several dates. Write it as 2024-01-31, or set `day_first`.",
                )
        moment = moment.astimezone(UTC)
    except (ValueError, ArithmeticError, OSError):
        raise ApiError(
            "invalid", f"`created_at` {text[:50]!r} is not a time. Write it as 2024-01-31T12:00:00Z."
        ) from None
    if not datetime.fromtimestamp(0, UTC) < moment < now + timedelta(minutes=5):
        raise ApiError("invalid", f"`created_at` {text[:50]!r} is in the future, or before 1970.")
    return moment.replace(microsecond=moment.microsecond // 1000 * 1000)


def _name(value: Any) -> Any:
    return str(value) if type(value) is int else value.strip() if isinstance(value, str) else value


def _row(line: int, text: str, day_first: bool | None, now: datetime) -> Row:
    given = decoding.decode(text.removesuffix(",").encode(errors="surrogateescape"), decoding.ANY_OBJECT)
    plain = {_plain(key): value for key, value in given.items() if value not in (None, "")}
    if (kind := _TYPES.get(str(plain.get("type")).strip().casefold())) is None:
        raise ApiError("invalid", "`type` is user, chat or message.")
    fields = {name: plain[_plain(name)] for name in kind.__struct_fields__ if _plain(name) in plain}
    for name, value in fields.items():
        if name == "created_at":
            fields[name] = _moment(value, day_first, now)
        elif name == "members" and isinstance(value, list):
            fields[name] = list(map(_name, value))
        elif name != "text" or type(value) is int:
            fields[name] = str(value).strip().casefold() if name == "chat_type" else _name(value)
    return decoding.convert(fields | {"line": line}, kind)


def _order_shown(lines: list[str]) -> bool | None:
    """Whether the day comes first, if the file's own dates leave no doubt."""
    dates = (found for line in lines for found in _DATE_FIELD.finditer(line))
    orders = {int(found[1]) > 12 for found in dates if max(int(found[1]), int(found[2])) > 12}
    return orders.pop() if len(orders) == 1 else None


def _lines(content: bytes) -> list[str]:
    """In whichever form of Unicode `json.loads` would take it. Bad UTF-8 spoils only its own line."""
    encoding = json.detect_encoding(content)
    errors = "surrogateescape" if encoding.startswith("utf-8") else "strict"
    try:
        return list(io.TextIOWrapper(io.BytesIO(content), encoding, errors))
    except UnicodeError as error:
        message = f"The file's text is cut short or damaged ({error}). Export it again, and save it as UTF-8."
        raise ApiError("invalid", message) from None


def read_rows(content: bytes, day_first: bool | None, now: datetime) -> tuple[list[Row], list[Fault]]:
    rows: list[Row] = []
    faults, repeats, messages = [], Counter[str](), dict[object, MessageRow]()
    lines = _lines(content)
    day_first = _order_shown(lines) if day_first is None else day_first
    for line, text in enumerate(lines, 1):
        if not (text := text.strip().lstrip("\ufeff")):
            continue
        try:
            row = _row(line, text, day_first, now)
            if isinstance(row, MessageRow) and row.id is None:  # so that it is known again in a repeated import
                content_key = repr((row.chat, row.sender, row.created_at.isoformat(), row.text))
                repeats[digest := hashlib.sha256(content_key.encode()).hexdigest()] += 1
                row.id = f"{digest[:32]} {repeats[digest]}"
            elif isinstance(row, MessageRow):
                first = messages.setdefault((row.chat, row.sender, row.id), row)
                if first.text != row.text:
                    raise ApiError("invalid", f"The message on line {first.line} has this id too.")
            rows.append(row)
        except ApiError as error:
            faults.append(Fault(line, error.problem.message))
    return rows, faults
