"""The web app in real Chromium. Any console error, policy violation or request to another host fails the test.

One Chromium serves them all, and Playwright ties it to an event loop. So these tests and their fixtures share one loop.
"""

import contextlib
import os
import shutil

import pytest
import pytest_asyncio
from aiohttp.test_utils import TestServer
from playwright.async_api import async_playwright, expect

from tests.conftest import new_world
from tests.web.browsing import CHROMIUM_FLAGS, DEADLINE_MS, Browser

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
async def chromium():
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if not program:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs chromium")
    async with async_playwright() as playwright:
        chromium = await playwright.chromium.launch(executable_path=program, args=CHROMIUM_FLAGS)
        yield chromium
        await chromium.close()


@pytest_asyncio.fixture(loop_scope="session")
async def browser(chromium):
    browser = Browser(chromium)
    yield browser
    faults = list(browser.faults)
    for context in chromium.contexts:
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
