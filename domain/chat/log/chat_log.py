"""The log as use cases see it."""

from collections.abc import Callable
from dataclasses import dataclass

from domain.chat.log.appender import Append, Appender, E
from domain.chat.log.chat_state import ChatState
from domain.chat.log.projector import Projector
from domain.chat.log.reader import LogReader
from domain.chat.log.states import ChatStates
from domain.chat.resolved import Resolved
from domain.core.background import Background
from domain.core.cards import UserCard
from domain.core.hooks import first
from domain.core.lifecycle import node_started, node_stopped, node_stopping
from storage.chat.log import LogWriter
from storage.chat.records import INTERNAL_KEY, SettingsEntry
from storage.mongo import new_id

_CHECKPOINT_SECONDS = 0.5

Fill = Callable[[ChatState, SettingsEntry], None]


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

    @first
    @node_stopping.handler
    async def drain(self) -> None:
        """Leave nothing to repair."""
        await self.appender.drain()
        await self.projector.project_backlog()
        await self.projector.checkpoint()

    @node_stopped.handler
    async def close(self) -> None:
        await self._log_writer.close()

    async def change(
        self,
        chat_id: str,
        actor_id: str,
        kind: type[E],
        build: Callable[[ChatState, E], Resolved | None],
        key: str = "",
        *,
        project: bool = False,
    ) -> tuple[Resolved | None, ChatState]:
        """Append an entry that is not a message. Gives the entry, if one was needed, and the state around it.

        With `project` it answers only once stored rows, and the handlers of `entries_projected`, have caught up.
        """
        retry_key = chat_id, actor_id, INTERNAL_KEY + (key or new_id())
        resolved, state = await self.appender.submit(Append(retry_key, kind, build, lambda *outcome: outcome))
        if project:
            await self.project(state)
        return resolved, state

    async def change_settings(
        self, chat_id: str, actor: UserCard, fill: Fill, key: str = "", *, project: bool = False
    ) -> Resolved | None:
        """As `change`. The entry is needed if `fill` gives it fields of the head to set, or a system message."""

        def build(state: ChatState, entry: SettingsEntry) -> Resolved | None:
            fill(state, entry)
            return Resolved(entry, None, None, {actor.user_id: actor}) if entry.head or entry.system else None

        return (await self.change(chat_id, actor.user_id, SettingsEntry, build, key, project=project))[0]

    async def project(self, *states: ChatState) -> None:
        await self.projector.project({state.head.id: state.head.seq for state in states})
