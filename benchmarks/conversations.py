"""Whole conversations among 2,000 pairs, open loop.

A turn is typing, a message, a delivered mark and a read mark. Each step is timed until the other side has seen it.
"""

import asyncio
import itertools
import random
import time
from collections import defaultdict, deque
from collections.abc import Callable
from typing import Any

import msgspec

from benchmarks.client import Client
from benchmarks.deployment import Account, Deployment, a_few_at_a_time, deployed
from benchmarks.pacing import Figures, open_loop, percentiles, rising
from benchmarks.traffic import made_up_prose

_PAIRS = 2000
_RATES = 100, 200, 300, 400, 500, 650, 800, 1000, 1300, 1600, 2000, 2500
_THINK_SECONDS = 0.3  # from typing to sending, and from receiving to reading
_MOST_P99_MS = 200
_TEXT_BYTES = 100


class _Person:
    def __init__(self, account: Account) -> None:
        self.user_id = account.user_id
        self.client = Client(account.token, self._hear)
        self._awaited: tuple[bytes, Callable[[Any], bool], asyncio.Future[None]] | None = None

    def expect(self, event: str, matches: Callable[[Any], bool]) -> asyncio.Future[None]:
        self._awaited = b'42["%b"' % event.encode(), matches, asyncio.get_running_loop().create_future()
        return self._awaited[2]

    def _hear(self, packet: bytes) -> None:
        if self._awaited and packet.startswith(self._awaited[0]):
            _, matches, seen = self._awaited
            if matches(msgspec.json.decode(packet[2:])[1]):
                self._awaited = None
                seen.set_result(None)


class Conversations:
    def __init__(self, deployment: Deployment) -> None:
        self.sent = 0
        self._deployment = deployment
        self._idle: deque[tuple[str, _Person, _Person]] = deque()
        self._texts = itertools.cycle(made_up_prose())
        self._times: dict[str, list[float]] = defaultdict(list)

    async def gather(self) -> None:
        accounts = await self._deployment.accounts(2 * _PAIRS)
        chat_ids = await a_few_at_a_time(self._deployment.chat(accounts[at : at + 2]) for at in range(0, 2 * _PAIRS, 2))
        people = [_Person(account) for account in accounts]
        await a_few_at_a_time(person.client.connect(self._deployment.ports[0]) for person in people)
        self._idle.extend(zip(chat_ids, people[::2], people[1::2], strict=True))
        random.Random(1).shuffle(self._idle)

    async def step(self, rate: int, seconds: float) -> dict[str, Any]:
        self._times.clear()
        before = self._deployment.cpu_by_program()
        statuses: Any = (await open_loop({"turn": (rate, self._turn)}, seconds))["statuses"]
        await asyncio.sleep(1.5)  # what follows behind the answers counts too
        used = {name: cpu - before[name] for name, cpu in self._deployment.cpu_by_program().items()}
        p99 = {kind: percentiles(times)["p99_ms"] for kind, times in self._times.items()}
        return {
            "held": "no idle pair" not in statuses and max(p99.values()) < _MOST_P99_MS,
            "p99_ms": p99,
            "cpu_ms_per_turn": round(1000 * sum(used.values()) / statuses["done"], 2),
            "by_program": {name: round(1000 * cpu / statuses["done"], 2) for name, cpu in used.items() if cpu},
        }

    async def _turn(self) -> str:
        if not self._idle:
            return "no idle pair"
        chat_id, writer, reader = self._idle.popleft()
        self.sent += 1
        key, text = str(self.sent), next(self._texts)[:_TEXT_BYTES]

        async def timed(name: str, who: _Person, seen: asyncio.Future[None], pause: float = 0, **fields: object) -> Any:
            due = time.perf_counter() + pause
            await asyncio.sleep(pause)
            reply = await who.client.call(name, chat_id=chat_id, **fields)
            await seen
            self._times[name].append(time.perf_counter() - due)
            return reply

        def marked(field: str) -> asyncio.Future[None]:
            return writer.expect(
                "chat.marks",
                lambda event: any(m["user_id"] == reader.user_id and m[field] >= seq for m in event["marks"]),
            )

        await timed("chat.typing", writer, reader.expect("chat.typing", lambda event: event["typing"]))
        arrived = reader.expect("chat.entry", lambda entry: entry.get("message", {}).get("client_id") == key)
        seq = (await timed("message.send", writer, arrived, _THINK_SECONDS, client_id=key, text=text))["seq"]
        await timed("chat.delivered", reader, marked("delivered_seq"), seq=seq)
        await timed("chat.read", reader, marked("read_seq"), _THINK_SECONDS, seq=seq)
        self._idle.append((chat_id, reader, writer))
        return "done"


async def conversations(seconds: float) -> Figures:
    async with deployed() as deployment:
        talk = Conversations(deployment)
        await talk.gather()
        await talk.step(_RATES[0], 4)
        held, steps = await rising(_RATES, lambda rate: talk.step(rate, seconds))
        deployment.require_stored(talk.sent)
        return {"turns_per_s_held": held, "steps": steps}
