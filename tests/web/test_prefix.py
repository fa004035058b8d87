"""The app behind a proxy that mounts it under a path."""

import pytest_asyncio
from playwright.async_api import expect

from harness import media_files
from harness.waiting import until
from tests.support.clients import unique
from tests.support.proxy import Proxy
from tests.web.browsing import button, choose, field, go, is_drawn, message, pick_file, say, sign_out, type_and_enter

_LINKS_OUTSIDE = """[...document.querySelectorAll("a, img")].map((each) => each.href ?? each.src)
    .filter((url) => !url.startsWith(`${location.origin}/chat/`))"""


@pytest_asyncio.fixture(loop_scope="session")
async def proxy(server):
    async with Proxy(server, "/chat") as proxy:
        yield proxy


async def test_signing_in_chatting_inviting_and_signing_out(proxy, browser, api, bob):
    ann = api.signed_in(await api.call("auth.register", username=unique(), password="correct horse"))
    group = await ann.group()
    page = await browser.open(api.via(proxy), f"/chat/chats/{group}")
    await field(page, "Username, email or phone").fill(ann.user["username"])
    await type_and_enter(field(page, "Password"), "correct horse")
    await pick_file(page, button(page, "Attach files"), "lake.jpg", media_files.picture(), "image/jpeg")
    await say(page, "The #lake")
    await expect(field(message(page, "lake"), "Sent")).to_be_visible()
    await page.reload()
    await is_drawn(message(page, "lake").get_by_role("img", name="Photo"))

    await choose(page, button(page, "Chat options"), "Group settings")
    await button(page, "Create a link").click()
    invite = await page.get_by_text(f"{proxy.url}/join/").inner_text()
    await button(page, "Close").click()
    await ann.send(await ann.private(bob), invite)
    other = await browser.open(bob.via(proxy), f"/chat/chats/{await bob.private(ann)}")
    await message(other, "join").get_by_role("link", name=invite).click()
    await button(other, "Join group").click()
    await expect(other).to_have_url(f"{proxy.url}/chats/{group}")

    await ann.post("With #words")
    assert await page.evaluate(_LINKS_OUTSIDE) == []
    for section, path in ("Calls", "calls"), ("Feed", "feed"), ("People", "people"), ("You", "people/me"):
        await go(page, section)
        await expect(page).to_have_url(f"{proxy.url}/{path}")
        assert await page.evaluate(_LINKS_OUTSIDE) == []
    await page.get_by_role("link", name="#words").click()
    await page.go_back()
    await page.get_by_role("link", name="Settings").click()
    await sign_out(page)
    await expect(page).to_have_url(f"{proxy.url}/")
    await expect(button(page, "Sign in")).to_be_visible()
    assert proxy.strays == [] and any(path.startswith("/socket.io") for path in proxy.asked)


async def test_it_installs_and_starts_offline_and_leaves_the_hosts_caches_alone(proxy, browser, ann):
    browser.expect_outages()
    page = await browser.open(ann.via(proxy), "/")
    await page.evaluate("caches.open('of the site').then(() => {})")
    await page.goto("/chat/")
    await go(page, "You")
    manifest = (await (await page.context.new_cdp_session(page)).send("Page.getAppManifest"))["manifest"]
    assert manifest["startUrl"] == manifest["scope"] == f"{proxy.url}/"
    await until(lambda: page.evaluate("!!navigator.serviceWorker.controller"))
    assert "of the site" in await page.evaluate("caches.keys()")
    await page.context.set_offline(True)
    await page.reload()
    await expect(page.get_by_text("You’re offline")).to_be_visible()
    assert page.url == f"{proxy.url}/people/me" and proxy.strays == []


async def test_the_prefix_without_its_slash_leads_to_the_app(proxy, browser, ann):
    browser.expect_errors(f"{proxy.origin}/assets/", f"{proxy.origin}/icon.svg")  # asked for before the page can move
    page = await browser.open(ann.via(proxy), "/")
    await page.evaluate("location.assign('/chat')")
    await expect(page.get_by_text("No chats yet")).to_be_visible()
    assert page.url == f"{proxy.url}/"


async def test_without_the_app_the_prefix_leads_to_the_docs(world, launch):
    async with Proxy(launch(HUBBUB_WEB_APP="off"), "/chat") as proxy:
        assert "Hubbub API" in (await world.api(proxy).raw("GET", "/"))[1]
