"""Clients that keep sending through a fault, and the audit of what they were promised."""

import asyncio
import itertools

import aiohttp

from harness.waiting import until
from tests.support.clients import RefusedError

_FIELDS = {"_id": 0, "seq": 1, "kind": 1, "client_id": 1, "sender_id": 1}


class Sender:
    """Sends numbered messages three at a time, resending in order from the first that fails, on any node."""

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
            keys = [f"m{len(self.acknowledged) + offset}" for offset in range(3)]
            while keys := keys[await self._attempt(keys) :]:
                self.retries += 1
            await asyncio.sleep(self._pause * 3)

    async def _attempt(self, keys):
        """How many of them, from the first, were acknowledged."""
        try:
            self._socket = self._socket or await self.api.via(next(self._servers)).connect()
            sends = [self._socket.send(self.chat, key, client_id=key) for key in keys]
            outcomes = await asyncio.gather(*sends, return_exceptions=True)
        except (RefusedError, aiohttp.ClientError, ConnectionError) as error:
            outcomes = [error]
        stored = list(itertools.takewhile(lambda outcome: isinstance(outcome, dict), outcomes))
        self.acknowledged += stored
        for failure in outcomes[len(stored) :][:1]:
            if isinstance(failure, RefusedError):
                assert failure.code == "unavailable"
                await asyncio.sleep(failure.error["retry_after"])
            else:
                assert isinstance(failure, aiohttp.ClientError | ConnectionError)
                self._socket = None
                await asyncio.sleep(0.1)
        return len(stored)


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
