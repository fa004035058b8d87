"""Sweeps disappearing messages. Reads hide them from their expiry on, whether or not this has run."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from domain.chat.edits import fill_deletion, preview_after
from domain.chat.hooks import entries_projected
from domain.chat.kinds import revised
from domain.chat.log.chat_log import ChatLog
from domain.chat.log.chat_state import ChatState
from domain.chat.resolved import Resolved
from domain.chat.targets import until_fresh, up_to_date
from domain.core.cards import Cards
from domain.core.jobs import job
from domain.identity.cards import load_cards
from storage.chat.records import DeleteEntry, Entry, MessageEntry
from storage.identity.accounts import AccountStore
from storage.jobs import Job, JobStore


@job("chat.expire")
async def expire_messages(*, chat_id: str, seqs: list[int]) -> None:
    """Their time is up."""


@dataclass
class Expiry:
    _job_store: JobStore
    _log: ChatLog
    _accounts: AccountStore

    @entries_projected.handler
    async def schedule(self, entries: Sequence[Entry]) -> None:
        """One job for a chat's messages that expire within the same second."""
        jobs: dict[tuple[str, int], Job] = {}
        for entry in entries:
            if isinstance(entry, MessageEntry) and entry.expires_at:
                fresh = replace(expire_messages(chat_id=entry.chat_id, seqs=[]), run_at=entry.expires_at)
                job = jobs.setdefault((entry.chat_id, int(entry.expires_at.timestamp())), fresh)
                job.payload["seqs"].append(entry.seq)
                job.run_at = max(job.run_at, entry.expires_at)
                job.id = f"{job.kind}:{entry.id}:{job.payload['seqs'][0]}"
        await self._job_store.add(list(jobs.values()))

    @expire_messages.handler
    async def sweep(self, *, chat_id: str, seqs: list[int]) -> None:
        # The newest last and on its own, so that the preview has to move only once.
        await until_fresh(lambda: self._delete_all(chat_id, seqs[:-1]))
        await until_fresh(lambda: self._delete_all(chat_id, seqs[-1:]))

    async def _delete_all(self, chat_id: str, seqs: list[int]) -> None:
        state = (await self._log.states.fresh([chat_id]))[chat_id]
        rows = await self._log.reader.messages([(chat_id, seq) for seq in seqs], {chat_id: state})
        due = [row for row in rows.values() if not row.deleted_at]
        cards = await load_cards(self._accounts, {row.sender_id for row in due})
        outcomes = await asyncio.gather(*(self._delete(row, state, cards) for row in due), return_exceptions=True)
        if failure := next(filter(None, outcomes), None):
            raise failure

    async def _delete(self, row: MessageEntry, read_at: ChatState, cards: Cards) -> None:
        preview = await preview_after(self._log, read_at, row)

        def build(state: ChatState, change: DeleteEntry) -> Resolved | None:
            message = up_to_date(row, read_at.head.seq, state)
            if message.deleted_at:
                return None
            fill_deletion(change, state, message, preview)
            return Resolved(change, revised(message, change), None, {row.sender_id: cards[row.sender_id]})

        await self._log.change(row.chat_id, row.sender_id, DeleteEntry, build)
