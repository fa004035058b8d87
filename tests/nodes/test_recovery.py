"""A node comes back by itself, says so when it cannot, and always stops."""

import asyncio
import contextlib
import errno
import os
import random
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pymongo
import pytest
from pymongo.errors import PyMongoError

from harness import databases
from harness.servers import Server, free_port
from harness.waiting import until
from storage.mongo import Mongo
from tests.support.clients import RefusedError, code_of
from tests.support.load import Sender, audit, progress

KILLS = int(os.environ.get("RECOVERY_KILLS", "2"))
BUSY_PROCESSES = int(os.environ.get("RECOVERY_BUSY_PROCESSES", "0"))


@pytest.fixture
def busy_machine():
    spin = f"import time\nend = time.monotonic() + {90 * KILLS}\nwhile time.monotonic() < end: pass"
    processes = [subprocess.Popen([sys.executable, "-c", spin]) for _ in range(BUSY_PROCESSES)]
    yield
    for process in processes:
        process.kill()
        process.wait()


async def answers(call):
    try:
        await call
    except RefusedError as refused:
        assert refused.code == "unavailable"
        return False
    return True


async def status_of(api, path):
    return (await api.raw("GET", path))[0]


class Reader:
    def __init__(self, api, chat):
        self.reads, self._task = 0, asyncio.create_task(self._run(api.via(checked=False), chat))
        api.world.sockets.append(self)

    async def close(self):
        self._task.cancel()
        with contextlib.suppress(asyncio.CancelledError):
            await self._task

    async def _run(self, api, chat):
        while True:
            self.reads += await answers(api.call("message.list", chat_id=chat, limit=5))
            await asyncio.sleep(0.3)


@pytest.mark.system
async def test_a_busy_node_outlives_each_kill_of_mongodb_and_stops_during_the_last(
    world, replica_set, launch, busy_machine
):
    node, (member,) = launch(HUBBUB_MONGO_URL=replica_set.url), replica_set.members
    users = await world.api(node).new_users(24)
    chats = [await user.group() for user in users]
    senders = [Sender(user, chat, [node], pause=0.2) for user, chat in zip(users, chats, strict=True)]
    readers = [Reader(user, chat) for user, chat in zip(users, chats, strict=True)]
    chance = random.Random(1)
    for down_for in [10, 0, 20, *(chance.uniform(0, 20) for _ in range(KILLS))][:KILLS]:
        # A checkpoint, or each start of MongoDB would replay all the rounds before it.
        await asyncio.to_thread(replica_set.command, member, "fsync")
        await progress(senders, 3)
        member.kill()
        await asyncio.sleep(down_for)
        assert await status_of(users[0], "/healthz") == 200
        await asyncio.to_thread(member.start)
        before = {reader: reader.reads for reader in readers}
        await until(lambda before=before: all(reader.reads > reads for reader, reads in before.items()), 60)
    await progress(senders, 3)
    await audit(node.db, senders)

    member.kill()
    assert await code_of(users[0].chat(chats[0])) == "unavailable"
    for reader in readers:
        await reader.close()
    assert await asyncio.to_thread(node.stop) == 0


def test_cancelling_commands_that_wait_for_mongodb_leaves_the_client_whole():
    async def cancel_and_ask():
        mongo = Mongo(f"mongodb://127.0.0.1:{free_port()}")
        waiting = [asyncio.create_task(mongo.db.command("ping")) for _ in range(50)]
        await asyncio.sleep(0.1)
        while not all(task.done() for task in waiting):  # again and again, so that some meet the driver in mid-step
            for task in waiting:
                task.cancel()
            await asyncio.sleep(0)
        assert all(task.cancelled() for task in waiting)
        with pytest.raises(PyMongoError), pymongo.timeout(0.5):
            await mongo.db.command("ping")
        await mongo.close()

    # Not pytest's loop, whose end would wait for ever on a client that has hung.
    with contextlib.closing(asyncio.new_event_loop()) as loop:
        loop.run_until_complete(asyncio.wait([task := loop.create_task(cancel_and_ask())], timeout=20))
        task.result()


