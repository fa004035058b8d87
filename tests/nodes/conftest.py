from urllib.parse import urlsplit

import pytest

from harness import databases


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
