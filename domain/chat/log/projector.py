"""Projects the log behind the acknowledgement, in bulk. Safe to repeat, and to run on several nodes at once."""

import asyncio
import time
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import timedelta
from itertools import islice

from msgspec.structs import replace

from domain.chat.announcer import ChatAnnouncer
from domain.chat.hooks import entries_projected
from domain.chat.kinds import fold, is_kept_by_head, revision, scrubs
from domain.chat.log.stamps import BatchStamps
from domain.chat.log.states import ChatStates
from domain.chat.resolved import size_in_bytes
from domain.core import clock, metrics
from domain.core.background import report
from domain.core.hooks import Hooks
from storage.chat.chats import ChatStore
from storage.chat.log import LogStore, Place
from storage.chat.members import MemberStateChange, MemberStore
from storage.chat.reactions import ReactionStore
from storage.chat.records import (
    DeleteEntry,
    EditEntry,
    Entry,
    Head,
    MessageChange,
    MessageEntry,
    ReactionEntry,
    entry_id,
)
from storage.mongo import Document

# A round costs the same for one new entry in a chat as for twenty, so a busy process makes fewer.
_ROUND_SECONDS = 0.4
_BUSY_ROUND_SECONDS = 0.8  # longer rounds cost less, but projections would be over 2 s behind
_BUSY_ENTRIES_PER_SECOND = 1000
# With many chats waiting, rounds are smaller and more frequent: one large round would stall the requests beside it.
_CHATS_PER_SLICE = 50
_SLICES = 4
_CROWD_OF_CHATS = 150
# A private message that has reached its reader's device is often read within this time, and then needs no notification.
_READING_TIME = timedelta(seconds=0.5)
_MAX_BACKLOG_BYTES = 128 * 2**20
_ENTRIES_PER_STEP = 2000  # keeps each command, and each pause of the event loop, short
# Indexing costs in proportion to text. What exceeds an ordinary message's length is rationed in each round,
# so that a chat full of the longest texts waits by itself and holds up no other.
_ORDINARY_LENGTH = 200
_EXCESS_PER_ROUND = 64_000
_INDEXED = MessageEntry, EditEntry


