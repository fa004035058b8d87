"""Shows a stored entry to someone who joined at `first_seq`. Pure: history, `sync` and live events share it."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any, cast

import msgspec
from msgspec import UNSET

from domain.chat.log.fold import is_gone
from domain.chat.log.reader import MAX_NAMED_USERS, Resolved
from domain.chat.wire import ChatChanges, ChatEntry, Message, MessageType, Quote, SystemEvent, SystemEventName
from domain.core.cards import UserCard
from domain.media.wire import attachment_of
from storage.chat.records import Entry, entry_id


def seqs_shown(resolved: Resolved) -> list[int]:
    """The entry and all that it refers to, in order. Two members who can see the same of these are shown the same."""
    seqs = [row.seq for row in (resolved.quoted, resolved.message, resolved.entry) if row]
    if resolved.entry.head:
        seqs = sorted([*seqs, *resolved.entry.head.get("pinned_seqs", ())])
    return seqs


def pinned_ids(chat_id: str, pinned_seqs: Iterable[int], first_seq: int) -> list[str]:
    return [entry_id(chat_id, seq) for seq in pinned_seqs if seq >= first_seq]


def type_of(message: Entry) -> MessageType:
    return message.attachments[0].type if message.attachments else "text"


def render_message(resolved: Resolved, first_seq: int, now: datetime) -> Message:
    row, quoted, cards = resolved.message, resolved.quoted, resolved.cards
    if row is None:
        return _system_message(resolved)
    message = Message(
        row.id,
        row.chat_id,
        row.seq,
        row.updated_seq or row.seq,
        row.client_id,
        cards[row.sender_id],
        "text",
        None,
        [],
        {},
        None,
        row.created_at,
        None,
        None,
        expires_at=row.expires_at,
    )
    if row.gone_at and is_gone(row, now):
        message.deleted_at = min(filter(None, (row.deleted_at, row.expires_at)))
        return message
    message.text, message.edited_at, message.mention_ids = row.text, row.edited_at, row.mention_ids
    if row.reactions:
        message.reactions = row.reactions
    if row.attachments:
        message.message_type, message.attachments = type_of(row), [attachment_of(each) for each in row.attachments]
    if row.story_id:
        message.story_id = row.story_id
    if row.custom:
        message.custom = msgspec.json.decode(row.custom)
    if row.forwarded_from_id:
        message.forwarded_from = cards[row.forwarded_from_id]
    if quoted and quoted.seq >= first_seq:
        message.reply_to = Quote(quoted.id, cards[quoted.sender_id], None, "text")
        if not is_gone(quoted, now):
            message.reply_to.text, message.reply_to.message_type = quoted.text, type_of(quoted)
    return message


def render_entry(resolved: Resolved, first_seq: int, now: datetime) -> ChatEntry:
    entry, cards = resolved.entry, resolved.cards
    if entry.kind == "message":
        message = render_message(resolved, first_seq, now)
        return ChatEntry(chat_id=entry.chat_id, seq=entry.seq, kind="message", message=message)
    only_closes = entry.head and entry.head.keys() == {"closed_by"}  # or reopens: the other is not told
    if only_closes or (resolved.message and resolved.message.seq < first_seq):
        return ChatEntry(chat_id=entry.chat_id, seq=entry.seq, kind="skip")
    shown = ChatEntry(
        chat_id=entry.chat_id, seq=entry.seq, kind=entry.kind, actor=cards[entry.sender_id], **_changes(entry)
    )
    if shown.blocked is not UNSET:
        shown.actor = UNSET
    if resolved.message:
        shown.message = render_message(resolved, first_seq, now)
    if entry.kind == "reaction":
        shown.emoji = None if shown.message and shown.message.deleted_at else entry.emoji
    if entry.kind == "members":
        shown.added, shown.removed = _cards(resolved, entry.added), _cards(resolved, entry.removed)
        shown.added_count = len(entry.added or ())
    if entry.head and "pinned_seqs" in entry.head:
        shown.pinned_message_ids = pinned_ids(entry.chat_id, entry.head["pinned_seqs"], first_seq)
    if entry.system:
        shown.system = _system_message(resolved)
    return shown


def _changes(entry: Entry) -> dict[str, Any]:
    changes = {name: value for name, value in (entry.head or {}).items() if name in ChatChanges.__struct_fields__}
    return changes | ({"roles": entry.roles} if entry.roles else {})


def _cards(resolved: Resolved, user_ids: list[str] | None) -> list[UserCard]:
    return [resolved.cards[user_id] for user_id in (user_ids or [])[:MAX_NAMED_USERS]]


def _system_message(resolved: Resolved) -> Message:
    entry = resolved.entry
    users = _cards(resolved, entry.added or entry.removed or list(entry.roles or ()))
    return Message(
        message_id=entry.id,
        chat_id=entry.chat_id,
        seq=entry.seq,
        updated_seq=entry.seq,
        client_id=None,
        sender=resolved.cards[entry.sender_id],
        message_type="system",
        text=entry.text,
        attachments=[],
        reactions={},
        reply_to=None,
        created_at=entry.created_at,
        edited_at=None,
        deleted_at=None,
        system_event=SystemEvent(
            event=cast(SystemEventName, entry.system), users=users, call=entry.call, **_changes(entry)
        ),
    )
