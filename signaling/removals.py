"""Announces a removal to this node's participants even without Redis: media flows until they hear of it."""

from dataclasses import dataclass

from domain.calls.wire import CALL_STATE, cards_of, render
from domain.core.lifecycle import every
from domain.core.node_lease import NodeLease
from signaling.sockets import SocketRegistry
from storage.calls.calls import CallStore
from storage.calls.records import CallRecord, ParticipantRow
from storage.identity.accounts import AccountStore


def _removed_sessions(call: CallRecord) -> set[str | None]:
    return {person.session_id for person in call.participants if person.left_reason == "removed" and person.joined_at}


@dataclass
class Removals:
    _calls: CallStore
    _accounts: AccountStore
    _sockets: SocketRegistry
    _lease: NodeLease

    def __post_init__(self) -> None:
        self._seen: dict[str, CallRecord] = {}  # the calls that were on this node at the last poll

    @every(2)
    async def poll(self) -> None:
        here = await self._calls.on_node(self._lease.node) if self._sockets.open_addresses() else []
        gone = await self._calls.named(self._seen.keys() - {call.id for call in here})
        for call in (*here, *gone.values()):
            before = self._seen.get(call.id)
            if _removed_sessions(call) - (_removed_sessions(before) if before else set()):
                await self._announce(call, (before if before and not call.is_live else call).joined)
        self._seen = {call.id: call for call in here}

    async def _announce(self, call: CallRecord, listeners: list[ParticipantRow]) -> None:
        """Most have heard already, and pass over a version that they know."""
        shown = render(call, await cards_of(self._accounts, [call]))
        for person in listeners:
            if person.socket and self._sockets.is_open(person.socket):
                await self._sockets.send(person.socket, CALL_STATE, shown)
