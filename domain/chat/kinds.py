"""What each kind of entry does to a chat, how it is shown, and what of it is erased. Pure.

A new kind is a struct in the `Entry` union of storage/chat/records.py, and a class here that is listed in `KINDS`.
One that changes a message or shows as a system message also joins `MessageChange` or `SystemEntry` there, and the
latter the query of `LogStore.history`. One that names people lists them in `named_users` of resolved.py.
Entries set absolute values, so folding one again over a later projection ends in the same state.
"""

from abc import abstractmethod
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any, Protocol, TypeVar

from msgspec import UNSET
from msgspec.structs import asdict, replace

from domain.chat.render import chat_changes, named_cards, pinned_ids, render_message, system_message
from domain.chat.resolved import Resolved
from domain.chat.wire import ChatEntry, EntryKind, Message
from domain.core.cards import SYSTEM, Cards
from domain.core.custom import shown_custom
from domain.core.webhook_events import WebhookEvent
from storage.chat.log import Scrub
from storage.chat.records import (
    DeleteEntry,
    EditEntry,
    Entry,
    GoneRun,
    Head,
    LastImported,
    MembersEntry,
    MemberState,
    MessageChange,
    MessageEntry,
    ReactionEntry,
    SettingsEntry,
    SystemEntry,
)
from storage.filter_keys import stored_keys
from storage.mongo import LONG_AGO

RECENT_MESSAGES = 10
_MAX_GONE_RUNS = 8
_WRITTEN_IN_HEAD = "head.title", "head.custom", "head.external_id"

E = TypeVar("E", bound=Entry, contravariant=True)
MemberChanges = Sequence[tuple[str, dict[str, Any]]]  # people, and the fields of their MemberState to set


class Kind(Protocol[E]):
    webhook_event: WebhookEvent
    scrubbed: tuple[str, ...]  # the stored fields that hold what people wrote, and so go when it is erased

    @abstractmethod
    def fold(self, head: Head, entry: E) -> MemberChanges:
        """Changes the head, and gives what changes for members."""

    @abstractmethod
    def render(self, entry: E, resolved: Resolved, first_visible_seq: int, now: datetime) -> ChatEntry:
        """For someone whose history starts at `first_visible_seq`."""


class ChangeKind(Kind[E], Protocol[E]):
    """Of an entry that is about an earlier message."""

    @abstractmethod
    def revision(self, entry: E) -> dict[str, Any]:
        """The fields of that message which it sets."""


def message_entry(message: Message) -> ChatEntry:
    return ChatEntry(chat_id=message.chat_id, seq=message.seq, kind="message", message=message)


class _Message(Kind[MessageEntry]):
    webhook_event = "message.created"
    scrubbed = (
        *("text", "spans", "custom", "filter_keys", "attachments", "story_id", "forwarded_from_id"),
        *("mention_ids", "mention_seqs", "reactions", "edited_at"),
    )

    def fold(self, head: Head, entry: MessageEntry) -> MemberChanges:
        head.last_message_seq = entry.seq
        if entry.imported:  # a mended import adds messages that are older than the chat's last
            newest = max(entry.created_at, head.imported.created_at) if head.imported else entry.created_at
            head.imported = LastImported(entry.seq, entry.ordinal, newest)
            head.last_activity_at = max(entry.created_at, head.last_activity_at)
        else:
            head.last_activity_at = entry.created_at
        if entry.expires_at:
            head.last_gone_seq = entry.seq
        if entry.mention_ids:
            head.last_mention_seq = entry.seq
        if head.peer_ids and entry.sender_id != SYSTEM.user_id:
            if head.requested_of == entry.sender_id:  # answering a request accepts it
                head.requested_of = None
            if head.closed_by:
                head.closed_by = tuple(user_id for user_id in head.closed_by if user_id != entry.sender_id)
            head.recent_days = (*head.recent_days[1 - RECENT_MESSAGES :], entry.created_at.toordinal())
            head.sent = head.sent | {entry.sender_id: (entry.sender_ordinal, entry.seq)}
        if not entry.sender_ordinal:  # the back end's, or imported from someone who had left
            return ()
        return [(entry.sender_id, {"sent_count": entry.sender_ordinal, "last_sent_seq": entry.seq})]

    def render(self, entry: MessageEntry, resolved: Resolved, first_visible_seq: int, now: datetime) -> ChatEntry:
        return message_entry(render_message(resolved, first_visible_seq, now))


