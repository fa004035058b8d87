"""What each entry does to a chat. Pure: the cache, reads and projections all fold with these functions.

Entries set absolute values, so folding one again over a later projection ends in the same state.
"""

from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Any

from msgspec.structs import asdict, replace

from storage.chat.records import Entry, GoneRun, Head, LastImported, MemberState
from storage.mongo import LONG_AGO

RECENT_MESSAGES = 10
_MAX_GONE_RUNS = 8
_SCRUBBED = dict.fromkeys(
    ("text", "custom", "mention_ids", "forwarded_from_id", "reactions", "edited_at", "attachments", "story_id")
)


class ChatState:
    """A chat folded to one seq. Never changed once shared: `copy` it first.

    `members` is everyone if the state is cached, and otherwise only those that a read asked about.
    """

    __slots__ = ("changes", "changes_bytes", "changes_floor", "head", "members")

    def __init__(self, head: Head, members: dict[str, MemberState]) -> None:
        self.head = head
        self.members = members
        # The edits, deletions and reactions that message rows may not reflect yet, by target.
        self.changes: dict[int, tuple[Entry, ...]] = {}
        self.changes_floor = head.seq  # none after this seq is missing
        self.changes_bytes = 0

    def copy(self) -> "ChatState":
        state = ChatState(replace(self.head), self.members.copy())
        state.changes, state.changes_floor = self.changes.copy(), self.changes_floor
        state.changes_bytes = self.changes_bytes
        return state

    def apply(self, entry: Entry) -> None:
        fold_head(self.head, entry)
        for user_id, fields in standing_changes(entry):
            if fields.get("first_seq") == 0:
                self.members.pop(user_id, None)
            elif "first_seq" in fields:
                self.members[user_id] = MemberState(**fields)
            elif standing := self.members.get(user_id):
                self.members[user_id] = replace(standing, **fields)
        if entry.target_seq:
            self.changes[entry.target_seq] = (*self.changes.get(entry.target_seq, ()), entry)
            self.changes_bytes += size_in_bytes(entry)

    def advanced(self, entries: Iterable[Entry]) -> "ChatState":
        """With those of the entries that follow on from the head."""
        state = self
        for entry in entries:
            if entry.seq == state.head.seq + 1:
                state = self.copy() if state is self else state
                state.apply(entry)
        return state

    def without_changes_up_to(self, projected_seq: int) -> "ChatState":
        state = ChatState(self.head, self.members)
        state.changes_floor = self.changes_floor
        for target_seq, changes in self.changes.items():
            if kept := tuple(change for change in changes if change.seq > projected_seq):
                state.changes[target_seq] = kept
                state.changes_bytes += size_in_bytes(*kept)
            if len(kept) < len(changes):
                state.changes_floor = max(state.changes_floor, changes[-len(kept) - 1].seq)
        return state

    def current(self, row: Entry) -> Entry:
        """A message as of this state or later. The row must have been read after the state was."""
        for change in self.changes.get(row.seq, ()):
            if change.seq > row.updated_seq:
                row = replace(row, **revision(change))
        return row


def fold_head(head: Head, entry: Entry) -> None:
    head.seq, head.ordinal = entry.seq, entry.ordinal
    if entry.kind == "message":
        head.last_message_seq, head.last_activity_at = entry.seq, entry.created_at
        if entry.expires_at:
            head.last_gone_seq = entry.seq
        if entry.mention_ids:
            head.last_mention_seq = entry.seq
        if entry.imported:
            head.imported = LastImported(entry.seq, entry.ordinal, entry.created_at)
        if head.peer_ids:
            if head.requested_of == entry.sender_id:  # answering a request accepts it
                head.requested_of = None
            if head.closed_by:
                head.closed_by = tuple(user_id for user_id in head.closed_by if user_id != entry.sender_id)
            head.recent_days = (*head.recent_days[1 - RECENT_MESSAGES :], entry.created_at.toordinal())
        return
    if entry.system or entry.seq == 1:
        head.last_activity_at = entry.created_at
    if entry.emptied:
        head.last_gone_seq = max(head.last_gone_seq, entry.target_seq)
        head.gone_runs = _merged(head.gone_runs, entry.emptied)
    for name, value in (entry.head or {}).items():
        setattr(head, name, tuple(value) if isinstance(value, list) else value)


def _merged(runs: tuple[GoneRun, ...], new: GoneRun) -> tuple[GoneRun, ...]:
    apart = []
    for run in runs:
        if run.after_seq <= new.until_seq and new.after_seq <= run.until_seq:
            end = max(run, new, key=lambda other: other.until_seq)
            new = end._replace(after_seq=min(run.after_seq, new.after_seq))
        else:
            apart.append(run)
    apart.sort(key=lambda run: run.after_seq - run.until_seq)
    return (*apart[: _MAX_GONE_RUNS - 1], new)


def gone_run_around(head: Head, seq: int) -> GoneRun | None:
    return next((run for run in head.gone_runs if run.after_seq < seq <= run.until_seq), None)


def size_in_bytes(*rows: Entry | None) -> int:
    """Roughly, in memory or on the wire."""
    size = 0
    for row in rows:
        if row:
            text = row.text or ""
            size += 500 + len(text) * (1 if text.isascii() else 4) + len(row.custom or "")
            if row.attachments:
                size += 1500 * len(row.attachments)
    return size


def standing_changes(entry: Entry) -> Iterator[tuple[str, dict[str, Any]]]:
    if entry.kind == "message":
        yield entry.sender_id, {"sent_count": entry.sender_ordinal, "last_sent_seq": entry.seq}
        return
    for user_id in entry.removed or ():
        yield user_id, {"first_seq": 0} | ({} if user_id == entry.sender_id else {"removed_seq": entry.seq})
    for user_id in entry.added or ():
        chosen = user_id == entry.sender_id and not entry.imported  # an import does not say who began a chat
        yield user_id, asdict(MemberState("member", entry.seq, entry.ordinal, entry.created_at, chosen=chosen))
    for user_id, role in (entry.roles or {}).items():
        yield user_id, {"role": role, "role_seq": entry.seq}
    if entry.head and entry.head.get("requested_of", "") is None:
        yield entry.sender_id, {"chosen": True}


def revision(change: Entry) -> dict[str, Any]:
    """The fields of its target that a change sets."""
    fields: dict[str, Any] = {"updated_seq": change.seq}
    if change.kind == "delete":
        return fields | _SCRUBBED | {"deleted_at": change.created_at, "gone_at": LONG_AGO}
    if change.kind == "reaction":
        return fields | {"reactions": change.reactions or None}
    # An edit loses its text only after its target has taken it.
    return (
        fields | {"edited_at": change.created_at} | ({"text": change.text or None} if change.text is not None else {})
    )


def is_gone(message: Entry, now: datetime) -> bool:
    return message.gone_at is not None and message.gone_at <= now
