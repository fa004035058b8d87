"""Reads a multipart/form-data request: its file goes to disk as it arrives, and is refused as early as can be."""

import re
from collections.abc import AsyncIterator, Callable, Mapping
from email.message import Message
from pathlib import Path
from typing import Any

from aiohttp import BodyPartReader, MultipartReader, hdrs, web

from domain.core import decoding
from domain.core.context import SentFile
from domain.core.errors import ApiError
from domain.media.codecs.formats import HEAD_BYTES
from domain.media.receiver import UploadReceiver, empty_file, family_for, not_a_form
from server.http.streaming import BODY_FAULTS, CHUNK_BYTES, cut_short, upload_timeout
from storage.media.records import Family
from storage.media.scratch import Sink

_MAX_FIELDS = 200
_MAX_LINES_OUTSIDE_PARTS = 1000
_MAX_SEMICOLONS = 32  # at each, the email package rereads the quotation that it is in


def typed_fields(texts: Mapping[str, list[str]], field_types: Mapping[str, Any]) -> dict[str, Any]:
    """A form sends an empty field for what was not filled in. An unknown one is left for the request to refuse."""
    filled = {name: given for name, values in texts.items() if (given := [text for text in values if text.strip()])}
    return {
        name: decoding.from_form(name, values, field_types[name]) if name in field_types else values[0]
        for name, values in filled.items()
    }


def _names(disposition: str) -> tuple[str, str | None]:
    """A part's and its file's. aiohttp's parser expects more escaping than browsers and curl do."""
    if disposition.count(";") > _MAX_SEMICOLONS:
        raise ApiError("invalid", f"A part's names hold at most {_MAX_SEMICOLONS} semicolons.")
    header = Message()
    header["Content-Type"] = disposition.encode(errors="replace").decode()
    try:
        # `filename*` is listed after `filename`, as its charset, language and bytes. RFC 8187 allows only UTF-8.
        given = {
            name: value if isinstance(value, str) else value[2].encode("latin-1", "replace").decode(errors="replace")
            for name, value in header.get_params([])
        }
    except (TypeError, ValueError):
        raise ApiError("invalid", "A part's Content-Disposition cannot be read.") from None
    if file_name := given.get("filename"):
        file_name = re.sub("%0[AD]", " ", file_name).replace("%22", '"')  # as HTML has browsers escape them
    return given.get("name", "").removesuffix("[]"), file_name


async def _chunks(request: web.Request, part: BodyPartReader) -> AsyncIterator[bytes]:
    if part.headers.get(hdrs.CONTENT_TRANSFER_ENCODING, "binary").lower() not in ("binary", "8bit", "7bit"):
        raise ApiError("invalid", "Send each part as it is, with no Content-Transfer-Encoding.")
    while not part.at_eof():
        async with upload_timeout(request):
            chunk = await part.read_chunk(CHUNK_BYTES)
        yield chunk


class _Reader(MultipartReader):
    """aiohttp's would search any number of lines for the first boundary."""

    _lines = 0

    async def _readline(self) -> bytes:
        self._lines += 1
        if self._lines > _MAX_LINES_OUTSIDE_PARTS:
            raise ApiError("invalid", f"A form holds at most {_MAX_LINES_OUTSIDE_PARTS} lines outside its parts.")
        return await super()._readline()


class Form:
    def __init__(self, request: web.Request, receiver: UploadReceiver, field_types: Mapping[str, Any]) -> None:
        self.file: SentFile | None = None
        self._request = request
        self._receiver = receiver
        self._field_types = field_types
        self._texts: dict[str, list[str]] = {}
        self._text_bytes = 0

    @property
    def fields(self) -> dict[str, Any]:
        return typed_fields(
            {name: texts for name, texts in self._texts.items() if name != "_charset_"}, self._field_types
        )

    async def read(self, folder: Path, check_room: Callable[[int], None]) -> None:
        at_least = (self._request.content_length or 0) - decoding.MAX_BODY_BYTES  # the rest may be fields
        self._receiver.limits.check_size(at_least, None)
        try:
            # Not as form-data, for which aiohttp trips over a `_charset_` field.
            content_type = "multipart/mixed;" + self._request.headers[hdrs.CONTENT_TYPE].partition(";")[2]
            reader = _Reader({hdrs.CONTENT_TYPE: content_type}, self._request.content)
            for _ in range(_MAX_FIELDS):
                async with upload_timeout(self._request):
                    part = await reader.next()
                if part is None:
                    return
                name, file_name = _names(part.headers.get(hdrs.CONTENT_DISPOSITION, ""))
                if not isinstance(part, BodyPartReader) or not name:
                    raise ApiError("invalid", "Each part of the form needs a name, and may not be nested.")
                if name == "file":
                    await self._read_file(part, file_name, Sink(folder / "file"), at_least, check_room)
                elif file_name and name not in self._field_types:
                    raise not_a_form()
                else:
                    await self._read_text(part, name)
        except (*BODY_FAULTS, ValueError, AssertionError, RuntimeError):  # the last three are aiohttp's for bad framing
            raise cut_short(self._request) from None
        raise ApiError("invalid", f"A form holds fewer than {_MAX_FIELDS} fields.")

    async def _read_text(self, part: BodyPartReader, name: str) -> None:
        content = b""
        async for chunk in _chunks(self._request, part):
            content += chunk
            self._text_bytes += len(chunk)
            if self._text_bytes > decoding.MAX_BODY_BYTES:
                raise ApiError("too_large", f"A form's text holds at most {decoding.MAX_BODY_BYTES} bytes.")
        try:
            self._texts.setdefault(name, []).append(content.decode("utf-8-sig"))
        except UnicodeDecodeError:
            raise ApiError("invalid", f"`{name}` is not text in UTF-8.", name) from None

    async def _read_file(
        self, part: BodyPartReader, file_name: str | None, sink: Sink, at_least: int, check_room: Callable[[int], None]
    ) -> None:
        if self.file:
            raise ApiError("invalid", "Send one `file` in a request. A carousel takes several uploads.", "file")
        head, label = b"", part.headers.get(hdrs.CONTENT_TYPE)
        family: Family | None = None
        async for chunk in _chunks(self._request, part):
            head += chunk[: HEAD_BYTES - len(head)]
            size = max(at_least, sink.size + len(chunk))
            # A small file is judged at the end, so that `as_file` may come after it.
            if family is None and size > self._receiver.limits.image_bytes and len(head) == HEAD_BYTES:
                family = family_for(head, file_name, label, as_file=self._is_plain_file())
            self._receiver.limits.check_size(size, family)
            check_room(size)
            await sink.write(chunk)
        if sink.size:
            self.file = SentFile(sink.path, sink.size, sink.sha256, head, file_name, label)
        elif file_name != "":  # which is how a browser sends a file input that was left empty
            raise empty_file()

    def _is_plain_file(self) -> bool:
        return bool(self.fields.get("as_file")) or self._request.query.get("as_file", "").lower() in ("true", "1")
