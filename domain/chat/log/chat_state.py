"""A chat as its entries have made it."""

from collections.abc import Iterable

from msgspec.structs import replace

from domain.chat.kinds import MemberChanges, fold, revised
from domain.chat.resolved import size_in_bytes
from storage.chat.records import Entry, GoneRun, Head, MemberState, MessageChange, MessageEntry

_RECENT_ENTRIES = 16


class ChatState:
    """A chat folded to one seq. Never changed once shared: `copy` it first.

    `members` is everyone if the state is cached, and otherwise only those that a read asked about.
    """

    __slots__ = ("changes", "changes_bytes", "changes_floor", "head", "members", "newest", "senders")

    def __init__(self, head: Head, members: dict[str, MemberState]) -> None:
        self.head = head
        self.members = members
        # The edits, deletions and reactions that message rows may not reflect yet, by target.
        self.changes: dict[int, tuple[MessageChange, ...]] = {}
        self.changes_floor = head.seq  # none after this seq is missing
        self.changes_bytes = 0
        self.newest: MessageEntry | None = None  # the last message, if it was folded here and is unchanged
        self.senders: tuple[str | None, ...] = ()  # of the last few entries folded here; None where it is no message

    def copy(self) -> "ChatState":
        state = ChatState(replace(self.head), self.members.copy())
        state.changes, state.changes_floor = self.changes.copy(), self.changes_floor
        state.changes_bytes, state.newest, state.senders = self.changes_bytes, self.newest, self.senders
        return state

    def apply(self, entry: Entry) -> MemberChanges:
        member_changes = fold(self.head, entry)
        for user_id, fields in member_changes:
            if "joined_seq" not in fields:
                if member := self.members.get(user_id):
                    self.members[user_id] = replace(member, **fields)
            elif fields["joined_seq"]:
                self.members[user_id] = MemberState(**fields)
            else:
                self.members.pop(user_id, None)
        sender_id = entry.sender_id if isinstance(entry, MessageEntry) else None
        self.senders = (*self.senders[1 - _RECENT_ENTRIES :], sender_id)
        if isinstance(entry, MessageEntry):
            self.newest = entry
        elif isinstance(entry, MessageChange):
            if self.newest and self.newest.seq == entry.target_seq:
                self.newest = None
            self.changes[entry.target_seq] = (*self.changes.get(entry.target_seq, ()), entry)
            self.changes_bytes += size_in_bytes(entry)
        return member_changes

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
        state.changes_floor, state.newest, state.senders = self.changes_floor, self.newest, self.senders
        for target_seq, changes in self.changes.items():
            if kept := tuple(change for change in changes if change.seq > projected_seq):
                state.changes[target_seq] = kept
                state.changes_bytes += size_in_bytes(*kept)
            if len(kept) < len(changes):
                state.changes_floor = max(state.changes_floor, changes[-len(kept) - 1].seq)
        return state

    def current(self, row: MessageEntry) -> MessageEntry:
        """A message as of this state or later. The row must have been read after the state was."""
        for change in self.changes.get(row.seq, ()):
            if change.seq > row.updated_seq:
                row = revised(row, change)
        return row


def gone_run_around(head: Head, seq: int) -> GoneRun | None:
    return next((run for run in head.gone_runs if run.after_seq < seq <= run.until_seq), None)
