"""History for newcomers, and chats that the app's back end runs."""

from playwright.async_api import expect

from tests.support.clients import unique
from tests.web.browsing import button, choose, dialog, field, message, say

HISTORY = "New members can read earlier messages"
CUT_OFF = "Messages from before you joined aren’t shown."


async def managed(*members, chat_type="group", **fields):
    ids = [member.id for member in members]
    chat = await members[0].admin.call("admin.chat.create", chat_type=chat_type, member_ids=ids, **fields)
    return chat["chat_id"]


async def test_an_admin_lets_newcomers_read_what_came_before(browser, ann, bob, eve):
    group = await ann.group(title="Choir")
    await ann.send(group, "Long ago")
    await ann.call("chat.member.add", chat_id=group, user_ids=[bob.id])
    admin = await browser.open(ann, f"/chats/{group}")
    await choose(admin, button(admin, "Chat options"), "Group settings")
    await field(admin, HISTORY).check()
    earlier = await browser.open(bob, f"/chats/{group}")
    await expect(earlier.get_by_role("log")).to_contain_text("Ann let new members read earlier messages")
    await expect(earlier.get_by_text(CUT_OFF)).to_be_visible()
    await expect(message(earlier, "Long ago")).to_have_count(0)

    later = await browser.open(eve, "/chats")
    await expect(later.get_by_text("No chats yet")).to_be_visible()
    await ann.call("chat.member.add", chat_id=group, user_ids=[eve.id])
    await ann.send(group, "Welcome")
    row = later.get_by_role("link", name="Choir")
    await expect(row).to_contain_text("Welcome1 unread")
    await row.click()
    await expect(later.locator(".messages")).to_contain_text("Long ago")
    await expect(later.locator(".unread-line + *")).to_contain_text("Welcome")
    await expect(later.get_by_text(CUT_OFF)).to_have_count(0)
    await expect(row).not_to_contain_text("unread")


async def test_a_notice_is_unread_and_previewed_only_if_it_notifies(browser, ann, bob):
    group = await managed(ann, title="A bicycle")
    await ann.call("chat.read", chat_id=group, seq=(await ann.send(group))["seq"])
    page = await browser.open(ann, "/chats")
    row = page.get_by_role("link", name="A bicycle")
    await expect(row).to_be_visible()
    await ann.admin.call("admin.chat.member.add", chat_id=group, user_ids=[bob.id])
    await ann.admin.call("admin.message.send", chat_id=group, text="Sold: https://example.com/9", notify=True)
    await ann.admin.call("admin.message.send", chat_id=group, text="For the record")
    await expect(row.locator(".soft")).to_have_text("Sold: https://example.com/9")
    await expect(row).to_contain_text("1 unread")
    await row.click()
    await expect(page.get_by_role("log")).to_contain_text("System added Bob")
    await expect(page.locator(".unread-line + *").get_by_role("link")).to_have_text("https://example.com/9")
    await expect(row).not_to_contain_text("unread")


async def test_a_group_with_no_admin_is_deleted_while_open(browser, ann, bob):
    group = await managed(ann, bob, title="A bicycle")
    page = await browser.open(ann, f"/chats/{group}")
    await field(page, "Message").fill("Half a thought")
    await choose(page, button(page, "Chat options"), "Group settings")
    settings = dialog(page, "Group settings")
    await expect(settings).to_contain_text("it may have no admin")
    await expect(field(settings, HISTORY)).to_be_disabled()
    await expect(settings.get_by_text("Bob", exact=True)).to_be_visible()
    await expect(button(settings, "Rename")).to_have_count(0)
    await ann.admin.call("admin.chat.delete", chat_id=group)
    await expect(page.get_by_text("it may have been deleted")).to_be_visible()
    await expect(settings).to_be_hidden()
    await expect(page.locator(".stranded")).to_contain_text("Half a thought")


async def test_a_deleted_private_chat_starts_empty_when_it_is_opened_again(browser, ann, bob):
    chat = await managed(ann, bob, chat_type="private", external_id=unique())
    await bob.send(chat, "Before")
    page = await browser.open(ann, f"/chats/{chat}")
    await expect(message(page, "Before")).to_be_visible()
    await choose(page, button(page, "Chat options"), "Chat details")
    await expect(field(dialog(page, "Chat details"), "Disappear after")).to_be_disabled()
    await ann.admin.call("admin.chat.delete", chat_id=chat)
    await expect(page.get_by_text("You’re not in this chat")).to_be_visible()
    await bob.send(await bob.private(ann), "After")
    await expect(message(page, "After")).to_be_visible()
    await say(page, "Hello again")
    await expect(page.get_by_role("log").get_by_role("article").locator(".rich")).to_have_text(["After", "Hello again"])
