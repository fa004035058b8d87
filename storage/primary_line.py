"""One connection to MongoDB's primary, kept for the chat log's inserts or for quick reads.

The driver finds the primary, connects and authenticates. Its work for each command (selecting a
server, a session, two tasks to await the reply) was a third of an idle message's latency, so the
command is framed here instead. This is the only module that uses the pinned driver's internals.
"""

import asyncio
import contextlib
import struct
from typing import Any

import bson
import pymongo
from pymongo.errors import AutoReconnect, OperationFailure, ProtocolError

from storage.mongo import COMMAND_SECONDS, Document, Mongo

_OP_MSG = 2013
_HEADER = struct.Struct("<iiiiIB")  # length, request id, reply-to, opcode; then flags and the body's section kind
_BEFORE_REPLY_BODY = 5


class PrimaryLine:
    """For one command at a time. It never retries: after any failure the outcome is unknown."""

    def __init__(self, mongo: Mongo) -> None:
        self._mongo = mongo
        self._common = {"maxTimeMS": COMMAND_SECONDS * 1000, "$db": mongo.db.name}
        self._checkout = contextlib.AsyncExitStack()
        self._connection: Any = None
        self._request_id = 0

    async def write(self, command: Document) -> Document:
        return await self._run(command | {"writeConcern": {"w": "majority", "j": True}})

    async def read(self, command: Document) -> Document:
        """With no read preference, a member that has stepped down refuses it."""
        return await self._run(command | {"readConcern": {"level": "majority"}})

    async def _run(self, command: Document) -> Document:
        body = bson.encode(command | self._common)
        if self._connection is None or self._connection.conn_closed():
            await self._connect()
        self._request_id = self._request_id % 2**30 + 1
        protocol = self._connection.conn.get_conn
        try:
            async with asyncio.timeout(COMMAND_SECONDS):
                await protocol.write(_HEADER.pack(_HEADER.size + len(body), self._request_id, 0, _OP_MSG, 0, 0) + body)
                data, _ = await protocol.read(self._request_id, self._connection.max_message_size)
            size = int.from_bytes(data[_BEFORE_REPLY_BODY : _BEFORE_REPLY_BODY + 4], "little")
            reply: Document = bson.decode(
                data[_BEFORE_REPLY_BODY : _BEFORE_REPLY_BODY + size], self._mongo.db.codec_options
            )
            if not reply["ok"]:
                raise OperationFailure(reply.get("errmsg", ""), reply.get("code"), reply)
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

    async def _connect(self) -> None:
        await self.close()
        with pymongo.timeout(COMMAND_SECONDS):
            checkout = await self._mongo.client._conn_for_writes(None, "insert")
            self._connection = await self._checkout.enter_async_context(checkout)
