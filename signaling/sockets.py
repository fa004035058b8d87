"""How signalling reaches one socket. The gateway implements it."""

from collections.abc import Callable
from datetime import datetime
from typing import Protocol

from domain.core.operations import Event, Socket


class SocketRegistry(Protocol):
    node: str
    on_close: list[Callable[[str], None]]

    def address_of(self, socket: Socket, user_id: str) -> str:
        """By which any node can reach it. When it closes, `on_close` is given its user."""

    def is_open(self, address: str) -> bool:
        """For one of this node's."""

    def last_contact(self, address: str) -> datetime | None:
        """For one of this node's that has closed lately."""

    def open_addresses(self) -> list[str]: ...

    async def send(self, address: str, event: Event, payload: object) -> bool:
        """In order. False if its node cannot be reached."""