@pytest.fixture
def fragile(variables, tmp_path):
    wedged = {"PYTHONPATH": Path(__file__).with_name("wedge"), "HUBBUB_TIMINGS": "heartbeat=0.3,stop=3"}
    node = Server(tmp_path, variables | wedged).start()
    yield node
    node.kill()


async def test_a_node_that_cannot_recover_says_so_and_then_ends(world, fragile):
    api = world.api(fragile)
    fragile.process.send_signal(signal.SIGUSR1)

    async def has_failed():
        return await status_of(api, "/healthz") == 503

    await until(has_failed, 120)  # 60 comparisons, not 7, if a beat was waiting for a connection
    assert await status_of(api, "/readyz") == 503
    assert await asyncio.to_thread(fragile.process.wait, 30) == 1
    assert "not this process's own" in fragile.output and "Stopping took too long" in fragile.output


async def test_sigterm_ends_a_node_whose_event_loop_and_log_hang(fragile):
    fragile.process.send_signal(signal.SIGUSR2)
    await until(lambda: "Hanging" in fragile.output)
    assert await asyncio.to_thread(fragile.stop) == 1


@pytest.mark.parametrize("code", [462, 449, 365, 14031])
async def test_an_overloaded_or_full_mongodb_is_unavailable(world, overloadable, code):
    node, replica_set = overloadable
    ann = await world.api(node).new_user()
    chat, commands = await ann.group(), ["find", "aggregate", "insert", "update", "findAndModify"]

    def fail(mode):
        data = {"failCommands": commands, "errorCode": code}
        replica_set.command(replica_set.members[0], "configureFailPoint", "failCommand", mode=mode, data=data)

    fail("alwaysOn")
    try:
        calls = [ann.send(chat, client_id="k"), ann.call("user.update", bio="x"), ann.call("chat.list")]
        assert await asyncio.gather(*map(code_of, calls)) == ["unavailable"] * 3
    finally:
        fail("off")
    await until(lambda: answers(ann.send(chat, client_id="k")))
    assert await ann.texts(chat) == ["hello"] and node.errors == []


@pytest.fixture(scope="module")
def overloadable(server, tmp_path_factory):
    folder = tmp_path_factory.mktemp("overloadable")
    with contextlib.ExitStack() as stack:
        replica_set = stack.enter_context(databases.replica_set(folder))
        given = {"HUBBUB_MONGO_URL": replica_set.url, "HUBBUB_DATA_DIR": folder / "data"}
        node = Server(folder, server.variables | given).start()
        stack.callback(node.stop)
        yield node, replica_set


@pytest.fixture
def small_disk(tmp_path):
    (disk := tmp_path / "disk").mkdir()
    mounted = subprocess.run(["mount", "-t", "tmpfs", "-o", "size=900m", "tmpfs", disk], capture_output=True)
    if mounted.returncode:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs the right to mount a tmpfs")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


def fill(path):
    with pytest.raises(OSError) as raised, path.open("ab", buffering=0) as ballast:
        while True:
            ballast.write(bytes(2**20))
    assert raised.value.errno == errno.ENOSPC


@pytest.mark.system
async def test_the_embedded_mongodb_comes_back_once_a_full_disk_has_room(world, small_disk, tmp_path):
    data = small_disk / "data"
    node = Server(tmp_path, {"HUBBUB_RATE_LIMITS": "off"}, ["--data-dir", data]).start()
    try:
        admin = world.api(node, (data / "admin-key").read_text().strip())
        ann = admin.signed_in(await admin.call("admin.user.create", username="ann"))
        sender = Sender(ann, await ann.group(), [node])
        await progress([sender])
        mongod = psutil.Process(int((data / "run" / "mongod.pid").read_text()))
        fill(small_disk / "ballast")
        mongod.kill()  # as its next checkpoint would
        await until(lambda: sender.retries > 1, 40)
        (small_disk / "ballast").unlink()

        await progress([sender])
        await sender.finish()
        assert await ann.texts(sender.chat) == [message["text"] for message in sender.acknowledged]
        assert await asyncio.to_thread(node.stop) == 0
    finally:
        node.stop()
