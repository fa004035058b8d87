"""How signalling reaches one socket. The gateway implements it."""

from datetime import datetime
from typing import Protocol

from domain.core.context import Socket
from domain.core.hooks import hook
from domain.core.operations import Event


class SocketRegistry(Protocol):
    def address_of(self, socket: Socket, user_id: str) -> str:
        """By which any node can reach it. Its closing fires `call_socket_closed`."""

    def is_open(self, address: str) -> bool:
        """False for another node's."""

    def last_contact(self, address: str) -> datetime | None:
        """For one of this node's that has closed lately."""

    def open_addresses(self) -> list[str]: ...

    async def send(self, address: str, event: Event, payload: object) -> bool:
        """In order. False if its node cannot be reached."""


@hook("signal")
def call_socket_closed(user_id: str) -> None:
    """A socket of theirs that may be bound to a call has closed."""
