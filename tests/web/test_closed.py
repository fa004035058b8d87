"""The app neither offers nor calls what HUBBUB_ADMIN_ONLY closes."""

import asyncio
import json

import pytest_asyncio
from playwright.async_api import expect

from tests.web.browsing import IN_THE_BACKGROUND, button, choose, dialog, field, go, message, post, say, shows
from tests.web.furnishing import furnish

MARKETPLACE = "chat.create,user.search,post.*"
CHAT_ONLY = (
    "post.*,feed.*,explore.*,reel.*,story.*,highlight.*,comment.*,hashtag.*,location.*,engagement.*,call.*,user.*,"
    "follow*,friend*,close_friend.*,blocked.*,muted.*,presence.*,notification.*,device.*,media.*,report.*,moderation.*,"
    "chat.create,chat.update,chat.invite.*,chat.member.*,chat.avatar.*,chat.typing,message.search,message.*react"
)
# Whatever was in the page at any moment, however short.
_NOTE_CONTROLS = """
    window.everShown = new Set();
    new MutationObserver(() => {
        for (const each of document.querySelectorAll("a, button")) everShown.add(each.ariaLabel ?? each.textContent);
    }).observe(document, { childList: true, subtree: true });
"""


@pytest_asyncio.fixture(loop_scope="session")
async def closing(world, launch):
    """Starts a server with these operations closed. The test fails if it refuses anything as forbidden."""
    servers = []

    async def closing(operations, **settings):
        servers.append(await asyncio.to_thread(launch, HUBBUB_ADMIN_ONLY=operations, **settings))
        return world.api(servers[-1])

    yield closing
    lines = [json.loads(line) for server in servers for line in server.output.splitlines() if line.startswith("{")]
    assert [line.get("operation") for line in lines if line.get("code") == "forbidden"] == []


async def furnished(closing, operations):
    ann, bob, group, private, paths = await furnish(await closing(""))
    return ann.via((await closing(operations)).server), bob, group, private, paths


async def first_visit(browser, person, path):
    page = await browser.open(person, browser.outside_the_app())
    await page.add_init_script(_NOTE_CONTROLS)
    await page.goto(path)
    return page


async def ever_shown(page):
    return set(await page.evaluate("[...everShown]"))


async def unavailable_screens(page, paths):
    names = set()
    for name, (path, _) in (paths | {"settings": ("/settings", ""), "me": ("/people/me", "")}).items():
        await page.goto(path)
        await expect(page.get_by_role("main").get_by_role("heading").first).to_be_attached()
        await expect(page.locator(".skeleton, .spinner").filter(visible=True)).to_have_count(0)
        if await page.get_by_text("This isn’t offered here").count():
            names.add(name)
    return names


def sections(page):
    return page.get_by_role("navigation", name="Main").get_by_role("link")


async def menu_of(page, opener):
    await opener.click()
    await expect(page.get_by_role("menu")).to_be_visible()
    items = await page.get_by_role("menuitem").all_inner_texts()
    await page.keyboard.press("Escape")
    return items


async def test_an_app_that_makes_the_chats_and_posts_itself(browser, closing):
    ann, bob, _, private, paths = await furnished(closing, MARKETPLACE)
    page = await first_visit(browser, ann, "/chats")
    await page.get_by_role("link", name="Choir").click()
    await say(page, "Still talking")
    await expect(message(page, "Still talking").get_by_role("img", name="Sent", exact=True)).to_be_visible()
    assert "Posts" not in await menu_of(page, button(page, "Chat options"))

    await go(page, "Feed")
    rehearsal = post(page, "Dress rehearsal")
    await expect(rehearsal.get_by_role("button")).to_have_count(2)
    assert await menu_of(page, button(rehearsal, "Post options")) == ["Report"]
    await button(rehearsal, "0 comments").click()
    await expect(field(rehearsal, "Write a comment")).to_be_visible()
    await rehearsal.get_by_role("link", name="Bob Brandt").last.click()
    await button(page, "Message").click()  # the two have a chat already
    await expect(page).to_have_url(f"/chats/{private}")
    await go(page, "People")
    await expect(field(page, "Search hashtags")).to_be_visible()
    assert not await ever_shown(page) & {"New chat", "Start a chat", "New post", "Like", "Repost", "Save", "Everyone"}
    assert await unavailable_screens(page, paths) == {"post", "group posts"}

    stranger = await bob.new_user()
    await page.goto(f"/people/{stranger.id}")
    await expect(button(page, "Follow")).to_be_visible()
    await expect(button(page, "Message")).to_have_count(0)


async def test_a_server_for_chat_alone(browser, closing):
    ann, _, group, _, paths = await furnished(closing, CHAT_ONLY)
    page = await first_visit(browser, ann, f"/chats/{group}")
    await field(page, "Message").press_sequentially("Hello @")
    await button(page, "Send").click()
    await expect(message(page, "Hello @").get_by_role("img", name="Sent", exact=True)).to_be_visible()
    await expect(sections(page)).to_have_count(2)
    await expect(message(page, "Practice is at six")).to_contain_text("👍 1")
    options = button(message(page, "The hall"), "Message options")
    await message(page, "The hall").hover()
    assert await menu_of(page, options) == ["Reply", "Copy text", "Forward", "Pin", "Details", "Delete"]
    await choose(page, button(page, "Chat options"), "Group settings")
    await expect(dialog(page, "Group settings").get_by_role("button")).to_have_count(1)
    await page.keyboard.press("Escape")
    await go(page, "You")
    await expect(button(page, "Sign out")).to_be_visible()
    closed = {"Feed", "Calls", "People", "Voice call", "Attach files", "Record a voice note", "Edit profile", "👍 1"}
    assert not await ever_shown(page) & closed
    assert set(paths) - await unavailable_screens(page, paths) == {"chats", "request", "lost chat", "not found"}


async def test_the_sign_in_page_offers_what_is_open(browser, closing):
    api = await closing("auth.register,auth.reset.*,message.send")
    ann = await api.new_user()
    chat = await ann.group()
    await api.admin.to(ann, "admin.user.update", password="a long enough password")
    page = await first_visit(browser, api, f"/chats/{chat}")
    await page.get_by_label("Username").fill(ann.user["username"])
    await field(page, "Password").fill("a long enough password")
    await button(page, "Sign in").click()
    await expect(page.get_by_text("You can’t send messages here.")).to_be_visible()
    assert not await ever_shown(page) & {"Create an account", "Forgot password?", "Attach files"}


async def test_nothing_is_closed_to_an_admin(browser, closing):
    api = await closing(MARKETPLACE)
    ann = await api.new_user()
    page = await browser.open(ann, "/chats")
    await expect(page.get_by_text("When you’re added to one")).to_be_visible()
    await api.admin.to(ann, "admin.user.update", role="admin")
    await page.reload()
    await expect(button(page, "New chat")).to_be_visible()


async def test_a_withdrawn_notification_leaves_the_system_though_the_list_is_closed(browser, closing):
    ann = await (await closing("notification.list", HUBBUB_VAPID_SUBJECT="mailto:ops@example.com")).new_user()
    await ann.group(title="Choir")
    page = await browser.open(ann, browser.outside_the_app(), permissions=["notifications"])
    await page.add_init_script(IN_THE_BACKGROUND)
    await page.goto("/chats")
    await expect(page.get_by_role("link", name="Choir")).to_be_visible()
    sent = await ann.admin.call("admin.notification.send", user_id=ann.id, text="A mistake")
    await shows(page, "A mistake")
    await ann.admin.call("admin.notification.withdraw", broadcast_id=sent["broadcast_id"])
    await shows(page)
