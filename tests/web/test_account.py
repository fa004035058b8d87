import asyncio
import zipfile

from playwright.async_api import expect

from harness.waiting import until
from tests.support.backend import AppBackend
from tests.support.clients import code_of, unique
from tests.web.browsing import button, dialog, field, type_and_enter


async def test_signing_in_and_out_by_keyboard(browser, api):
    browser.expect_errors("status of 401")
    username = unique()
    await api.call("auth.register", username=username, password="correct horse")
    page = await browser.open(api, "/settings")
    await field(page, "Username, email or phone").fill(username)
    await type_and_enter(field(page, "Password"), "wrong horse")
    await expect(page.get_by_role("alert")).to_be_visible()
    await type_and_enter(field(page, "Password"), "correct horse")

    await button(page, "Edit profile").press("Enter")
    await expect(field(page, "Name")).to_be_focused()
    await page.keyboard.press("Escape")
    await expect(button(page, "Edit profile")).to_be_focused()

    await button(page, "Sign out").press("Enter")
    await button(dialog(page, "Sign out?"), "Sign out").press("Enter")
    await page.wait_for_url("/")
    await expect(button(page, "Sign in")).to_be_visible()
    assert username not in await page.evaluate("JSON.stringify(localStorage)")


async def test_a_login_that_ends_elsewhere_signs_the_page_out(browser, ann):
    page = await browser.open(ann)
    await expect(page.get_by_text("No chats yet")).to_be_visible()
    await ann.call("auth.logout")
    await expect(page.get_by_text("You were signed out.")).to_be_visible()


async def test_a_ban_says_so(browser, ann):
    page = await browser.open(ann)
    await expect(page.get_by_text("No chats yet")).to_be_visible()
    await ann.admin.to(ann, "moderation.standing.put", standing="banned")
    await expect(page.get_by_text("This account has been banned.")).to_be_visible()


async def test_signing_out_offline_says_so_and_ends_push(browser, ann):
    browser.expect_outages()
    page = await browser.open(ann, "/settings", permissions=["notifications"])
    await page.context.add_init_script(
        "PushManager.prototype.getSubscription = async () => ({ unsubscribe() { window.unsubscribed = true; } })"
    )
    await page.evaluate("navigator.serviceWorker.ready.then((worker) => worker.showNotification('Bob'))")
    await page.context.set_offline(True)
    await button(page, "Sign out").click()
    await button(dialog(page, "Sign out?"), "Sign out").click()
    await expect(page.get_by_text("the server could not be told")).to_be_visible()
    is_forgotten = """async () => window.unsubscribed
        && !(await (await navigator.serviceWorker.ready).getNotifications()).length"""
    await until(lambda: page.evaluate(is_forgotten))


async def test_verifying_resetting_exporting_and_deleting(browser, world, launch, aiohttp_server):
    backend = await AppBackend().start(aiohttp_server)
    api = world.api(await asyncio.to_thread(launch, **backend.settings("HUBBUB_CODE_URL")))
    ann = api.signed_in(await api.call("auth.register", username="ann", password="correct horse"))
    bob = await api.new_user()
    chat = await ann.private(bob)
    page = await browser.open(ann, "/settings")
    await button(page, "Add email address").click()
    await field(page, "Email address").fill("ann@example.com")
    await type_and_enter(field(page, "Your password"), "correct horse")
    await type_and_enter(field(page, "Code"), (await backend.expect("code.verification"))["code"])
    await expect(page.get_by_text("ann@example.com · verified")).to_be_visible()

    page = await browser.open(api, "/settings")
    await button(page, "Forgot password?").click()
    await type_and_enter(field(page, "Username, email or phone"), "ann")
    await field(page, "Code").fill((await backend.expect("code.password_reset"))["code"])
    await type_and_enter(field(page, "New password"), "battery staple")
    async with page.expect_download() as download:
        await button(page, "Download").click()
    with zipfile.ZipFile(await (await download.value).path()) as export:
        assert any(b"ann@example.com" in export.read(name) for name in export.namelist())

    await button(page, "Delete account").click()
    await type_and_enter(field(page, "Your password"), "battery staple")
    await expect(page.get_by_role("status").first).to_have_text("This account has been deleted.")
    other = await browser.open(bob, f"/chats/{chat}")
    await expect(other.get_by_text("This account has been deleted.")).to_be_visible()
    await expect(other.get_by_role("region", name="Deleted account")).to_be_visible()


async def test_others_wrong_passwords_do_not_bar_a_browser_that_has_signed_in(browser, world, launch):
    api = world.api(launch(HUBBUB_RATE_LIMITS="on"))
    page = await browser.open(api, "/settings")
    await button(page, "Create an account").click()
    await field(page, "Username").fill("ann")
    await type_and_enter(field(page, "Password"), "correct horse")
    await button(page, "Sign out").click()
    await button(dialog(page, "Sign out?"), "Sign out").click()
    await page.wait_for_url("/")
    for _ in range(10):
        await code_of(api.call("auth.login", login="ann", password="wrong"))
    assert await code_of(api.call("auth.login", login="ann", password="correct horse")) == "rate_limited"
    await field(page, "Username, email or phone").fill("ann")
    await type_and_enter(field(page, "Password"), "correct horse")
    await expect(page.get_by_text("No chats yet")).to_be_visible()
