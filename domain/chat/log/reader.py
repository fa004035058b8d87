"""Reads entries together with all that showing them takes, in a fixed number of commands."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from domain.chat.log.chat_state import ChatState, gone_run_around
from domain.chat.log.states import ChatStates
from domain.chat.resolved import Resolved, named_users
from domain.core.cards import Cards
from domain.identity.cards import load_cards
from storage.chat.log import LogStore, Place
from storage.chat.records import Entry, MessageChange, MessageEntry
from storage.identity.accounts import AccountStore
from storage.mongo import LONG_AGO

_ENTRIES_PER_CATCH_UP = 64
_ROWS_PER_JUMP = 50


@dataclass
class LogReader:
    """Every method wants states that were read before it is called; see `ChatState.current`."""

    _log_store: LogStore
    _accounts: AccountStore
    _states: ChatStates

    async def messages(self, places: Iterable[Place], states: Mapping[str, ChatState]) -> dict[Place, MessageEntry]:
        wanted = set(places)
        rows = [row for chat_id, seq in wanted if (row := states[chat_id].newest) and row.seq == seq]
        rows += await self._log_store.messages_at(wanted.difference((row.chat_id, row.seq) for row in rows))
        return {(row.chat_id, row.seq): states[row.chat_id].current(row) for row in rows}

    async def messages_or_targets(
        self, places: Iterable[Place], states: Mapping[str, ChatState]
    ) -> dict[Place, MessageEntry]:
        """For a place that holds a change, the message that it changes."""
        found = await self.messages(wanted := set(places), states)
        if others := wanted - found.keys():
            changes = [entry for entry in await self._log_store.at(others) if isinstance(entry, MessageChange)]
            targets = await self.messages(((change.chat_id, change.target_seq) for change in changes), states)
            found |= {(change.chat_id, change.seq): targets[change.chat_id, change.target_seq] for change in changes}
        return found

    async def resolve(
        self, entries: Sequence[Entry], states: Mapping[str, ChatState], other_users: Iterable[str] = ()
    ) -> tuple[list[Resolved], Cards]:
        """The result shares one map of cards, which also holds `other_users`."""
        known = {
            (entry.chat_id, entry.seq): states[entry.chat_id].current(entry)
            for entry in entries
            if isinstance(entry, MessageEntry)
        }
        targets = {(entry.chat_id, entry.target_seq) for entry in entries if isinstance(entry, MessageChange)}
        known |= await self.messages(targets - known.keys(), states)
        quotes = {(message.chat_id, message.reply_to_seq) for message in known.values() if message.reply_to_seq}
        known |= await self.messages(quotes - known.keys(), states)
        cards = await load_cards(self._accounts, named_users(*entries, *known.values()).union(other_users))
        resolved = []
        for entry in entries:
            message = known.get((entry.chat_id, entry.target_seq if isinstance(entry, MessageChange) else entry.seq))
            quoted = known.get((entry.chat_id, message.reply_to_seq)) if message else None
            resolved.append(Resolved(entry, message, quoted, cards))
        return resolved, cards

    async def after(self, heads: Mapping[str, int]) -> list[Resolved]:
        """Some of the entries that follow each head, in order. Ask again until there are none."""
        moved = await self._log_store.moved_past(heads)
        if not moved:
            return []
        states = await self._states.fresh(moved)
        each = max(10, _ENTRIES_PER_CATCH_UP // len(moved))
        places = [
            (chat_id, seq + 1)
            for chat_id in moved
            for seq in range(heads[chat_id], min(states[chat_id].head.seq, heads[chat_id] + each))
        ]
        resolved, _ = await self.resolve(await self._log_store.at(places), states)
        return resolved

    async def newest_existing(self, state: ChatState, until_seq: int, now: datetime = LONG_AGO) -> MessageEntry | None:
        """The newest message up to a seq that is not deleted, nor expired by `now`.

        It steps over the head's runs of tombstones, and over others by `previous_seq`.
        """
        while until_seq:
            if run := gone_run_around(state.head, until_seq):
                until_seq = run.after_seq
                continue
            rows = await self._log_store.history((state.head.id, 0, until_seq), _ROWS_PER_JUMP, newest_first=True)
            messages = [state.current(row) for row in rows if isinstance(row, MessageEntry)]
            if existing := next((message for message in messages if not message.is_gone(now)), None):
                return existing
            if len(rows) < _ROWS_PER_JUMP:
                break
            until_seq = messages[-1].previous_seq if messages else rows[-1].seq - 1
        return None
