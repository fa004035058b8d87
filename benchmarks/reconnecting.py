"""A node restarts under 15,000 connections. All come back at the same moment, and `sync` what they missed."""

import asyncio
import time
from collections import defaultdict
from functools import partial

from benchmarks.client import Client
from benchmarks.deployment import RATE_LIMITS_ON, Account, Deployment, a_few_at_a_time, deployed
from benchmarks.pacing import Figures, percentiles
from benchmarks.population import seed, sign_in_public

_CONNECTIONS = 15_000
_GROUP = 10
_POPULATION = {"users": 25_000, "follows": 100_000, "posts": 0, "top-followers": 100}


async def _chats(deployment: Deployment, people: list[Account]) -> dict[str, list[Account]]:
    """Each person has two private chats and a group of ten."""
    with deployment.database() as db:
        stored = list(db.chat_members.aggregate([{"$group": {"_id": "$chat_id", "ids": {"$push": "$user_id"}}}]))
    if stored:
        by_id = {person.user_id: person for person in people}
        return {chat["_id"]: [by_id[user_id] for user_id in chat["ids"]] for chat in stored}
    circles = [[person, people[at - 1]] for at, person in enumerate(people)]
    circles += [people[at : at + _GROUP] for at in range(0, len(people), _GROUP)]
    return dict(zip(await a_few_at_a_time(map(deployment.chat, circles), 200), circles, strict=True))


async def _return_at_once(
    deployment: Deployment, people: list[Account], positions: dict[str, dict[str, int]]
) -> tuple[list[Client], Figures]:
    """Moves `positions` on. Nothing is retried, so one refusal fails the run."""
    times, entries = list[float](), 0
    cpu, own_cpu, started = deployment.cpu_seconds(), time.process_time(), time.perf_counter()

    async def come_back(number: int, person: Account) -> Client:
        nonlocal entries
        # From several addresses, as a crowd does: one address may open only so many sockets a minute.
        client = await Client(person.token, lambda packet: None).connect(
            deployment.ports[0], f"127.0.0.{1 + number % 50}"
        )
        synced = await client.call("sync", chats=positions[person.user_id])
        positions[person.user_id] = {item["chat"]["chat_id"]: item["chat"]["head_seq"] for item in synced["chats"]}
        if synced["has_more"] or len(synced["chats"]) != 3:
            raise RuntimeError("sync left a chat out")
        entries += sum(len(item["entries"]) for item in synced["chats"])
        times.append(time.perf_counter() - started)
        return client

    async with asyncio.timeout(300):
        clients = await asyncio.gather(*(come_back(number, person) for number, person in enumerate(people)))
    return clients, {
        "connections": sum(client.open for client in clients),
        "all_synced_s": round(max(times), 1),
        "entries_synced": entries,
        **percentiles(times),
        "cpu_ms_per_connection": round(1000 * (deployment.cpu_seconds() - cpu) / len(people), 2),
        "generator_cpu_s": round(time.process_time() - own_cpu, 1),
        "node_mib": deployment.resident_mib(),
    }


async def reconnect(seconds: float) -> Figures:
    """`seconds` is the rest that lets background work end before each step."""
    async with deployed(settings=RATE_LIMITS_ON, keep_as="reconnect", prepare=partial(seed, _POPULATION)) as deployment:
        people = sign_in_public(deployment, _CONNECTIONS)
        chats = await _chats(deployment, people)
        positions: dict[str, dict[str, int]] = defaultdict(dict)
        clients, _ = await _return_at_once(deployment, people, positions)
        by_user = {person.user_id: client for person, client in zip(people, clients, strict=True)}
        # Every chat gets a message that `positions` does not cover.
        message = {"client_id": str(time.time()), "text": "x" * 100}
        sends = (
            by_user[members[0].user_id].call("message.send", chat_id=chat_id, **message)
            for chat_id, members in chats.items()
        )
        await a_few_at_a_time(sends, 200)
        await asyncio.sleep(seconds)
        await deployment.restart(RATE_LIMITS_ON)
        clients, figures = await _return_at_once(deployment, people, positions)
        if figures["entries_synced"] != 3 * _CONNECTIONS:
            raise RuntimeError(f"sync gave the wrong number of entries: {figures}")
        for client in clients:
            client.close()
        return figures
