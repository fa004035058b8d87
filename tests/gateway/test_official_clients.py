import asyncio
import subprocess

import pytest
import socketio

from harness.waiting import until
from tests.support.programs import JS, node_environment


@pytest.fixture(scope="module")
def pinging(serving):
    with serving(HUBBUB_PING_SECONDS=1) as server:
        yield server


@pytest.mark.parametrize("mode", ["websocket", "polling", "upgrade"])
async def test_the_npm_client(world, pinging, mode):
    ann, bob = await world.api(pinging).new_users(2)
    command = ["node", "official_client.js", pinging.url, mode, ann.token, bob.token, await ann.private(bob)]
    result = subprocess.run(command, cwd=JS, env=node_environment(), capture_output=True, text=True, timeout=60)
    assert result.returncode == 0, result.stderr
    assert result.stdout.endswith(f"messages over {mode}\n")


@pytest.mark.parametrize("transports", [["polling"], ["websocket"], None])
async def test_the_python_client(ann, bob, server, world, transports):
    chat, seqs = await ann.private(bob), []
    client = socketio.AsyncClient(reconnection=False, handle_sigint=False, http_session=world.http)
    client.on("chat.entry", lambda entry: seqs.append(entry["seq"]))
    await client.connect(server.url, auth={"token": bob.token}, transports=transports)
    try:
        sender = await ann.connect()
        await asyncio.gather(*(sender.send(chat) for _ in range(60)))
        await until(lambda: len(seqs) == 60)
        assert seqs == list(range(2, 62))
        assert (await client.call("chat.read", {"chat_id": chat, "seq": 61}))["unread_count"] == 0
    finally:
        await client.disconnect()
        await client.wait()
