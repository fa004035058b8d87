"""Plays the script on each data set, one call at a time."""

import asyncio
import contextlib
import json
import statistics
import time
from collections.abc import AsyncIterator
from functools import partial
from typing import Any

import aiohttp
from aiohttp import web
from aiohttp.test_utils import RawTestServer

from benchmarks.deployment import Deployment, deployed
from benchmarks.operations.actors import Actor, Sample, Stage
from benchmarks.operations.data import Size, fill
from benchmarks.operations.script import JWT_ISSUER, JWT_SECRET, PARTS, Cast
from benchmarks.pacing import Figures
from benchmarks.population import seed
from storage.mongo import new_id

_SIZES = {"small": Size(users=200, many=10), "large": Size(users=20_000, many=1000)}
_SETTINGS = {
    "HUBBUB_AV1_LADDER": "off",
    "HUBBUB_JWT_ISSUER": JWT_ISSUER,
    "HUBBUB_JWT_AUDIENCE": "hubbub",
    "HUBBUB_JWT_SECRET": JWT_SECRET,
    "HUBBUB_WEBHOOK_SECRET": "whsec_" + "A" * 44,
}
_PART_SECONDS = 120
_IDLE_SHARE = 0.3  # of a core


@contextlib.asynccontextmanager
async def _code_receiver(codes: asyncio.Queue[str]) -> AsyncIterator[str]:
    async def receive(request: web.BaseRequest) -> web.Response:
        codes.put_nowait((await request.json())["data"]["code"])
        return web.Response()

    async with RawTestServer(receive) as server:
        yield str(server.make_url("/"))


def _examined(db: Any) -> int:
    """Rows and index keys, by anything that has run."""
    counts = db.command("serverStatus", wiredTiger=0, tcmalloc=0)["metrics"]["queryExecutor"]
    return int(counts["scanned"] + counts["scannedObjects"])


async def _until_idle(deployment: Deployment) -> None:
    """So that what follows one part's writes is not timed with the next."""
    while True:
        before = deployment.cpu_seconds()
        await asyncio.sleep(0.1)
        if deployment.cpu_seconds() - before < 0.1 * _IDLE_SHARE:
            return


async def _round(deployment: Deployment, codes: asyncio.Queue[str], admin: Actor) -> None:
    ann, bob = (Actor(admin.stage, *admin.values[name], admin.values) for name in ("ann", "bob"))
    eve = admin.signed_in(await admin.do("admin.user.create", username=f"u{new_id()}"))
    for part in PARTS:
        async with asyncio.timeout(_PART_SECONDS):
            await _until_idle(deployment)
            await part(Cast(deployment, codes, admin, ann, bob, eve))
    admin.stage.close_sockets()


async def samples_of(size: Size, seconds: float) -> dict[tuple[str, str], list[Sample]]:
    """A round over HTTP and one over sockets, again and again."""
    codes = asyncio.Queue[str]()
    async with (
        _code_receiver(codes) as url,
        deployed(
            settings=_SETTINGS | {"HUBBUB_CODE_URL": url},
            keep_as=f"operations-{size.users}",
            prepare=partial(seed, size.seeded),
        ) as deployment,
        aiohttp.ClientSession() as http,
    ):
        with deployment.database() as db:
            stage = Stage(http, deployment.ports[0], partial(_examined, db))
            admin, kept = Actor(stage, deployment.admin_key, "", {}), deployment.folder / "values.json"
            if not kept.exists():
                kept.write_text(json.dumps(await fill(deployment, admin, size)))
            deadline = time.monotonic() + seconds
            while not stage.samples or time.monotonic() < deadline:
                for stage.prefers_socket in False, True:
                    await _round(deployment, codes, admin.on(json.loads(kept.read_text())))
            return stage.samples


async def operations(seconds: float) -> Figures:
    """For each operation and data set: the median time by each way, and the least that MongoDB examined meanwhile."""
    figures: dict[str, Any] = {}
    for size_name, size in _SIZES.items():
        for (name, way), samples in sorted((await samples_of(size, seconds)).items()):
            own = figures.setdefault(name, {}).setdefault(size_name, {})
            own[f"{way}_ms"] = round(1000 * statistics.median(each.seconds for each in samples), 1)
            least = min(each.examined for each in samples)
            own["examined"] = min(least, own.get("examined", least))
    return figures
