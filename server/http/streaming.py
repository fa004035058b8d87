"""Sends a body that is made or fetched as it goes."""

import asyncio
import contextlib
from collections.abc import AsyncGenerator

from aiohttp import web

from domain.core.background import report
from domain.core.errors import ApiError

_STALLED_SECONDS = 120


async def send_chunks(
    request: web.Request,
    response: web.StreamResponse,
    chunks: AsyncGenerator[bytes],
    activity: str,
    *expected: type[Exception],
) -> None:
    """A failure after the first chunk breaks the connection, so that the client sees that the body is cut off."""
    async with contextlib.aclosing(chunks):
        chunk = await anext(chunks, None)  # before the headers, so that a failure can still be told
        try:
            await response.prepare(request)
            while chunk is not None:
                async with asyncio.timeout(_STALLED_SECONDS):
                    await response.write(chunk)
                chunk = await anext(chunks, None)
            async with asyncio.timeout(_STALLED_SECONDS):  # aiohttp's own wait for the end has no limit
                await response.write_eof()
        except Exception as error:
            if not isinstance(error, (ApiError, OSError, *expected)):
                report(activity, error)
            if request.transport:
                request.transport.abort()
