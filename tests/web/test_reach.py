"""Everything can be reached: by keyboard, by touch, and from a notification."""

import asyncio

from playwright.async_api import expect

from harness.waiting import until
from tests.media.helpers import photo_id
from tests.stories.helpers import tell
from tests.support.clients import unique
from tests.web.browsing import PHONE, button, choose, dialog, field, go, message, messages, submit, type_and_enter
from tests.web.engines import in_both_browsers


async def press(page, *keys):
    for key in keys:
        await page.keyboard.press(key)


async def has_focus_within(scope):
    await until(lambda: scope.evaluate("(scope) => scope.matches(':focus-within')"), what="the focus")


@in_both_browsers
async def test_a_long_history_is_one_tab_stop(browser, ann, bob):
    chat, socket = await ann.private(bob), await ann.via(checked=False).connect()
    await asyncio.gather(*(socket.send(chat, f"line n{number}x #tag") for number in range(400)))
    page = await browser.open(ann, f"/chats/{chat}")
    await expect(message(page, "n399x")).to_be_in_viewport()
    await press(page, "Shift+Tab", "Shift+Tab")
    await expect(message(page, "n399x")).to_be_focused()
    await press(page, "Shift+Tab")
    await expect(button(page, "Chat options")).to_be_focused()
    await press(page, "Tab", "ArrowUp", "ArrowRight")
    await expect(message(page, "n398x").get_by_role("link")).to_be_focused()
    await press(page, "ArrowLeft", "Enter")
    await page.get_by_role("menuitem", name="Delete").press("Enter")
    await button(dialog(page, "Delete this message?"), "Delete").press("Enter")
    await expect(messages(page).filter(has_text="Message deleted")).to_be_focused()
    await press(page, "Escape")
    await expect(field(page, "Message")).to_be_focused()

    await until(lambda: ann.pages("message.search", "messages", query="n100x"))
    await button(page, "Search this chat").press("Enter")
    await field(page, "Search messages").fill("n100x")
    await dialog(page, "Search this chat").get_by_role("link").press("Enter")
    await expect(message(page, "n100x")).to_be_focused()


async def test_the_focus_is_never_lost(browser, api, bob):
    ann = api.signed_in(await api.call("auth.register", username=unique(), password="correct horse"))
    chat, post_id = await ann.private(bob), await ann.post()
    page = await browser.open(api, f"/posts/{post_id}", reduced_motion="reduce")
    await field(page, "Username, email or phone").fill(ann.user["username"])
    await type_and_enter(field(page, "Password"), "correct horse")
    await expect(page.get_by_role("heading", name="Post")).to_be_focused()
    await field(page, "Write a comment").fill("A word")
    await button(page, "Send").press("Enter")
    await expect(field(page, "Write a comment")).to_be_focused()
    await button(page, "Delete").press("Enter")
    await button(dialog(page, "Delete this comment?"), "Delete").press("Enter")
    await expect(page.get_by_text("A word")).to_be_hidden()
    await has_focus_within(page.get_by_role("region", name="Comments"))
    await button(page, "Post options").press("Enter")
    await page.get_by_role("menuitem", name="Delete").press("Enter")
    await expect(button(page, "Undo")).to_be_visible()
    await has_focus_within(page.get_by_role("main"))

    await (await bob.connect()).call("call.start", chat_id=chat, call_type="audio")
    await button(page, "Answer").press("Enter")
    await has_focus_within(dialog(page, "Call"))
    await button(page, "Hang up").press("Enter")
    await has_focus_within(page.get_by_role("main"))


async def test_a_long_press_opens_the_menu_and_back_closes_what_is_on_top(browser, ann, bob):
    chat = await ann.private(bob)
    await bob.send(chat, None, attachment_ids=[await photo_id(bob)])
    page = await browser.open(ann, **PHONE)
    await page.get_by_role("link", name="Bob").tap()
    photo = page.get_by_role("img", name="Photo")
    await expect(photo).to_be_visible()
    box, devtools = await photo.bounding_box(), await page.context.new_cdp_session(page)
    finger = {"x": box["x"] + 20, "y": box["y"] + 20}
    await devtools.send("Input.dispatchTouchEvent", {"type": "touchStart", "touchPoints": [finger]})
    await expect(dialog(page, "Message options")).to_be_visible()
    await devtools.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    await expect(page.get_by_role("dialog")).to_have_count(1)
    await page.go_back()
    await expect(page.get_by_role("dialog")).to_have_count(0)

    await choose(page, button(page, "Chat options"), "Shared media")
    await dialog(page, "Shared media").get_by_role("img", name="Photo").tap()
    await expect(dialog(page, "Viewer")).to_be_visible()
    await page.go_back()
    await expect(dialog(page, "Viewer")).to_be_hidden()
    await until(lambda: page.evaluate("history.state.isSpare"))
    await submit(dialog(page, "Shared media"), "Close")
    await expect(page).to_have_url(f"/chats/{chat}")
    await page.go_back()
    await expect(page).to_have_url("/")


