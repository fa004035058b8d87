"""A broadcast to people who each have a phone, and what it does to the chats beside it."""

import asyncio
import time

from benchmarks.deployment import deployed
from benchmarks.pacing import Figures
from benchmarks.providers import ask, local_providers, register_devices
from benchmarks.traffic import Traffic, rooms_of

_PEOPLE = 10_000
_MESSAGES_PER_SECOND = 200
_MOST_SECONDS = 300


async def broadcast(seconds: float) -> Figures:
    """The chats are timed from the request until the last push has arrived, however long that takes."""
    with local_providers() as pipe:
        async with deployed(settings=pipe.recv()) as deployment:
            people, traffic = await deployment.accounts(_PEOPLE), Traffic(deployment)
            await register_devices(deployment, people, "fcm", pipe)
            talking = [(room, at) for room in await rooms_of(deployment, traffic, 20, 2) for at in range(2)]
            body = {"user_ids": [each.user_id for each in people], "title": "News", "text": "x" * 100}
            times: dict[str, float] = {}

            async def send() -> None:
                started = time.perf_counter()
                await deployment.request("POST", "/admin/notifications", deployment.admin_key, body)
                times["reply_s"] = round(time.perf_counter() - started, 2)
                async with asyncio.timeout(_MOST_SECONDS):
                    while (await asyncio.to_thread(ask, pipe, "counts"))[2] < _PEOPLE:
                        await asyncio.sleep(0.5)
                times["all_pushed_s"] = round(time.perf_counter() - started, 1)

            async def talk(seconds: float) -> None:
                await traffic.open_loop(talking, seconds, rate=_MESSAGES_PER_SECOND)

            async def talk_while_sending(seconds: float) -> None:
                if seconds < _MOST_SECONDS:  # the warm-up
                    return await talk(seconds)
                sending = asyncio.create_task(send())
                while not sending.done():
                    await talk(1)
                return await sending

            alone = await traffic.measure(talk, seconds, 2)
            beside = await traffic.measure(talk_while_sending, _MOST_SECONDS, 2)
            faults, pushes, phones = ask(pipe, "counts")
            if faults:
                raise RuntimeError(f"the provider refused requests: {faults[:3]}")
            return {**times, "pushes": pushes, "phones": phones, "chat_alone": alone, "chat_beside_it": beside}
