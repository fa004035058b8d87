"""Connections to MongoDB's primary that are kept, and spoken on directly.

The driver finds the primary, connects and authenticates. Its work for each command (selecting a
server, a session, two tasks to await the reply) was a third of an idle message's latency, so the
command is framed here instead. This is the only module that uses the pinned driver's internals.
"""

import asyncio
import contextlib
import struct
import time
from typing import Any

import bson
import pymongo
from pymongo import _csot
from pymongo.asynchronous.database import AsyncDatabase
from pymongo.errors import AutoReconnect, DocumentTooLarge, OperationFailure, ProtocolError, WriteConcernError

from storage.errors import OUTAGE_CODES

Document = dict[str, Any]

# Long enough for a busy disk, short enough that callers hear `unavailable` within seconds.
COMMAND_SECONDS = 4
READING = {"readConcern": {"level": "majority"}}  # with no read preference, a member that has stepped down refuses it
WRITING = {"writeConcern": {"w": "majority", "j": True}}

_MAX_SHARED_LINES = 24
_RETRY_WITHIN_SECONDS = 1  # a slower failure is an outage, and is not waited out twice
_MAX_COMMAND_BYTES = 16 * 2**20
_OP_MSG = 2013
_HEADER = struct.Struct("<iiiiIB")  # length, request id, reply-to, opcode; then flags and the body's section kind
_BEFORE_REPLY_BODY = 5


def _check(reply: Document) -> None:
    if not reply["ok"]:
        raise OperationFailure(reply.get("errmsg", ""), reply.get("code"), reply)
    # A write-concern error can come beside a duplicate key; what was stored may then yet be rolled back.
    outages = (failure for failure in reply.get("writeErrors", ()) if failure["code"] in OUTAGE_CODES)
    if doubt := reply.get("writeConcernError") or next(outages, None):
        raise WriteConcernError(doubt.get("errmsg", ""), doubt.get("code"))


class PrimaryLine:
    """For one command at a time. It never retries: after any failure the outcome is unknown."""

    def __init__(self, db: AsyncDatabase[Document]) -> None:
        self._db = db
        self._common = {"maxTimeMS": COMMAND_SECONDS * 1000, "$db": db.name}
        self._checkout = contextlib.AsyncExitStack()
        self._connection: Any = None
        self._request_id = 0

    async def run(self, command: Document) -> Document:
        body = bson.encode(command | self._common)
        if len(body) > _MAX_COMMAND_BYTES:
            raise DocumentTooLarge("a line does not split a command")
        if not self._leads_to_primary():
            await self._connect()
        self._request_id = self._request_id % 2**30 + 1
        protocol = self._connection.conn.get_conn
        try:
            async with asyncio.timeout(COMMAND_SECONDS):
                await protocol.write(_HEADER.pack(_HEADER.size + len(body), self._request_id, 0, _OP_MSG, 0, 0) + body)
                data, _ = await protocol.read(self._request_id, self._connection.max_message_size)
            size = int.from_bytes(data[_BEFORE_REPLY_BODY : _BEFORE_REPLY_BODY + 4], "little")
            reply: Document = bson.decode(data[_BEFORE_REPLY_BODY : _BEFORE_REPLY_BODY + size], self._db.codec_options)
            _check(reply)
        except BaseException as error:
            await self.close()
            if isinstance(error, OSError | ProtocolError):
                raise AutoReconnect("the primary did not answer") from error
            raise
        return reply

    async def close(self) -> None:
        """The next command finds the primary afresh."""
        if self._connection:
            connection, self._connection = self._connection, None
            await connection.close_conn(None)  # a reply may still be on its way
            await self._checkout.aclose()

    def _leads_to_primary(self) -> bool:
        """As far as the driver's monitors know. A primary that has hung leaves its connections open."""
        if self._connection is None or self._connection.conn_closed():
            return False
        server = self._db.client.topology_description.server_descriptions().get(self._connection.address)
        return server is not None and server.is_writable

    async def _connect(self) -> None:
        await self.close()
        with pymongo.timeout(COMMAND_SECONDS):
            checkout = await self._db.client._conn_for_writes(None, "insert")
            self._connection = await self._checkout.enter_async_context(checkout)


class SharedLines:
    """For commands that are safe to repeat. Only as many lines connect as are ever needed at once."""

    def __init__(self, db: AsyncDatabase[Document]) -> None:
        self._lines = [PrimaryLine(db) for _ in range(_MAX_SHARED_LINES)]
        self._idle = list(self._lines)

    async def attempt(self, command: Document) -> Document | None:
        """None leaves it to the driver: with all lines busy, under a caller's own deadline, or after a failure."""
        if not self._idle or _csot.get_timeout() is not None:
            return None
        line, started = self._idle.pop(), time.monotonic()
        try:
            return await line.run(command)
        except DocumentTooLarge:
            return None
        except (AutoReconnect, OperationFailure):
            if time.monotonic() - started > _RETRY_WITHIN_SECONDS:
                raise
            return None
        finally:
            self._idle.append(line)

    async def close(self) -> None:
        for line in self._lines:
            await line.close()