class _Edit(ChangeKind[EditEntry]):
    webhook_event = "message.updated"
    scrubbed = "text", "spans", "custom"  # as soon as the message has taken them

    def fold(self, head: Head, entry: EditEntry) -> MemberChanges:
        if entry.mention_ids:
            head.last_mention_seq = entry.seq
        return ()

    def revision(self, entry: EditEntry) -> dict[str, Any]:
        fields: dict[str, Any] = {"edited_at": entry.created_at}
        if entry.text is not None:
            fields |= {"text": entry.text or None, "spans": entry.spans}
        if entry.custom is not None:
            fields |= {"custom": entry.custom or None, "filter_keys": stored_keys(entry.custom) or None}
        if entry.mention_seqs:
            fields |= {"mention_ids": entry.mentioned or None, "mention_seqs": entry.mention_seqs}
        return fields

    def render(self, entry: EditEntry, resolved: Resolved, first_visible_seq: int, now: datetime) -> ChatEntry:
        return _render_change("edit", entry, resolved, first_visible_seq, now)


class _Delete(ChangeKind[DeleteEntry]):
    webhook_event = "message.deleted"
    scrubbed = ()

    def fold(self, head: Head, entry: DeleteEntry) -> MemberChanges:
        if entry.emptied:
            head.last_gone_seq = max(head.last_gone_seq, entry.target_seq)
            head.gone_runs = _merged(head.gone_runs, entry.emptied)
        _set_fields(head, entry.head)
        return ()

    def revision(self, entry: DeleteEntry) -> dict[str, Any]:
        return dict.fromkeys(_Message.scrubbed) | {"deleted_at": entry.created_at, "gone_at": LONG_AGO}

    def render(self, entry: DeleteEntry, resolved: Resolved, first_visible_seq: int, now: datetime) -> ChatEntry:
        return _render_change("delete", entry, resolved, first_visible_seq, now, **_pins(entry, first_visible_seq))


class _Reaction(ChangeKind[ReactionEntry]):
    webhook_event = "message.reacted"
    scrubbed = ()  # the emoji stays in the log, and is not shown once its message is gone

    def fold(self, head: Head, entry: ReactionEntry) -> MemberChanges:
        return ()

    def revision(self, entry: ReactionEntry) -> dict[str, Any]:
        return {"reactions": entry.reactions or None}

    def render(self, entry: ReactionEntry, resolved: Resolved, first_visible_seq: int, now: datetime) -> ChatEntry:
        emoji = None if resolved.message and resolved.message.is_gone(now) else entry.emoji
        return _render_change("reaction", entry, resolved, first_visible_seq, now, emoji=emoji)


class _Members(Kind[MembersEntry]):
    webhook_event = "chat.members_changed"
    scrubbed = _WRITTEN_IN_HEAD

    def fold(self, head: Head, entry: MembersEntry) -> MemberChanges:
        if head.sent:
            changed = *(entry.added or ()), *(entry.removed or ())
            head.sent = {user_id: sent for user_id, sent in head.sent.items() if user_id not in changed}
        _fold_system(head, entry)
        changes: list[tuple[str, dict[str, Any]]] = []
        for user_id in entry.removed or ():
            by_another = {} if user_id == entry.sender_id else {"removed_seq": entry.seq}
            changes.append((user_id, {"joined_seq": 0} | by_another))
        changes += [(user_id, asdict(newcomer(entry, user_id))) for user_id in entry.added or ()]
        changes += [(user_id, {"role": role, "role_seq": entry.seq}) for user_id, role in (entry.roles or {}).items()]
        return changes

    def render(self, entry: MembersEntry, resolved: Resolved, first_visible_seq: int, now: datetime) -> ChatEntry:
        shown = _render_system("members", entry, resolved.cards)
        shown.added, shown.added_count = named_cards(resolved.cards, entry.added), len(entry.added or ())
        shown.removed = named_cards(resolved.cards, entry.removed)
        return shown


class _Settings(Kind[SettingsEntry]):
    webhook_event = "chat.updated"
    scrubbed = "text", "custom", "filter_keys", *_WRITTEN_IN_HEAD

    def fold(self, head: Head, entry: SettingsEntry) -> MemberChanges:
        _fold_system(head, entry)
        if entry.head and entry.head.get("managed"):
            return [(user_id, {"chosen": True}) for user_id in head.peer_ids or ()]
        accepts = entry.head and entry.head.get("requested_of", "") is None
        return [(entry.sender_id, {"chosen": True})] if accepts else ()

    def render(self, entry: SettingsEntry, resolved: Resolved, first_visible_seq: int, now: datetime) -> ChatEntry:
        if entry.head and entry.head.keys() == {"closed_by"}:  # the other must not learn that it was closed or reopened
            return skipped(entry)
        shown = _render_system("chat", entry, resolved.cards, **_pins(entry, first_visible_seq))
        if shown.blocked is not UNSET:
            shown.actor = UNSET
        return shown


