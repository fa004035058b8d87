"""What only the app's back end can give an account."""

import asyncio

from playwright.async_api import expect

from harness import media_files
from tests.integration.tokens import APP, token
from tests.web.browsing import button, is_drawn


async def test_a_bot_is_marked_on_its_profile_and_in_its_chat(browser, api, ann):
    helper = await api.new_user(display_name="Helper", is_bot=True)
    page = await browser.open(ann, f"/people/{helper.id}")
    await expect(page.get_by_role("heading", name="Helper Bot")).to_be_visible()
    await button(page, "Message").click()
    await expect(page.locator(".chat-title").get_by_text("Bot", exact=True)).to_be_visible()
    await page.goto("/people/me")
    await expect(page.get_by_role("heading", name="Ann", exact=True)).to_be_visible()


async def test_a_picture_that_is_kept_elsewhere_is_shown_and_told_nothing(browser, world, launch):
    api, address, headers = world.api(await asyncio.to_thread(launch, **APP)), "https://pictures.invalid/sam.jpg", []
    sam = api.signed_in(await api.call("auth.exchange", jwt=token(name="Sam", picture=address)))

    async def serve(route):
        headers.extend(await route.request.all_headers())
        await route.fulfill(body=media_files.picture(64, 64), content_type="image/jpeg")

    browser.other_hosts.append("pictures.invalid")
    page = await browser.open(sam, browser.outside_the_app())
    await page.context.route(address, serve)
    await page.goto("/people/me")
    await is_drawn(page.locator(f'.profile img[src="{address}"]'))
    assert headers and not {"authorization", "cookie", "referer"} & set(headers)