async def test_a_long_story_scrolls_and_its_audience_shows_beside_share(browser, ann, bob):
    await bob.to(ann, "user.follow")
    options = {f"Option {number}": f"{number} " + "long words " * 8 for number in range(1, 7)}
    page = await browser.open(ann, "/feed", **PHONE)
    await button(page, "Add a story").click()
    await button(page, "Add a poll").click()
    for label, text in ({"Say something": "A paragraph. " * 35, "Question": "Which?"} | options).items():
        await field(page, label).fill(text)
    await field(page, "Say something").scroll_into_view_if_needed()
    await expect(field(page, "Audience")).to_be_in_viewport(ratio=1)
    await submit(dialog(page, "New story"), "Share")
    other = await browser.open(bob, "/feed", reduced_motion="reduce", **PHONE)
    await button(other, "New story by Ann").click()
    last = other.get_by_role("button", name="6 long words")
    await other.locator(".story-text").hover()
    await other.mouse.wheel(0, 5000)
    await expect(last).to_be_in_viewport(ratio=1)
    await last.tap()
    await expect(last).to_contain_text("100%")


async def test_a_replys_notification_opens_its_thread_and_a_request_has_a_badge(browser, ann, bob, eve):
    ids, parent = {"post_id": await eve.post()}, None
    for person, text in (eve, "At the top"), (ann, "Below it"), (bob, "Deepest"):
        parent = (await person.call("comment.create", **ids, text=text, parent_comment_id=parent))["comment_id"]
    await ann.call("user.update", messages_from="requests")
    await eve.send(await eve.private(ann), "May I?")
    page = await browser.open(ann, "/activity")
    await expect(page.get_by_role("link", name="Chats")).to_contain_text("1 unread")
    await page.get_by_role("link", name="Bob replied to your comment").click()
    await expect(page.locator(".sought")).to_contain_text("Deepest")
    await expect(page.locator(".sought")).to_be_focused()


async def test_a_highlight_is_renamed_and_loses_one_story(browser, ann):
    kept, dropped = [
        (await tell(ann, stickers=[{"type": "text", "text": each}]))["story_id"] for each in ("Sun", "Fog")
    ]
    highlight = await ann.call("highlight.create", title="Trip", story_ids=[kept, dropped])
    page = await browser.open(ann)
    await go(page, "You")
    await button(page, "Archive and highlights").click()
    await button(page, "Edit Trip").click()
    await page.get_by_role("checkbox", name="Fog").uncheck()
    await submit(dialog(page, "Edit highlight"), "Save", Title="Coast")
    await expect(button(page, "Edit Coast")).to_be_visible()
    assert (await ann.call("highlight.get", highlight_id=highlight["highlight_id"]))["highlight"]["story_ids"] == [kept]


async def test_a_shared_screen_fills_a_group_call(browser, ann, bob, eve):
    chat, still = await ann.group(bob, eve), {"reduced_motion": "reduce"}
    sharer, watcher = [await browser.open(person, f"/chats/{chat}", **still) for person in (ann, bob)]
    await button(sharer, "Voice call").click()
    await button(watcher, "Answer").click()
    (call,) = (await eve.call("sync"))["calls"]
    await (await eve.connect()).call("call.accept", call_id=call["call_id"])
    await button(sharer, "Share screen").click()
    await expect(watcher.locator(".call-tile.remote")).to_have_count(2)
    await expect(screen := watcher.locator(".call-tile.screen")).to_be_visible()
    box = await screen.bounding_box()
    assert box["width"] > 1000 and box["height"] > 400


async def test_back_and_forward_move_a_screen_at_a_time_and_keep_the_place(browser, ann, bob):
    chat = await ann.private(bob)
    page = await browser.open(ann, **PHONE)
    await field(page, "Search chats and messages").fill("Bob")
    await page.get_by_role("link", name="Bob").click()
    await button(page, "Chat options").click()
    await press(page, "Escape")
    await page.go_back()
    await expect(field(page, "Search chats and messages")).to_have_value("Bob")
    await expect(page.get_by_role("link", name="Bob")).to_be_focused()
    await page.go_forward()
    await until(lambda: page.evaluate("history.state?.isSpare"))

    await button(page, "Voice call").click()
    await expect(button(page, "Minimise")).to_be_visible()
    await page.go_back()
    await expect(button(page, "Return to the call")).to_be_visible()
    await expect(page).to_have_url(f"/chats/{chat}")
    await page.goto("/tags/%E0")
    await expect(page.get_by_text("There’s no such page")).to_be_visible()


async def test_back_minimises_a_call_from_the_moment_that_it_shows(browser, ann, bob):
    chat = await ann.private(bob)
    page = await browser.open(ann, f"/chats/{chat}", **PHONE)
    await page.evaluate("""() => new MutationObserver((_, observer) => {
        if (!document.querySelector("dialog.call")) return;
        observer.disconnect();
        window.wasReadyForBack = !!history.state?.isSpare;
        history.back();
    }).observe(document.body, {childList: true, subtree: true})""")
    await button(page, "Voice call").click()
    await expect(button(page, "Return to the call")).to_be_visible()
    await expect(page).to_have_url(f"/chats/{chat}")
    assert await page.evaluate("wasReadyForBack")
