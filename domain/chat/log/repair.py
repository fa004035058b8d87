"""Finishes what a lapsed writer stored but may not have projected or announced. Every process does this."""

import logging
from dataclasses import dataclass

from domain.chat.announcer import ChatAnnouncer
from domain.chat.log.lease import WATCH_SECONDS
from domain.chat.log.projector import Projector
from domain.chat.log.states import ChatStates
from domain.core import metrics
from storage.chat.writers import Writer, WriterStore

log = logging.getLogger(__name__)

SWEEP_SECONDS = 1
_CLAIM_SECONDS = 3


@dataclass
class Repairer:
    _writers: WriterStore
    _states: ChatStates
    _projector: Projector
    _announcer: ChatAnnouncer

    async def sweep(self) -> None:
        seen: set[int] = set()
        while (writer := await self._writers.claim_lapsed(_CLAIM_SECONDS)) and writer.number not in seen:
            seen.add(writer.number)
            entries = await self._writers.count_unfinished(writer)
            if entries != writer.repaired_entries:
                await self._repair(writer)
                # Unless the other nodes have heard, the next sweep tells them again.
                if await self._announcer.flush():
                    await self._writers.note_repaired(writer, entries)
                    metrics.LOG_REPAIRS.inc()
                    log.info("Finished the work of a lapsed writer", extra={"entries": entries})
            elif writer.silent_seconds > WATCH_SECONDS:
                await self._writers.retire(writer)

    async def _repair(self, writer: Writer) -> None:
        heads = await self._writers.unfinished_heads(writer)
        joins = await self._writers.unfinished_joins(writer)
        states = await self._states.fresh(join.chat_id for join in joins)
        for join in joins:
            members = states[join.chat_id].members
            still_in = [user for user in join.added or () if user in members and members[user].first_seq == join.seq]
            self._announcer.joined(join.chat_id, join.seq, still_in)
        for chat_id, seq in heads.items():
            self._announcer.reached(chat_id, seq)
        await self._projector.project(heads)
