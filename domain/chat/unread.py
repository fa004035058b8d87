"""Exact unread counts, with no write per member and no scan of the unread.

Entries carry running counts, so others' messages past a mark are a subtraction. What has since been
deleted or has expired comes from an index that holds only such messages.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime

from domain.chat.log.chat_state import ChatState, gone_run_around
from domain.chat.log.states import View
from storage.chat.log import GoneCount, LogStore, Place, Span
from storage.chat.records import DeleteEntry, EditEntry


def _spans(marks: Iterable[tuple[ChatState, int]]) -> list[Span]:
    """For each chat, what lies past the lowest of its marks."""
    spans: dict[str, Span] = {}
    for state, mark in marks:
        if state.head.id not in spans or mark < spans[state.head.id][1]:
            spans[state.head.id] = state.head.id, mark, state.head.seq
    return list(spans.values())


def _unprojected_deletions(state: ChatState) -> list[DeleteEntry]:
    return [last for changes in state.changes.values() if isinstance(last := changes[-1], DeleteEntry)]


def _unprojected_mention_edits(state: ChatState) -> list[Place]:
    edits = (each for changes in state.changes.values() for each in changes if isinstance(each, EditEntry))
    return [(edit.chat_id, edit.target_seq) for edit in edits if edit.mention_seqs]


def _after(seqs: list[int], seq: int) -> list[int]:
    return seqs[bisect_right(seqs, seq) :]


def _sent_by_others(view: View) -> tuple[int, int]:
    """A seq before which nothing is unread, and how many messages others have sent since, deleted or not."""
    head, member = view.state.head, view.member
    run = gone_run_around(head, view.read_seq + 1) if head.gone_runs else None
    if run and member.last_sent_seq <= run.until_seq:  # someone who never reads a disappearing chat
        return run.until_seq, head.ordinal - run.until_ordinal
    read = view.row.read_others if view.row.read_seq >= member.joined_seq else 0
    return view.read_seq, head.ordinal - member.join_ordinal - member.sent_count - read


@dataclass
class Unread:
    _log_store: LogStore

    async def counts(self, views: Sequence[View], now: datetime) -> list[int]:
        sent = [_sent_by_others(view) for view in views]
        affected = {
            at: (view, mark)
            for at, (view, (mark, count)) in enumerate(zip(views, sent, strict=True))
            if count and view.state.head.last_gone_seq > mark
        }
        gone = await self._gone(list(affected.values()), now)
        counts = [count for _, count in sent]
        for at, (view, mark) in affected.items():
            past_mark = (row for row in gone[view.row.chat_id] if row.mark is None or row.mark >= mark)
            counts[at] -= sum(row.total for row in past_mark if row.sender_id != view.row.user_id)
        return counts

    async def _gone(self, marked: list[tuple[View, int]], now: datetime) -> dict[str, list[GoneCount]]:
        states = {view.row.chat_id: view.state for view, _ in marked}
        recent = {chat_id: _unprojected_deletions(state) for chat_id, state in states.items()}
        gone = {
            chat_id: [GoneCount(chat_id, change.target_sender_id, change.target_seq - 1, 1) for change in changes]
            for chat_id, changes in recent.items()
        }
        for row in await self._log_store.count_gone(
            _spans((view.state, mark) for view, mark in marked),
            list({mark for _, mark in marked}) if len(marked) > len(states) else [],  # only if viewers share a chat
            {chat_id: [change.target_seq for change in changes] for chat_id, changes in recent.items()},
            list({view.row.user_id for view, _ in marked}),
            now,
        ):
            gone[row.chat_id].append(row)
        return gone

    async def mentioning(self, views: Sequence[View], now: datetime) -> list[list[int]]:
        """For each viewer, the seqs of their unread mentions: each a message's, or that of an edit which added it."""
        affected = [view for view in views if view.state.head.last_mention_seq > view.read_seq]
        states = {view.row.chat_id: view.state for view in affected}
        user_ids = {view.row.user_id for view in affected}
        rows = await self._log_store.mentions(_spans((v.state, v.read_seq) for v in affected), list(user_ids), now)
        mentioning: dict[tuple[str, str], list[int]] = defaultdict(list)
        # The index is right about a message that nothing has changed. For the rest, the message itself is asked.
        changed = {place for state in states.values() for place in _unprojected_mention_edits(state)}
        for row in rows:
            if row.mention_seqs or row.seq in states[row.chat_id].changes:
                changed.add((row.chat_id, row.target_seq or row.seq))
            else:
                for user_id in row.mention_ids:
                    mentioning[row.chat_id, user_id].append(row.seq)
        for stored in await self._log_store.messages_at(changed) if changed else ():
            state = states[stored.chat_id]
            if not (message := state.current(stored)).is_gone(now):
                for user_id in message.mention_ids or ():
                    if (seq := message.mention_seq(user_id)) <= state.head.seq:
                        mentioning[message.chat_id, user_id].append(seq)
        return [_after(sorted(mentioning.get((v.row.chat_id, v.row.user_id), ())), v.read_seq) for v in views]

    async def others_until(self, view: View, seq: int) -> int:
        """How many messages others sent from the viewer's joining up to `seq`: what a read mark there stores."""
        head, member, senders = view.state.head, view.member, view.state.senders
        if (behind := head.seq - seq) <= len(senders):
            later = sum(sender_id not in (None, view.row.user_id) for sender_id in senders[len(senders) - behind :])
            return head.ordinal - member.join_ordinal - member.sent_count - later
        (entry,) = await self._log_store.at([(head.id, seq)])
        return entry.ordinal - member.join_ordinal - await self._own_until(view, seq)

    async def _own_until(self, view: View, seq: int) -> int:
        chat_id, user_id, member = view.row.chat_id, view.row.user_id, view.member
        if member.last_sent_seq <= seq:
            return member.sent_count
        # The mark falls before one of their own messages: find a neighbouring one, on the shorter side.
        if seq - view.read_seq < member.last_sent_seq - seq:
            if before := await self._log_store.nearest_sent((chat_id, view.read_seq, seq), user_id, newest=True):
                return before.sender_ordinal
            if view.row.read_seq < member.joined_seq:
                return 0
            (mark,) = await self._log_store.at([(chat_id, view.read_seq)])
            return mark.ordinal - member.join_ordinal - view.row.read_others
        after = await self._log_store.nearest_sent((chat_id, seq, member.last_sent_seq), user_id, newest=False)
        assert after is not None
        return after.sender_ordinal - 1
