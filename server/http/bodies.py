"""Unpacks a compressed body only as far as its handler reads it.

aiohttp would unpack it as it arrives, and after a refusal all the rest, without giving other requests a turn.
This builds on its internals: a `StreamReader` calls `_wait` whenever it has run dry.
"""

import asyncio
import weakref
from typing import Any

from aiohttp import StreamReader
from aiohttp.base_protocol import BaseProtocol
from aiohttp.http import RawRequestMessage
from aiohttp.http_parser import DeflateBuffer

_STEP_BYTES = 64 * 1024


class _NoConnection(BaseProtocol):
    def pause_reading(self) -> None:
        """Only the packed stream pauses and resumes the real one."""


class _Unpacked(StreamReader):
    def __init__(self, packed: StreamReader, encoding: str) -> None:
        super().__init__(_NoConnection(asyncio.get_running_loop()), _STEP_BYTES)
        self._packed = packed
        self._encoding = encoding
        self._unpacker: DeflateBuffer | None = None
        self._has_more = False  # of what the unpacker has already been given

    def set_exception(self, *causes: Any, **named: Any) -> None:
        """A lost connection must wake a reader that waits for packed bytes."""
        self._packed.set_exception(*causes, **named)

    async def _wait(self, func_name: str) -> None:
        await asyncio.sleep(0)
        chunk = b"" if self._has_more else await self._packed.read(_STEP_BYTES)
        # Made here, so that an unknown encoding is the reader's error; weakly, since cycles are collected rarely.
        self._unpacker = self._unpacker or DeflateBuffer(weakref.proxy(self), self._encoding, _STEP_BYTES)
        if chunk or self._has_more:
            self._has_more = self._unpacker.feed_data(chunk, len(chunk))
        else:
            self._unpacker.feed_eof()


def unpacked(message: RawRequestMessage, body: StreamReader) -> StreamReader:
    return _Unpacked(body, message.compression) if message.compression and not body.at_eof() else body
