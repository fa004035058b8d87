"""Nothing that a person wrote, recorded or attached is dropped unasked."""

import asyncio

from playwright.async_api import expect

from harness import media_files
from harness.waiting import until
from tests.support.clients import unique
from tests.web.browsing import (
    button,
    choose,
    dialog,
    field,
    go,
    go_offline,
    is_stored,
    message,
    messages,
    pick_file,
    say,
    submit,
    type_and_enter,
)


async def test_leaving_a_chat_keeps_the_reply_the_picture_and_the_recording(browser, ann, bob):
    chat = await ann.private(bob)
    await bob.send(chat, "Show me")
    page = await browser.open(ann, f"/chats/{chat}")
    await button(message(page, "Show me"), "Reply").click()
    await button(page, "Record a voice note").click()
    await expect(button(page, "Send voice note")).to_be_enabled()
    await go(page, "Calls")
    await expect(page.get_by_text("Your recording is kept")).to_be_visible()
    await page.go_back()
    await pick_file(page, button(page, "Attach files"), "lake.jpg", media_files.picture(), "image/jpeg")
    await is_stored(page, "lake.jpg")
    await page.reload()
    await expect(page.get_by_text("Replying to Bob")).to_be_visible()
    await button(page, "Send").click()
    await expect(field(messages(page).last, "Sent")).to_be_visible()
    sent = (await bob.history(chat))[-1]
    assert (sent["reply_to"]["text"], [each["type"] for each in sent["attachments"]]) == ("Show me", ["audio", "image"])


async def test_a_drafted_post_asks_before_it_goes_and_a_comment_stays(browser, ann):
    post_id = await ann.post()
    page = await browser.open(ann, "/feed")
    await button(page, "New post").click()
    await field(page, "What’s new?").fill("Half a thought")
    for dismiss in (lambda: page.keyboard.press("Escape"), page.go_back, button(page, "Cancel").click):
        await dismiss()
        await submit(dialog(page, "Discard this?"), "Keep editing")
        await expect(field(page, "What’s new?")).to_have_value("Half a thought")
    await page.keyboard.press("Escape")
    await submit(dialog(page, "Discard this?"), "Discard")
    await expect(dialog(page, "New post")).to_be_hidden()

    await button(page, "0 comments").click()
    await field(page, "Write a comment").fill("Not yet sent")
    await page.goto(f"/posts/{post_id}")
    await expect(field(page, "Write a comment")).to_have_value("Not yet sent")


async def test_a_pending_message_can_be_cancelled_and_shows_when_it_fails(browser, ann, bob):
    browser.expect_outages()
    group = await bob.group(ann)
    page = await browser.open(ann, f"/chats/{group}")
    await expect(field(page, "Message")).to_be_visible()
    await go_offline(page)
    for text in ("Too late", "Regretted"):
        await say(page, text)
    await button(message(page, "Regretted"), "Cancel").click()
    await expect(field(page, "Message")).to_have_value("Regretted")
    await go(page, "Calls")
    await bob.to(ann, "chat.member.remove", chat_id=group)
    await page.context.set_offline(False)
    await expect(page.get_by_text("wasn’t sent")).to_be_visible()
    await go(page, "Chats")
    await page.get_by_role("link", name="Not sent").click()
    await expect(page.get_by_role("article").locator(".rich")).to_have_text(["Too late", "Regretted"])
    for left in 1, 0:
        await button(page, "Discard").first.click()
        await expect(page.get_by_role("article")).to_have_count(left)
    await expect(page.get_by_role("link", name="Not sent")).to_have_count(0)


async def test_what_is_sent_as_the_page_closes_leaves_no_draft(browser, ann, bob):
    chat = await ann.private(bob)
    page = await browser.open(ann, f"/chats/{chat}")

    async def draft_is(text):
        return (await ann.chat(chat))["draft"] == text

    await field(page, "Message").fill("Goodbye")
    await until(lambda: draft_is("Goodbye"))
    await page.keyboard.press("Enter")
    await page.close()
    await until(lambda: draft_is(None))
    assert await until(lambda: bob.texts(chat)) == ["Goodbye"]


async def test_a_name_added_by_an_edit_is_a_mention(browser, ann, bob):
    group, name = await ann.group(bob), f"@{bob.user['username']}"
    await ann.send(group, "Who brings tea?")
    page = await browser.open(ann, f"/chats/{group}")
    await expect(message(page, "tea")).to_be_visible()
    await field(page, "Message").press("ArrowUp")
    await expect(field(page, "Message")).to_have_value("Who brings tea?")
    await say(page, f"{name} brings tea")
    await expect(messages(page).first).to_contain_text("edited")
    await until(lambda: bob.notifications(notification_type="mention"))
    await expect(messages(page).first.get_by_role("link", name=name)).to_be_visible()


async def test_a_reload_in_a_call_offers_the_way_back_on_any_screen(browser, ann, bob):
    chat = await ann.private(bob)
    still = {"reduced_motion": "reduce"}
    caller, callee = await asyncio.gather(browser.open(ann, f"/chats/{chat}"), browser.open(bob, "/feed", **still))
    await button(caller, "Voice call").click()
    await button(callee, "Answer").click()
    await expect(dialog(callee, "Call").get_by_role("timer")).to_contain_text(":")
    await callee.reload()
    await expect(callee.get_by_role("alert")).to_contain_text("Reloading took you out of the call with Ann")
    await button(callee, "Rejoin").click()
    await expect(dialog(callee, "Call").get_by_role("timer")).to_contain_text(":")


async def test_an_edit_asks_before_it_goes_and_a_post_outlasts_its_login(browser, api, bob):
    ann = api.signed_in(await api.call("auth.register", username=unique(), password="correct horse"))
    await ann.send(chat := await ann.private(bob), "As sent")
    page = await browser.open(ann, f"/chats/{chat}")
    await choose(page, button(message(page, "As sent"), "Message options"), "Edit")
    await expect(field(page, "Message")).to_have_value("As sent")
    await field(page, "Message").fill("Rewritten")
    await page.keyboard.press("Escape")
    await submit(dialog(page, "Discard your edit?"), "Cancel")
    await expect(field(page, "Message")).to_have_value("Rewritten")

    await go(page, "Feed")
    await button(page, "New post").click()
    await field(page, "What’s new?").fill("Half a thought")
    await ann.call("auth.logout")
    await page.wait_for_url("/")
    await field(page, "Username, email or phone").fill(ann.user["username"])
    await type_and_enter(field(page, "Password"), "correct horse")
    await go(page, "Feed")
    await button(page, "New post").click()
    await expect(field(page, "What’s new?")).to_have_value("Half a thought")
