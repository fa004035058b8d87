"""A chat's log must have no gap, and its head and member rows must be what folding it gives.

The log only grows, so it is read a page at a time, as far as it went when the projections were read.
"""

from collections import defaultdict
from dataclasses import dataclass
from functools import partial
from typing import Any

from msgspec.structs import asdict, replace

from domain.chat.log.chat_state import ChatState
from domain.chat.message_checks import ENTRIES_PER_PAGE, message_faults
from domain.core.checks import Check, Fault, Mend, differing, filter_check, list_checks
from storage.chat.audit import ChatAudit, MemberRow
from storage.chat.chats import ChatStore
from storage.chat.external_ids import ExternalIdStore
from storage.chat.records import Entry, Head, MembersEntry, MessageEntry, entry_id, stored_member_fields
from storage.mongo import Mongo
from storage.snapshot_reads import Keys


class Replay:
    """Folds a log from its start, and checks each projection at the seq that it claims to reflect."""

    def __init__(self, audit: ChatAudit, head: Head, rows: list[MemberRow], last_seq: int) -> None:
        self.faults: list[Fault] = []
        self._audit, self._stored, self._last_seq = audit, head, last_seq
        self._rows = {row.user_id: row for row in rows}
        empty = Head(head.id, head.chat_type, head.last_activity_at, head.direct_key, head.peer_ids)
        self._state = ChatState(empty, {})
        self._changed_at: dict[str, int] = {}  # the last entry that touched each person
        self._counts_hold = True
        # Rows are written before the head, so one may be ahead of it.
        self._rows_due: dict[int, list[MemberRow]] = defaultdict(list)
        self._marks_due: dict[int, list[MemberRow]] = defaultdict(list)
        for row in rows:
            self._rows_due[max(head.seq, row.projected_seq if row.projected_seq <= last_seq else 0)].append(row)
            self._marks_due[min(row.read_seq, last_seq)].append(row)
        self._read_others: dict[str, int] = {}
        self._check_projections()

    @property
    def seq(self) -> int:
        return self._state.head.seq

    def apply(self, entry: Entry) -> None:
        self._check_counts(entry)
        self._changed_at.update((user_id, entry.seq) for user_id, _ in self._state.apply(entry))
        self._state.changes.clear()
        is_recounted = isinstance(entry, MembersEntry) and (entry.added or entry.removed)
        if is_recounted and self._state.head.member_count != len(self._state.members):
            self._miscounted(entry, "member_count")
        self._check_projections()

    def check_marks(self) -> None:
        for user_id, row in self._rows.items():
            marks = {name: min(getattr(row, name), self._last_seq) for name in ("read_seq", "delivered_seq")}
            member = self._state.members.get(user_id)
            if member and marks["read_seq"] >= member.joined_seq and self._counts_hold:
                marks["read_others"] = self._read_others[user_id]
            if wrong := differing(row, marks):
                self._member_fault(user_id, "the marks are wrong", partial(self._audit.set_marks, row, marks), wrong)

    def _check_counts(self, entry: Entry) -> None:
        head = self._state.head
        counts = {"ordinal": head.ordinal}
        if isinstance(entry, MessageEntry):
            counts = {"ordinal": head.ordinal + 1, "previous_seq": head.last_message_seq}
            if sender := self._state.members.get(entry.sender_id):
                counts["sender_ordinal"] = sender.sent_count + 1
        for name in differing(entry, counts):
            self._miscounted(entry, name)

    def _miscounted(self, entry: Entry, name: str) -> None:
        """Only the first: the rest follow from it."""
        if self._counts_hold:
            self.faults.append(Fault(f"chat {entry.chat_id}", f"the running count {name} is wrong at seq {entry.seq}"))
        self._counts_hold = False

    def _check_projections(self) -> None:
        head, members = self._state.head, self._state.members
        for row in self._marks_due.pop(head.seq, ()):
            if member := members.get(row.user_id):
                self._read_others[row.user_id] = head.ordinal - member.join_ordinal - member.sent_count
        if not self._counts_hold:
            return  # nothing is mended from a log that contradicts itself
        for row in self._rows_due.pop(head.seq, ()):
            expected = self._row_fields(row.user_id)
            if wrong := differing(row, _that_must_match(head, row, expected)):
                mend = partial(self._audit.set_member, row, expected)
                self._member_fault(row.user_id, "the row is wrong", mend, wrong)
        if head.seq != self._stored.seq:
            return
        for user_id in members.keys() - self._rows.keys():
            mend = partial(self._audit.add_member, head.id, user_id, self._row_fields(user_id))
            self._member_fault(user_id, "the row is missing", mend, [])
        if wrong := differing(self._stored, asdict(head)):
            mend = partial(self._audit.set_head, replace(head), wrong)
            self.faults.append(Fault(f"chat {head.id}", "the head is wrong", mend, ", ".join(wrong)))

    def _row_fields(self, user_id: str) -> dict[str, Any]:
        member = self._state.members.get(user_id)
        fields = asdict(member) if member else {"joined_seq": 0}
        return fields | {"projected_seq": self._changed_at.get(user_id, 0)}

    def _member_fault(self, user_id: str, problem: str, mend: Mend, fields: list[str]) -> None:
        names = ", ".join(stored_member_fields(dict.fromkeys(fields)))
        self.faults.append(Fault(f"chat {self._stored.id} member {user_id}", problem, mend, names))


