"""Tells this node's participants of a removal even without Redis: media flows until they hear of it."""

from dataclasses import dataclass

from domain.calls.wire import CALL_STATE, cards_of, render
from domain.core.background import Background
from domain.core.lifecycle import node_started
from signaling.sockets import SocketRegistry
from storage.calls.calls import CallStore
from storage.calls.records import CallRecord, node_of
from storage.identity.accounts import AccountStore

POLL_SECONDS = 2


@dataclass
class Removals:
    _background: Background
    _calls: CallStore
    _accounts: AccountStore
    _sockets: SocketRegistry

    def __post_init__(self) -> None:
        self._seen: dict[str, CallRecord] = {}

    @node_started.handler
    async def start(self) -> None:
        self._background.every(POLL_SECONDS, self.poll)

    async def poll(self) -> None:
        """Most have heard already, and pass over a version that they know."""
        here = await self._calls.on_node(self._sockets.node) if self._sockets.open_addresses() else []
        calls = {call.id: call for call in here}
        gone = [await self._calls.get(id) for id in self._seen.keys() - calls.keys()]
        for call in filter(None, (*here, *gone)):
            before = self._seen.get(call.id)
            if _removed(call) - (_removed(before) if before else set()):
                shown = render(call, await cards_of(self._accounts, [call]))
                for address in (seat.socket for seat in (call if call.is_live else before or call).joined):
                    if address and node_of(address) == self._sockets.node:
                        await self._sockets.send(address, CALL_STATE, shown)
        self._seen = calls


def _removed(call: CallRecord) -> set[str | None]:
    return {seat.session_id for seat in call.seats if seat.left_reason == "removed" and seat.joined_at}
