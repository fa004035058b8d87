"""Exact unread counts, with no write per member and no scan of the unread.

Entries carry running counts, so others' messages past a mark are a subtraction. What has since been
deleted or has expired comes from an index that holds only such messages.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime

from domain.chat.log.fold import ChatState
from domain.chat.log.states import View
from storage.chat.log import LogStore, Span
from storage.chat.records import Entry


def _spans(views: Iterable[View]) -> list[Span]:
    """For each chat, what any of these viewers has yet to read."""
    spans: dict[str, Span] = {}
    for view in views:
        head = view.state.head
        if head.id not in spans or view.read_seq < spans[head.id][1]:
            spans[head.id] = head.id, view.read_seq, head.seq
    return list(spans.values())


def _unprojected_deletions(state: ChatState) -> list[Entry]:
    return [changes[-1] for changes in state.changes.values() if changes[-1].kind == "delete"]


def _count_after(seqs: list[int], seq: int) -> int:
    return len(seqs) - bisect_right(seqs, seq)


def _sent_by_others(view: View) -> int:
    """Past the read mark, deleted or not."""
    standing = view.standing
    read = view.row.read_others if view.row.read_seq >= standing.first_seq else 0
    return view.state.head.ordinal - standing.join_ordinal - standing.sent_count - read


class Unread:
    def __init__(self, log: LogStore) -> None:
        self._log = log

    async def counts(self, views: Sequence[View], now: datetime) -> list[int]:
        counts = [_sent_by_others(view) for view in views]
        affected = {
            at: view for at, view in enumerate(views) if counts[at] and view.state.head.last_gone_seq > view.read_seq
        }
        gone: dict[tuple[str, str | None], set[int]] = defaultdict(set)  # by chat and sender; None for anyone
        found = await self._log.gone(_spans(affected.values()), now)
        for chat_id, state in {view.row.chat_id: view.state for view in affected.values()}.items():
            found += [
                (chat_id, change.target_sender_id or "", [change.target_seq])
                for change in _unprojected_deletions(state)
            ]
        for chat_id, sender_id, seqs in found:
            gone[chat_id, sender_id].update(seqs)
            gone[chat_id, None].update(seqs)
        ordered = {key: sorted(seqs) for key, seqs in gone.items()}
        for at, view in affected.items():
            anyones, own = (ordered.get((view.row.chat_id, sender), []) for sender in (None, view.row.user_id))
            counts[at] -= _count_after(anyones, view.read_seq) - _count_after(own, view.read_seq)
        return counts

    async def mentions(self, views: Sequence[View], now: datetime) -> list[int]:
        affected = [view for view in views if view.state.head.last_mention_seq > view.read_seq]
        states = {view.row.chat_id: view.state for view in affected}
        deleted = {
            (chat_id, change.target_seq)
            for chat_id, state in states.items()
            for change in _unprojected_deletions(state)
        }
        mentioning: dict[tuple[str, str], list[int]] = defaultdict(list)
        user_ids = list({view.row.user_id for view in affected})
        for (chat_id, seq), mention_ids in sorted(await self._log.mentions(_spans(affected), user_ids, now)):
            for user_id in () if (chat_id, seq) in deleted else mention_ids:
                mentioning[chat_id, user_id].append(seq)
        return [_count_after(mentioning.get((view.row.chat_id, view.row.user_id), []), view.read_seq) for view in views]

    async def others_until(self, view: View, seq: int) -> int:
        """How many messages others sent from the viewer's joining up to `seq`: what a read mark there stores."""
        head, standing = view.state.head, view.standing
        ordinal = head.ordinal if seq == head.seq else (await self._log.at([(head.id, seq)]))[0].ordinal
        return ordinal - standing.join_ordinal - await self._own_until(view, seq)

    async def _own_until(self, view: View, seq: int) -> int:
        chat_id, user_id, standing = view.row.chat_id, view.row.user_id, view.standing
        if standing.last_sent_seq <= seq:
            return standing.sent_count
        # The mark falls before one of their own messages: find a neighbouring one, on the shorter side.
        if seq - view.read_seq < standing.last_sent_seq - seq:
            if before := await self._log.nearest_sent((chat_id, view.read_seq, seq), user_id, newest=True):
                return before.sender_ordinal
            if view.row.read_seq < standing.first_seq:
                return 0
            (mark,) = await self._log.at([(chat_id, view.read_seq)])
            return mark.ordinal - standing.join_ordinal - view.row.read_others
        after = await self._log.nearest_sent((chat_id, seq, standing.last_sent_seq), user_id, newest=False)
        assert after is not None
        return after.sender_ordinal - 1
