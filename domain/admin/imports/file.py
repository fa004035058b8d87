"""An import's file. Of each user and message only its place is kept, from which it is read again when needed."""

import codecs
import contextlib
import hashlib
import io
import json
import re
import shutil
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from typing import Any, TypeVar

import msgspec
import numpy as np

from domain.admin.imports.report import Reporter
from domain.admin.imports.rows import ChatRow, MessageRow, Row, UserRow, fields_of, read_row
from domain.admin.imports.times import EPOCH, MILLISECOND, TimeReader, milliseconds
from domain.core.errors import ApiError

R = TypeVar("R", bound=Row)

_SPREAD_ROW = (
    "A row must fit one line. This and any other row of several lines, and what is indented after it, is left out."
)
_LINE = re.compile(rb"[^\r\n]*+(?:\r\n?|\n|\Z)")
_PLACE = np.dtype([("time", "i8"), ("line", "i8"), ("start", "i8"), ("sender", "i8"), ("digest", "i8")])
_FIELD_NEXT = re.compile(rb'\s*+"[^"\r\n]*+"\s*+:')


class ListedMessage(msgspec.Struct, gc=False):
    time: int  # in milliseconds
    line: int
    start: int
    sender: str
    repeat: int = 1  # counts the messages that have no id and are alike in everything
    same_id_line: int = 0  # of an earlier one that has its id and sender
    is_copy: bool = False  # and also its text


def _content_id(row: MessageRow) -> str:
    return hashlib.sha256(repr((row.chat, row.sender, row.created_at.isoformat(), row.text)).encode()).hexdigest()[:32]


def _in_utf_8(content: bytes) -> bytes:
    """From whichever form of Unicode `json.loads` would take. Bad UTF-8 spoils only its own line."""
    if (encoding := json.detect_encoding(content)).startswith("utf-8"):
        return content
    try:
        shutil.copyfileobj(
            io.TextIOWrapper(io.BytesIO(content), encoding), codecs.getwriter("utf-8")(out := io.BytesIO())
        )
    except UnicodeError as error:
        message = f"The file's text is cut short or damaged ({error}). Export it again, and save it as UTF-8."
        raise ApiError("invalid", message) from None
    return out.getvalue()


def _bare(line: bytes) -> bytes:
    """The rows of a JSON array, one on each line, are taken too."""
    return line.removeprefix(codecs.BOM_UTF8).strip().removesuffix(b",")


def _repeated(digests: np.ndarray[Any, Any]) -> set[int]:
    """Only rows that have one of these can repeat another, and need be remembered."""
    distinct, counts = np.unique(digests, return_counts=True)
    return set(distinct[counts > 1].tolist())


class ImportFile:
    def __init__(self, content: bytes, day_first: bool | None, now: datetime, report: Reporter) -> None:
        """Reads it through, and reports the lines that are no row."""
        self._content = _in_utf_8(content)
        self.times = TimeReader(day_first, now, self._all_times)
        self.chats: list[ChatRow] = []
        self.senders: dict[str, int] = {}  # each with its number
        self._user_places = array("q")  # of each, its line, start and digest
        self._places: dict[str, array[int]] = defaultdict(lambda: array("q"))  # of each chat's messages, as `_PLACE`
        self.is_empty = True
        for start, row in self._rows(report):
            if isinstance(row, MessageRow):
                digest = hash(row.id or (row.created_at, row.text))
                sender = self.senders.setdefault(row.sender, len(self.senders))
                self._places[row.chat].extend((milliseconds(row.created_at), row.line, start, sender, digest))
            elif isinstance(row, UserRow):
                self._user_places.extend((row.line, start, hash(row.id)))
            elif isinstance(row, ChatRow):
                self.chats.append(row)
            else:
                report.counts.deleted_messages += 1
        self._sender_names = list(self.senders)

    def _rows(self, report: Reporter) -> Iterator[tuple[int, Row]]:
        is_within_spread_row = has_spread_row = False
        for line, found in enumerate(_LINE.finditer(self._content), 1):
            if (raw := _bare(found[0])) in (b"", b"[", b"]"):
                continue
            self.is_empty = False
            if is_within_spread_row and not (found[0].startswith(b"{") and raw.endswith(b"}")):
                continue
            is_within_spread_row = False
            try:
                yield found.start(), read_row(line, raw, self.times)
            except ApiError as error:
                is_open = raw.lstrip(b"[ ").startswith(b"{") and not raw.endswith(b"}")
                is_within_spread_row = is_open and bool(_FIELD_NEXT.match(self._content, found.end()))
                if not (is_within_spread_row and has_spread_row):
                    report.refuse(line, ApiError("invalid", _SPREAD_ROW) if is_within_spread_row else error)
                has_spread_row |= is_within_spread_row

    def _all_times(self) -> Iterator[object]:
        for found in _LINE.finditer(self._content):
            with contextlib.suppress(ApiError):
                yield fields_of(_bare(found[0])).get("created_at")

    def users(self) -> Iterator[tuple[UserRow, UserRow | None]]:
        """Each with the earlier one that has its id, if there is one."""
        places, first = self._user_places, dict[str, tuple[int, int]]()
        may_repeat = _repeated(np.array(places[2::3]))
        for at in range(0, len(places), 3):
            line, start, digest = places[at : at + 3]
            row = self._row(UserRow, line, start)
            place = first.setdefault(row.id, (line, start)) if digest in may_repeat else (line, start)
            yield row, None if place[0] == line else self._row(UserRow, *place)

    @property
    def chats_with_messages(self) -> list[str]:
        return list(self._places)

    def first_message_at(self, chat: str) -> datetime | None:
        places = self._places.get(chat)
        return EPOCH + min(places[:: _PLACE.itemsize // 8]) * MILLISECOND if places else None

    def messages(self, chats: Iterable[str], user_ids: Mapping[str, str]) -> Iterator[ListedMessage]:
        """Oldest first. `user_ids` shows which senders are one person."""
        places = np.frombuffer(b"".join(self._places.get(chat, b"") for chat in chats), _PLACE)
        may_repeat, repeats, first = _repeated(places["digest"]), Counter[str](), dict[object, ListedMessage]()
        for some in np.array_split(np.lexsort((places["line"], places["time"])), len(places) // 1000 + 1):
            for time, line, start, sender, digest in places[some].tolist():
                listed = ListedMessage(time, line, start, self._sender_names[sender])
                if digest in may_repeat and (row := self._row(MessageRow, line, start)).id:
                    earlier = first.setdefault((user_ids.get(row.sender, row.sender), row.id), listed)
                    if earlier is not listed:
                        listed.same_id_line, listed.is_copy = earlier.line, self.message(earlier).text == row.text
                elif digest in may_repeat:
                    repeats[name := _content_id(row)] += 1
                    listed.repeat = repeats[name]
                yield listed

    def message(self, listed: ListedMessage) -> MessageRow:
        """One with no id gets one by which it is known again in a repeated import."""
        row = self._row(MessageRow, listed.line, listed.start)
        row.id = row.id or f"{_content_id(row)} {listed.repeat}"
        return row

    def _row(self, kind: type[R], line: int, start: int) -> R:
        found = _LINE.match(self._content, start)
        row = found and read_row(line, _bare(found[0]), self.times)
        assert isinstance(row, kind)
        return row
