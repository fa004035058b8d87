"""Every test talks to a real `hubbub` process, over real MongoDB and Redis.

With TEST_ON_SHARDS=1, MongoDB is a cluster of two shards, and each server's database is sharded before it starts.
"""

import contextlib
import gc
import inspect
import itertools
import json
import os
import time
import urllib.request

import aiohttp
import pytest
from pymongo import MongoClient

from harness.cluster import cluster_at, sharded, two_shards
from harness.push.services import PushServices
from harness.servers import ADMIN_KEY, HUBBUB, SECRET, Server, with_new_database
from storage.embedded import databases, programs
from storage.posts.posts import TRENDING_LIKES
from tests.support.backend import AppBackend
from tests.support.clients import Api
from tests.support.contract import Contract
from tests.support.recycling import RecycledDatabases

pytest_plugins = ["tests.support.coturn", "tests.support.seaweed"]

# Their files are the longest. They begin early enough to leave no worker running alone at the end.
_LONG = "fuzz", "nodes", "upkeep", "clients", "calls", "limits", "server", "media", "notifications", "gateway"


def pytest_collection_modifyitems(items):
    """Spreads each folder's files over the run, so that tests which wait run beside tests which compute."""
    places = {}
    for folder, files in itertools.groupby(sorted({item.path for item in items}), lambda path: path.parent.name):
        paths, span = list(files), 0 if folder == "web" else 0.7 if folder in _LONG else 1
        places |= {path: span * (number + 0.5) / len(paths) for number, path in enumerate(paths)}
    items.sort(key=lambda item: places[item.path])
    gc.freeze()  # or each full collection would scan every module that the tests have imported
    for item in items:
        # A worker takes a file at a time, but all the web tests: Chromiums side by side each cost several times more.
        group = "web" if item.path.parent.name == "web" else f"{item.path.parent.name}.{item.path.stem}"
        item.add_marker(pytest.mark.xdist_group(group))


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
            with MongoClient(urls.mongo_url) as client:
                client.admin.command("setParameter", diagnosticDataCollectionEnabled=False)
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


@pytest.fixture(scope="session")
def recycled(embedded):
    with contextlib.closing(RecycledDatabases(embedded.mongo_url)) as recycled:
        yield recycled


def shard_if_on_a_cluster(variables):
    if cluster_at(url := variables.get("HUBBUB_MONGO_URL")):
        sharded(url)


_shared_servers = []


def shared_server(folder, variables, program=None):
    """The body of a fixture whose server serves many tests. An error in its log fails the test that was running."""
    shard_if_on_a_cluster(variables)
    server = Server(folder, {"HUBBUB_DATA_DIR": folder / "data"} | variables, program=program).start()
    _shared_servers.append(server)
    try:
        yield server
    finally:
        _shared_servers.remove(server)
        status = server.stop()
    assert status == 0
    assert server.errors == []


@pytest.fixture(scope="session")
def serving(embedded, recycled, tmp_path_factory):
    """A shared server with these settings, on a deployment of its own."""

    @contextlib.contextmanager
    def serving(program=None, **settings):
        with recycled.borrow() as url:
            variables = deployment(embedded) | {"HUBBUB_MONGO_URL": url} | settings
            yield from shared_server(tmp_path_factory.mktemp("server"), variables, program)

    return serving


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
def server(serving, push_services):
    """Not a fork, as `other_node` is, so the two share no hash seed and nothing else that is made on import."""
    with serving(HUBBUB, **push_services.variables) as server:
        yield server


@pytest.fixture(scope="module", autouse=True)
def _nothing_left_trending():
    """A trending post is in everybody's feed, so one module's must not reach the next on a shared server."""
    yield
    trending, hidden = {"like_count": {"$gt": TRENDING_LIKES}}, {"$set": {"likes_hidden": True}}
    if sum(server.db.posts.update_many(trending, hidden).modified_count for server in _shared_servers):
        time.sleep(1)  # for which a node keeps the list


@pytest.fixture(scope="module")
def other_node(server, tmp_path_factory):
    """For a module, like the servers below: idling through a whole run costs more than starting again."""
    yield from shared_server(tmp_path_factory.mktemp("other_node"), server.variables)


@pytest.fixture(scope="module")
def own_server(serving):
    """Trending and public lists are common to a deployment, so tests that read them whole have their own."""
    with serving() as server:
        yield server


@pytest.fixture
def variables(request, embedded, recycled):
    """The settings of a deployment that is this test's alone.

    A test that names this fixture gets a database that does not exist yet. One that only launches gets an emptied one.
    """
    if "variables" in inspect.signature(request.function).parameters or "launch" not in request.fixturenames:
        yield deployment(embedded)
    else:
        with recycled.borrow() as url:
            yield deployment(embedded) | {"HUBBUB_MONGO_URL": url}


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
def contract(serving):
    with serving() as server, urllib.request.urlopen(f"{server.url}/api/v1/openapi.json") as response:
        return Contract(json.load(response))


@contextlib.asynccontextmanager
async def new_world(contract):
    errors_before = {server: server.errors for server in _shared_servers}
    connector = aiohttp.TCPConnector(limit=0)
    async with aiohttp.ClientSession(connector=connector, timeout=aiohttp.ClientTimeout(total=60)) as http:
        world = World(http, contract)
        yield world
        while world.sockets:
            await world.sockets.pop(0).close()
    assert {server: server.errors for server in errors_before} == errors_before


@pytest.fixture
async def world(contract):
    async with new_world(contract) as world:
        yield world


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


@pytest.fixture
async def backend(aiohttp_server):
    return await AppBackend().start(aiohttp_server)
