import asyncio

from playwright.async_api import expect

from harness.waiting import until
from tests.support.clients import unique
from tests.web.browsing import (
    PHONE,
    button,
    choose,
    dialog,
    field,
    go,
    is_stored,
    message,
    messages,
    say,
    submit,
    type_and_enter,
)
from tests.web.engines import in_both_browsers

pytestmark = in_both_browsers


async def test_two_people_sign_up_and_chat(browser, api, bob):
    ann, other = await asyncio.gather(browser.open(api), browser.open(bob))
    await button(ann, "Create an account").click()
    await field(ann, "Your name").fill("Ann")
    await field(ann, "Username").fill(unique())
    await type_and_enter(field(ann, "Password"), "correct horse")
    await button(ann, "New chat").click()
    await field(ann, "Search people").fill(bob.user["username"])
    await dialog(ann, "New chat").get_by_role("button", name="Bob").click()
    await say(ann, "Hello, Bob")
    await expect(field(message(ann, "Hello, Bob"), "Delivered")).to_be_visible()
    online = field(ann.get_by_role("region", name="Bob"), "Online")
    await expect(online).to_be_hidden()  # until he answers

    row = other.get_by_role("link", name="Hello, Bob")
    await expect(row).to_contain_text("1 unread")
    await row.click()
    await expect(field(message(ann, "Hello, Bob"), "Read")).to_be_visible()
    await expect(row).not_to_contain_text("unread")

    await button(message(other, "Hello, Bob"), "Reply").click()
    await field(other, "Message").fill("Helo")
    await expect(ann.get_by_role("region", name="Bob").get_by_text("typing…")).to_be_visible()
    await field(other, "Message").press("Enter")
    await expect(message(ann, "Helo").locator(".quote")).to_contain_text("Hello, Bob")
    await expect(online).to_be_visible()
    await field(other, "Message").press("ArrowUp")
    await expect(field(other, "Message")).to_have_value("Helo")
    await say(other, "Hi there")
    await expect(message(ann, "Hi there")).to_contain_text("edited")

    await button(message(ann, "Hi there"), "Message options").click()
    await button(ann, "👍").click()
    await expect(button(other, "👍 1")).to_be_visible()
    await choose(ann, button(message(ann, "Hello, Bob"), "Message options"), "Delete")
    await submit(dialog(ann, "Delete this message?"), "Delete")
    await expect(messages(other).first).to_contain_text("Message deleted")
    await expect(other.get_by_text("Hello, Bob")).to_have_count(0)


async def test_someone_offline_types_reloads_comes_back_and_loses_nothing(browser, ann, bob):
    browser.expect_outages()
    chat = await ann.private(bob)
    page, other = await asyncio.gather(browser.open(ann, f"/chats/{chat}"), browser.open(bob, f"/chats/{chat}"))
    await say(page, "before")
    await expect(message(other, "before")).to_be_visible()
    await page.evaluate("navigator.serviceWorker.ready.then(() => {})")

    await page.context.set_offline(True)
    await expect(page.get_by_text("You’re offline")).to_be_visible()
    for text in ("one", "two", "three"):
        await say(page, text)
    await expect(field(page, "Sending")).to_have_count(3)
    await field(page, "Message").fill("half a thought")
    await say(other, "while you were out")
    await expect(field(message(other, "while you were out"), "Sent")).to_be_visible()
    await is_stored(page, "half a thought")
    await page.reload()
    await expect(page.get_by_text("You’re offline")).to_be_visible()

    await page.context.set_offline(False)
    everything = ["before", "while you were out", "one", "two", "three"]
    for each in (page, other):
        await expect(messages(each).locator(".rich")).to_have_text(everything)
    await expect(field(page, "Message")).to_have_value("half a thought")
    assert await bob.texts(chat) == everything


async def test_a_chat_outlasts_an_outage_with_its_history_and_no_stale_draft(browser, ann, bob):
    browser.expect_outages()
    chat = await ann.private(bob)
    await bob.send(chat, "earlier")
    await ann.call("chat.state.update", chat_id=chat, draft="said once")
    page = await browser.open(ann, f"/chats/{chat}")
    await expect(message(page, "earlier")).to_be_visible()
    await page.context.set_offline(True)
    await expect(page.get_by_text("You’re offline")).to_be_visible()
    await field(page, "Message").press("Enter")
    await go(page, "Calls")
    await page.go_back()
    await expect(messages(page).locator(".rich")).to_have_text(["earlier", "said once"])
    await go(page, "Calls")

    await bob.to(ann, "user.block")
    await page.context.set_offline(False)

    async def has_no_draft():
        return not (await ann.chat(chat))["draft"]

    await until(has_no_draft)
    await page.go_back()
    await expect(field(page, "Not sent")).to_be_visible()
    await bob.to(ann, "user.unblock")
    await button(message(page, "said once"), "Edit").click()
    await expect(field(page, "Message")).to_have_value("said once")
    await expect(messages(page)).to_have_count(1)


