"""Runs the TypeScript SDK's own tests, in Node, against real servers."""

import asyncio
import os
import secrets
import shutil
import signal

import pytest
from aiohttp import web

from harness.media_files import picture
from harness.servers import ADMIN_KEY
from tests.clients.workspace import CLIENTS, environment

SDK = CLIENTS / "sdk"
_SUITES = sorted({path.name for path in (SDK / "test").glob("*.test.ts")} - {"browser.test.ts", "outages.test.ts"})


async def run_suite(name, **variables):
    process = await asyncio.create_subprocess_exec(
        *("node", "--conditions=hubbub-source", "--import=tsx", "--test-reporter=spec", f"test/{name}"),
        cwd=SDK,
        env=environment() | variables | {"HUBBUB_ADMIN_KEY": ADMIN_KEY},
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.STDOUT,
    )
    output = ""
    try:
        # It must also end by itself: a closed client leaves no timer or socket behind.
        async with asyncio.timeout(180):
            while chunk := await process.stdout.read(65536):
                output += chunk.decode(errors="replace")
            await process.wait()
    finally:
        print(output)
        if process.returncode is None:
            process.send_signal(signal.SIGINT)  # on which it closes its browser too
            await process.wait()
    assert process.returncode == 0
    assert "Warning" not in output


@pytest.mark.parametrize("name", _SUITES)
async def test_against_a_running_server(world, server, tmp_path, name):
    (tmp_path / "photo.jpg").write_bytes(picture())
    await run_suite(name, HUBBUB_URL=server.url, PHOTO=str(tmp_path / "photo.jpg"), SCRATCH=str(tmp_path))


async def test_in_a_browser(world, server):
    chromium = shutil.which("chromium") or shutil.which("google-chrome") or ""
    if not chromium and not os.environ.get("CI"):
        pytest.skip("needs Chromium")
    await run_suite("browser.test.ts", HUBBUB_URL=server.url, CHROMIUM=chromium)


async def test_against_a_server_that_is_killed_and_restored(launch, aiohttp_server):
    server = launch()
    actions = {
        "kill": server.kill,
        "start": server.start,
        "change-epoch": lambda: server.db.meta.update_many(
            {"epoch": {"$exists": True}}, {"$set": {"epoch": secrets.token_hex(12)}}
        ),
    }

    async def act(request):
        await asyncio.to_thread(actions[request.match_info["action"]])
        return web.Response()

    app = web.Application()
    app.router.add_post("/{action}", act)
    control = await aiohttp_server(app)
    await run_suite("outages.test.ts", HUBBUB_URL=server.url, CONTROL_URL=str(control.make_url("/")))
