"""Bodies that arrive or leave in chunks, and how long they may pause."""

import asyncio
import contextlib
from collections.abc import AsyncGenerator

from aiohttp import web
from aiohttp.http import HttpProcessingError

from domain.core.background import report
from domain.core.errors import ApiError
from domain.core.settings import Timings

TIMINGS = web.AppKey("timings", Timings)
CHUNK_BYTES = 512 * 1024
BODY_FAULTS = OSError, HttpProcessingError, web.RequestPayloadError


def upload_timeout(request: web.Request) -> asyncio.Timeout:
    """For one read of a long body."""
    return asyncio.timeout(request.app[TIMINGS].upload_pause)


def cut_short(request: web.Request) -> ApiError:
    seconds = request.app[TIMINGS].upload_pause
    return ApiError("invalid", f"The body was cut short, badly encoded, or paused for over {seconds:g} s.", "file")


async def send_chunks(
    request: web.Request,
    response: web.StreamResponse,
    chunks: AsyncGenerator[bytes],
    activity: str,
    *expected: type[Exception],
) -> None:
    """A failure after the first chunk breaks the connection, so that the client sees that the body is cut off."""
    seconds = request.app[TIMINGS].download_pause
    async with contextlib.aclosing(chunks):
        chunk = await anext(chunks, None)  # before the headers, so that a failure can still be told
        try:
            await response.prepare(request)
            while chunk is not None:
                async with asyncio.timeout(seconds):
                    await response.write(chunk)
                chunk = await anext(chunks, None)
            async with asyncio.timeout(seconds):  # aiohttp's own wait for the end has no limit
                await response.write_eof()
        except Exception as error:
            if not isinstance(error, (ApiError, OSError, *expected)):
                report(activity, error)
            if request.transport:
                request.transport.abort()
