"""The log as use cases see it."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass

from domain.chat.log.appender import Append, Appender, E
from domain.chat.log.fold import ChatState
from domain.chat.log.projector import Projector
from domain.chat.log.reader import LogReader
from domain.chat.log.states import ChatStates
from domain.chat.resolved import Resolved
from domain.core.background import Background
from domain.core.lifecycle import node_started, node_stopped, node_stopping
from storage.chat.log import LogWriter
from storage.chat.records import INTERNAL_KEY
from storage.mongo import new_id

_CHECKPOINT_SECONDS = 0.5


@dataclass
class ChatLog:
    states: ChatStates
    reader: LogReader
    projector: Projector
    appender: Appender
    _log_writer: LogWriter
    _background: Background

    @node_started.handler
    async def start(self) -> None:
        self._background.spawn(self.projector.run())
        self._background.every(_CHECKPOINT_SECONDS, self.projector.checkpoint)

    @node_stopping.handler
    async def drain(self) -> None:
        """Leave nothing to repair."""
        await self.appender.drain()
        await self.projector.project_backlog()
        await self.projector.checkpoint()

    @node_stopped.handler
    async def close(self) -> None:
        await self._log_writer.close()

    def change(
        self,
        chat_id: str,
        actor_id: str,
        kind: type[E],
        build: Callable[[ChatState, E], Resolved | None],
        key: str = "",
    ) -> asyncio.Future[tuple[Resolved | None, ChatState]]:
        """Append an entry that is not a message. Gives the entry, if one was needed, and the state around it."""
        retry_key = chat_id, actor_id, INTERNAL_KEY + (key or new_id())
        return self.appender.submit(Append(retry_key, kind, build, lambda resolved, state: (resolved, state)))
