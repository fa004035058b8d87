"""The log as use cases see it."""

import asyncio
from collections.abc import Callable

from domain.chat.announcer import Announcer
from domain.chat.log.appender import Append, Appender
from domain.chat.log.fold import ChatState
from domain.chat.log.lease import RENEW_SECONDS, WriterLease
from domain.chat.log.projector import Projector
from domain.chat.log.reader import LogReader, Resolved
from domain.chat.log.repair import SWEEP_SECONDS, Repairer
from domain.chat.log.states import ChatStates
from domain.core.background import Background
from storage.chat.records import INTERNAL_KEY, Entry, Kind
from storage.chat.stores import ChatStores
from storage.mongo import new_id


class ChatLog:
    def __init__(
        self,
        stores: ChatStores,
        states: ChatStates,
        reader: LogReader,
        announcer: Announcer,
        background: Background,
    ) -> None:
        self.states = states
        self.reader = reader
        self._background = background
        self._lease = WriterLease(stores.writers)
        self.projector = Projector(stores, states, self._lease, announcer)
        self.appender = Appender(
            stores.log, stores.log_writer, states, reader, self._lease, self.projector, announcer, background
        )
        self._repairer = Repairer(stores.writers, states, self.projector, announcer)

    async def start(self) -> None:
        await self._lease.hold()
        self._background.spawn(self.projector.run())
        self._background.every(RENEW_SECONDS / 2, self.projector.checkpoint)
        self._background.every(RENEW_SECONDS, self._lease.keep)
        self._background.every(SWEEP_SECONDS, self._repairer.sweep)

    async def drain(self) -> None:
        """Leave nothing to repair."""
        await self.appender.drain()
        await self.projector.project_backlog()
        await self.projector.checkpoint()
        await self._lease.release()

    def change(
        self,
        chat_id: str,
        actor_id: str,
        kind: Kind,
        build: Callable[[ChatState, Entry], Resolved | None],
        key: str = "",
    ) -> asyncio.Future[tuple[Resolved | None, ChatState]]:
        """Append an entry that is not a message. Gives the entry, if one was needed, and the state around it."""
        retry_key = chat_id, actor_id, INTERNAL_KEY + (key or new_id())
        return self.appender.submit(Append(retry_key, kind, build, lambda resolved, state: (resolved, state)))
