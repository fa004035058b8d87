from functools import partial
from urllib.parse import urlsplit

import pytest

from harness import databases
from harness.cluster import two_shards
from tests.conftest import deployment
from tests.nodes.helpers import on_cluster

pytest.register_assert_rewrite("tests.nodes.model")


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with two_shards(tmp_path_factory.mktemp("cluster")) as cluster:
        yield cluster


@pytest.fixture(scope="module", params=["on a replica set", pytest.param("on shards", marks=pytest.mark.system)])
def new_deployment(request, embedded):
    """Makes the settings of a deployment. A test that uses it runs a second time, on two shards."""
    if request.param == "on shards":
        return partial(on_cluster, embedded, request.getfixturevalue("cluster"))
    return partial(deployment, embedded)


@pytest.fixture
def replica_set(tmp_path):
    """Of one member."""
    with databases.replica_set(tmp_path) as replica_set:
        yield replica_set


@pytest.fixture
def cable(variables):
    """Between one node and Redis."""
    redis = urlsplit(variables["HUBBUB_REDIS_URL"])
    cable = databases.Cable(redis.port)
    cable.url = redis.geturl().replace(f":{redis.port}", f":{cable.port}")
    yield cable
    cable.close()


@pytest.fixture
def redis(tmp_path):
    redis = databases.redis_server(tmp_path).start()
    yield redis
    redis.kill()
