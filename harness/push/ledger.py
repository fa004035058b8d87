"""What the local push services were sent, and what they are told to answer."""

import time
from typing import NamedTuple

from harness.waiting import until


class Received(NamedTuple):
    service: str
    token: str
    headers: dict
    payload: dict
    size: int
    connection: object
    at: float

    @property
    def data(self):
        return self.payload["data" if self.service == "fcm" else "hubbub"]


class Reply(NamedTuple):
    status: int | str  # or "reset", "goaway", "close", "hang"; or "drain", a GOAWAY that takes only earlier streams
    body: object = None
    headers: dict | None = None
    delay: float = 0


class Ledger:
    def __init__(self):
        self.faults = []  # requests that a real service would have refused
        self.delay = 0
        self._received = {}
        self._scripts = {}

    def script(self, token, *replies):
        """The next answers for this token. After them, pushes are accepted."""
        self._scripts[token] = list(replies)

    def take(self, service, token, headers, payload, size, connection=None):
        lowered = {name.lower(): value for name, value in headers.items()}
        received = Received(service, token, lowered, payload, size, connection, time.time())
        self._received.setdefault(token, []).append(received)
        script = self._scripts.get(token)
        return script.pop(0) if script else None

    def sent_to(self, token, **data):
        return [push for push in self._received.get(token, ()) if data.items() <= push.data.items()]

    def everything(self):
        return [push for pushes in list(self._received.values()) for push in pushes]

    async def expect(self, token, count=1, seconds=15, **data):
        await until(lambda: len(self.sent_to(token, **data)) >= count, seconds, f"push {count} with {data}")
        return self.sent_to(token, **data)[count - 1]
