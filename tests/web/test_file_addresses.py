"""No address in the app holds a token. A cookie opens its files, for its own pages only."""

import asyncio

from playwright.async_api import expect

from harness import media_files
from harness.waiting import until
from tests.support.proxy import Proxy
from tests.web.browsing import button, dialog, go, is_drawn, message, plays, sign_out

_LOADS = """(url) => new Promise((resolve) => {
    Object.assign(new Image(), { onload: () => resolve(true), onerror: () => resolve(false), src: url });
})"""
_STATUS = "(url) => fetch(url, { credentials: 'include' }).then(({ status }) => status)"


async def send_file(person, chat, caption, content, **options):
    upload = await person.upload(content, **options)
    await person.send(chat, caption, attachment_ids=[upload["media_id"]])
    return upload["attachment"]


async def test_pictures_video_downloads_and_the_export_leave_no_token_in_a_log(server, browser, api, ann, bob):
    browser.expect_errors("favicon.ico")  # asked for when a file is opened as a page
    chat = await ann.private(bob)
    photo = await send_file(ann, chat, "The lake", media_files.picture(320, 240))
    await send_file(ann, chat, "The waves", media_files.video())
    await send_file(ann, chat, "The plan", b"Meet at seven.", name="plan.txt")
    async with Proxy(server) as proxy:
        page = await browser.open(bob.via(proxy), f"/chats/{chat}")
        picture = message(page, "The lake").get_by_role("img", name="Photo")
        await is_drawn(picture)
        assert await picture.get_attribute("src") == proxy.url + photo["preview_url"]
        assert not await api.gets(photo["preview_url"])
        async with page.expect_download() as download:
            await page.get_by_role("link", name="plan.txt").last.click()
        assert (await (await download.value).path()).read_bytes() == b"Meet at seven."
        await message(page, "The waves").get_by_role("img", name="Video").click()
        await plays(dialog(page, "Viewer").locator("video"))
        assert (await dialog(page, "Viewer").locator("video").get_attribute("src")).startswith("blob:")  # by HLS
        await page.goto("/settings")
        async with page.expect_download():
            await button(page, "Download").click()
        assert (await page.goto(photo["url"])).status == 200  # its owner can still open it in a tab
        await page.close()
    assert [path for path in proxy.asked if ("/files/" in path and "?" in path) or "hb_" in path] == []
    assert all(path.startswith("/api/v1/files/") for path in proxy.cookies)


async def test_another_origin_of_the_same_site_gets_nothing_by_the_cookie(server, other_node, browser, ann):
    browser.expect_errors("status of 404")
    browser.other_hosts.append(f"127.0.0.1:{other_node.port}")
    url = server.url + (await ann.upload(media_files.picture()))["media_url"]
    page = await browser.open(ann)
    await expect(page.get_by_text("No chats yet")).to_be_visible()
    assert await page.evaluate(_LOADS, url) and await page.evaluate(_STATUS, url) == 200
    await page.goto(f"{other_node.url}/healthz")  # which CORS allows, as it does all of loopback
    assert not await page.evaluate(_LOADS, url) and await page.evaluate(_STATUS, url) == 404


async def test_the_cookie_goes_at_once_on_signing_out_offline(browser, ann):
    browser.expect_outages()
    page = await browser.open(ann, "/settings")
    await until(page.context.cookies)
    await until(lambda: page.evaluate("!!navigator.serviceWorker.controller"))
    await page.context.set_offline(True)
    await sign_out(page)
    await expect(button(page, "Sign in")).to_be_visible()
    assert await page.context.cookies() == []


async def test_with_a_cdn_public_and_private_pictures_show(browser, world, launch):
    async with Proxy(None) as cdn:
        server = await asyncio.to_thread(launch, HUBBUB_CDN_URL=cdn.url)
        cdn.server = server
        browser.other_hosts.append(f"127.0.0.1:{cdn.port}")
        ann = await world.api(server).new_user()
        public = await ann.upload(media_files.picture(), caption="For all")
        await ann.upload(media_files.picture(seed=1), caption="For few", visibility="friends")
        page = await browser.open(ann)
        await go(page, "You")
        for caption, base in ("For few", server.url), ("For all", cdn.url):
            picture = page.get_by_role("article").filter(has_text=caption).get_by_role("img", name="Photo")
            await picture.scroll_into_view_if_needed()
            await is_drawn(picture)
            assert (await picture.get_attribute("src")).startswith(f"{base}/api/v1/files/")
        assert all(public["media_id"] in path and "?" not in path for path in cdn.asked)
