"""Erases what is in a chat that was deleted, or whose last member has gone. Nobody can read it any more."""

from collections.abc import Sequence
from dataclasses import dataclass

from domain.chat.expiry import Expiry
from domain.chat.hooks import entries_projected
from domain.chat.kinds import scrubs
from domain.chat.log.chat_log import ChatLog
from domain.chat.log.chat_state import ChatState
from domain.core.cards import SYSTEM
from domain.core.jobs import Unfinished, job
from domain.media.wire import media_ids_in
from storage.chat.external_ids import ExternalIdStore
from storage.chat.jobs import ERASE_GROUP, erasure_of
from storage.chat.log import LogStore
from storage.chat.members import MemberStore
from storage.chat.records import Entry, MembersEntry, MessageEntry, SettingsEntry, SystemEntry
from storage.jobs import JobStore

_ROWS_PER_STEP = 200


@job(ERASE_GROUP)
async def erase_group(*, chat_id: str, after_seq: int, until_seq: int) -> None:
    """It has no members as of that seq."""


def _blank(state: ChatState, entry: SettingsEntry) -> None:
    if not state.head.exists:  # a private chat may have been opened again
        entry.released_ids = media_ids_in(state.head.avatar_url) or None
        entry.head = {
            name: None for name in ("title", "avatar_url", "custom", "external_id") if getattr(state.head, name)
        }


@dataclass
class AbandonedGroups:
    _expiry: Expiry
    _job_store: JobStore
    _log: ChatLog
    _members: MemberStore
    _log_store: LogStore
    _claims: ExternalIdStore

    @entries_projected.handler
    async def schedule(self, entries: Sequence[Entry]) -> None:
        emptied = [
            each for each in entries if isinstance(each, MembersEntry) and (each.head or {}).get("member_count") == 0
        ]
        await self._job_store.add([erasure_of(entry.chat_id, entry.seq, entry.created_at) for entry in emptied])

    @erase_group.handler
    async def erase(self, *, chat_id: str, after_seq: int, until_seq: int) -> Unfinished | None:
        """By ordinary deletions, so that files, reactions and search terms follow."""
        if not after_seq:
            head = (await self._log.states.fresh([chat_id]))[chat_id].head
            if head.managed and not head.peer_ids:  # the back end may give it members again
                return None
            if head.external_id and not head.exists:
                await self._claims.release(head.external_id, chat_id)
            # Projected first: folding a log whose titles are scrubbed must give the stored head.
            await self._log.change_settings(chat_id, SYSTEM, _blank, project=True)
            if not head.exists:
                await self._members.clear_own(chat_id)
        seqs = range(after_seq + 1, min(until_seq, after_seq + _ROWS_PER_STEP) + 1)
        rows = await self._log_store.at([(chat_id, seq) for seq in seqs])
        await self._log_store.scrub(scrubs(row for row in rows if isinstance(row, SystemEntry)))
        await self._expiry.sweep(chat_id=chat_id, seqs=[row.seq for row in rows if isinstance(row, MessageEntry)])
        return Unfinished(after_seq=seqs[-1]) if seqs and seqs[-1] < until_seq else None
