"""Databases that a test may break: a Redis of its own, a replica set of three, and a cable to pull."""

import asyncio
import contextlib
import signal
import socket
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor

from pymongo import MongoClient
from pymongo.errors import PyMongoError

from harness.servers import free_port
from storage.embedded import programs

# Logging each slow command would slow a busy machine further.
QUIET = "--quiet", "--slowms", "60000"


class Program:
    def __init__(self, name, folder, arguments):
        self.port = free_port()
        self._folder = folder / f"{name}-{self.port}"
        self._folder.mkdir()
        program = programs.locate(name, None)
        self._command = [*programs.launcher_for([program]), program, "--port", str(self.port), *arguments]
        self.process = None

    def start(self):
        with (self._folder / "output.log").open("a") as log:
            self.process = subprocess.Popen(self._command, cwd=self._folder, stdout=log, stderr=log)
        retry(lambda: socket.create_connection(("127.0.0.1", self.port)).close() or True)
        return self

    def kill(self):
        self.process.kill()
        self.process.wait()

    def freeze(self):
        self.process.send_signal(signal.SIGSTOP)

    def thaw(self):
        self.process.send_signal(signal.SIGCONT)


def retry(attempt, seconds=60):
    deadline = time.monotonic() + seconds
    while True:
        with contextlib.suppress(OSError, PyMongoError):
            if result := attempt():
                return result
        assert time.monotonic() < deadline, "a database did not get there in time"
        time.sleep(0.05)


def redis_server(folder, *arguments):
    return Program("redis-server", folder, ["--bind", "127.0.0.1", "--save", "", *arguments])


def mongod(folder, *arguments, cache_gb=0.25):
    common = ["--dbpath", ".", "--bind_ip", "127.0.0.1", "--nounixsocket", "--wiredTigerCacheSizeGB", str(cache_gb)]
    parameters = ["--setParameter=enableTestCommands=1", "--setParameter=diagnosticDataCollectionEnabled=false"]
    return Program("mongod", folder, [*common, *QUIET, *parameters, *arguments])


def start_together(members):
    with ThreadPoolExecutor() as pool:
        list(pool.map(Program.start, members))


class ReplicaSet:
    def __init__(self, folder, size, name="rs", *role, cache_gb=0.25):
        arguments = "--replSet", name, "--oplogSize", "128", *role
        self.name, self.members = name, [mongod(folder, *arguments, cache_gb=cache_gb) for _ in range(size)]
        self._hosts = [f"127.0.0.1:{member.port}" for member in self.members]
        self.url = f"mongodb://{','.join(self._hosts)}/hubbub?replicaSet={name}"
        self.seed = f"{name}/{','.join(self._hosts)}"

    def start(self):
        start_together(self.members)
        members = [{"_id": number, "host": host} for number, host in enumerate(self._hosts)]
        settings = {"electionTimeoutMillis": 3000, "heartbeatIntervalMillis": 500}
        config = {"_id": self.name, "members": members, "settings": settings}
        self.command(self.members[0], "replSetInitiate", config)
        self.wait_until_healthy()
        return self

    def command(self, member, *command, **options):
        with MongoClient("127.0.0.1", member.port, directConnection=True, timeoutMS=20_000) as client:
            return client.admin.command(*command, **options)

    def count(self, member, collection, database="hubbub", **query):
        """The rows that this member has, whether or not a majority does."""
        with MongoClient("127.0.0.1", member.port, directConnection=True, timeoutMS=20_000) as client:
            return client[database][collection].count_documents(query)

    def primary(self, among=None):
        def find():
            return next((m for m in among or self.members if self.command(m, "hello")["isWritablePrimary"]), None)

        return retry(find)

    def wait_until_healthy(self):
        def healthy():
            members = self.command(self.primary(), "replSetGetConfig", commitmentStatus=True)
            voting = members["commitmentStatus"] and not any(m.get("newlyAdded") for m in members["config"]["members"])
            states = [member["stateStr"] for member in self.command(self.primary(), "replSetGetStatus")["members"]]
            return voting and sorted(states) == ["PRIMARY"] + ["SECONDARY"] * (len(states) - 1)

        retry(healthy)

    def kill(self):
        for member in self.members:
            if member.process:
                member.kill()


@contextlib.contextmanager
def replica_set(folder, size=1):
    started = ReplicaSet(folder, size)
    try:
        yield started.start()
    finally:
        started.kill()


class Cable:
    """A TCP relay on a thread of its own. Unplugged, it swallows bytes without closing, as a network does."""

    def __init__(self, target_port):
        self.port, self.plugged = free_port(), True
        self.target_port, self._ready = target_port, threading.Event()
        self._thread = threading.Thread(target=lambda: asyncio.run(self._serve()))
        self._thread.start()
        self._ready.wait()

    def close(self):
        self._loop.call_soon_threadsafe(self._closing.set)
        self._thread.join()

    async def _serve(self):
        self._loop, self._closing = asyncio.get_running_loop(), asyncio.Event()
        server = await asyncio.start_server(self._relay, "127.0.0.1", self.port)
        self._ready.set()
        await self._closing.wait()
        server.close()

    async def _relay(self, client_reader, client_writer):
        with contextlib.suppress(OSError, asyncio.CancelledError), contextlib.closing(client_writer):
            reader, writer = await asyncio.open_connection("127.0.0.1", self.target_port)
            with contextlib.closing(writer):
                await asyncio.gather(self._copy(client_reader, writer), self._copy(reader, client_writer))

    async def _copy(self, reader, writer):
        lost_bytes = False
        while data := await reader.read(65536):
            if lost_bytes and self.plugged:
                break  # TCP never delivers a stream with a hole in it
            lost_bytes = not self.plugged
            if self.plugged:
                writer.write(data)
        writer.close()
