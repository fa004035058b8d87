"""Sends `chat.state` to those on this node whose counts or preview a deletion, or an edit of mentions, changed."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass

from domain.chat.log.states import ChatStates, View
from domain.chat.presenter import ChatPresenter
from domain.chat.wire import CHAT_STATE
from domain.core.background import Background, report
from domain.core.batches import in_batches
from gateway.directory import Directory
from gateway.frames import event_frame
from gateway.hooks import unread_changed
from storage.batching import Batcher

_COALESCE_SECONDS = 0.05
_READERS_PER_READ = 500


def _is_affected(view: View, seq: int) -> bool:
    return view.member.may_see(seq) and seq > min(view.read_seq, view.state.head.last_message_seq)


@dataclass
class UnreadChanges:
    _directory: Directory
    _states: ChatStates
    _presenter: ChatPresenter
    _background: Background

    def __post_init__(self) -> None:
        self._newest_changed: dict[str, int] = {}
        self._rounds = Batcher(self._send_all, self._background.spawn)

    @unread_changed.handler
    def note(self, chat_id: str, seq: int) -> None:
        self._newest_changed[chat_id] = max(seq, self._newest_changed.get(chat_id, 0))
        self._rounds.ask()

    async def _send_all(self, _: set[str]) -> None:
        await asyncio.sleep(_COALESCE_SECONDS)
        due, self._newest_changed = self._newest_changed, {}
        for chat_id, seq in due.items():
            route = self._directory.routes.get(chat_id)
            readers = list(route.readers) if route else []
            try:
                for some in in_batches(readers, _READERS_PER_READ):
                    await self._send(chat_id, seq, some)
            except Exception as error:
                report("announcing unread counts", error)
                self._directory.resync(readers)

    async def _send(self, chat_id: str, seq: int, user_ids: Sequence[str]) -> None:
        views = [view for view in await self._states.views(user_ids, [chat_id]) if _is_affected(view, seq)]
        for view, chat in zip(views, await self._presenter.chats(views), strict=True):
            person = self._directory.people.get(view.row.user_id)
            if person and chat_id in person.chats:
                person.send(event_frame(CHAT_STATE, chat))
