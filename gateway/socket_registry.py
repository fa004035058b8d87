"""Addresses for the sockets that calls are bound to, good on every node."""

import itertools
from datetime import datetime, timedelta

from cachetools import FIFOCache

from domain.core import clock
from domain.core.context import Socket
from domain.core.hooks import Hooks
from domain.core.node_lease import NodeLease
from domain.core.operations import Event
from gateway.fanout import Fanout
from gateway.frames import event_frame
from gateway.hooks import frames_relayed
from signaling.sockets import call_socket_closed
from storage.calls.records import node_of

_REMEMBERED_CLOSINGS = 10_000  # in an outage of MongoDB, calls learn of them late


class LocalSocketRegistry:
    """Signalling's `SocketRegistry`."""

    def __init__(self, fanout: Fanout, hooks: Hooks, lease: NodeLease) -> None:
        self._node = lease.node
        self._hooks = hooks
        self._fanout = fanout
        self._numbers = itertools.count()
        self._sockets: dict[str, Socket] = {}
        self._addresses: dict[Socket, str] = {}
        self._last_contacts: FIFOCache[str, datetime] = FIFOCache(_REMEMBERED_CLOSINGS)
        fanout.subscribe_to_node(self._node)

    def address_of(self, socket: Socket, user_id: str) -> str:
        address = self._addresses.get(socket)
        if address is None:
            address = f"{self._node} {next(self._numbers)}"
            self._sockets[address], self._addresses[socket] = socket, address
            socket.when_closed(lambda: self._closed(socket, user_id))
        return address

    def is_open(self, address: str) -> bool:
        return address in self._sockets

    def last_contact(self, address: str) -> datetime | None:
        return self._last_contacts.get(address)

    def open_addresses(self) -> list[str]:
        return list(self._sockets)

    async def send(self, address: str, event: Event, payload: object) -> bool:
        frames = event_frame(event, payload)
        if node_of(address) != self._node:
            return await self._fanout.to_socket(node_of(address), address, frames)
        self._write(address, frames)
        return True

    @frames_relayed.handler
    def _write(self, address: str, frames: bytes) -> None:
        if socket := self._sockets.get(address):
            socket.write(frames)

    def _closed(self, socket: Socket, user_id: str) -> None:
        address = self._addresses.pop(socket)
        del self._sockets[address]
        self._last_contacts[address] = clock.now() - timedelta(milliseconds=round(1000 * socket.silent_seconds))
        self._hooks.emit(call_socket_closed, user_id)
