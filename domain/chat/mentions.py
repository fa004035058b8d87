"""Whom a message mentions, as it is sent and as it is edited. Pure.

A mention is unread until its person has read past its place in the log. That is the message, or the edit that added it.
"""

from collections.abc import Iterable
from typing import Annotated

from msgspec import Meta

from domain.chat.log.chat_state import ChatState
from domain.core.errors import ApiError
from domain.core.operations import Id
from domain.core.text.entities import mentioned_at
from storage.chat.records import EditEntry, MessageEntry

MAX_MENTIONS = 100
MAX_CHANGED_MENTIONS = 300  # people whom a message's edits have added or dropped, all of whom it remembers

MentionIds = Annotated[list[Id], Meta(max_length=MAX_MENTIONS)]


def mentionable(state: ChatState, message: MessageEntry, user_ids: Iterable[str]) -> list[str]:
    """Someone who has just left is no reason to lose the message."""
    members = ((user_id, state.members.get(user_id)) for user_id in dict.fromkeys(user_ids))
    allowed = [id for id, member in members if member and member.may_see(message.seq) and id != message.sender_id]
    return allowed[:MAX_MENTIONS]


def still_named(message: MessageEntry, edit: EditEntry) -> list[str]:
    """Its mentions, but for those whose @name the edit takes out of the text."""
    taken_out = set(mentioned_at(message.spans or ())).difference(mentioned_at(edit.spans or ()))
    return [user_id for user_id in message.mention_ids or () if user_id not in taken_out]


def fill_mentions(state: ChatState, message: MessageEntry, edit: EditEntry, wanted: list[str]) -> bool:
    """False if they stay as they are. Whoever is dropped and added again keeps their place, and is told once."""
    before = message.mention_ids or []
    kept = [user_id for user_id in before if user_id in wanted]
    after = list(dict.fromkeys(kept + mentionable(state, message, wanted)))[:MAX_MENTIONS]
    if after == before:
        return False
    dropped = {user_id: message.mention_seq(user_id) for user_id in before if user_id not in after}
    places = (message.mention_seqs or {}) | dropped
    edit.mention_ids = [user_id for user_id in after[len(kept) :] if user_id not in places] or None
    edit.mentioned, edit.mention_seqs = after, places | dict.fromkeys(edit.mention_ids or (), edit.seq)
    edit.newest_lost_seq = max(dropped.values(), default=0)
    if len(edit.mention_seqs) > MAX_CHANGED_MENTIONS:
        problem = f"A message's edits may add or drop the mentions of at most {MAX_CHANGED_MENTIONS} people."
        raise ApiError("conflict", problem, "mention_ids")
    return True
