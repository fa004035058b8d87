"""Starts the grace period of people whose socket has closed, or whose node has died."""

import math
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial

from domain.chat.log.fold import ChatState
from domain.core.background import Background
from domain.core.lifecycle import node_started
from domain.core.settings import Settings
from signaling import transitions
from signaling.call_writer import CallWriter
from signaling.sockets import SocketRegistry, call_socket_closed
from storage.batching import Batcher
from storage.calls.calls import CallStore
from storage.calls.nodes import NodeStore
from storage.calls.records import CallRecord, node_of

LEASE_SECONDS = 5
_RENEW_SECONDS = 1.5
_AUDIT_SECONDS = 5


def _last_sign(renewals: Mapping[str, datetime | None], call: CallRecord, socket: str) -> datetime:
    """Of the life of a socket's dead node. After a restore it has no lease, and only the call's own times are known."""
    renewed_at = renewals[node := node_of(socket)]
    seats = [seat for seat in call.joined if not renewed_at or node_of(seat.socket or "") == node]
    return max(filter(None, [renewed_at, *(seat.joined_at for seat in seats)]))


@dataclass
class Liveness:
    _settings: Settings
    _calls: CallStore
    _nodes: NodeStore
    _call_writer: CallWriter
    _sockets: SocketRegistry
    _background: Background

    def __post_init__(self) -> None:
        self._closings = Batcher(self._follow_closings, self._background.spawn)
        self._renewed_at = self._held_since = -math.inf
        self._has_lapsed = False

    @node_started.handler
    async def start(self) -> None:
        await self._renew()
        self._background.every(_RENEW_SECONDS, self._renew)
        self._background.every(_RENEW_SECONDS, self._follow_dead_nodes)
        self._background.every(_AUDIT_SECONDS, self.audit)

    @call_socket_closed.handler
    def note_closed(self, user_id: str) -> None:
        """A socket of theirs that may be bound to a call."""
        self._background.spawn(self._wait_for_closing(user_id))

    async def audit(self) -> None:
        """Makes this node's seats agree with its sockets, after a failed write or a lapse of its own lease."""
        await self._match_own(await self._calls.at_odds_with(self._sockets.node, self._sockets.open_addresses()))

    async def examine(self, call: CallRecord) -> None:
        """Notes at once which of its sockets are gone, or an end just after an outage would count the outage."""
        await self._match_own([call])
        if (self._has_lapsed or self._is_lapsed()) and not self._has_held_a_while():
            return
        nodes = {node_of(seat.socket) for seat in call.joined if seat.socket}
        if dead := await self._nodes.lapsed(nodes - {self._sockets.node}):
            await self._match_dead([call], dead)

    async def _wait_for_closing(self, user_id: str) -> None:
        await self._closings.ask([user_id])

    async def _follow_closings(self, user_ids: set[str]) -> None:
        await self._match_own(await self._calls.live(joined_by=user_ids))

    async def _match_own(self, calls: list[CallRecord]) -> None:
        node, is_open = self._sockets.node, self._sockets.is_open
        await self._match(
            calls,
            lambda socket: is_open(socket) if node_of(socket) == node else None,
            lambda call, socket: self._sockets.last_contact(socket),
        )

    async def _match_dead(self, calls: list[CallRecord], dead: Mapping[str, datetime | None]) -> None:
        await self._match(calls, lambda socket: False if node_of(socket) in dead else None, partial(_last_sign, dead))

    async def _renew(self) -> None:
        started = time.monotonic()
        await self._nodes.renew(self._sockets.node, LEASE_SECONDS)
        if time.monotonic() - self._renewed_at > LEASE_SECONDS - _RENEW_SECONDS:
            self._held_since, self._has_lapsed = time.monotonic(), math.isfinite(self._renewed_at)
        self._renewed_at = started

    def _is_lapsed(self) -> bool:
        return time.monotonic() - self._renewed_at > LEASE_SECONDS

    def _has_held_a_while(self) -> bool:
        """After an outage of MongoDB every lease has lapsed, so the others first get time to renew theirs."""
        return self._renewed_at - self._held_since >= _RENEW_SECONDS and not self._is_lapsed()

    async def _follow_dead_nodes(self) -> None:
        if not self._has_held_a_while():
            return
        if dead := await self._nodes.lapsed(set(await self._calls.nodes()) - {self._sockets.node}):
            await self._match_dead(await self._calls.on_nodes(dead), dead)

    async def _match(
        self,
        calls: list[CallRecord],
        is_open: Callable[[str], bool | None],
        last_contact: Callable[[CallRecord, str], datetime | None],
    ) -> None:
        """`is_open` gives None for a socket that it knows nothing of."""

        def is_wrong(call: CallRecord) -> bool:
            return any(seat.socket and is_open(seat.socket) == bool(seat.grace_until) for seat in call.joined)

        def match(draft: CallRecord, chat: ChatState, now: datetime) -> None:
            sockets = [seat.socket for seat in draft.joined if seat.socket]
            gone = {socket: last_contact(draft, socket) or now for socket in sockets if is_open(socket) is False}
            transitions.disconnect(draft, gone, now + timedelta(seconds=self._settings.call_grace_seconds))
            transitions.reconnect(draft, [socket for socket in sockets if is_open(socket)])

        await self._call_writer.note_in_all([call for call in calls if is_wrong(call)], match)
