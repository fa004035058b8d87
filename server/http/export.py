"""Sends a person's export as a ZIP file, made as it goes."""

import io
import zipfile
from collections.abc import AsyncGenerator
from dataclasses import dataclass
from typing import Any

from aiohttp import web

from domain.core.context import RequestContext
from domain.core.dispatch import Dispatcher
from domain.identity.personal_data import EXPORTS, PersonalData
from server.http.api import API_ROOT
from server.http.callers import Callers, new_context
from server.http.streaming import send_chunks

_HEADERS = {
    "Content-Type": "application/zip",
    "Content-Disposition": 'attachment; filename="export.zip"',
    "Cache-Control": "no-store",
}


class _ZipBuffer(io.RawIOBase):
    """Cannot seek, so that zipfile writes each byte once."""

    def __init__(self) -> None:
        self._waiting = bytearray()

    def write(self, content: Any) -> int:
        self._waiting += content
        return len(content)

    def take(self) -> bytes:
        taken, self._waiting = bytes(self._waiting), bytearray()
        return taken


@dataclass
class ExportDownload:
    _personal_data: PersonalData
    _callers: Callers
    _dispatcher: Dispatcher

    def routes(self) -> list[web.RouteDef]:
        return [web.get(f"{API_ROOT}/users/me/export", self._get, allow_head=False)]

    async def _get(self, request: web.Request) -> web.StreamResponse:
        await self._callers.identify_person(request, ctx := new_context(request))
        await self._dispatcher.admit(EXPORTS, ctx)
        response = web.StreamResponse(headers=_HEADERS)
        async with self._callers.audited("user.export", ctx):
            await send_chunks(request, response, self._zipped(request, ctx), "exporting")
        return response

    async def _zipped(self, request: web.Request, ctx: RequestContext) -> AsyncGenerator[bytes]:
        buffer = _ZipBuffer()
        with zipfile.ZipFile(buffer, "w") as archive:
            async for name, chunks in self._personal_data.export(ctx.user_id):
                with archive.open(name, "w", force_zip64=True) as file:
                    async for chunk in chunks:
                        await self._callers.identify_person(request, ctx)
                        file.write(chunk)
                        yield buffer.take()
        yield buffer.take()
