"""How events reach people's sockets, on any node. The gateway implements these."""

from collections.abc import Collection, Mapping, Sequence
from typing import Protocol

from domain.core.hooks import hook
from domain.core.operations import Event


class Announcer(Protocol):
    def to_user(self, user_id: str, event: Event, payload: object) -> None: ...


class OnlineUsers(Protocol):
    async def maybe_online(self, user_ids: Collection[str]) -> set[str]:
        """Those who have a socket on some node. Without Redis, that could be anyone."""


@hook("question")
async def events_to_replay(user_ids: Collection[str]) -> tuple[Event, Mapping[str, Sequence[object]]]:
    """What waits for each of these people, who have just connected."""
