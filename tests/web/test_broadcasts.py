import json
from datetime import UTC, datetime, timedelta

import pytest
from playwright.async_api import expect

from harness.waiting import until
from tests.web.browsing import (
    IN_THE_BACKGROUND,
    click_notification,
    field,
    go,
    is_controlled,
    shows,
    tell_worker,
)


async def broadcast(person, text, **fields):
    sent = await person.admin.call("admin.notification.send", user_ids=[person.id], text=text, **fields)
    return sent["broadcast_id"]


async def test_only_web_addresses_and_the_apps_own_screens_become_links(browser, ann):
    links = {
        "https://example.com/runs/7": "https://example.com/runs/7",
        "/settings?from=news": "/settings?from=news",
        "myclub://runs/7": "/activity",
        "/runs/7": "/activity",
        "/chats/..//example.com": "/activity",
    }
    for number, url in enumerate(links):
        await broadcast(ann, f"Run {number}.", title="<b>Club</b>", url=url, category="club_runs")
    page = await browser.open(ann, "/activity")
    for number, address in enumerate(links.values()):
        await expect(page.get_by_role("link", name=f"<b>Club</b> Run {number}.")).to_have_attribute("href", address)
    outside = page.get_by_role("link", name="Club runs · example.com")
    await expect(outside).to_have_attribute("target", "_blank")
    await page.get_by_role("link", name="Run 1.").click()
    await expect(page.get_by_text("Appearance")).to_be_visible()


async def test_a_withdrawn_or_expired_one_goes(browser, ann):
    page = await browser.open(ann, browser.outside_the_app())
    await page.clock.install()
    await page.goto("/chats")
    await expect(page.get_by_text("No chats yet")).to_be_visible()
    mistake = await broadcast(ann, "A mistake", title="Club", url="/chats")
    await (
        page.get_by_role("status").filter(has_text="Club: A mistake").get_by_role("button").focus()
    )  # which would keep it there
    await ann.admin.call("admin.notification.withdraw", broadcast_id=mistake)
    await expect(page.get_by_text("A mistake")).to_have_count(0)
    await go(page, "Activity")
    await expect(page.get_by_text("All quiet")).to_be_visible()
    await broadcast(ann, "Soon over", expires_at=(datetime.now(UTC) + timedelta(minutes=5)).isoformat())
    await expect(page.get_by_role("link", name="Soon over")).to_be_visible()
    await page.clock.fast_forward("06:00")
    await expect(page.get_by_text("All quiet")).to_be_visible()


async def test_a_category_is_turned_off(browser, ann):
    await broadcast(ann, "Half price", category="offers")
    await ann.call("notification.read", all=True)
    page = await browser.open(ann, browser.outside_the_app(), permissions=["notifications"])
    await page.add_init_script(IN_THE_BACKGROUND)
    await page.goto("/settings")
    await field(page, "Announcements: Offers").uncheck()

    async def is_saved():
        return (await ann.call("notification.preferences.get"))["categories"] == {"offers": False}

    await until(is_saved)
    await broadcast(ann, "Quarter price", category="offers")
    reminder = await broadcast(ann, "At the bridge", title="Club run", category="reminders")
    await shows(page, "Club run: At the bridge")
    await expect(field(page, "Announcements: Reminders")).to_be_checked()
    await ann.admin.call("admin.notification.withdraw", broadcast_id=reminder)
    await shows(page)


@pytest.mark.parametrize(
    ("url", "opened"),
    [("https://example.com/runs/7",) * 2, ("/feed", "/feed"), ("myclub://runs/7", "/activity")],
)
async def test_a_click_on_its_push_follows_a_safe_link(browser, ann, pushes, url, opened):
    page = await browser.open(ann, permissions=["notifications"])
    await is_controlled(page)
    await page.goto(browser.outside_the_app())
    subscription = pushes.web.subscribe((await ann.call("device.push_settings"))["web_push_public_key"])
    await ann.call("device.put", device_id="laptop", platform="web", web_push=subscription)
    await broadcast(ann, "At the bridge", title="Club run", url=url)
    push = await pushes.expect(subscription["endpoint"])
    assert push.payload["title"] == "Club run"
    await tell_worker(page, ann.server.url, "deliverPushMessage", data=json.dumps(push.payload))
    await shows(page, "At the bridge")
    worker = await click_notification(page)
    assert await until(lambda: worker.evaluate("self.opened")) == opened
