"""Finishes what a lapsed writer stored but may not have projected or announced. Every process does this."""

import logging
from dataclasses import dataclass

from domain.chat.announcer import ChatAnnouncer
from domain.chat.log.projector import Projector
from domain.chat.log.states import ChatStates
from domain.core import metrics
from domain.core.node_lease import lease_lapsed
from storage.chat.writers import UnfinishedEntries
from storage.node_leases import Lease, NodeLeaseStore

log = logging.getLogger(__name__)


@dataclass
class Repairer:
    _unfinished: UnfinishedEntries
    _leases: NodeLeaseStore
    _states: ChatStates
    _projector: Projector
    _announcer: ChatAnnouncer

    @lease_lapsed.handler
    async def finish(self, lease: Lease) -> bool:
        entries = await self._unfinished.count(lease)
        if entries == lease.repaired_entries:
            return True
        await self._repair(lease)
        # Unless the other nodes have heard, the next sweep announces it again.
        if await self._announcer.flush():
            await self._leases.note_repaired(lease, entries)
            metrics.LOG_REPAIRS.inc()
            log.info("Finished the work of a lapsed writer", extra={"entries": entries})
        return False

    async def _repair(self, lease: Lease) -> None:
        heads, joins = await self._unfinished.heads(lease), await self._unfinished.joins(lease)
        states = await self._states.fresh(join.chat_id for join in joins)
        for join in joins:
            members = states[join.chat_id].members
            still_in = [user for user in join.added or () if user in members and members[user].joined_seq == join.seq]
            self._announcer.joined(join.chat_id, join.seq, still_in)
        for chat_id, seq in heads.items():
            self._announcer.reached(chat_id, seq)
        await self._projector.project(heads)
