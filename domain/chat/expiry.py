"""Sweeps disappearing messages. Reads hide them from their expiry on, whether or not this has run."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from domain.chat.edits import delete_message
from domain.chat.hooks import entries_projected
from domain.chat.log.chat_log import ChatLog
from domain.chat.targets import Target, until_fresh
from domain.core.jobs import job
from domain.identity.cards import load_cards
from storage.chat.records import Entry, MessageEntry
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
        """Deletes them as their senders would."""
        # The newest last and on its own, so that the preview has to move only once.
        await until_fresh(lambda: self._delete_all(chat_id, seqs[:-1]))
        await until_fresh(lambda: self._delete_all(chat_id, seqs[-1:]))

    async def _delete_all(self, chat_id: str, seqs: list[int]) -> None:
        state = (await self._log.states.fresh([chat_id]))[chat_id]
        rows = await self._log.reader.messages([(chat_id, seq) for seq in seqs], {chat_id: state})
        due = [row for row in rows.values() if not row.deleted_at]
        cards = await load_cards(self._accounts, {row.sender_id for row in due})
        targets = [Target(state, row, None, {row.sender_id: cards[row.sender_id]}) for row in due]
        deletions = (delete_message(self._log, target, target.row.sender_id) for target in targets)
        for outcome in await asyncio.gather(*deletions, return_exceptions=True):
            if isinstance(outcome, BaseException):
                raise outcome
