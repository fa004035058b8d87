"""Messages, their reactions and their search terms must show what later entries have done to them.

The log is read backward, so that a message's changes are known when it is reached, and can then be forgotten.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from domain.chat.kinds import KINDS, revision
from domain.chat.search import terms_row
from domain.core.checks import Fault, differing
from storage.chat.audit import ChatAudit, LogPage
from storage.chat.records import EditEntry, Head, MessageChange, MessageEntry, ReactionEntry
from storage.chat.search import MessageTerms
from storage.filter_keys import stored_keys

ENTRIES_PER_PAGE = 500
_TAKEN_FROM_EDITS = KINDS[EditEntry].scrubbed


@dataclass
class MessageChanges:
    """All that has been done to one message."""

    last_seq: int
    fields: dict[str, Any] = field(default_factory=dict)
    last_edit: EditEntry | None = None
    reactions: dict[str, ReactionEntry] = field(default_factory=dict)  # each person's last
    edits_with_text: list[EditEntry] = field(default_factory=list)

    def add_earlier(self, change: MessageChange) -> None:
        fields = revision(change)
        if isinstance(change, ReactionEntry):
            self.reactions.setdefault(change.sender_id, change)
        elif isinstance(change, EditEntry):
            if self.last_edit:
                fields = {
                    name: value for name, value in fields.items() if name not in (*_TAKEN_FROM_EDITS, "filter_keys")
                }
            self.last_edit = self.last_edit or change
            if change.text is not None:
                self.edits_with_text.append(change)
        self.fields = fields | self.fields


async def message_faults(audit: ChatAudit, head: Head, last_seq: int) -> list[Fault]:
    faults: list[Fault] = []
    pending: dict[int, MessageChanges] = {}
    for until in range(last_seq, 0, -ENTRIES_PER_PAGE):
        page = await audit.page(head.id, max(0, until - ENTRIES_PER_PAGE), until)
        for entry in reversed(page.entries):
            if isinstance(entry, MessageChange):
                pending.setdefault(entry.target_seq, MessageChanges(entry.seq)).add_earlier(entry)
            elif isinstance(entry, MessageEntry):
                changes = pending.pop(entry.seq, None) or MessageChanges(0)
                # A projection revises the message first, so one that began after the head was read shows there.
                is_moving = max(entry.seq, changes.last_seq) > head.seq or last_seq < entry.updated_seq <= page.last_seq
                if not is_moving:
                    faults += _check_message(audit, entry, changes, page)
    return faults + [
        Fault(f"chat {head.id}", f"entry {changes.last_seq} changes {seq}, which is not an earlier message")
        for seq, changes in pending.items()
    ]


def _check_message(audit: ChatAudit, message: MessageEntry, changes: MessageChanges, page: LogPage) -> Iterator[Fault]:
    subject, edit = f"message {message.id}", changes.last_edit
    expected = {"updated_seq": 0, "reactions": None, "deleted_at": None, "gone_at": message.expires_at} | changes.fields
    if message.deleted_at and not expected["deleted_at"]:
        yield Fault(subject, "it is deleted, but no entry deleted it")
        return
    if edit and "text" not in expected and message.updated_seq < edit.seq and message.edited_at != edit.created_at:
        yield Fault(subject, f"the text of its edit at seq {edit.seq} is lost")
        return
    if wrong := differing(message, expected):
        yield Fault(subject, "it does not match the log", partial(audit.set_entry, message, expected), ", ".join(wrong))
        return  # the rest is checked against the mended message
    if (message.filter_keys or []) != (keys := stored_keys(message.custom)):
        yield Fault(subject, "filters do not find it", partial(audit.set_entry, message, {"filter_keys": keys or None}))
    for edit in changes.edits_with_text:
        mend = partial(audit.set_entry, edit, dict.fromkeys(_TAKEN_FROM_EDITS))
        yield Fault(subject, f"its edit at seq {edit.seq} keeps a copy of the text", mend)
    yield from _check_terms(audit, message, page.terms.get(message.id))
    yield from _check_reactions(audit, message, changes, page)


def _check_terms(audit: ChatAudit, message: MessageEntry, stored: MessageTerms | None) -> Iterator[Fault]:
    row = terms_row(message)
    is_right = (
        stored
        and (stored.chat_id, stored.created_at, set(stored.terms)) == (row.chat_id, row.created_at, set(row.terms))
        and stored.version <= row.version
    )
    if not is_right:
        problem = "its search terms are wrong" if stored else "it is not in the search index"
        yield Fault(f"message {message.id}", problem, partial(audit.set_terms, stored, row))


def _check_reactions(
    audit: ChatAudit, message: MessageEntry, changes: MessageChanges, page: LogPage
) -> Iterator[Fault]:
    subject, stored = f"message {message.id}", page.reactions.get(message.id, {})
    expected = {} if message.deleted_at else changes.reactions
    for user_id in stored.keys() - expected.keys():
        # A second node that projects the same entries stores a deleted message's reactions, and then erases them.
        mend = partial(audit.remove_reaction, stored[user_id])
        yield Fault(subject, f"the reaction of {user_id} should not exist", mend, may_pass=bool(message.deleted_at))
    for user_id, change in expected.items():
        row = stored.get(user_id)
        is_right = (row.reaction_type, row.seq) == (change.emoji, change.seq) if row else change.emoji is None
        if not is_right:
            yield Fault(subject, f"the reaction of {user_id} is wrong", partial(audit.set_reaction, row, change))
