import pytest

from tests.support.backend import AppBackend


@pytest.fixture
async def backend(aiohttp_server):
    return await AppBackend().start(aiohttp_server)
