"""Shows a stored message to someone whose history starts at `first_visible_seq`. Pure."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any, cast

from domain.chat.resolved import MAX_NAMED_USERS, Resolved
from domain.chat.wire import ChatChanges, Message, MessageType, Quote, SystemEvent, SystemEventName
from domain.core.cards import SYSTEM, Cards, UserCard
from domain.core.custom import shown_custom
from domain.core.text.entities import entities_of, parse
from domain.media.wire import attachment_of
from storage.chat.records import MembersEntry, MessageEntry, SettingsEntry, SystemEntry, entry_id


def pinned_ids(chat_id: str, pinned_seqs: Iterable[int], first_visible_seq: int) -> list[str]:
    return [entry_id(chat_id, seq) for seq in pinned_seqs if seq >= first_visible_seq]


def type_of(message: MessageEntry) -> MessageType:
    if message.attachments:
        return message.attachments[0].type
    return "system" if message.sender_id == SYSTEM.user_id else "text"


def render_message(resolved: Resolved, first_visible_seq: int, now: datetime) -> Message:
    row, quoted, cards = resolved.message, resolved.quoted, resolved.cards
    if row is None:
        assert isinstance(resolved.entry, SystemEntry)
        return system_message(resolved.entry, cards)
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
    if row.sender_id == SYSTEM.user_id:  # a notice that notifies, and so is stored and counted as a message
        message.message_type, message.client_id = "system", None
        message.system_event = SystemEvent(event="notice", users=[])
    if row.gone_at and row.is_gone(now):
        message.deleted_at = min(filter(None, (row.deleted_at, row.expires_at)))
        return message
    message.text, message.edited_at, message.mention_ids = row.text, row.edited_at, row.mention_ids
    if row.spans:
        message.entities = entities_of(row.text, row.spans)
    if row.mention_seqs:
        message.mention_seqs = {id: seq for id in row.mention_seqs if (seq := row.mention_seq(id)) > row.seq} or None
    if row.reactions:
        message.reactions = row.reactions
    if row.attachments:
        message.message_type, message.attachments = type_of(row), [attachment_of(each) for each in row.attachments]
    if row.story_id:
        message.story_id = row.story_id
    if row.custom:
        message.custom = shown_custom(row.custom)
    if row.forwarded_from_id:
        message.forwarded_from = cards[row.forwarded_from_id]
    if quoted and quoted.seq >= first_visible_seq:
        message.reply_to = Quote(quoted.id, cards[quoted.sender_id], None, "text", quoted.expires_at)
        if not quoted.is_gone(now):
            message.reply_to.text, message.reply_to.message_type = quoted.text, type_of(quoted)
    return message


def chat_changes(entry: SystemEntry) -> dict[str, Any]:
    """The fields of `ChatChanges` that it sets."""
    changes = {name: value for name, value in (entry.head or {}).items() if name in ChatChanges.__struct_fields__}
    return changes | ({"roles": entry.roles} if isinstance(entry, MembersEntry) and entry.roles else {})


def named_cards(cards: Cards, user_ids: list[str] | None) -> list[UserCard]:
    return [cards[user_id] for user_id in (user_ids or [])[:MAX_NAMED_USERS]]


def system_message(entry: SystemEntry, cards: Cards) -> Message:
    event, text = SystemEvent(event=cast(SystemEventName, entry.system), users=[], **chat_changes(entry)), None
    if isinstance(entry, MembersEntry):
        event.users = named_cards(cards, entry.added or entry.removed or list(entry.roles or ()))
    else:
        event.call, text = entry.call, entry.text
    return Message(
        message_id=entry.id,
        chat_id=entry.chat_id,
        seq=entry.seq,
        updated_seq=entry.seq,
        client_id=None,
        sender=cards[entry.sender_id],
        message_type="system",
        text=text,
        attachments=[],
        reactions={},
        reply_to=None,
        created_at=entry.created_at,
        edited_at=None,
        deleted_at=None,
        system_event=event,
        entities=entities_of(text, parse(text).spans) or None,
        custom=shown_custom(entry.custom) if isinstance(entry, SettingsEntry) else None,
    )
