"""Start to ring, and the relay of a signal, while 500 other calls are live and signalling."""

import asyncio
import json
import random
import time
from typing import Any

from benchmarks.client import Client
from benchmarks.deployment import Account, Deployment, a_few_at_a_time, deployed
from benchmarks.pacing import Figures, percentiles

_LIVE_CALLS = 500
_SPARE_PAIRS = 100
_CALLS_PER_SECOND = 10  # each is rung, answered and ended; with calls of 50 s, this keeps 500 live
_SIGNALS_PER_SECOND = 100
_SDP = "a=benchmark\r\n" * 400


class Pair:
    """The caller is on the first node, and the callee on the last."""

    def __init__(self, caller: Account, callee: Account) -> None:
        self._accounts = caller, callee
        self._expected: dict[str, asyncio.Future[float]] = {}

    async def connect(self, deployment: Deployment) -> "Pair":
        self._chat_id = await deployment.chat(list(self._accounts))
        self._caller = await Client(self._accounts[0].token, lambda packet: None).connect(deployment.ports[0])
        self._callee = await Client(self._accounts[1].token, self._hear).connect(deployment.ports[-1])
        return self

    async def ring_and_answer(self) -> float:
        """Gives the time at which it rang."""
        rang = self._expect("ringing")
        self._call_id = (await self._caller.call("call.start", chat_id=self._chat_id, call_type="video"))["call_id"]
        rang_at = await rang
        await self._callee.call("call.accept", call_id=self._call_id)
        return rang_at

    async def hang_up(self) -> None:
        await self._caller.call("call.leave", call_id=self._call_id)

    async def signal(self, number: int) -> float:
        """One in ten is a description of 5 kB. Gives the time at which it arrived."""
        arrived, tag = self._expect(str(number)), f"{number} "
        content: dict[str, Any] = {"candidate": {"candidate": tag + "1 udp 2122260223 192.0.2.1 50000 typ host"}}
        if number % 10 == 0:
            content = {"description": {"type": "offer", "sdp": tag + _SDP}}
        await self._caller.call("call.signal", call_id=self._call_id, to_user_id=self._accounts[1].user_id, **content)
        return await arrived

    def _expect(self, key: str) -> asyncio.Future[float]:
        self._expected[key] = asyncio.get_running_loop().create_future()
        return self._expected[key]

    def _hear(self, packet: bytes) -> None:
        now, (name, event) = time.perf_counter(), json.loads(packet[2:])
        key = event.get("status") if name == "call.state" else None
        if name == "call.signal":
            key = (event["description"]["sdp"] if "description" in event else event["candidate"]["candidate"]).split()[
                0
            ]
        if key in self._expected:
            self._expected.pop(key).set_result(now)


async def calls(seconds: float, *, nodes: int) -> Figures:
    async with deployed(nodes) as deployment:
        people = await deployment.accounts(2 * (_LIVE_CALLS + _SPARE_PAIRS))
        pairs = await a_few_at_a_time(Pair(*people[at : at + 2]).connect(deployment) for at in range(0, len(people), 2))
        live, spare = pairs[:_LIVE_CALLS], pairs[_LIVE_CALLS:]
        await a_few_at_a_time((pair.ring_and_answer() for pair in live), at_once=4)
        await asyncio.sleep(3)
        rings: list[float] = []
        signals: list[float] = []

        async def call(pair: Pair, due: float) -> None:
            rings.append(await pair.ring_and_answer() - due)
            await asyncio.sleep(1)
            await pair.hang_up()
            spare.append(pair)

        async def signal(pair: Pair, number: int, due: float) -> None:
            signals.append(await pair.signal(number) - due)

        # Random arrivals, timed from when each was due.
        choose, due, rate = random.Random(1), time.perf_counter(), _CALLS_PER_SECOND + _SIGNALS_PER_SECOND
        async with asyncio.timeout(seconds + 30), asyncio.TaskGroup() as tasks:
            for number in range(int(seconds * rate)):
                due += choose.expovariate(rate)
                while (early := due - time.perf_counter()) > 0:
                    await asyncio.sleep(max(early, 0.001))
                is_call = choose.random() < _CALLS_PER_SECOND / rate
                tasks.create_task(call(spare.pop(0), due) if is_call else signal(choose.choice(live), number, due))
        return {
            "live_calls_in_mongodb": deployment.count_in_mongodb("calls", {"status": "active"}),
            "start_to_ring": percentiles(rings),
            "signal_relay": percentiles(signals),
        }
