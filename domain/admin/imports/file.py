"""An import's file. Of each message only its place is kept, from which it is read again when it is needed."""

import codecs
import hashlib
import io
import json
import re
import shutil
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from datetime import datetime

import msgspec
import numpy as np

from domain.admin.imports.report import Reporter
from domain.admin.imports.rows import ChatRow, MessageRow, UserRow, read_row
from domain.admin.imports.times import EPOCH, MILLISECOND, TimeReader, milliseconds
from domain.core.errors import ApiError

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


class ImportFile:
    def __init__(self, content: bytes, day_first: bool | None, now: datetime, report: Reporter) -> None:
        """Reads it through, and reports the lines that are no row."""
        self._content = _in_utf_8(content)
        self.times = TimeReader(self._content, day_first, now)
        self.users: list[UserRow] = []
        self.chats: list[ChatRow] = []
        self.senders: dict[str, int] = {}  # each with its number
        self._places: dict[str, array[int]] = defaultdict(lambda: array("q"))  # by chat, each a `_PLACE`
        self.is_empty = True
        self._read(report)
        self._sender_names = list(self.senders)

    def _read(self, report: Reporter) -> None:
        is_within_spread_row = has_spread_row = False
        for line, found in enumerate(_LINE.finditer(self._content), 1):
            if (raw := _bare(found[0])) in (b"", b"[", b"]"):
                continue
            self.is_empty = False
            if is_within_spread_row and not (raw.startswith(b"{") and found[0][0] == raw[0] and raw.endswith(b"}")):
                continue
            is_within_spread_row = False
            try:
                row = read_row(line, raw, self.times)
            except ApiError as error:
                is_within_spread_row = not raw.endswith(b"}") and self._goes_on(found)
                if is_within_spread_row and not has_spread_row:
                    has_spread_row = True
                    problem = "A row must fit one line, and from here rows take several. `jq -c` writes them so."
                    report.refuse(line, ApiError("invalid", problem))
                elif not is_within_spread_row:
                    report.refuse(line, error)
                continue
            if isinstance(row, MessageRow):
                digest = hash(row.id or (row.created_at, row.text))
                sender = self.senders.setdefault(row.sender, len(self.senders))
                self._places[row.chat].extend((milliseconds(row.created_at), line, found.start(), sender, digest))
            elif isinstance(row, UserRow):
                self.users.append(row)
            elif isinstance(row, ChatRow):
                self.chats.append(row)
            else:
                report.counts.deleted_messages += 1

    def _goes_on(self, line: re.Match[bytes]) -> bool:
        """Whether it opens an object whose next field is on the next line."""
        return _bare(line[0]).lstrip(b"[ ").startswith(b"{") and bool(_FIELD_NEXT.match(self._content, line.end()))

    @property
    def chats_with_messages(self) -> list[str]:
        return list(self._places)

    def first_message_at(self, chat: str) -> datetime | None:
        return EPOCH + min(self._places[chat][:: _PLACE.itemsize // 8]) * MILLISECOND if chat in self._places else None

    def messages(self, chats: Iterable[str]) -> Iterator[ListedMessage]:
        """Oldest first. Only those that may repeat another are read again, and remembered."""
        places = np.frombuffer(b"".join(self._places.get(chat, b"") for chat in chats), _PLACE)
        digests, counts = np.unique(places["digest"], return_counts=True)
        may_repeat, senders = set(digests[counts > 1].tolist()), self._sender_names
        repeats, first = Counter[object](), dict[object, ListedMessage]()
        for some in np.array_split(np.lexsort((places["line"], places["time"])), len(places) // 1000 + 1):
            for time, line, start, sender, digest in places[some].tolist():
                listed = ListedMessage(time, line, start, senders[sender])
                if digest in may_repeat and (row := self._row(listed)).id:
                    if (earlier := first.setdefault((row.sender, row.id), listed)) is not listed:
                        listed.same_id_line, listed.is_copy = earlier.line, self._row(earlier).text == row.text
                elif digest in may_repeat:
                    repeats[name := _content_id(row)] += 1
                    listed.repeat = repeats[name]
                yield listed

    def message(self, listed: ListedMessage) -> MessageRow:
        """One with no id gets one by which it is known again in a repeated import."""
        row = self._row(listed)
        row.id = row.id or f"{_content_id(row)} {listed.repeat}"
        return row

    def _row(self, listed: ListedMessage) -> MessageRow:
        found = _LINE.match(self._content, listed.start)
        row = found and read_row(listed.line, _bare(found[0]), self.times)
        assert isinstance(row, MessageRow)
        return row
