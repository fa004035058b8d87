"""An entry together with all that showing it takes."""

import msgspec

from domain.core.cards import Cards
from storage.chat.records import DeleteEntry, Entry, MembersEntry, MessageEntry, SettingsEntry

# An entry that adds 10,000 people names only the first of them, or it would not fit a socket.
MAX_NAMED_USERS = 100


class Resolved(msgspec.Struct, array_like=True, gc=False):
    entry: Entry
    message: MessageEntry | None  # the entry itself or its target, as it is now
    quoted: MessageEntry | None  # what that message replies to, as it is now
    cards: Cards

    @property
    def size(self) -> int:
        """Roughly the bytes of its event."""
        if self.message:
            return size_in_bytes(self.message, self.quoted)
        added = self.entry.added if isinstance(self.entry, MembersEntry) else None
        return size_in_bytes(self.entry) + 300 * min(len(added or ()), MAX_NAMED_USERS)

    @property
    def is_ahead(self) -> bool:
        """Whether it shows a message as later entries have made it."""
        return any(row and row.updated_seq > self.entry.seq for row in (self.message, self.quoted))

    def seqs_shown(self) -> list[int]:
        """The entry and all that it refers to, in order. Members who can see the same of these are shown the same."""
        entry = self.entry
        if isinstance(entry, MessageEntry):
            return [self.quoted.seq, entry.seq] if self.quoted else [entry.seq]
        pinned = (entry.head or {}).get("pinned_seqs", ()) if isinstance(entry, DeleteEntry | SettingsEntry) else ()
        return sorted([*pinned, *(row.seq for row in (self.quoted, self.message, entry) if row)])


def named_users(*entries: Entry) -> set[str]:
    users = {entry.sender_id for entry in entries}
    for entry in entries:
        if isinstance(entry, MessageEntry):
            if entry.forwarded_from_id:
                users.add(entry.forwarded_from_id)
        elif isinstance(entry, MembersEntry):
            users.update((entry.added or [])[:MAX_NAMED_USERS], entry.removed or (), entry.roles or ())
    return users


def size_in_bytes(*entries: Entry | None) -> int:
    """Roughly, in memory or on the wire."""
    size = 0
    for entry in entries:
        if entry:
            text = getattr(entry, "text", None) or ""
            size += 500 + len(text) * (1 if text.isascii() else 4)
            size += 100 * len(getattr(entry, "spans", None) or ())
            if not isinstance(entry, MessageEntry):
                size += len(getattr(entry, "custom", None) or (getattr(entry, "head", None) or {}).get("custom") or "")
            elif entry.custom or entry.attachments:
                size += len(entry.custom or "") + 1500 * len(entry.attachments or ())
    return size
