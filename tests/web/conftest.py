"""The web app in real browsers. Any console error, policy violation or request to another host fails the test.

One browser of each kind serves them all, and Playwright ties it to an event loop. So these tests and
their fixtures share one loop.
"""

import contextlib

import pytest
import pytest_asyncio
from aiohttp.test_utils import TestServer
from playwright.async_api import async_playwright, expect

from tests.conftest import new_world
from tests.web.browsing import DEADLINE_MS, Browser
from tests.web.engines import Engines

expect.set_options(timeout=DEADLINE_MS)


def pytest_itemcollected(item):
    if pytest_asyncio.is_async_test(item):
        item.add_marker(pytest.mark.asyncio(loop_scope="session"), append=False)


@pytest.fixture(scope="package")
def server(serving, push_services):
    """Not the other tests' server, whose trending posts would turn up in these feeds."""
    with serving(**push_services.variables) as server:
        yield server


@pytest_asyncio.fixture(scope="package", loop_scope="session")
async def engines():
    async with async_playwright() as playwright, contextlib.aclosing(Engines(playwright)) as engines:
        yield engines


@pytest_asyncio.fixture(loop_scope="session")
async def browser(engines, launch, request):
    """It asks for `launch` so as to close before the servers do, whose going it would take for a fault."""
    engine = await engines.shared(getattr(request, "param", "chromium"))
    browser = Browser(engine)
    yield browser
    faults = list(browser.faults)
    for context in engine.contexts:
        await context.close()
    assert faults == []


@pytest_asyncio.fixture(loop_scope="session")
async def world(contract):
    async with new_world(contract) as world:
        yield world


@pytest_asyncio.fixture(loop_scope="session")
async def ann(api):
    return await api.new_user(display_name="Ann")


@pytest_asyncio.fixture(loop_scope="session")
async def bob(api):
    return await api.new_user(display_name="Bob")


@pytest_asyncio.fixture(loop_scope="session")
async def eve(api):
    return await api.new_user(display_name="Eve")


@pytest_asyncio.fixture(loop_scope="session")
async def aiohttp_server():
    async with contextlib.AsyncExitStack() as servers:
        yield lambda app: servers.enter_async_context(TestServer(app))
