"""The app without a network."""

import asyncio

import pytest
from playwright.async_api import expect

from harness import media_files
from harness.waiting import until
from tests.support.clients import unique
from tests.web.browsing import (
    button,
    dialog,
    field,
    go,
    go_offline,
    is_drawn,
    is_stored,
    message,
    messages,
    on_device,
    pick_file,
    say,
    sign_out,
    type_and_enter,
)
from tests.web.engines import in_both_browsers


@pytest.fixture(autouse=True)
def _requests_may_fail(browser):
    browser.expect_outages()


@in_both_browsers
async def test_reloading_reading_and_sending_a_text_and_a_photo(browser, ann, bob, eve):
    chat, group = await ann.private(bob), await eve.group(ann, bob, title="Choir")
    await bob.send(chat, "Are you coming?")
    await eve.send(group, "Practice is at six")
    await eve.send(group, "Bring a pencil")
    page = await browser.open(ann)
    await is_stored(page, "Practice is at six")
    await go_offline(page)
    await page.reload()
    await page.get_by_role("link", name="Choir").click()
    await expect(message(page, "Practice is at six")).to_be_visible()
    await say(page, f"@{bob.user['username']} are you?")
    await page.get_by_role("link", name="Are you coming?").click()
    await say(page, "one")
    await pick_file(page, button(page, "Attach files"), "lake.jpg", media_files.picture(320, 240), "image/jpeg")
    await say(page, "two")
    await say(page, "three")
    await is_stored(page, "three")

    await page.reload()
    await expect(field(page, "Sending")).to_have_count(3)
    await is_drawn(message(page, "two").get_by_role("img", name="lake.jpg"))
    await page.context.set_offline(False)
    await expect(field(page, "Sending")).to_have_count(0)
    await expect(messages(page).locator(".rich")).to_have_text(["Are you coming?", "one", "two", "three"])
    sent = [(each["text"], each["message_type"]) for each in await bob.history(chat)][-4:]
    assert sent == [("Are you coming?", "text"), ("one", "text"), ("two", "image"), ("three", "text")]
    await until(lambda: bob.notifications(notification_type="mention"))
    await is_stored(page, '"file.', stored=False)


@in_both_browsers
async def test_sending_among_many_unread_and_after_a_jump(browser, ann, bob):
    chat, socket = await ann.private(bob), await bob.via(checked=False).connect()
    await asyncio.gather(*(socket.send(chat, f"line n{number}x") for number in range(300)))
    page = await browser.open(ann, f"/chats/{chat}")
    await expect(message(page, "n0x")).to_be_in_viewport()
    await is_stored(page, "n298x")
    await go_offline(page)
    await say(page, "from the past")
    await expect(message(page, "from the past")).to_be_in_viewport()
    await expect(message(page, "n299x")).to_be_in_viewport()

    await page.goto(f"/chats/{chat}?at=100")
    await say(page, "after a jump")
    await expect(message(page, "after a jump")).to_be_in_viewport()
    await page.context.set_offline(False)
    await expect(field(message(page, "after a jump"), "Sent")).to_be_visible()
    await expect(page.get_by_text("can’t be reached")).to_have_count(0)


async def test_a_stored_chat_opens_at_the_first_of_what_came_meanwhile(browser, ann, bob):
    chat, socket = await ann.private(bob), await bob.via(checked=False).connect()
    await ann.send(chat, "See you")
    page = await browser.open(ann, f"/chats/{chat}")
    await is_stored(page, "See you")
    await page.goto(browser.outside_the_app())
    await asyncio.gather(*(socket.send(chat, f"line n{number}x") for number in range(130)))
    await page.goto(f"/chats/{chat}")
    await expect(message(page, "n0x")).to_be_in_viewport()
    await expect(page.get_by_text("Unread messages")).to_be_in_viewport()
    assert (await ann.chat(chat))["unread_count"] > 100


async def test_a_message_disappears_offline_from_the_viewer_the_banner_and_the_device(browser, ann, bob):
    chat = await ann.private(bob)
    await bob.call("chat.update", chat_id=chat, disappear_seconds=3600)
    photo = await bob.upload(media_files.picture())
    await bob.send(chat, "A secret", attachment_ids=[photo["media_id"]])
    page = await browser.open(ann, browser.outside_the_app())
    await page.clock.install()
    await page.goto(f"/chats/{chat}")
    await button(message(page, "A secret"), "Reply").click()
    await page.get_by_role("img", name="Photo").click()
    await is_stored(page, "A secret")
    await go_offline(page)
    await page.clock.fast_forward("01:00:01")
    await expect(dialog(page, "Viewer")).to_be_hidden()
    await expect(page.get_by_text("A secret")).to_have_count(0)
    await is_stored(page, "A secret", stored=False)


async def test_an_expired_login_keeps_unsent_messages_and_signing_out_keeps_nothing(browser, api, bob):
    ann = api.signed_in(await api.call("auth.register", username=unique(), password="correct horse"))
    chat = await ann.private(bob)
    await bob.send(chat, "Private words")
    page = await browser.open(ann, f"/chats/{chat}")
    await is_stored(page, "Private words")
    await go_offline(page)
    await say(page, "Written in time")
    api.server.db.logins.delete_many({"user_id": ann.id})  # as MongoDB does when it expires
    await api.admin.to(ann, "admin.user.update", is_verified=True)  # which has the node look again
    browser.expect_errors("status of 401")
    await page.context.set_offline(False)
    await expect(page.get_by_text("1 unsent message is kept on this device until you sign in again")).to_be_visible()
    await page.wait_for_url("/")
    assert "Private words" not in await on_device(page)

    await field(page, "Username, email or phone").fill(ann.user["username"])
    await type_and_enter(field(page, "Password"), "correct horse")
    await page.get_by_role("link", name="Written in time").click()
    await field(page, "Message").fill("A draft")
    await is_stored(page, "Private words")
    assert await bob.texts(chat) == ["Private words", "Written in time"]
    await go(page, "You")
    await page.get_by_role("link", name="Settings").click()
    async with page.expect_event("load"):
        await sign_out(page)
    assert await on_device(page) == "[]"


async def test_the_drafts_of_data_format_7_are_taken_over(browser, ann, bob):
    chat = await ann.private(bob)
    page = await browser.open(ann, browser.outside_the_app())
    store = """(chatId) => {
        localStorage["hubbub.web.drafts"] = JSON.stringify({ [chatId]: "typed" });
        localStorage["hubbub.web.held"] = JSON.stringify([{ id: "1", page: "p", chatId, text: "held" }]);
    }"""
    await page.evaluate(store, chat)
    await page.goto(f"/chats/{chat}")
    await expect(field(page, "Message")).to_have_value("held\ntyped")
