"""Gives a new socket what waits for its person, behind the sign-in and for a crowd at a time."""

import asyncio
import itertools
from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence

from domain.core.background import Background, report
from domain.core.operations import Event
from gateway.frames import event_frame
from gateway.outbox import Outbox

Source = Callable[[Collection[str]], Awaitable[Mapping[str, Sequence[object]]]]

_USERS_PER_READ = 100
_RETRY_SECONDS = 1


class Replay:
    def __init__(self, background: Background) -> None:
        self.sources: list[tuple[Event, Source]] = []
        self._background = background
        self._waiting: dict[str, list[Outbox]] = {}
        self._running = False

    def note(self, user_id: str, outbox: Outbox) -> None:
        outboxes = dict.fromkeys([*self._waiting.get(user_id, ()), outbox])
        self._waiting[user_id] = [each for each in outboxes if each.user_id == user_id]
        if not self._running:
            self._running = True
            self._background.spawn(self._replay_all())

    async def _replay_all(self) -> None:
        while self._waiting:
            some = {
                user_id: self._waiting.pop(user_id)
                for user_id in list(itertools.islice(self._waiting, _USERS_PER_READ))
            }
            try:
                for event, source in self.sources:
                    for user_id, payloads in (await source(some)).items():
                        frames = b"".join(event_frame(event, payload) for payload in payloads)
                        for outbox in some[user_id]:
                            if outbox.user_id == user_id:
                                outbox.push(frames)
            except Exception as error:
                report("replaying to new sockets", error)
                for user_id, outboxes in some.items():
                    for outbox in outboxes:
                        self.note(user_id, outbox)
                await asyncio.sleep(_RETRY_SECONDS)
        self._running = False
