"""The server's events, with each chat's entries made complete and ordered."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator
from typing import Self, TypedDict, cast

from .errors import HubbubError, backoff
from .link import Link
from .operations import Operations
from .types import ChatEntry, Event, Message, Synced, SyncedChat


class Checkpoint(TypedDict):
    """Plain JSON: how far each chat's entries have been handed out."""

    epoch: str
    positions: dict[str, int]


class Stream:
    """Yields `(name, payload)`: each `chat.entry` once and in order, across reconnects, and other events live.

    Where the server cannot replay a chat (it is over 10,000 entries behind, or the database was restored), that chat
    goes on from its present end, and is named in `reset_chat_ids`.
    """

    def __init__(self, client: Operations, checkpoint: Checkpoint | None) -> None:
        self.user_id = ""
        self.reset_chat_ids: set[str] = set()
        self._client = client
        self._epoch = checkpoint["epoch"] if checkpoint else None
        self._positions = dict(checkpoint["positions"]) if checkpoint else {}
        self._fetched: deque[ChatEntry] = deque()
        self._behind: set[str] = set()
        self._wants_all = True

    async def __aenter__(self) -> Self:
        """Whatever is sent after this returns will be heard."""
        self.user_id = (await self._client.user_get(user_id="me"))["user_id"]
        await self._sync()
        self._link = Link(self._client)
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self._link.close()

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Event:
        while True:
            if self._fetched:
                entry = self._fetched.popleft()
            elif self._wants_all or self._behind:
                await self._sync()
                continue
            else:
                event = cast(Event, await self._link.next_event())
                if event[0] == "resync":
                    self._wants_all = True
                    continue
                if event[0] != "chat.entry":
                    return event
                entry = event[1]
            if self._is_next(entry):
                return "chat.entry", entry

    async def messages(self) -> AsyncIterator[Message]:
        """The new messages of others."""
        async for event in self:
            if event[0] == "chat.entry" and event[1]["kind"] == "message":
                message = event[1]["message"]
                if message["sender"]["user_id"] != self.user_id and not message["deleted_at"]:
                    yield message

    @property
    def checkpoint(self) -> Checkpoint:
        """Store it after handling an entry, and pass it to `listen` to go on from there."""
        return {"epoch": self._epoch or "", "positions": dict(self._positions)}

    def _is_next(self, entry: ChatEntry) -> bool:
        """Advances the position if so."""
        chat_id, position = entry["chat_id"], self._positions.get(entry["chat_id"])
        if position is None or entry["seq"] > position + 1:
            self._behind.add(chat_id)
        elif entry["seq"] == position + 1:
            self._positions[chat_id] = entry["seq"]
            return True
        return False

    async def _sync(self) -> None:
        """Changes nothing until every page has come, so that it may be cancelled."""
        only = not self._wants_all
        chats = {chat_id: self._positions.get(chat_id, 0) for chat_id in self._behind} if only else self._positions
        pages = [await self._page(chats, only, None)]
        while pages[-1]["has_more"]:
            pages.append(await self._page(chats, only, pages[-1]["next_cursor"]))
        self._behind, self._wants_all = set(), only and pages[0]["epoch"] != self._epoch
        if self._wants_all:
            return
        for page in pages:
            for chat_id in page["left_chat_ids"]:
                self._positions.pop(chat_id, None)
            for synced in page["chats"]:
                self._take(synced, is_restored=page["epoch"] != self._epoch)
        self._epoch = pages[0]["epoch"]

    def _take(self, synced: SyncedChat, *, is_restored: bool) -> None:
        chat = synced["chat"]
        chat_id, joined_after = chat["chat_id"], chat["joined_seq"] - 1
        position = self._positions.get(chat_id, 0)
        # The server resets for the gap before a joining, in which this stream had nothing to miss.
        has_gap = position < joined_after and (position > 0 or chat["first_seq"] <= joined_after)
        is_rejoined = not is_restored and has_gap
        if self._epoch is None:
            position = chat["head_seq"]
        elif synced["reset"] and not is_rejoined:
            position = chat["head_seq"]
            self.reset_chat_ids.add(chat_id)
        self._positions[chat_id] = position = max(position, joined_after)
        self._fetched += synced["entries"]
        if position + len(synced["entries"]) < chat["head_seq"]:
            self._behind.add(chat_id)

    async def _page(self, chats: dict[str, int], only: bool, cursor: str | None) -> Synced:
        failures = 0
        while True:
            try:
                return await self._client.sync(chats=chats, only=only, epoch=self._epoch, cursor=cursor)
            except HubbubError as error:
                if not error.transient:
                    raise
                await asyncio.sleep(backoff(failures, error))
                failures += 1
