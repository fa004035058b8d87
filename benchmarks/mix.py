"""An app's day, open loop and with rate limits on: messages, typing, marks, presence, pushes and feeds."""

import asyncio
import contextlib
import random
import time
from collections import defaultdict, deque
from collections.abc import AsyncIterator, Awaitable, Callable
from functools import partial
from multiprocessing.connection import Connection
from typing import Any

import msgspec

from benchmarks.client import Client
from benchmarks.deployment import RATE_LIMITS_ON, Account, Deployment, a_few_at_a_time, deployed
from benchmarks.pacing import Figures, open_loop, percentiles, rising
from benchmarks.population import seed, sign_in_public
from benchmarks.providers import ask, local_providers, register_devices
from benchmarks.traffic import Room, Traffic

_POPULATION = {"users": 5000, "follows": 50_000, "posts": 25_000, "top-followers": 500}
_ONLINE, _OFFLINE, _VISITING = 2000, 400, 200
_RATES = 10, 20, 30, 40, 50, 75, 100, 150, 200, 250, 300, 400, 500, 650, 800, 1000
_MOST_P99_MS = 100
_SOAK_RATE = 150
_SOAK_SAMPLES = 20
_TYPING_SECONDS = 0.3
# The SDK's own delays, before it confirms what has arrived and before it counts notifications again.
_CONFIRM_SECONDS, _COUNT_SECONDS = 0.05, 0.25
# Half of the readers have the chat open. The others come to it when they have been notified.
_READ_AT_ONCE, _READ_LATER = (0.1, 0.5), (1, 4)


class _Notification(msgspec.Struct):
    notification_id: str
    version: int


class _NotificationState(msgspec.Struct):
    notification_ids: list[str]


