"""Erases what is in a group once its last member has gone. Nobody can come back, or read it."""

from collections.abc import Sequence
from dataclasses import dataclass

from domain.chat.expiry import Expiry
from domain.chat.hooks import entries_projected
from domain.chat.kinds import departures, scrubs
from domain.chat.log.chat_log import ChatLog
from domain.chat.log.chat_state import ChatState
from domain.core.cards import SYSTEM
from domain.core.jobs import Unfinished, job
from domain.media.wire import media_ids_in
from storage.chat.jobs import ERASE_GROUP, erasure_of
from storage.chat.log import LogStore
from storage.chat.members import MemberStore
from storage.chat.records import Entry, MessageEntry, SettingsEntry
from storage.jobs import JobStore

_ROWS_PER_STEP = 200


@job(ERASE_GROUP)
async def erase_group(*, chat_id: str, after_seq: int, until_seq: int) -> None:
    """Its last member has left."""


def _blank(state: ChatState, entry: SettingsEntry) -> None:
    entry.released_ids = media_ids_in(state.head.avatar_url) or None
    if state.head.title or entry.released_ids:
        entry.head = {"title": None, "avatar_url": None}


@dataclass
class AbandonedGroups:
    _expiry: Expiry
    _job_store: JobStore
    _log: ChatLog
    _members: MemberStore
    _log_store: LogStore

    @entries_projected.handler
    async def schedule(self, entries: Sequence[Entry]) -> None:
        emptied = [entry for entry, _ in departures(entries) if (entry.head or {}).get("member_count") == 0]
        await self._job_store.add([erasure_of(entry.chat_id, entry.seq, entry.created_at) for entry in emptied])

    @erase_group.handler
    async def erase(self, *, chat_id: str, after_seq: int, until_seq: int) -> Unfinished | None:
        """By ordinary deletions, so that files, reactions and search terms follow."""
        if not after_seq:
            # Projected first: folding a log whose titles are scrubbed must give the stored head.
            await self._log.change_settings(chat_id, SYSTEM, _blank, project=True)
            await self._members.drop_drafts(chat_id)
        span = chat_id, after_seq, until_seq
        rows = await self._log_store.history(span, _ROWS_PER_STEP, newest_first=False)
        if not rows:
            return None
        await self._log_store.scrub(scrubs(row for row in rows if not isinstance(row, MessageEntry)))
        await self._expiry.sweep(chat_id=chat_id, seqs=[row.seq for row in rows if isinstance(row, MessageEntry)])
        return Unfinished(after_seq=rows[-1].seq)
