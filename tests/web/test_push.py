"""Web Push from the server to a click, and alerts that obey the settings whichever way they come."""

import asyncio
import json

from playwright.async_api import expect

from harness.waiting import until
from tests.support.devices import quiet_now
from tests.web.autopush import Autopush
from tests.web.browsing import (
    IN_THE_BACKGROUND,
    Browser,
    button,
    click_notification,
    field,
    is_controlled,
    message,
    shown_by_system,
    shows,
    tell_worker,
)

_COUNT_TONES = "window.tones = 0; OscillatorNode.prototype.start = OscillatorNode.prototype.stop = () => tones++"


async def turn_push_on(page, person):
    async def devices():
        return (await person.call("device.list"))["devices"]

    await field(page, "Push notifications").check()
    await until(devices, 20)


async def test_firefox_subscribes_decrypts_and_shows_what_the_settings_allow(engines, world, launch, tmp_path):
    async with Autopush(tmp_path) as service, await engines.firefox(service.firefox_settings) as firefox:
        api = world.api(await asyncio.to_thread(launch, **service.variables))
        ann, bob = await api.new_user(), await api.new_user(display_name="Bob")
        browser = Browser(firefox)
        page = await browser.open(ann, "/settings", permissions=["notifications"])
        await turn_push_on(page, ann)
        await field(page, "Likes and comments").uncheck()
        await field(page, "Show the text of messages").uncheck()

        async def is_saved():
            return not (await ann.call("notification.preferences.get"))["show_previews"]

        await until(is_saved)
        await page.goto("/docs")  # the same origin, without the app
        await bob.call("post.like", post_id=await ann.post())
        await bob.send(await bob.private(ann), "A secret")
        assert await until(lambda: shown_by_system(page), 20) == ["New message"]
        await ann.call("notification.preferences.update", show_previews=True)
        await ann.notify(text="In plain words")
        await shows(page, "New message", "In plain words")
        assert browser.faults == []


async def test_a_click_on_a_push_opens_its_chat(browser, ann, bob, pushes):
    """Chromium's push service cannot be changed, so the local one's payload is handed to the service worker."""
    subscription = pushes.web.subscribe((await ann.call("device.push_settings"))["web_push_public_key"])
    page = await browser.open(ann, browser.outside_the_app(), permissions=["notifications"])
    await page.context.add_init_script(
        f"PushManager.prototype.subscribe = async () => ({{ toJSON: () => ({json.dumps(subscription)}) }})"
    )
    await page.goto("/settings")
    await turn_push_on(page, ann)
    await page.goto("/docs")
    await bob.send(await bob.private(ann), "Are you there?")
    push = await pushes.expect(subscription["endpoint"])
    await tell_worker(page, ann.server.url, "deliverPushMessage", data=json.dumps(push.payload))
    await shows(page, "Are you there?")

    app = await page.context.new_page()
    await app.goto("/calls")
    await is_controlled(app)
    await page.bring_to_front()
    await click_notification(page)
    await expect(message(app, "Are you there?")).to_be_visible()
    await shows(page)


async def test_an_open_tab_shows_only_what_the_settings_allow(browser, ann, bob):
    await ann.send(chat := await ann.private(bob))
    page = await browser.open(ann, browser.outside_the_app(), permissions=["notifications"])
    await page.add_init_script(IN_THE_BACKGROUND)
    await page.goto("/activity")
    await expect(page.get_by_text("All quiet")).to_be_visible()
    await ann.call("notification.preferences.update", push={"follow": False}, show_previews=False)
    await bob.to(ann, "user.follow")
    await expect(page.get_by_text("started following")).to_be_visible()
    await bob.send(chat, "A secret")
    await shows(page, "Bob: New message")

    await ann.call("notification.preferences.update", quiet_hours=quiet_now(), calls_in_quiet_hours=True)
    await ann.notify(text="At night")
    await expect(page.get_by_text("At night")).to_be_visible()
    await (await bob.connect()).call("call.start", chat_id=chat, call_type="audio")
    await shows(page, "Bob: New message", "Incoming call")


async def test_an_open_tab_is_silent_in_quiet_hours(browser, ann, bob):
    await ann.send(chat := await ann.private(bob))
    await ann.call("notification.preferences.update", quiet_hours=quiet_now())
    page = await browser.open(ann, "/activity", reduced_motion="reduce")
    await page.get_by_text("All quiet").click()  # browsers allow sound after a press
    await page.evaluate(f"() => {{ {_COUNT_TONES} }}")
    await bob.send(chat, "At night")
    await until(lambda: ann.notifications(notification_type="message"))
    await (await bob.connect()).call("call.start", chat_id=chat, call_type="audio")
    await button(page, "Decline").click()
    await expect(button(page, "Decline")).to_be_hidden()
    assert await page.evaluate("tones") == 0
    await ann.call("notification.preferences.update", quiet_hours=None)
    await bob.send(chat, "By day")
    await until(lambda: page.evaluate("tones"))
