"""Starts the grace period of people whose socket has closed, or whose node has died."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial
from typing import Literal

from domain.chat.log.chat_state import ChatState
from domain.core.background import Background
from domain.core.lifecycle import every
from domain.core.node_lease import NodeLease, lease_lapsed, lease_needed
from domain.core.settings import Settings
from signaling import transitions
from signaling.call_writer import CallWriter
from signaling.sockets import SocketRegistry, call_socket_closed
from storage.batching import Batcher
from storage.calls.calls import CallStore
from storage.calls.records import CallRecord, node_of
from storage.node_leases import Lease

_AUDIT_SECONDS = 5


def _last_sign_of_life(renewals: Mapping[str, datetime | None], call: CallRecord, socket: str) -> datetime:
    """Of a socket's dead node. After a restore its last renewal is unknown, and there are only the call's own times."""
    renewed_at = renewals[node := node_of(socket)]
    participants = [person for person in call.joined if not renewed_at or node_of(person.socket or "") == node]
    return max(filter(None, [renewed_at, *(person.joined_at for person in participants)]))


@dataclass
class Liveness:
    _calls: CallStore
    _call_writer: CallWriter
    _sockets: SocketRegistry
    _lease: NodeLease
    _background: Background
    _settings: Settings

    def __post_init__(self) -> None:
        self._closings = Batcher(self._match_calls_of, self._background.spawn)

    @call_socket_closed.handler
    def note_closed(self, user_id: str) -> None:
        self._background.spawn(self._wait_for_closing(user_id))

    @every(_AUDIT_SECONDS)
    async def audit(self) -> None:
        """Makes this node's participants agree with its sockets, after a failed write or a lapse of its own lease."""
        await self._match_own(await self._calls.mismatched_on(self._lease.node, self._sockets.open_addresses()))

    async def examine(self, call: CallRecord) -> None:
        """Notes at once which of its sockets are gone, or an end just after an outage would count the outage."""
        await self._match_own([call])
        await self._match_dead([call])

    @lease_lapsed.handler
    async def match_lapsed(self, lease: Lease) -> bool:
        calls = await self._calls.on_node(lease.node)
        if calls and not self._lease.is_steady:
            return False
        await self._match_dead(calls)
        return True

    @lease_needed.handler
    async def has_connected_participants(self) -> Literal[True] | None:
        return True if await self._calls.mismatched_on(self._lease.node, []) else None

    async def _wait_for_closing(self, user_id: str) -> None:
        await self._closings.ask([user_id])

    async def _match_calls_of(self, user_ids: set[str]) -> None:
        await self._match_own(await self._calls.live(joined_by=user_ids))

    async def _match_own(self, calls: list[CallRecord]) -> None:
        await self._match(
            calls,
            lambda socket: self._sockets.is_open(socket) if node_of(socket) == self._lease.node else None,
            lambda call, socket: self._sockets.last_contact(socket),
        )

    async def _match_dead(self, calls: list[CallRecord]) -> None:
        dead = await self._lease.dead_among({node for call in calls for node in call.nodes})
        await self._match(
            calls, lambda socket: False if node_of(socket) in dead else None, partial(_last_sign_of_life, dead)
        )

    async def _match(
        self,
        calls: list[CallRecord],
        is_open: Callable[[str], bool | None],
        last_contact: Callable[[CallRecord, str], datetime | None],
    ) -> None:
        """`is_open` gives None for a socket that it knows nothing of."""

        def is_wrong(call: CallRecord) -> bool:
            return any(person.socket and is_open(person.socket) == bool(person.grace_until) for person in call.joined)

        def match(draft: CallRecord, chat: ChatState, now: datetime) -> None:
            sockets = [person.socket for person in draft.joined if person.socket]
            gone = {socket: last_contact(draft, socket) or now for socket in sockets if is_open(socket) is False}
            transitions.disconnect(draft, gone, now + timedelta(seconds=self._settings.call_grace_seconds))
            transitions.reconnect(draft, [socket for socket in sockets if is_open(socket)])

        await self._call_writer.note_in_all([call for call in calls if is_wrong(call)], match)