@dataclass
class Projector:
    _hooks: Hooks
    _states: ChatStates
    _stamps: BatchStamps
    _announcer: ChatAnnouncer
    _chats: ChatStore
    _log_store: LogStore
    _members: MemberStore
    _reactions: ReactionStore

    def __post_init__(self) -> None:
        self._backlog: dict[str, list[Entry]] = {}
        self._backlog_bytes = 0
        self.is_crowded = False  # with many chats that have only an entry or two each, which is the dearest to project
        self._being_read: set[str] = set()  # chats of the backlog
        self._projected_stamp = 0
        self._one_round = asyncio.Lock()
        metrics.PROJECTION_LAG.set_function(self._lag)

    @property
    def overloaded(self) -> bool:
        return self._backlog_bytes > _MAX_BACKLOG_BYTES

    def add(self, chat_id: str, entries: list[Entry]) -> None:
        self._backlog.setdefault(chat_id, []).extend(entries)
        self._backlog_bytes += size_in_bytes(*entries)

    def note_marks(self, chat_id: str, *, is_read: bool) -> None:
        """A member of a private chat has received something, or has read all that they had."""
        if is_read:
            self._being_read.discard(chat_id)
        elif chat_id in self._backlog:
            self._being_read.add(chat_id)

    async def run(self) -> None:
        period = _ROUND_SECONDS
        while True:
            started = time.monotonic()
            chats, entries = len(self._backlog), sum(map(len, self._backlog.values()))
            period = _BUSY_ROUND_SECONDS if entries > period * _BUSY_ENTRIES_PER_SECOND else _ROUND_SECONDS
            self.is_crowded = chats > _CROWD_OF_CHATS and entries < 3 * chats
            most = max(_CHATS_PER_SLICE, chats // _SLICES)
            try:
                async with self._one_round:
                    await self._project_all_but(self._still_being_read().union(islice(self._backlog, most, None)))
            except Exception as error:
                report("projecting the chat log", error)
            await asyncio.sleep(max(0.0, started + period * most / max(most, chats) - time.monotonic()))

    async def project_backlog(self) -> None:
        async with self._one_round:
            await self._project_all_but(set())

    def _still_being_read(self) -> set[str]:
        since = clock.now() - _READING_TIME
        return {chat_id for chat_id in self._being_read if self._backlog[chat_id][0].created_at > since}

    async def _project_all_but(self, sitting_out: set[str]) -> None:
        while await self._round(sitting_out):
            pass

    async def checkpoint(self) -> None:
        """Record how far all is both projected and published. Apart from the rounds, which must not wait for Redis."""
        stamp = self._projected_stamp
        if await self._announcer.flush():
            self._stamps.checkpoint(stamp)

    async def _round(self, sitting_out: set[str]) -> bool:
        """True if it had no room for some of the backlog."""
        stamp, share = self._stamps.settled_stamp, self._fair_share(sitting_out)
        left = {
            chat_id: entries[taken].stamp
            for chat_id, entries in self._backlog.items()
            if (taken := len(share.get(chat_id, ()))) < len(entries)
        }
        await self.project({chat_id: entries[-1].seq for chat_id, entries in share.items()}, share)
        for chat_id, entries in share.items():
            self._being_read.discard(chat_id)
            if rest := self._backlog.pop(chat_id)[len(entries) :]:
                self._backlog[chat_id] = rest  # at the back of the line
            self._backlog_bytes -= size_in_bytes(*entries)
        self._projected_stamp = min(left.values()) - 1 if left else stamp
        return not left.keys() <= sitting_out

    def _fair_share(self, sitting_out: set[str]) -> dict[str, list[Entry]]:
        share: dict[str, list[Entry]] = {}
        allowance = _EXCESS_PER_ROUND
        for chat_id, entries in self._backlog.items():
            for entry in () if chat_id in sitting_out else entries:
                if isinstance(entry, _INDEXED) and entry.text and len(entry.text) > _ORDINARY_LENGTH:
                    if allowance <= 0:
                        break
                    allowance -= len(entry.text) - _ORDINARY_LENGTH
                share.setdefault(chat_id, []).append(entry)
        return share

    async def project(self, goals: Mapping[str, int], known: Mapping[str, list[Entry]] | None = None) -> None:
        """Take each chat at least to its goal. Entries that are not `known` are read from the log."""
        heads = [replace(head) for head in await self._chats.heads(goals)]
        at_hand = {entry.id: entry for chat_id in goals for entry in (known or {}).get(chat_id, ())}
        for head in heads:
            self._states.note_projected(head.id, head.seq)
        while heads := [head for head in heads if head.seq < goals[head.id]]:
            places: list[Place] = []
            for head in heads:
                until = min(goals[head.id], head.seq + _ENTRIES_PER_STEP - len(places))
                places.extend((head.id, seq + 1) for seq in range(head.seq, until))
            ids = [entry_id(*place) for place in places]
            missing = [place for place, id in zip(places, ids, strict=True) if id not in at_hand]
            fetched = {entry.id: entry for entry in await self._log_store.at(missing)}
            await self._write({head.id: head for head in heads}, [at_hand.get(id) or fetched[id] for id in ids])

    async def _write(self, heads: dict[str, Head], entries: list[Entry]) -> None:
        member_changes: dict[tuple[str, str], MemberStateChange] = {}
        for entry in entries:
            changes = fold(head := heads[entry.chat_id], entry)
            for user_id, fields in () if is_kept_by_head(head, entry) else changes:
                earlier = member_changes.get(key := (entry.chat_id, user_id))
                member_changes[key] = MemberStateChange(entry.seq, earlier.fields | fields if earlier else fields)
        await self._members.project(member_changes)
        await self._revise_messages([entry for entry in entries if isinstance(entry, MessageChange)])
        await self._hooks.run(entries_projected, entries)
        # Last: a reader that sees a head may rely on everything before it.
        moved = [heads[chat_id] for chat_id in {entry.chat_id for entry in entries}]
        await self._chats.advance(moved)
        for head in moved:
            self._states.note_projected(head.id, head.seq)

    async def _revise_messages(self, changes: list[MessageChange]) -> None:
        revisions: dict[Place, Document] = {}
        for change in changes:
            revisions.setdefault((change.chat_id, change.target_seq), {}).update(revision(change))
        await self._log_store.revise(revisions)
        # Only now: until the messages have taken an edit's text, readers take it from the edit.
        await self._log_store.scrub(scrubs(changes))
        await self._reactions.project([change for change in changes if isinstance(change, ReactionEntry)])
        deletions = (change for change in changes if isinstance(change, DeleteEntry))
        await self._reactions.erase([entry_id(change.chat_id, change.target_seq) for change in deletions])

    def _lag(self) -> float:
        waiting_since = (entries[0].created_at for entries in self._backlog.values() if not entries[0].imported)
        oldest = min(waiting_since, default=None)
        return (clock.now() - oldest).total_seconds() if oldest else 0.0
