from playwright.async_api import expect

from harness.push.ledger import Reply
from harness.waiting import until
from tests.support.clients import code_of, unique
from tests.support.devices import android
from tests.web.browsing import button, dialog, field, submit

MARKUP = "<img src=x onerror=alert(1)>"


async def admin_of(api):
    admin = await api.new_user()
    await api.admin.to(admin, "admin.user.update", role="admin")
    return admin


async def test_an_admin_finds_someone_sees_why_a_push_failed_and_signs_them_out(browser, api, pushes):
    external_id = unique()
    ann = await api.new_user(display_name="Ann", external_id=external_id, custom={"plan": MARKUP})
    detail = {"@type": "type.googleapis.com/google.firebase.fcm.v1.FcmError", "errorCode": "UNREGISTERED"}
    pushes.script(await android(ann), Reply(404, {"error": {"details": [detail]}}))
    await ann.notify()

    async def has_failed():
        return [push["status"] for push in (await api.admin.to(ann, "admin.user.push.list"))["pushes"]] == ["failed"]

    await until(has_failed)
    page = await browser.open(await admin_of(api), "/settings")
    await page.get_by_role("link", name="Admin").click()
    await field(page, "Name, address or id").fill(external_id[:-1])
    await page.get_by_role("region", name="Found").get_by_role("link", name=external_id).click()
    await page.reload()
    await expect(page.get_by_role("region", name="Account")).to_contain_text(MARKUP)
    await expect(page.get_by_role("region", name="Devices")).to_contain_text("No push can reach it")
    await expect(page.get_by_role("region", name="Pushes")).to_contain_text("UNREGISTERED")

    await button(page, "Sign out everywhere").click()
    await submit(dialog(page, "Sign them out everywhere?"), "Sign out")
    await expect(page.get_by_role("region", name="Devices")).to_contain_text("None is registered")
    assert await code_of(ann.call("chat.list")) == "unauthenticated"


async def test_the_daily_figures_are_for_admins(browser, world, launch):
    api = world.api(launch())  # figures of its own
    ann, admin = await api.new_user(), await admin_of(api)
    chat = await ann.private(admin)
    for _ in range(3):
        await ann.send(chat)
    page = await browser.open(admin, "/admin")
    await button(page, "Daily figures").click()
    await field(page, "Span").select_option(label="A week")
    await expect(page.locator("tbody tr")).to_have_count(7)
    messages = await page.locator("tbody td:nth-of-type(2)").all_text_contents()
    assert sum(map(int, messages)) == 3

    page = await browser.open(ann, f"/admin/{admin.id}")
    await expect(page.get_by_text("This page is for admins")).to_be_visible()
    await button(page, "Back").click()
    await expect(button(page, "Change password")).to_be_visible()
    await expect(page.get_by_role("link", name="Admin")).to_have_count(0)
