"""Clients that keep sending through a fault, and the audit of what they were promised."""

import asyncio
import itertools

import aiohttp

from tests.support.clients import RefusedError
from tests.support.waiting import until

_FIELDS = {"_id": 0, "seq": 1, "kind": 1, "client_id": 1, "sender_id": 1}


class Sender:
    """Sends numbered messages one at a time, retrying each under its key, on whichever node answers."""

    def __init__(self, api, chat, servers, pause=0.02):
        self.api, self.chat, self.acknowledged, self.retries = api.via(checked=False), chat, [], 0
        self._servers, self._pause, self._socket, self._stopping = itertools.cycle(servers), pause, None, False
        self._task = asyncio.create_task(self._run())
        api.world.sockets.append(self)

    async def finish(self):
        self._stopping = True
        await asyncio.wait_for(self._task, 60)

    async def close(self):
        self._task.cancel()
        await asyncio.gather(self._task, return_exceptions=True)

    async def _run(self):
        while not self._stopping:
            key = f"m{len(self.acknowledged)}"
            while not (message := await self._attempt(key)):
                self.retries += 1
                await asyncio.sleep(0.1)
            self.acknowledged.append(message)
            await asyncio.sleep(self._pause)

    async def _attempt(self, key):
        try:
            self._socket = self._socket or await self.api.via(next(self._servers)).connect()
            return await self._socket.send(self.chat, key, client_id=key)
        except RefusedError as refused:
            assert refused.code == "unavailable"
        except (aiohttp.ClientError, ConnectionError):
            self._socket = None
        return None


async def progress(senders, messages=5, seconds=60):
    """Wait until every sender has had this many more messages acknowledged."""
    goals = [len(sender.acknowledged) + messages for sender in senders]
    await until(lambda: all(len(s.acknowledged) >= goal for s, goal in zip(senders, goals, strict=True)), seconds)


async def audit(db, senders):
    """In MongoDB itself: no gap, and each acknowledged message once, in order, where it was said to be."""
    await asyncio.gather(*(sender.finish() for sender in senders))
    for chat in {sender.chat for sender in senders}:
        rows = list(db.messages.find({"chat_id": chat}, _FIELDS).sort("seq"))
        assert [row["seq"] for row in rows] == list(range(1, len(rows) + 1))
        for sender in (sender for sender in senders if sender.chat == chat):
            own = [row for row in rows if row["kind"] == "message" and row["sender_id"] == sender.api.id]
            assert [(row["client_id"], row["seq"]) for row in own] == [
                (message["client_id"], message["seq"]) for message in sender.acknowledged
            ]


async def projected(db, chat, seconds=15):
    head = db.messages.count_documents({"chat_id": chat})
    await until(lambda: db.chats.find_one({"_id": chat})["projected_seq"] >= head, seconds)
