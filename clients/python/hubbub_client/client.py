import asyncio
import io
import re
import secrets
from typing import Unpack, cast

import aiohttp

from .errors import HubbubError, backoff
from .http import Route, as_text, result_of
from .operations import Operations
from .stream import Checkpoint, Stream
from .types import Attachment, MediaUploadInput, Upload

_UPLOAD = Route("POST", "/media", repeatable=True)
_DOWNLOAD = Route("GET", "", repeatable=True)
_POLL_DOUBLINGS = 3
_CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]")  # which no header can carry


class Client(Operations):
    """Each operation is a method: `message.send` is `message_send`, and a list's `iter_` method walks its pages."""

    def listen(self, checkpoint: Checkpoint | None = None) -> Stream:
        """For `async with`. It starts now, or where an earlier stream's `checkpoint` says."""
        return Stream(self, checkpoint)

    async def upload(self, content: bytes, file_name: str, **fields: Unpack[MediaUploadInput]) -> Attachment:
        """Returns when the server has processed the file."""
        if _CONTROL_CHARACTER.search(file_name):
            raise HubbubError("invalid", "A file's name cannot hold control characters.", "file")
        texts = {name: as_text(value) for name, value in fields.items() if value is not None}
        texts.setdefault("idempotency_key", secrets.token_hex(16))

        async def attempt() -> object:
            form = aiohttp.FormData(texts, quote_fields=False)
            form.add_field("file", io.BytesIO(content), filename=file_name)
            return await self._request(_UPLOAD.method, _UPLOAD.path, data=form)

        upload, polls = cast(Upload, await self._retrying(_UPLOAD, attempt)), 0
        while upload["status"] == "processing":
            await asyncio.sleep(backoff(min(polls, _POLL_DOUBLINGS)))
            upload, polls = await self.media_status(media_id=upload["media_id"]), polls + 1
        if upload["attachment"] is None:
            raise HubbubError("invalid", upload["failure"] or "The upload failed.", "file")
        return upload["attachment"]

    async def download(self, url: str) -> bytes:
        """One of an Attachment's URLs."""

        async def attempt() -> bytes:
            status, body = await self._fetch("GET", self.url + url if url.startswith("/") else url)
            if status != 200:
                result_of(status, body)  # raises
            return body

        return await self._retrying(_DOWNLOAD, attempt)
