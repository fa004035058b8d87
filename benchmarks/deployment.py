"""Hubbub nodes on embedded databases in a temporary folder, with default settings but for rate limits."""

import asyncio
import contextlib
import itertools
import os
import re
import secrets
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import aiohttp
import psutil
from pymongo import MongoClient

from storage.embedded.replica_set import mongo_url

T = TypeVar("T")

HUBBUB = os.environ.get("BENCHMARK_HUBBUB") or str(Path(sys.executable).with_name("hubbub"))
RATE_LIMITS_ON = {"HUBBUB_RATE_LIMITS": "on"}


class Account(NamedTuple):
    user_id: str
    token: str


async def a_few_at_a_time(work: Iterable[Awaitable[T]], at_once: int = 32) -> list[T]:
    results: list[T] = []
    remaining = iter(work)
    while some := list(itertools.islice(remaining, at_once)):
        results += await asyncio.gather(*some)
    return results


class Deployment:
    def __init__(self, folder: Path, http: aiohttp.ClientSession) -> None:
        self.ports: list[int] = []
        self.nodes: list[psutil.Popen] = []
        self.databases: list[psutil.Process] = []  # those that are no node's children
        self.mongo_url = ""  # unless it is the embedded one
        self.folder = folder
        self._http = http
        self.admin_key = secrets.token_hex(16)
        self._names = (f"user{number}" for number in itertools.count())

    def add_node(self, more_settings: dict[str, str]) -> None:
        command = [HUBBUB, "serve", "--port", "0", "--data-dir", str(self.folder)]
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("HUBBUB_")}
        settings = {"HUBBUB_ADMIN_KEY": self.admin_key, "HUBBUB_RATE_LIMITS": "off", "HUBBUB_LOG_LEVEL": "warning"}
        node = psutil.Popen(command, env=inherited | settings | more_settings, stdout=subprocess.PIPE, text=True)
        self.nodes.append(node)
        self.mongo_url = more_settings.get("HUBBUB_MONGO_URL", "")
        listening = re.search(r":(\d+)$", node.stdout.readline())
        if listening is None:
            raise RuntimeError("Hubbub did not start")
        self.ports.append(int(listening[1]))

    async def restart(self, more_settings: dict[str, str]) -> None:
        """A new process takes the place of the only one, and knows nothing. The databases keep running."""
        self.add_node(more_settings)
        self.ports.pop(0)
        self.databases += self.nodes[0].children(recursive=True)
        (stopping := self.nodes.pop(0)).terminate()
        await asyncio.to_thread(stopping.wait, 90)
        stopping.stdout.close()

    async def request(self, method: str, path: str, token: str, body: object = None, *, form: object = None) -> Any:
        url, headers = f"http://127.0.0.1:{self.ports[0]}/api/v1{path}", {"Authorization": f"Bearer {token}"}
        async with self._http.request(
            method, url, json=body, data=form, headers=headers, raise_for_status=True
        ) as response:
            return await response.json()

    async def accounts(self, count: int) -> list[Account]:
        requests = (
            self.request("POST", "/admin/users", self.admin_key, {"username": next(self._names)}) for _ in range(count)
        )
        return [Account(reply["user"]["user_id"], reply["token"]) for reply in await a_few_at_a_time(requests)]

    async def chat(self, members: list[Account]) -> str:
        body = {
            "chat_type": "private" if len(members) == 2 else "group",
            "member_ids": [member.user_id for member in members],
        }
        return str((await self.request("POST", "/chats", members[0].token, body))["chat_id"])

    async def metrics(self, port: int, name: str) -> str:
        headers = {"Authorization": f"Bearer {self.admin_key}"}
        async with self._http.get(f"http://127.0.0.1:{port}/metrics?name[]={name}", headers=headers) as response:
            return await response.text()

    async def projection_lag(self) -> float:
        return max(
            [float((await self.metrics(port, "hubbub_projection_lag_seconds")).split()[-1]) for port in self.ports]
        )

    @contextlib.contextmanager
    def database(self) -> Iterator[Any]:
        with MongoClient[Any](self.mongo_url or self._embedded_url(), tz_aware=True) as client:
            yield client.hubbub

    def _embedded_url(self) -> str:
        port = int((self.folder / "run" / "mongod.port").read_text())
        return mongo_url(port, (self.folder / "database-password").read_text().strip())

    def count_in_mongodb(self, collection: str, query: dict[str, Any]) -> int:
        with self.database() as db:
            return int(db[collection].count_documents(query))

    def require_stored(self, acknowledged: int) -> None:
        if (rows := self.count_in_mongodb("messages", {"kind": "message"})) != acknowledged:
            raise RuntimeError(f"{acknowledged} messages were acknowledged, and MongoDB holds {rows}")

    def resident_mib(self) -> float:
        return round(sum(node.memory_info().rss for node in self.nodes) / 2**20, 1)

    def cpu_by_program(self) -> defaultdict[str, float]:
        """The seconds of the nodes, MongoDB, Redis and any codecs. A child that has ended counts for its parent."""
        processes = {process for node in self.nodes for process in (node, *node.children(recursive=True))}
        processes |= {process for process in self.databases if process.is_running()}
        seconds: defaultdict[str, float] = defaultdict(float)
        try:
            for process in processes:
                seconds["node" if process in self.nodes else process.name()] += sum(process.cpu_times()[:4])
        except psutil.NoSuchProcess:  # it has just ended, and its time has gone to a parent that may have been read
            return self.cpu_by_program()
        return seconds

    def cpu_seconds(self) -> float:
        return sum(self.cpu_by_program().values())


@contextlib.asynccontextmanager
async def deployed(
    nodes: int = 1,
    settings: dict[str, str] | None = None,
    *,
    keep_as: str = "",
    prepare: Callable[[Path], None] = lambda folder: None,
) -> AsyncIterator[Deployment]:
    """If `BENCHMARK_DATA` names a folder, data that is slow to make stays there between runs, under `keep_as`."""
    kept = os.environ.get("BENCHMARK_DATA")
    with tempfile.TemporaryDirectory(prefix="hubbub-benchmark-") as temporary:
        prepare(folder := Path(kept, keep_as) if kept and keep_as else Path(temporary))
        async with aiohttp.ClientSession() as http:
            deployment = Deployment(folder, http)
            try:
                for _ in range(nodes):
                    deployment.add_node(settings or {})
                yield deployment
            finally:
                for node in reversed(deployment.nodes):
                    node.terminate()
                    node.communicate(timeout=90)
