"""What other subjects can learn of chats, and what chats ask of them."""

from collections.abc import Collection, Mapping, Sequence

from domain.calls.wire import CallState
from domain.core.hooks import hook
from storage.chat.members import Member
from storage.chat.records import Entry


@hook("step")
async def entries_projected(entries: Sequence[Entry]) -> None:
    """Fired at least once for each entry of the log, before its chat's head moves past it."""


@hook("step")
async def chats_read(marks: Mapping[Member, int]) -> None:
    """Each of these people has read the chat up to that seq."""


@hook("step")
async def mute_changed(user_id: str) -> None:
    """They have muted or unmuted a chat."""


@hook("signal")
def turn_wanted(chat_id: str, losses: int) -> None:
    """Another node asks to append to the chat, after it has lost that many races in a row."""


@hook("signal")
def turn_taken(chat_id: str) -> None:
    """Another node has appended to the chat."""


@hook("question")
async def unread_notifications(user_id: str) -> int:
    """For `sync`."""


@hook("question")
async def live_calls(user_id: str, chat_ids: Collection[str]) -> list[CallState]:
    """For `sync`: those that they take part in, then those that they could join in these chats."""