async def test_a_group_is_made_and_run_from_a_phone(browser, ann, bob, eve):
    await asyncio.gather(ann.to(bob, "user.follow"), ann.to(eve, "user.follow"))
    page = await browser.open(ann, **PHONE)
    await button(page, "New chat").click()
    await button(page, "New group").click()
    await page.get_by_role("checkbox", name="Bob").check()
    await submit(dialog(page, "New group"), "Create group", **{"Group name": "Picnic"})
    await field(page, "Message").fill("@Bo")
    await page.get_by_role("option", name="Bob").click()
    await button(page, "Send").click()
    (chat,) = await bob.pages("chat.list", "chats")
    await until(lambda: bob.notifications(notification_type="mention"))

    await choose(page, button(page, "Chat options"), "Group settings")
    await button(page, "Add people").click()
    await page.get_by_role("checkbox", name="Eve").check()
    await submit(dialog(page, "Add people"), "Add")
    await choose(page, button(page, "Options for Eve"), "Make admin")
    await field(page, "Only admins can send").check()
    await button(page, "Close").click()
    for note in ("You added Eve", "You made Eve an admin", "You let only admins send messages"):
        await expect(page.get_by_text(note)).to_be_visible()
    assert (await eve.chat(chat["chat_id"]))["role"] == "admin"
    assert await page.evaluate("document.documentElement.scrollWidth") == PHONE["viewport"]["width"]


async def test_joining_by_link_then_pinning_forwarding_and_losing_the_chat(browser, ann, bob):
    group, private = await ann.group(title="Choir"), await ann.private(bob)
    invite = await ann.call("chat.invite.create", chat_id=group)
    await ann.send(private, f"Come along: {ann.server.url}/join/{invite['code']}")
    disguised = f"{ann.server.url}/join/..//example.invalid/x"
    await ann.send(private, disguised)
    page = await browser.open(bob, f"/chats/{private}")
    await expect(page.get_by_role("log").get_by_role("link", name=disguised)).to_have_attribute("href", disguised)
    await message(page, "Come along").get_by_role("link").click()
    await button(page, "Join group").click()
    await expect(page.get_by_text("You joined", exact=True)).to_be_visible()
    await ann.on(await ann.send(group, "Practice is at six"), "message.pin")
    await expect(page.get_by_role("button", name="Pinned")).to_contain_text("Practice is at six")
    await choose(page, button(message(page, "Practice"), "Message options"), "Forward")
    await dialog(page, "Forward to").get_by_role("button", name="Ann").click()
    await expect(page.get_by_text("Forwarded to Ann")).to_be_visible()
    assert (await ann.texts(private))[-1] == "Practice is at six"

    await say(page, "x" * 16_001)
    await expect(page.get_by_text("A message holds at most 16,000 characters.")).to_be_visible()
    await expect(field(page, "Message")).to_have_value("x" * 16_001)
    await expect(messages(page)).to_have_count(1)
    await ann.to(bob, "chat.member.remove", chat_id=group)
    await expect(page.get_by_text("You’re not in this chat")).to_be_visible()


# Scrolls up a frame at a time, as a wheel does. A row that is in view must move by exactly what was scrolled.
_SCROLL_UP_TO = """async (log, text) => {
  const frame = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  const rows = () => [...log.querySelectorAll("article")];
  const seen = { mostRows: 0, worstJump: 0 };
  while (rows()[0].querySelector(".rich").textContent !== text) {
    const row = rows().find((each) => each.getBoundingClientRect().top > log.getBoundingClientRect().top);
    const step = Math.min(600, Math.floor(log.scrollTop));
    const expected = row.getBoundingClientRect().top + step;
    log.scrollTop -= step;
    await frame();
    seen.worstJump = Math.max(seen.worstJump, Math.abs(row.getBoundingClientRect().top - expected));
    seen.mostRows = Math.max(seen.mostRows, rows().length);
  }
  return seen;
}"""


async def test_a_long_history_scrolls_without_jumps_and_can_be_searched(browser, ann, bob):
    chat, socket = await ann.private(bob), await ann.via(checked=False).connect()
    await asyncio.gather(*(socket.send(chat, f"line n{number}x") for number in range(600)))
    page = await browser.open(ann, f"/chats/{chat}")
    await expect(message(page, "n599x")).to_be_in_viewport()
    async with asyncio.timeout(90):
        seen = await page.get_by_role("log").evaluate(_SCROLL_UP_TO, "line n0x")
    assert seen["mostRows"] <= 160 and seen["worstJump"] < 2

    await until(lambda: ann.pages("message.search", "messages", query="n300x"))
    await go(page, "Calls")
    await go(page, "Chats")
    await field(page, "Search chats and messages").fill("n300x")
    await page.get_by_role("link", name="line n300x").click()
    await expect(message(page, "n300x")).to_be_in_viewport()
    await say(page, "back at the end")
    await expect(message(page, "n599x")).to_be_in_viewport()

    other = await browser.open(bob, f"/chats/{chat}")
    await expect(message(other, "n0x")).to_be_in_viewport()
    assert (await bob.chat(chat))["unread_count"] > 500
