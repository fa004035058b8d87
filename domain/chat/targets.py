"""A message that a new entry is about. It is read ahead of the append, and brought up to date inside it."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

from domain.chat import permissions
from domain.chat.kinds import revised
from domain.chat.log.chat_log import ChatLog
from domain.chat.log.chat_state import ChatState
from domain.chat.log.states import View
from domain.chat.render import render_message
from domain.chat.resolved import Resolved
from domain.chat.wire import Message
from domain.core import clock
from domain.core.cards import SYSTEM, Cards
from domain.core.errors import ApiError, unavailable
from storage.chat.log import LogStore
from storage.chat.records import EditEntry, Entry, MessageChange, MessageEntry, SystemEntry, seq_in

T = TypeVar("T")

_ATTEMPTS = 20


class StaleReadError(Exception):
    """What was read ahead of an append can no longer be brought up to date from memory."""


def no_such_message(field: str = "message_id") -> ApiError:
    return ApiError("not_found", "This chat has no such message that you can see.", field)


async def until_fresh(attempt: Callable[[], Awaitable[T]]) -> T:
    for _ in range(_ATTEMPTS):
        try:
            return await attempt()
        except StaleReadError:
            continue
    raise unavailable("The chat is changing too fast")


class Target(NamedTuple):
    read_at: ChatState
    row: MessageEntry
    quoted: MessageEntry | None
    cards: Cards
    viewer_id: str | None = None  # who must be able to see it, unless the server makes the change

    def up_to_date(self, row: MessageEntry, state: ChatState) -> MessageEntry:
        read_at_seq = self.read_at.head.seq
        since = (change for change in state.changes.get(row.seq, ()) if change.seq > max(read_at_seq, row.updated_seq))
        is_text_lost = any(isinstance(change, EditEntry) and change.text is None for change in since)
        if state.changes_floor > read_at_seq or is_text_lost:
            raise StaleReadError
        return state.current(row)

    def as_of(self, state: ChatState) -> MessageEntry:
        if self.viewer_id and not permissions.member(state, self.viewer_id).may_see(self.row.seq):
            raise no_such_message()
        return self.up_to_date(self.row, state)

    def existing(self, state: ChatState, change: Entry) -> MessageEntry:
        message = self.as_of(state)
        if message.is_gone(change.created_at):
            raise ApiError("conflict", "This message has been deleted.", "message_id")
        return message

    def changed_by(self, change: MessageChange, state: ChatState) -> Resolved:
        """Finish a change entry for this message."""
        change.target_seq = self.row.seq
        quoted = self.up_to_date(self.quoted, state) if self.quoted else None
        return Resolved(change, revised(self.as_of(state), change), quoted, self.cards)

    def render(self, change: Resolved | None, state: ChatState) -> Message:
        """The message after an append, which may have found nothing to change."""
        latest = change or Resolved(self.row, self.as_of(state), self.quoted, self.cards)
        first_seq = self.read_at.members[self.viewer_id].first_visible_seq if self.viewer_id else 1
        return render_message(latest, first_seq, clock.now())


@dataclass
class Targets:
    _log_store: LogStore
    _log: ChatLog

    async def read_row(self, view: View, message_id: str, field: str = "message_id") -> Entry:
        """A row of history that the viewer may see."""
        seq = seq_in(view.row.chat_id, message_id)
        if seq and seq <= view.state.head.seq and view.member.may_see(seq):
            (row,) = await self._log_store.at([(view.row.chat_id, seq)])
            if isinstance(row, MessageEntry) or (isinstance(row, SystemEntry) and row.system):
                return row
        raise no_such_message(field)

    async def read_target(self, user_id: str, chat_id: str, message_id: str, field: str = "message_id") -> Target:
        target = await self.read_in(await self._log.states.view(user_id, chat_id), message_id, field)
        if target.row.sender_id == SYSTEM.user_id:
            raise ApiError("invalid", "This is a system message, which nobody sent.", field)
        return target._replace(viewer_id=user_id)

    async def read_in(self, view: View, message_id: str, field: str = "message_id") -> Target:
        """The back end's messages too, if they notified."""
        row, states = await self.read_row(view, message_id, field), {view.row.chat_id: view.state}
        (resolved,), cards = await self._log.reader.resolve([row], states, [view.row.user_id])
        if resolved.message is None:
            raise ApiError("invalid", "This is a system message that only stands in the history.", field)
        return Target(view.state, resolved.message, resolved.quoted, cards)
