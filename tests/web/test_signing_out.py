"""Signing out while the server cannot be reached."""

import pytest_asyncio
from playwright.async_api import expect

from harness.waiting import until
from tests.support.proxy import Proxy
from tests.web.browsing import button, sign_out, tell_worker

_SUBSCRIBED = "() => { PushManager.prototype.getSubscription = async () => ({ unsubscribe: unsubscribed }); }"


@pytest_asyncio.fixture(loop_scope="session")
async def proxy(server):
    async with Proxy(server) as proxy:
        yield proxy


async def is_signed_out(person):
    return (await person.raw("GET", "/api/v1/users/me"))[0] == 401


async def open_settings(browser, person):
    browser.expect_errors("ERR_INTERNET_DISCONNECTED", "status of 401", "502")
    page = await browser.open(person, "/settings")
    await expect(page.get_by_text("This device", exact=True)).to_be_visible()
    await until(lambda: page.evaluate("!!navigator.serviceWorker.controller"))
    return page


async def test_the_login_ends_when_the_network_is_back_after_a_reload(browser, ann):
    page = await open_settings(browser, ann)
    await page.context.set_offline(True)
    async with page.expect_event("load"):
        await sign_out(page)
    await page.reload()
    await expect(page.get_by_text("the server could not be told")).to_be_visible()
    await page.context.set_offline(False)
    await until(lambda: is_signed_out(ann), 20)
    await expect(page.get_by_role("status").filter(has_text="could not be told")).to_have_count(0)
    assert ann.token not in await page.evaluate("JSON.stringify(localStorage)")


async def test_push_ends_at_once_and_a_tab_closed_meanwhile_stays_signed_out(proxy, browser, ann):
    page, ended = await open_settings(browser, ann.via(proxy)), []
    await page.expose_function("unsubscribed", lambda: ended.append(True))
    await page.evaluate(_SUBSCRIBED)
    await page.evaluate("() => { WebSocket.prototype.send = () => {}; fetch = () => new Promise(() => {}); }")
    await sign_out(page)
    await until(lambda: ended)
    await page.close()
    assert not await is_signed_out(ann)

    await page.context.set_offline(True)
    page = await page.context.new_page()
    await page.goto("/settings")
    await expect(button(page, "Sign in")).to_be_visible()
    await page.context.set_offline(False)
    await until(lambda: is_signed_out(ann), 20)


async def test_the_service_worker_ends_the_login_with_no_tab_of_the_app_open(proxy, browser, ann):
    page = await open_settings(browser, ann.via(proxy))
    await page.context.grant_permissions(["background-sync"])
    outside = await page.context.new_page()
    await outside.goto(browser.outside_the_app())
    await page.context.set_offline(True)
    proxy.go_down()
    await sign_out(page)
    (tag,) = await until(lambda: outside.evaluate("navigator.serviceWorker.ready.then(({ sync }) => sync.getTags())"))
    await page.close()
    assert not await is_signed_out(ann)
    await page.context.set_offline(False)
    proxy.is_up = True
    await tell_worker(outside, proxy.origin, "dispatchSyncEvent", tag=tag, lastChance=False)
    await until(lambda: is_signed_out(ann))
