"""Ways to run requests and time them."""

import asyncio
import json
import os
import random
import statistics
import sys
import time
from collections import Counter, defaultdict
from collections.abc import Awaitable, Callable, Sequence
from typing import Any

Figures = dict[str, object]
Actions = dict[str, tuple[float, Callable[[], Awaitable[object]]]]  # each with its rate

_DRAIN_SECONDS = 120


def percentiles(seconds: list[float]) -> dict[str, float]:
    cuts = statistics.quantiles(seconds, n=100, method="inclusive")
    return {
        name: round(value * 1000, 2)
        for name, value in (("p50_ms", cuts[49]), ("p95_ms", cuts[94]), ("p99_ms", cuts[98]), ("max_ms", max(seconds)))
    }


async def rising(rates: Sequence[int], step: Callable[[int], Awaitable[dict[str, Any]]]) -> tuple[int, dict[int, Any]]:
    """Gives the last rate whose step says `held`, and every step. `BENCHMARK_RATES` can name other rates."""
    held, steps = 0, {}
    for rate in map(int, os.environ.get("BENCHMARK_RATES", "").split() or rates):
        steps[rate] = await step(rate)
        print(rate, json.dumps(steps[rate]), file=sys.stderr)
        if not steps[rate]["held"]:
            break
        held = rate
    return held, steps


async def open_loop(actions: Actions, seconds: float) -> Figures:
    """Each action at its rate, with random arrivals, timed from when it was due. Counts what they return."""
    choose, rates = random.Random(1), [rate for rate, _ in actions.values()]
    times: dict[str, list[float]] = defaultdict(list)
    statuses: Counter[object] = Counter()

    async def act(name: str, due: float) -> None:
        statuses[await actions[name][1]()] += 1
        times[name].append(time.perf_counter() - due)

    names = choose.choices(list(actions), rates, k=int(seconds * sum(rates)))
    due = time.perf_counter()
    async with asyncio.timeout(seconds + _DRAIN_SECONDS), asyncio.TaskGroup() as tasks:
        for name in names:
            due += choose.expovariate(sum(rates))
            while (early := due - time.perf_counter()) > 0:
                await asyncio.sleep(max(early, 0.001))
            tasks.create_task(act(name, due))
    return {"statuses": dict(statuses), **{name: percentiles(times[name]) for name in actions}}


async def in_turn(reads: dict[str, Callable[[], Awaitable[object]]], seconds: float) -> Figures:
    """One at a time, round after round, so that a drift in the machine's speed falls on all alike."""
    times: dict[str, list[float]] = {name: [] for name in reads}
    deadline = time.perf_counter() + seconds
    while time.perf_counter() < deadline or min(map(len, times.values())) < 3:
        for name, read in reads.items():
            started = time.perf_counter()
            await read()
            times[name].append(time.perf_counter() - started)
    return {name: percentiles(each) for name, each in times.items()}
