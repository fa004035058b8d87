"""Sends 100-byte messages, and times each from its sending to its arrival on every member's socket."""

import asyncio
import itertools
import random
import time
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any, NamedTuple

from benchmarks.client import Client
from benchmarks.deployment import Account, Deployment, a_few_at_a_time, deployed
from benchmarks.pacing import Figures, percentiles

_TEXT_BYTES = 100
_TEXT_START = b'"text":"#'
_DRAIN_SECONDS = 30


class Room(NamedTuple):
    chat_id: str
    clients: list[Client]


class _InFlight:
    __slots__ = ("arrived", "missing", "node", "sent_at")

    def __init__(self, sent_at: float, missing: int, node: int) -> None:
        self.sent_at, self.missing, self.node = sent_at, missing, node
        self.arrived = asyncio.get_running_loop().create_future()


class Traffic:
    def __init__(self, deployment: Deployment, *, prose: bool = False) -> None:
        self.sent = 0
        self.sent_elsewhere = 0  # by the same workload, and not timed
        self._deployment = deployment
        self._numbers = itertools.count()
        self._in_flight: dict[bytes, _InFlight] = {}
        self._latencies: list[list[float]] = [[] for _ in deployment.ports]  # by the sending node
        self._fillers = made_up_prose() if prose else ["x" * _TEXT_BYTES]

    async def room(self, members: list[Account]) -> Room:
        """Members take turns at the nodes."""
        ports = itertools.cycle(self._deployment.ports)
        chat_id = await self._deployment.chat(members)
        return Room(chat_id, await a_few_at_a_time(self.connect(member, next(ports)) for member in members))

    async def connect(self, person: Account, port: int = 0) -> Client:
        return await Client(person.token, self.hear).connect(port or self._deployment.ports[0])

    def forget_times(self) -> None:
        for latencies in self._latencies:
            latencies.clear()

    async def send(self, room: Room, member: int, due: float | None = None) -> int:
        """Gives the message's seq, once it is acknowledged and on every socket, the sender's included."""
        self.sent += 1
        number = next(self._numbers)
        key, node = f"{number:09}", member % len(self._latencies)
        flight = self._in_flight[key.encode()] = _InFlight(due or time.perf_counter(), len(room.clients), node)
        text = f"#{key} {self._fillers[number % len(self._fillers)]}"[:_TEXT_BYTES]
        stored = await room.clients[member].call("message.send", chat_id=room.chat_id, client_id=key, text=text)
        await flight.arrived
        return int(stored["seq"])

    async def closed_loop(self, senders: list[tuple[Room, int]], seconds: float, pause: float = 0) -> None:
        deadline = time.perf_counter() + seconds

        async def keep_sending(room: Room, member: int) -> None:
            while time.perf_counter() < deadline:
                await self.send(room, member)
                if pause:
                    await asyncio.sleep(pause)

        await asyncio.wait_for(asyncio.gather(*itertools.starmap(keep_sending, senders)), seconds + _DRAIN_SECONDS)

    async def open_loop(self, senders: list[tuple[Room, int]], seconds: float, rate: int) -> None:
        """Random arrivals. Latency counts from when a message was due, so a stall cannot hide."""
        choose, due = random.Random(1), time.perf_counter()
        async with asyncio.timeout(seconds + _DRAIN_SECONDS), asyncio.TaskGroup() as sends:
            for _ in range(int(seconds * rate)):
                due += choose.expovariate(rate)
                while (early := due - time.perf_counter()) > 0:
                    await asyncio.sleep(max(early, 0.001))
                sends.create_task(self.send(*choose.choice(senders), due))

    async def measure(self, load: Callable[[float], Awaitable[None]], seconds: float, members: int) -> Figures:
        """Warm up, run the load, and check that MongoDB holds exactly what was sent."""
        deployment, lags = self._deployment, [0.0]
        await load(2)
        self.forget_times()

        async def watch_lag() -> None:
            while True:
                lags.append(await deployment.projection_lag())
                await asyncio.sleep(0.23)  # out of step with the projector's rounds

        watcher = asyncio.create_task(watch_lag())
        sent, cpu, own_cpu, started = self.sent, deployment.cpu_seconds(), time.process_time(), time.perf_counter()
        await load(seconds)
        sent, cpu, elapsed = self.sent - sent, deployment.cpu_seconds() - cpu, time.perf_counter() - started
        own_cpu = time.process_time() - own_cpu
        watcher.cancel()
        deployment.require_stored(rows := self.sent + self.sent_elsewhere)
        by_node = {f"from_node_{node}": percentiles(latencies) for node, latencies in enumerate(self._latencies)}
        return {
            "messages_per_s": round(sent / elapsed, 1),
            "deliveries_per_s": round(sent * (members - 1) / elapsed),
            "cpu_ms_per_message": round(1000 * cpu / sent, 3),
            "generator_cores": round(own_cpu / elapsed, 2),
            "max_projection_lag_s": round(max(lags), 2),
            "rows_in_mongodb": rows,
            **(by_node if len(by_node) > 1 else by_node["from_node_0"]),
        }

    def hear(self, packet: bytes) -> None:
        if (at := packet.find(_TEXT_START)) >= 0 and packet.startswith(b'42["chat.entry"'):
            key = packet[at + len(_TEXT_START) : at + len(_TEXT_START) + 9]
            flight = self._in_flight[key]
            flight.missing -= 1
            if not flight.missing:
                self._latencies[flight.node].append(time.perf_counter() - flight.sent_at)
                self._in_flight.pop(key).arrived.set_result(None)


async def rooms_of(deployment: Deployment, traffic: Traffic, count: int, members: int) -> list[Room]:
    accounts = await deployment.accounts(count * members)
    return await a_few_at_a_time(traffic.room(accounts[at : at + members]) for at in range(0, len(accounts), members))


async def flat_out(
    deployment: Deployment,
    seconds: float,
    *,
    chats: int,
    members: int,
    senders: int,
    pause: float = 0,
    prose: bool = False,
) -> Figures:
    traffic = Traffic(deployment, prose=prose)
    rooms = await rooms_of(deployment, traffic, chats, members)
    sending = [(room, member) for room in rooms for member in range(senders)]
    return await traffic.measure(partial(traffic.closed_loop, sending, pause=pause), seconds, members)


def made_up_prose() -> list[str]:
    """Made-up words with a natural spread of frequencies: about 15 to a message, for the search index."""
    choose = random.Random(1)
    words = ["".join(choose.choices("etaoinshrdlu", k=choose.randint(2, 8))) for _ in range(20_000)]
    frequencies = list(itertools.accumulate(1 / rank for rank in range(1, len(words) + 1)))
    return [" ".join(choose.choices(words, cum_weights=frequencies, k=40)) for _ in range(20_000)]


async def flat_out_alone(seconds: float, **shape: Any) -> Figures:
    """On a default deployment of its own."""
    async with deployed() as deployment:
        return await flat_out(deployment, seconds, **shape)
