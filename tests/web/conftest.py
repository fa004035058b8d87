"""The web app in real Chromium. Any console error, policy violation or request to another host fails the test."""

import os
import shutil

import pytest
from playwright.async_api import async_playwright, expect

from tests.conftest import deployment, shared_server
from tests.web.browsing import CHROMIUM_FLAGS, DEADLINE_MS, Browser

expect.set_options(timeout=DEADLINE_MS)


@pytest.fixture(scope="session")
def server(embedded, push_services, tmp_path_factory):
    """Not the other tests' server, whose trending posts would turn up in these feeds."""
    yield from shared_server(tmp_path_factory.mktemp("web"), deployment(embedded) | push_services.variables)


@pytest.fixture
async def browser():
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if not program:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs chromium")
    async with async_playwright() as playwright:
        browser = Browser(await playwright.chromium.launch(executable_path=program, args=CHROMIUM_FLAGS))
        yield browser
        faults = list(browser.faults)
        await browser.chromium.close()
    assert faults == []
