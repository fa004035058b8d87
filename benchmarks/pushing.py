"""500 pushes a second to a local provider that takes 50 ms, beside 200 chat messages a second."""

import asyncio
import time

from benchmarks.client import Client
from benchmarks.deployment import a_few_at_a_time, deployed
from benchmarks.pacing import Figures, percentiles
from benchmarks.providers import ask, local_providers, register_devices
from benchmarks.traffic import Traffic, rooms_of

_PUSHES_PER_SECOND = 500
_OFFLINE_PEOPLE = 1500  # so that each chat has a message only every 3 s, and no two messages share a push


async def pushes_beside_chat(seconds: float, *, provider: str, recipients: int) -> Figures:
    with local_providers() as pipe:
        async with deployed(settings=pipe.recv()) as deployment:
            people, senders = await deployment.accounts(_OFFLINE_PEOPLE), await deployment.accounts(50)
            await register_devices(deployment, people, provider, pipe)
            groups = [people[at : at + recipients] for at in range(0, len(people), recipients)]
            chats = await a_few_at_a_time(
                deployment.chat([senders[at % 50], *group]) for at, group in enumerate(groups)
            )
            clients = [
                await Client(sender.token, lambda packet: None).connect(deployment.ports[0]) for sender in senders
            ]
            traffic, acknowledged_at = Traffic(deployment), dict[str, float]()
            talking = [(room, member) for room in await rooms_of(deployment, traffic, 20, 2) for member in range(2)]

            async def send(number: int) -> None:
                at = number % len(chats)
                fields = {"chat_id": chats[at], "client_id": str(number), "text": "x" * 100}
                acknowledged_at[(await clients[at % 50].call("message.send", **fields))["message_id"]] = time.time()

            async def load(seconds: float) -> None:
                started, first, step = time.perf_counter(), len(acknowledged_at), recipients / _PUSHES_PER_SECOND
                async with asyncio.TaskGroup() as tasks:
                    tasks.create_task(traffic.open_loop(talking, seconds, rate=200))
                    for number in range(int(seconds / step)):
                        await asyncio.sleep(started + number * step - time.perf_counter())
                        tasks.create_task(send(first + number))
                traffic.sent_elsewhere = len(acknowledged_at)

            chat = await traffic.measure(load, seconds, 2)
            await asyncio.sleep(5)
            faults, arrivals = ask(pipe, "arrivals")
    if faults:
        raise RuntimeError(f"the provider refused requests: {faults[:3]}")
    start = min(acknowledged_at.values()) + 2  # after the warm-up
    return {
        "pushes_per_s": round(sum(start <= at < start + seconds for _, at in arrivals) / seconds),
        "pushes_due": len(acknowledged_at) * recipients,
        "pushes_arrived": len(arrivals),
        "ack_to_provider": percentiles([at - acknowledged_at[message_id] for message_id, at in arrivals]),
        "chat": chat,
    }
