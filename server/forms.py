"""Reads a multipart/form-data request: its file goes to disk as it arrives, and is refused as early as can be."""

import asyncio
from collections.abc import AsyncIterator, Callable, Mapping
from pathlib import Path
from typing import Any

from aiohttp import BodyPartReader, hdrs, web
from aiohttp.http import HttpProcessingError

from domain import decoding
from domain.errors import ApiError
from domain.media.intake import Intake, empty_file, family_for
from domain.media.sniffing import HEAD_BYTES
from domain.operations import SentFile
from storage.media.records import Family
from storage.media.scratch import Sink

CHUNK_BYTES = 512 * 1024
IDLE_SECONDS = 30
BODY_FAULTS = OSError, HttpProcessingError, web.RequestPayloadError
_MAX_FIELDS = 200


def cut_short() -> ApiError:
    return ApiError("invalid", f"The body was cut short, badly encoded, or paused for over {IDLE_SECONDS} s.", "file")


def typed_fields(texts: Mapping[str, list[str]], field_types: Mapping[str, Any]) -> dict[str, Any]:
    """A form sends an empty field for what was not filled in. An unknown one is left for the request to refuse."""
    filled = {name: given for name, values in texts.items() if (given := [text for text in values if text.strip()])}
    return {
        name: decoding.from_form(name, values, field_types[name]) if name in field_types else values[0]
        for name, values in filled.items()
    }


async def _chunks(part: BodyPartReader) -> AsyncIterator[bytes]:
    if part.headers.get(hdrs.CONTENT_TRANSFER_ENCODING, "binary").lower() not in ("binary", "8bit", "7bit"):
        raise ApiError("invalid", "Send each part as it is, with no Content-Transfer-Encoding.", part.name)
    while not part.at_eof():
        async with asyncio.timeout(IDLE_SECONDS):
            chunk = await part.read_chunk(CHUNK_BYTES)
        yield chunk


class Form:
    def __init__(self, request: web.Request, intake: Intake, field_types: Mapping[str, Any]) -> None:
        self.file: SentFile | None = None
        self._request = request
        self._intake = intake
        self._field_types = field_types
        self._texts: dict[str, list[str]] = {}
        self._text_bytes = 0

    @property
    def fields(self) -> dict[str, Any]:
        return typed_fields(self._texts, self._field_types)

    async def read(self, owner_id: str, folder: Path) -> None:
        check_room = await self._intake.room_for(owner_id)
        at_least = (self._request.content_length or 0) - decoding.MAX_BODY_BYTES  # the rest may be fields
        self._intake.limits.check_size(at_least, None)
        try:
            reader = await self._request.multipart()
            for _ in range(_MAX_FIELDS):
                async with asyncio.timeout(IDLE_SECONDS):
                    part = await reader.next()
                if part is None:
                    return
                if not isinstance(part, BodyPartReader) or not part.name:
                    raise ApiError("invalid", "Each part of the form needs a name, and may not be nested.")
                if part.name == "file":
                    await self._read_file(part, Sink(folder / "file"), at_least, check_room)
                else:
                    await self._read_text(part, part.name)
        except (*BODY_FAULTS, ValueError, AssertionError, RuntimeError):  # the last three are aiohttp's for bad framing
            raise cut_short() from None
        raise ApiError("invalid", f"A form holds fewer than {_MAX_FIELDS} fields.")

    async def _read_text(self, part: BodyPartReader, name: str) -> None:
        if part.filename and name not in self._field_types:
            raise ApiError("invalid", "Send the file in a field named `file`.", "file")
        content = b""
        async for chunk in _chunks(part):
            content += chunk
            self._text_bytes += len(chunk)
            if self._text_bytes > decoding.MAX_BODY_BYTES:
                raise ApiError("too_large", f"A form's text holds at most {decoding.MAX_BODY_BYTES} bytes.")
        name = name.encode(errors="replace").decode().removesuffix("[]")
        try:
            self._texts.setdefault(name, []).append(content.decode("utf-8-sig"))
        except UnicodeDecodeError:
            raise ApiError("invalid", f"`{name}` is not text in UTF-8.", name) from None

    async def _read_file(
        self, part: BodyPartReader, sink: Sink, at_least: int, check_room: Callable[[int], None]
    ) -> None:
        if self.file:
            raise ApiError("invalid", "Send one `file` in a request. A carousel takes several uploads.", "file")
        head, label = b"", part.headers.get(hdrs.CONTENT_TYPE)
        family: Family | None = None
        async for chunk in _chunks(part):
            head += chunk[: HEAD_BYTES - len(head)]
            size = max(at_least, sink.size + len(chunk))
            # A small file is judged at the end, so that `as_file` may come after it.
            if family is None and size > self._intake.limits.image_bytes and len(head) == HEAD_BYTES:
                family = family_for(head, part.filename, label, as_file=self._is_plain_file())
            self._intake.limits.check_size(size, family)
            check_room(size)
            await sink.write(chunk)
        if not sink.size:
            raise empty_file()
        self.file = SentFile(sink.path, sink.size, sink.sha256, head, part.filename, label)

    def _is_plain_file(self) -> bool:
        return bool(self.fields.get("as_file")) or self._request.query.get("as_file", "").lower() in ("true", "1")
