"""How chats reach devices. The gateway implements it."""

from collections.abc import Collection, Sequence
from typing import Protocol

from domain.chat.resolved import Resolved
from domain.core.announcer import Announcer
from domain.core.operations import Event


class ChatAnnouncer(Announcer, Protocol):
    def entries(self, chat_id: str, stored: Sequence[Resolved], *, more_follow: bool) -> None:
        """Consecutive entries that this process has just stored."""

    def reached(self, chat_id: str, seq: int) -> None:
        """The log goes up to `seq`, and those entries may not have been announced."""

    def joined(self, chat_id: str, seq: int, user_ids: Collection[str]) -> None:
        """The entry at `seq` added these people, and may not have been announced."""

    def to_chat(self, chat_id: str, seq: int, event: Event, payload: object, except_user: str = "") -> None:
        """To the members, on each node only once it knows who they are at `seq`."""

    def ask_turn(self, chat_id: str, losses: int) -> None:
        """Ask other nodes to let this one append, after it has lost that many races in a row."""

    async def flush(self) -> bool:
        """Whether the other nodes have been sent everything announced so far."""
