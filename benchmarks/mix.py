"""An app's day, open loop and with rate limits on: messages, typing, marks, presence, pushes and feeds."""

import asyncio
import contextlib
import itertools
import random
import time
from collections import deque
from collections.abc import AsyncIterator, Callable
from functools import partial
from multiprocessing.connection import Connection
from operator import itemgetter
from typing import Any, NamedTuple

from benchmarks.client import Client
from benchmarks.deployment import RATE_LIMITS_ON, Account, Deployment, a_few_at_a_time, deployed
from benchmarks.pacing import Actions, Figures, open_loop
from benchmarks.population import seed, sign_in_public
from benchmarks.providers import ask, local_providers, register_devices
from benchmarks.traffic import Room, Traffic

_POPULATION = {"users": 5000, "follows": 50_000, "posts": 25_000, "top-followers": 500}
_ONLINE, _OFFLINE, _VISITING = 2000, 400, 200
_RATES = 10, 20, 30, 40, 50, 75, 100, 150, 200, 250, 300, 400, 500, 700, 1000
_MOST_P99_MS = 100
_SOAK_RATE = 50
_SOAK_SAMPLES = 20


class _Arrival(NamedTuple):
    client: Client
    chat_id: str
    seq: int


class Day:
    def __init__(self, deployment: Deployment, pipe: Connection) -> None:
        self.deployment, self.pipe = deployment, pipe
        self.traffic = Traffic(deployment, prose=True)
        self._choose = random.Random(1)
        self._rooms: list[Room] = []
        self._clients: list[Client] = []
        self._visitors: deque[Account] = deque()
        self._visiting: deque[Client] = deque()
        self._undelivered: deque[_Arrival] = deque(maxlen=1000)
        self._unread: deque[_Arrival] = deque(maxlen=1000)

    async def gather(self) -> None:
        """Of the chats, 70% are between two who are online, 20% with someone offline, and 10% groups of ten."""
        deployment, choose = self.deployment, self._choose
        people = sign_in_public(deployment, _ONLINE + _OFFLINE + _VISITING)
        online, offline, visitors = people[:_ONLINE], people[_ONLINE:-_VISITING], people[-_VISITING:]
        await register_devices(deployment, offline, "fcm", self.pipe)
        circles = [[online[at], online[at + 1]] for at in range(1400)]
        circles += [[person, other] for person, other in zip(reversed(online), offline, strict=False)]
        circles += [[*choose.sample(online, 9), choose.choice(offline)] for _ in range(200)]
        chat_ids = await a_few_at_a_time(map(deployment.chat, circles))
        await a_few_at_a_time(
            deployment.chat([person, other]) for person in visitors for other in choose.sample(online, 3)
        )
        self._clients = await a_few_at_a_time(self.traffic.connect(person) for person in online)
        sockets = dict(zip(online, self._clients, strict=True))
        self._rooms = [
            Room(chat_id, [sockets[person] for person in circle if person in sockets])
            for chat_id, circle in zip(chat_ids, circles, strict=True)
        ]
        self._visitors.extend(visitors)
        await a_few_at_a_time(self._message() for _ in range(500))
        await a_few_at_a_time(client.call("feed.get") for client in self._clients)

    def actions(self, rate: float) -> Actions:
        """For this many messages a second."""
        return {
            "message": (rate, self._message),
            "typing": (rate, self._typing),
            "delivered_mark": (rate, partial(self._mark, "chat.delivered", self._undelivered)),
            "read_mark": (rate, partial(self._mark, "chat.read", self._unread)),
            "feed": (rate / 5, self._feed),
            "connect_and_sync": (rate / 10, self._visit),
        }

    async def _message(self) -> None:
        room = self._choose.choice(self._rooms)
        sender = self._choose.randrange(len(room.clients))
        seq = await self.traffic.send(room, sender)
        for client in room.clients[:sender] + room.clients[sender + 1 :]:
            for waiting in (self._undelivered, self._unread):
                waiting.append(_Arrival(client, room.chat_id, seq))

    async def _typing(self) -> None:
        room = self._choose.choice(self._rooms)
        await self._choose.choice(room.clients).call("chat.typing", chat_id=room.chat_id)

    async def _mark(self, operation: str, waiting: deque[_Arrival]) -> None:
        """For the newest message that has none yet. Some find their mark past it already, as a real client's do."""
        client, chat_id, seq = waiting.pop()
        await client.call(operation, chat_id=chat_id, seq=seq)

    async def _feed(self) -> None:
        await self._choose.choice(self._clients).call("feed.get")

    async def _visit(self) -> None:
        """One visitor comes online and another leaves, which their peers are told."""
        self._visitors.rotate()
        self._visiting.append(client := await self.traffic.connect(self._visitors[0]))
        if len(self._visiting) > _VISITING / 2:
            self._visiting.popleft().close()
        await client.call("sync")

    def audit(self) -> Figures:
        rows = self.deployment.count_in_mongodb("messages", {"kind": "message"})
        faults, arrivals = ask(self.pipe, "arrivals")
        if rows != self.traffic.sent or faults or not arrivals:
            raise RuntimeError(f"{self.traffic.sent} sent, {rows} stored, {len(arrivals)} pushed, faults {faults[:3]}")
        return {"messages_stored": rows, "pushes_arrived": len(arrivals)}


