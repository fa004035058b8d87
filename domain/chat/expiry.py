"""Sweeps disappearing messages. Reads hide them from their expiry on, whether or not this has run."""

import asyncio
from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace

from domain.chat.changes import fill_deletion
from domain.chat.context import ChatContext
from domain.chat.log.fold import ChatState, revision
from domain.chat.log.reader import Resolved
from domain.chat.targets import StaleReadError, brought_up, until_fresh
from domain.identity.cards import Cards, load_cards
from storage.chat.records import Entry
from storage.jobs import Job, JobStore

JOB_KIND = "chat.expire"


class Expiry:
    def __init__(self, context: ChatContext, jobs: JobStore) -> None:
        self._context = context
        self._log = context.log
        self._jobs = jobs

    async def schedule(self, entries: Sequence[Entry]) -> None:
        """One job for a chat's messages that expire within the same second."""
        jobs: dict[tuple[str, int], Job] = {}
        for entry in entries:
            if entry.expires_at:
                fresh = Job("", JOB_KIND, {"chat_id": entry.chat_id, "seqs": []}, entry.expires_at)
                job = jobs.setdefault((entry.chat_id, int(entry.expires_at.timestamp())), fresh)
                job.payload["seqs"].append(entry.seq)
                job.run_at = max(job.run_at, entry.expires_at)
                job.id = f"{JOB_KIND}:{entry.id}:{job.payload['seqs'][0]}"
        await self._jobs.add(list(jobs.values()))

    async def sweep(self, payload: dict[str, Any]) -> None:
        await until_fresh(lambda: self._delete_all(payload["chat_id"], payload["seqs"]))

    async def _delete_all(self, chat_id: str, seqs: list[int]) -> None:
        state = (await self._log.states.fresh([chat_id]))[chat_id]
        rows = await self._log.reader.messages([(chat_id, seq) for seq in seqs], {chat_id: state})
        if due := [row for row in rows.values() if not row.deleted_at]:
            cards = await load_cards(self._context.accounts, {row.sender_id for row in due})
            # Oldest first, and the newest on its own: only then does the preview have to move, and only once.
            outcomes = await asyncio.gather(
                *(self._delete(row, state, cards, None) for row in due[:-1]), return_exceptions=True
            )
            for outcome in outcomes:
                if outcome:
                    raise outcome
            state = (await self._log.states.fresh([chat_id]))[chat_id]
            (newest,) = (await self._log.reader.messages([(chat_id, due[-1].seq)], {chat_id: state})).values()
            await self._delete(
                newest,
                state,
                cards,
                await self._log.reader.newest_existing(state, newest.previous_seq),
                last=True,
            )

    async def _delete(
        self, row: Entry, read_at: ChatState, cards: Cards, preceding: Entry | None, *, last: bool = False
    ) -> None:
        def build(state: ChatState, change: Entry) -> Resolved | None:
            message = brought_up(row, read_at.head.seq, state)
            if message.deleted_at:
                return None
            if state.head.last_message_seq == message.seq and not last:
                raise StaleReadError  # the later ones were deleted meanwhile
            fill_deletion(change, state, message, preceding)
            return Resolved(change, replace(message, **revision(change)), None, {row.sender_id: cards[row.sender_id]})

        await self._log.change(row.chat_id, row.sender_id, "delete", build)
