"""Gives a new socket what waits for its person, behind the sign-in and for a crowd at a time."""

import asyncio
import itertools
from dataclasses import dataclass

from domain.core.announcer import events_to_replay
from domain.core.background import Background, report
from domain.core.hooks import Hooks
from gateway.frames import event_frame
from gateway.hooks import socket_opened
from gateway.outbox import Outbox

_USERS_PER_READ = 100
_RETRY_SECONDS = 1
_GATHER_SECONDS = 0.1  # after a read that was not full, for the next to fill


@dataclass
class Replay:
    _hooks: Hooks
    _background: Background

    def __post_init__(self) -> None:
        self._waiting: dict[str, list[Outbox]] = {}
        self._running = False

    @socket_opened.handler
    def queue(self, user_id: str, outbox: Outbox) -> None:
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
                for source in self._hooks.handlers(events_to_replay):
                    event, waiting = await source(some)
                    for user_id, payloads in waiting.items():
                        frames = b"".join(event_frame(event, payload) for payload in payloads)
                        for outbox in some[user_id]:
                            if outbox.user_id == user_id:
                                outbox.push(frames)
            except Exception as error:
                report("replaying to new sockets", error)
                for user_id, outboxes in some.items():
                    for outbox in outboxes:
                        self.queue(user_id, outbox)
                await asyncio.sleep(_RETRY_SECONDS)
            if len(some) < _USERS_PER_READ:
                await asyncio.sleep(_GATHER_SECONDS)
        self._running = False