class Day:
    def __init__(self, deployment: Deployment, pipe: Connection) -> None:
        self.deployment, self.pipe = deployment, pipe
        self.traffic = Traffic(deployment, prose=True)
        self._choose = random.Random(1)
        self._rooms: list[Room] = []
        self._clients: list[Client] = []
        self._visitors: deque[Account] = deque()
        self._visiting: deque[Client] = deque()
        self._unread_ids: set[str] = set()  # of notifications
        self._times: dict[str, list[float]] = defaultdict(list)
        self._following: list[asyncio.Task[None]] = []

    async def gather(self) -> None:
        """Of the chats, 70% are between two who are online, 20% with someone offline, and 10% groups of ten."""
        deployment, choose = self.deployment, self._choose
        people = sign_in_public(deployment, _ONLINE + _OFFLINE + _VISITING)
        online, offline, visitors = people[:_ONLINE], people[_ONLINE:-_VISITING], people[-_VISITING:]
        await register_devices(deployment, people, "fcm", self.pipe)
        circles = [[online[at], online[at + 1]] for at in range(1400)]
        circles += [[person, other] for person, other in zip(reversed(online), offline, strict=False)]
        circles += [[*choose.sample(online, 9), choose.choice(offline)] for _ in range(200)]
        chat_ids = await a_few_at_a_time(map(deployment.chat, circles))
        await a_few_at_a_time(
            deployment.chat([person, other]) for person in visitors for other in choose.sample(online, 3)
        )
        self._clients = await a_few_at_a_time(map(self._connect, online))
        sockets = dict(zip(online, self._clients, strict=True))
        self._rooms = [
            Room(chat_id, [sockets[person] for person in circle if person in sockets])
            for chat_id, circle in zip(chat_ids, circles, strict=True)
        ]
        self._visitors.extend(visitors)
        await a_few_at_a_time(client.call("feed.get") for client in self._clients)
        await self.step(_RATES[4], 5)

    async def step(self, rate: float, seconds: float) -> dict[str, Any]:
        """For this many messages a second. A rate is held if every kind of request stays under the bound."""
        actions = {
            "typing": (rate, self._turn),
            "feed": (rate / 5, self._feed),
            "connect_and_sync": (rate / 10, self._visit),
        }
        self._times.clear()
        cpu, own_cpu, sent = self.deployment.cpu_by_program(), time.process_time(), self.traffic.sent
        timed: Any = await open_loop(actions, seconds)
        while self._following:
            following, self._following = self._following, []
            await asyncio.gather(*following)
        self.traffic.forget_times()
        times = {name: timed[name] for name in actions} | {name: percentiles(t) for name, t in self._times.items()}
        used = {name: now - cpu[name] for name, now in self.deployment.cpu_by_program().items() if now > cpu[name]}
        used["generator"], sent = time.process_time() - own_cpu, self.traffic.sent - sent
        return {
            "held": max(each["p99_ms"] for each in times.values()) < _MOST_P99_MS,
            "requests_per_s": round((timed["statuses"][None] + sum(map(len, self._times.values()))) / seconds),
            "p50_ms": {name: round(each["p50_ms"]) for name, each in times.items()},
            "p99_ms": {name: round(each["p99_ms"]) for name, each in times.items()},
            "cpu_ms_per_message": {name: round(1000 * each / sent, 2) for name, each in used.items()},
        }

    async def _connect(self, person: Account) -> Client:
        client: Client = Client(person.token, lambda packet: self._hear(client, packet))
        return await client.connect(self.deployment.ports[0])

    def _hear(self, client: Client, packet: bytes) -> None:
        """As the SDK does: it confirms each notification, and counts them again unless it holds that one as unread."""
        if packet.startswith(b'42["notification",'):
            _, new = msgspec.json.decode(packet[2:], type=tuple[str, _Notification])
            self._request(_CONFIRM_SECONDS, client, "notification.ack", versions={new.notification_id: new.version})
            if new.notification_id not in self._unread_ids:
                self._unread_ids.add(new.notification_id)
                self._request(_COUNT_SECONDS, client, "notification.count")
        elif packet.startswith(b'42["notification.state"'):
            _, state = msgspec.json.decode(packet[2:], type=tuple[str, _NotificationState])
            self._unread_ids.difference_update(state.notification_ids)
        else:
            self.traffic.hear(packet)

    def _request(self, delay: float, client: Client, operation: str, **fields: object) -> None:
        self._later(delay, operation, partial(client.call, operation, **fields))

    def _later(self, delay: float, name: str, act: Callable[[], Awaitable[object]]) -> None:
        async def timed(due: float) -> None:
            await asyncio.sleep(delay)
            await act()
            self._times[name].append(time.perf_counter() - due)

        self._following.append(asyncio.create_task(timed(time.perf_counter() + delay)))

    async def _turn(self) -> None:
        room = self._choose.choice(self._rooms)
        sender = self._choose.randrange(len(room.clients))
        await room.clients[sender].call("chat.typing", chat_id=room.chat_id)
        self._later(_TYPING_SECONDS, "message", partial(self._message, room, sender))

    async def _message(self, room: Room, sender: int) -> None:
        seq = await self.traffic.send(room, sender)
        for client in room.clients[:sender] + room.clients[sender + 1 :]:
            self._request(_CONFIRM_SECONDS, client, "chat.delivered.many", chats={room.chat_id: seq})
            delay = self._choose.uniform(*self._choose.choice((_READ_AT_ONCE, _READ_LATER)))
            self._request(delay, client, "chat.read", chat_id=room.chat_id, seq=seq)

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
        self.deployment.require_stored(self.traffic.sent)
        faults, arrivals = ask(self.pipe, "arrivals")
        if faults or not arrivals:
            raise RuntimeError(f"{len(arrivals)} pushes arrived, with the faults {faults[:3]}")
        return {"messages_stored": self.traffic.sent, "pushes_arrived": len(arrivals)}


@contextlib.asynccontextmanager
async def _day() -> AsyncIterator[Day]:
    with local_providers() as pipe:
        async with deployed(settings=pipe.recv() | RATE_LIMITS_ON, prepare=partial(seed, _POPULATION)) as deployment:
            day = Day(deployment, pipe)
            await day.gather()
            yield day


async def mix(seconds: float) -> Figures:
    async with _day() as day:
        held, steps = await rising(_RATES, lambda rate: day.step(rate, seconds))
        return {"messages_per_s_held": held, **day.audit(), "steps": steps}


async def soak(seconds: float) -> Figures:
    """The mix at one rate, with the node's memory and each kind's p99 at even intervals."""
    resident, steps = [], []
    async with _day() as day:
        for _ in range(_SOAK_SAMPLES):
            steps.append(await day.step(_SOAK_RATE, seconds / _SOAK_SAMPLES))
            resident.append(day.deployment.resident_mib())
        return {
            "node_mib": resident,
            "p99_ms": {kind: [step["p99_ms"][kind] for step in steps] for kind in steps[0]["p99_ms"]},
            "cpu_ms_per_message": steps[-1]["cpu_ms_per_message"],
            **day.audit(),
        }