_CHANGE_KINDS: dict[type, ChangeKind[Any]] = {
    EditEntry: _Edit(),
    DeleteEntry: _Delete(),
    ReactionEntry: _Reaction(),
}
KINDS: dict[type, Kind[Any]] = {
    MessageEntry: _Message(),
    MembersEntry: _Members(),
    SettingsEntry: _Settings(),
    **_CHANGE_KINDS,
}


def fold(head: Head, entry: Entry) -> MemberChanges:
    head.seq, head.ordinal = entry.seq, entry.ordinal
    return KINDS[type(entry)].fold(head, entry)


def is_kept_by_head(head: Head, entry: Entry) -> bool:
    """Whether all that it changes for members is in `Head.sent`, so that their rows need no write."""
    return isinstance(entry, MessageEntry) and entry.sender_ordinal > 1 and head.peer_ids is not None


def render_entry(resolved: Resolved, first_visible_seq: int, now: datetime) -> ChatEntry:
    return KINDS[type(resolved.entry)].render(resolved.entry, resolved, first_visible_seq, now)


def scrubs(entries: Iterable[Entry]) -> list[Scrub]:
    return [(entry, fields) for entry in entries if (fields := KINDS[type(entry)].scrubbed)]


def revision(change: MessageChange) -> dict[str, Any]:
    return {"updated_seq": change.seq} | _CHANGE_KINDS[type(change)].revision(change)


def revised(message: MessageEntry, change: MessageChange) -> MessageEntry:
    return replace(message, **revision(change))


def newcomer(entry: MembersEntry, user_id: str) -> MemberState:
    chosen = entry.sender_id in (user_id, SYSTEM.user_id) and not entry.imported  # an import does not say who began it
    return MemberState(
        "member", entry.seq, entry.ordinal, entry.created_at, chosen=chosen, with_history=entry.with_history
    )


def departures(entries: Iterable[Entry]) -> list[tuple[MembersEntry, str]]:
    """Each person who left or was removed, after the entry that says so."""
    return [(each, user_id) for each in entries if isinstance(each, MembersEntry) for user_id in each.removed or ()]


def blockings(entries: Iterable[Entry]) -> list[SettingsEntry]:
    return [each for each in entries if isinstance(each, SettingsEntry) and (each.head or {}).get("blocked")]


def skipped(entry: Entry) -> ChatEntry:
    """Keeps the sequence whole for someone who may not see the entry."""
    return ChatEntry(chat_id=entry.chat_id, seq=entry.seq, kind="skip")


def _set_fields(head: Head, fields: dict[str, Any] | None) -> None:
    for name, value in (fields or {}).items():
        setattr(head, name, tuple(value) if isinstance(value, list) else value)


def _fold_system(head: Head, entry: SystemEntry) -> None:
    if entry.system or entry.seq == 1:
        head.last_activity_at = entry.created_at
    _set_fields(head, entry.head)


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


def _pins(entry: DeleteEntry | SettingsEntry, first_visible_seq: int) -> dict[str, Any]:
    seqs = (entry.head or {}).get("pinned_seqs")
    return {} if seqs is None else {"pinned_message_ids": pinned_ids(entry.chat_id, seqs, first_visible_seq)}


def _render_change(
    kind: EntryKind, entry: MessageChange, resolved: Resolved, first_visible_seq: int, now: datetime, **fields: Any
) -> ChatEntry:
    if resolved.message is None or entry.target_seq < first_visible_seq:
        return skipped(entry)
    actor, message = resolved.cards[entry.sender_id], render_message(resolved, first_visible_seq, now)
    return ChatEntry(chat_id=entry.chat_id, seq=entry.seq, kind=kind, actor=actor, message=message, **fields)


def _render_system(kind: EntryKind, entry: SystemEntry, cards: Cards, **fields: Any) -> ChatEntry:
    fields |= {name: value for name, value in (entry.head or {}).items() if name in ("external_id", "managed")}
    if entry.head and "custom" in entry.head:
        fields["custom"] = shown_custom(entry.head["custom"])
    fields |= chat_changes(entry) | ({"system": system_message(entry, cards)} if entry.system else {})
    return ChatEntry(chat_id=entry.chat_id, seq=entry.seq, kind=kind, actor=cards[entry.sender_id], **fields)