def _that_must_match(head: Head, row: MemberRow, expected: dict[str, Any]) -> dict[str, Any]:
    """A peer's row may stand at any of their messages, since the head has their latest."""
    lagging = {name: expected.get(name, 0) for name in ("sent_count", "last_sent_seq", "projected_seq")}
    if head.peer_ids and all(0 < getattr(row, name) <= value for name, value in lagging.items()):
        return {name: value for name, value in expected.items() if name not in lagging}
    return expected


def _lost(chat_id: str, first: int, last: int) -> list[Fault]:
    which = f"entry {first} is" if first == last else f"entries {first} to {last} are"
    return [Fault(f"chat {chat_id}", f"{which} missing from the log")]


async def _inspect(audit: ChatAudit, chat_ids: list[str]) -> list[Fault]:
    (chat_id,) = chat_ids
    head, rows, last, is_leased = await audit.projected(chat_id)
    if head is None:
        return [Fault(f"chat {chat_id}", "it has a log but no head")] if last else []
    last_seq = last.seq if last else 0
    if head.seq > last_seq:
        return _lost(chat_id, last_seq + 1, head.seq)
    replay = Replay(audit, head, rows, last_seq)
    while replay.seq < last_seq:
        entries = await audit.entries(chat_id, replay.seq, last_seq, ENTRIES_PER_PAGE)
        for entry in entries:
            if entry.id != entry_id(entry.chat_id, entry.seq) or entry.chat_id != chat_id:
                return [Fault(f"chat {chat_id}", f"the entry {entry.id} names another place")]
            if entry.seq != replay.seq + 1:
                return _lost(chat_id, replay.seq + 1, entry.seq - 1)
            replay.apply(entry)
        if not entries:
            return _lost(chat_id, replay.seq + 1, last_seq)
    replay.check_marks()
    if last and head.seq < last_seq and not is_leased:
        mend = partial(audit.hand_to_repair, last)
        replay.faults.append(Fault(f"chat {chat_id}", "no node will project its latest entries", mend))
    return replay.faults + await message_faults(audit, head, last_seq)


@dataclass
class ChatChecks:
    _audit: ChatAudit
    _mongo: Mongo
    _chats: ChatStore
    _claims: ExternalIdStore

    @list_checks.handler
    def checks(self, hashes: bool) -> list[Check]:
        inspect = partial(_inspect, self._audit)
        return [
            Check("chats", self._audit.chat_ids, inspect, one_by_one=True),
            Check("stray logs", self._audit.headless_ids, inspect, one_by_one=True),
            filter_check(self._mongo, "chats", "chat"),
            Check("chats' external ids", Keys(self._mongo, "chats"), self._unclaimed),
        ]

    async def _unclaimed(self, chat_ids: list[str]) -> list[Fault]:
        named = [(head.external_id, head.id) for head in await self._chats.heads(chat_ids) if head.external_id]
        claimed = await self._claims.chat_ids([external_id for external_id, _ in named])
        faults = []
        for external_id, chat_id in named:
            if claimed.get(external_id) != chat_id:
                mend = None if external_id in claimed else partial(self._claims.claim, external_id, chat_id)
                faults.append(Fault(f"chat {chat_id}", "its external id does not lead to it", mend, may_pass=True))
        return faults