@contextlib.asynccontextmanager
async def _day() -> AsyncIterator[Day]:
    with local_providers() as pipe:
        async with deployed(settings=pipe.recv() | RATE_LIMITS_ON, prepare=partial(seed, _POPULATION)) as deployment:
            day = Day(deployment, pipe)
            await day.gather()
            await asyncio.sleep(5)  # for the setting up's own notifications
            yield day


async def _step(day: Day, rate: float, seconds: float) -> dict[str, Any]:
    actions = day.actions(rate)
    cpu, own_cpu, started = day.deployment.cpu_seconds(), time.process_time(), time.perf_counter()
    timed: Any = await open_loop(actions, seconds)
    elapsed = time.perf_counter() - started
    day.traffic.forget_times()
    return {
        "requests_per_s": round(sum(rate for rate, _ in actions.values())),
        "p50_ms": {name: round(timed[name]["p50_ms"]) for name in actions},
        "p99_ms": {name: round(timed[name]["p99_ms"]) for name in actions},
        "cores": round((day.deployment.cpu_seconds() - cpu) / elapsed, 2),
        "generator_cores": round((time.process_time() - own_cpu) / elapsed, 2),
    }


async def mix(seconds: float) -> Figures:
    """Rising, until messages are over the bound. A rate is held if no lower one was over it."""
    steps: dict[int, Any] = {}

    def highest(slowest: Callable[[dict[str, int]], int]) -> int:
        return max(itertools.takewhile(lambda rate: slowest(steps[rate]["p99_ms"]) < _MOST_P99_MS, steps), default=0)

    async with _day() as day:
        for rate in _RATES:
            steps[rate] = await _step(day, rate, seconds)
            if steps[rate]["p99_ms"]["message"] >= _MOST_P99_MS:
                break
        held = {"by_every_kind": highest(lambda p99: max(p99.values())), "by_messages": highest(itemgetter("message"))}
        return {"messages_per_s_held": held, **day.audit(), "steps": steps}


async def soak(seconds: float) -> Figures:
    """The mix at one rate, with the node's memory and each kind's p99 at even intervals."""
    resident, p99s = [], []
    async with _day() as day:
        before, sent_before = day.deployment.cpu_by_program(), day.traffic.sent
        for _ in range(_SOAK_SAMPLES):
            p99s.append((await _step(day, _SOAK_RATE, seconds / _SOAK_SAMPLES))["p99_ms"])
            resident.append(day.deployment.resident_mib())
        used = {program: cpu - before[program] for program, cpu in day.deployment.cpu_by_program().items()}
        sent = day.traffic.sent - sent_before
        return {
            "node_mib": resident,
            "p99_ms": {kind: [p99[kind] for p99 in p99s] for kind in p99s[0]},
            "cpu_ms_per_message": {name: round(1000 * cpu / sent, 1) for name, cpu in used.items()},
            **day.audit(),
        }
