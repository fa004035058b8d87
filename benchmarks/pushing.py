"""Pushes to a local provider that takes 50 ms, beside 200 chat messages a second."""

import asyncio
import contextlib
import time
from collections.abc import AsyncIterator
from multiprocessing.connection import Connection
from typing import Any

from benchmarks.client import Client
from benchmarks.deployment import Deployment, a_few_at_a_time, deployed
from benchmarks.pacing import Figures, percentiles, rising
from benchmarks.providers import ask, local_providers, register_devices
from benchmarks.traffic import Traffic, rooms_of

_PUSHES_PER_SECOND = 500
_RATES = 250, 350, 500, 650, 800, 1000, 1250, 1500, 2000
_SENDERS = 50
_SECONDS_BETWEEN_A_CHATS_MESSAGES = 3  # at the highest rate, so that no two of them share a push
_WARM_UP_SECONDS = 2
_LEAST_SHARE = 0.95


class Pushing:
    def __init__(self, deployment: Deployment, pipe: Connection, recipients: int) -> None:
        self._deployment, self._pipe, self._recipients = deployment, pipe, recipients
        self._traffic = Traffic(deployment)
        self._acknowledged_at: dict[str, float] = {}

    async def gather(self, provider: str, offline: int) -> None:
        deployment, size = self._deployment, self._recipients
        people, senders = await deployment.accounts(offline), await deployment.accounts(_SENDERS)
        await register_devices(deployment, people, provider, self._pipe)
        groups = [people[at : at + size] for at in range(0, offline, size)]
        self._chats = await a_few_at_a_time(
            deployment.chat([senders[at % _SENDERS], *group]) for at, group in enumerate(groups)
        )
        self._clients = [await Client(each.token, lambda packet: None).connect(deployment.ports[0]) for each in senders]
        self._talking = [(room, at) for room in await rooms_of(deployment, self._traffic, 20, 2) for at in range(2)]

    async def step(self, rate: int, seconds: float) -> dict[str, Any]:
        """A rate is held if pushes arrive about as fast as they are due."""
        start, earlier = time.time() + _WARM_UP_SECONDS, set(self._acknowledged_at)
        chat = await self._traffic.measure(lambda seconds: self._load(rate, seconds), seconds, 2)
        await asyncio.sleep(3)
        faults, everything = ask(self._pipe, "arrivals")
        if faults:
            raise RuntimeError(f"the provider refused requests: {faults[:3]}")
        arrivals = [(message_id, at) for message_id, at in everything if message_id not in earlier]
        reached = round(sum(start <= at < start + seconds for _, at in arrivals) / seconds)
        return {
            "held": reached >= _LEAST_SHARE * rate,
            "pushes_per_s": reached,
            "pushes_due": (len(self._acknowledged_at) - len(earlier)) * self._recipients,
            "pushes_arrived": len(arrivals),
            "ack_to_provider": percentiles([at - self._acknowledged_at[message_id] for message_id, at in arrivals]),
            "chat": chat,
        }

    async def _load(self, rate: int, seconds: float) -> None:
        started, first, step = time.perf_counter(), len(self._acknowledged_at), self._recipients / rate
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(self._traffic.open_loop(self._talking, seconds, rate=200))
            for number in range(int(seconds / step)):
                await asyncio.sleep(started + number * step - time.perf_counter())
                tasks.create_task(self._send(first + number))
        self._traffic.sent_elsewhere = len(self._acknowledged_at)

    async def _send(self, number: int) -> None:
        at = number % len(self._chats)
        fields = {"chat_id": self._chats[at], "client_id": str(number), "text": "x" * 100}
        sent = await self._clients[at % _SENDERS].call("message.send", **fields)
        self._acknowledged_at[sent["message_id"]] = time.time()


@contextlib.asynccontextmanager
async def _pushing(provider: str, recipients: int, highest_rate: int) -> AsyncIterator[Pushing]:
    with local_providers() as pipe:
        async with deployed(settings=pipe.recv()) as deployment:
            pushing = Pushing(deployment, pipe, recipients)
            await pushing.gather(provider, highest_rate * _SECONDS_BETWEEN_A_CHATS_MESSAGES)
            yield pushing


async def pushes_beside_chat(seconds: float, *, provider: str, recipients: int) -> Figures:
    async with _pushing(provider, recipients, _PUSHES_PER_SECOND) as pushing:
        return await pushing.step(_PUSHES_PER_SECOND, seconds)


async def most_pushes(seconds: float) -> Figures:
    """One recipient for each message, at rising rates."""
    async with _pushing("fcm", 1, _RATES[-1]) as pushing:
        _, steps = await rising(_RATES, lambda rate: pushing.step(rate, seconds))
        return {"most_pushes_per_s": max(step["pushes_per_s"] for step in steps.values()), "steps": steps}
