"""Every test talks to a real `hubbub` process, over real MongoDB and Redis.

With TEST_ON_SHARDS=1, MongoDB is a cluster of two shards, and each server's database is sharded before it starts.
"""

import contextlib
import json
import os
import urllib.request

import aiohttp
import pytest

from harness.cluster import cluster_at, sharded, two_shards
from harness.push.services import PushServices
from harness.servers import ADMIN_KEY, HUBBUB, SECRET, Server, with_new_database
from storage.embedded import databases, programs
from tests.support.clients import Api
from tests.support.contract import Contract

pytest_plugins = ["tests.support.coturn", "tests.support.seaweed"]


class World:
    """One test's HTTP client, and whatever it must close."""

    def __init__(self, http, contract):
        self.http, self.contract, self.sockets = http, contract, []

    def api(self, server, token=None):
        return Api(self, server, token)

    async def metric(self, server, name):
        _, text = await self.api(server, ADMIN_KEY).raw("GET", "/metrics")
        return next((float(line.split()[-1]) for line in text.splitlines() if line.startswith(f"{name} ")), 0)


@pytest.fixture(scope="session")
def embedded(tmp_path_factory):
    wanted = [databases.MONGOD, databases.REDIS]
    with databases.attach(tmp_path_factory.mktemp("data"), wanted, lambda name: programs.locate(name, None)) as urls:
        if os.environ.get("TEST_ON_SHARDS"):
            with two_shards(tmp_path_factory.mktemp("cluster")) as cluster:
                yield urls._replace(mongo_url=cluster.url)
        else:
            yield urls


def deployment(embedded):
    return {
        "HUBBUB_MONGO_URL": with_new_database(embedded.mongo_url),
        "HUBBUB_REDIS_URL": embedded.redis_url,
        "HUBBUB_SECRET": SECRET,
        "HUBBUB_ADMIN_KEY": ADMIN_KEY,
        "HUBBUB_RATE_LIMITS": "off",
        "HUBBUB_TRAIN_HOURS": 0,  # or a job would always be waiting
    }


def shard_if_on_a_cluster(variables):
    if cluster_at(url := variables.get("HUBBUB_MONGO_URL")):
        sharded(url)


def shared_server(folder, variables, program=None):
    shard_if_on_a_cluster(variables)
    server = Server(folder, {"HUBBUB_DATA_DIR": folder / "data"} | variables, program=program).start()
    yield server
    assert server.stop() == 0
    assert server.errors == []


@pytest.fixture(scope="session")
def push_services(tmp_path_factory):
    with contextlib.closing(PushServices(tmp_path_factory.mktemp("push"))) as services:
        yield services


@pytest.fixture
def pushes(push_services):
    yield push_services
    faults, push_services.faults = push_services.faults, []
    assert faults == []


@pytest.fixture(scope="session")
def server(embedded, push_services, tmp_path_factory):
    yield from shared_server(tmp_path_factory.mktemp("server"), deployment(embedded) | push_services.variables)


@pytest.fixture(scope="session")
def other_node(server, tmp_path_factory):
    """Not a fork, as `server` is, so the two share no hash seed and nothing else that is made on import."""
    yield from shared_server(tmp_path_factory.mktemp("other_node"), server.variables, HUBBUB)


@pytest.fixture(scope="module")
def own_server(embedded, tmp_path_factory):
    """Trending and public lists are common to a deployment, so tests that read them whole have their own."""
    yield from shared_server(tmp_path_factory.mktemp("own_server"), deployment(embedded))


@pytest.fixture
def variables(embedded):
    """The settings of a deployment that is this test's alone."""
    return deployment(embedded)


@pytest.fixture
def launch(variables, tmp_path):
    """Starts servers on this test's deployment. None may log an error."""
    servers = []

    def launch(*arguments, command="serve", **overrides):
        shard_if_on_a_cluster(variables | overrides)
        servers.append(Server(tmp_path, variables | overrides, arguments, command))
        return servers[-1].start()

    yield launch
    with contextlib.ExitStack() as stopping:
        for server in servers:
            stopping.callback(server.stop)
    assert [line for server in servers for line in server.errors] == []


@pytest.fixture(scope="session")
def contract(server):
    with urllib.request.urlopen(f"{server.url}/api/v1/openapi.json") as response:
        return Contract(json.load(response))


@pytest.fixture
async def world(contract, server):
    errors_before = server.errors
    connector = aiohttp.TCPConnector(limit=0)
    async with aiohttp.ClientSession(connector=connector, timeout=aiohttp.ClientTimeout(total=60)) as http:
        world = World(http, contract)
        yield world
        while world.sockets:
            await world.sockets.pop(0).close()
    assert server.errors == errors_before


@pytest.fixture
def api(world, server):
    return world.api(server)


@pytest.fixture
async def ann(api):
    return await api.new_user(display_name="Ann")


@pytest.fixture
async def bob(api):
    return await api.new_user(display_name="Bob")


@pytest.fixture
async def eve(api):
    return await api.new_user(display_name="Eve")
