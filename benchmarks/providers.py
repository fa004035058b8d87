"""Local push providers that take 50 ms."""

import asyncio
import contextlib
import gc
import multiprocessing
import secrets
import tempfile
from collections.abc import Iterator
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import uvloop

from benchmarks.deployment import Account, Deployment, a_few_at_a_time
from harness.push.services import PushServices


def _serve(pipe: Connection) -> None:
    gc.disable()  # it keeps every push, so collections would take ever more of the shared cores
    asyncio.set_event_loop_policy(uvloop.EventLoopPolicy())
    with tempfile.TemporaryDirectory() as folder, contextlib.closing(PushServices(Path(folder))) as services:
        services.delay = 0.05
        pipe.send(services.variables)
        while request := pipe.recv():
            if request == "arrivals":
                pipe.send(
                    (
                        services.faults,
                        [(id, push.at) for push in services.everything() if (id := push.data.get("message_id"))],
                    )
                )
            elif request == "counts":
                pipe.send((services.faults, len(pushes := services.everything()), len({each.token for each in pushes})))
            else:
                pipe.send(services.web.subscribe(request))


@contextlib.contextmanager
def local_providers() -> Iterator[Connection]:
    """The tests' own, which check every request, in another process."""
    pipe, theirs = multiprocessing.Pipe()
    process = multiprocessing.get_context("spawn").Process(target=_serve, args=(theirs,), daemon=True)
    process.start()
    try:
        yield pipe
    finally:
        pipe.send(None)
        process.join()


def ask(pipe: Connection, request: str) -> Any:
    pipe.send(request)
    return pipe.recv()


async def register_devices(deployment: Deployment, people: list[Account], provider: str, pipe: Connection) -> None:
    key = (await deployment.request("GET", "/push-settings", people[0].token))["web_push_public_key"]
    device = {
        "fcm": lambda: {"platform": "android", "fcm_token": secrets.token_urlsafe(120)},
        "apns": lambda: {"platform": "ios", "apns_token": secrets.token_hex(32)},
        "web": lambda: {"platform": "web", "web_push": ask(pipe, key)},
    }[provider]
    await a_few_at_a_time(deployment.request("PUT", "/devices/one", person.token, device()) for person in people)
