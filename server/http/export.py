"""Sends a person's export as a ZIP file, made as it goes."""

import asyncio
import io
import zipfile
from typing import Any

from aiohttp import web

from domain.admin.export import EXPORTS, Export
from domain.core.background import report
from domain.core.dispatch import Dispatcher
from domain.core.errors import ApiError
from domain.core.operations import RequestContext
from domain.identity.sessions import Sessions
from gateway.engine import ADDRESS
from server.http.api import API_ROOT, bearer

_STALLED_SECONDS = 120
_HEADERS = {
    "Content-Type": "application/zip",
    "Content-Disposition": 'attachment; filename="export.zip"',
    "Cache-Control": "no-store",
}


class _Outlet(io.RawIOBase):
    """Cannot seek, so that zipfile writes each byte once."""

    def __init__(self) -> None:
        self._waiting = bytearray()

    def write(self, content: Any) -> int:
        self._waiting += content
        return len(content)

    def take(self) -> bytes:
        taken, self._waiting = bytes(self._waiting), bytearray()
        return taken


def export_route(exporting: Export, sessions: Sessions, dispatcher: Dispatcher) -> web.RouteDef:
    async def export(request: web.Request) -> web.StreamResponse:
        ctx = RequestContext(await sessions.authenticate(bearer(request)), request[ADDRESS])
        await dispatcher.admit(EXPORTS, ctx)
        response, outlet = web.StreamResponse(headers=_HEADERS), _Outlet()
        await response.prepare(request)
        try:
            with zipfile.ZipFile(outlet, "w") as archive:
                async for name, chunks in exporting.files(ctx.user_id):
                    with archive.open(name, "w", force_zip64=True) as file:
                        async for chunk in chunks:
                            await sessions.authenticate(bearer(request))
                            file.write(chunk)
                            async with asyncio.timeout(_STALLED_SECONDS):
                                await response.write(outlet.take())
            async with asyncio.timeout(_STALLED_SECONDS):  # aiohttp's own wait for the end has no limit
                await response.write_eof(outlet.take())
        except Exception as error:  # the client must see that the file is cut off
            if not isinstance(error, ApiError | OSError):
                report("exporting", error)
            if request.transport:
                request.transport.abort()
        return response

    return web.get(f"{API_ROOT}/users/me/export", export, allow_head=False)
