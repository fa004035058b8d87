"""Markup typed into any field stays text, for its writer and for others."""

from playwright.async_api import expect

from harness.waiting import until
from tests.web.browsing import button, choose, dialog, field, go, message, pick_file, say, submit, type_and_enter


def markup(name):
    return f"<script>alert('{name}')</script><img src=x onerror=alert(1)>"


async def shows_as_text(scope, *names):
    for name in names:
        await expect(scope.get_by_text(markup(name)).filter(visible=True).first).to_be_visible()
    await expect(scope.locator("css=:not(head) > script, img[src=x], a[href^=javascript]")).to_have_count(0)


async def fill_in(page, title, action, *labels):
    await submit(dialog(page, title), action, **{label: markup(label) for label in labels})


async def test_script_tags_in_every_text_field_show_as_text(browser, ann, bob):
    await bob.to(ann, "user.follow")
    private = await ann.private(bob)
    page = await browser.open(ann, "/people/me", reduced_motion="reduce")
    await button(page, "Edit profile").click()
    await fill_in(page, "Edit profile", "Save", "Name", "Bio", "Status", "City")

    await go(page, "Feed")
    await button(page, "New post").click()
    await page.get_by_text("More options").click()
    await fill_in(page, "New post", "Post", "What’s new?", "Place")
    await button(page, "0 comments").click()
    await type_and_enter(field(page, "Write a comment"), markup("comment"))
    await button(page, "Reply").click()
    await type_and_enter(field(page, "Write a reply"), markup("reply"))
    await shows_as_text(page.locator(".thread .thread"), "reply")
    await button(page, "Add a story").click()
    await button(page, "Add a poll").click()
    await fill_in(page, "New story", "Share", "Say something", "Question", "Option 1", "Option 2")
    await button(page, "Your story").click()
    await choose(page, button(page, "Story options"), "Add to a highlight")
    await fill_in(page, "Add to a highlight", "Add", "Title")

    group = await ann.group(bob)
    await page.goto(f"/chats/{group}")
    await choose(page, button(page, "Chat options"), "Group settings")
    await button(page, "Rename").click()
    await fill_in(page, "Rename group", "Save", "Group name")
    await button(page, "Close").click()
    await say(page, f"{markup('message')} javascript:alert(1) https://example.com/a?b=<c>.")
    await pick_file(page, button(page, "Attach files"), "<img src=x onerror=alert(1)>.txt", b"text", "text/plain")
    await button(message(page, "javascript"), "Reply").click()
    await say(page, markup("caption"))

    other = await browser.open(bob, f"/chats/{group}", reduced_motion="reduce")
    await shows_as_text(other.get_by_role("log"), "Name", "Group name", "message", "caption")
    await shows_as_text(other.locator(".quote"), "message")
    await expect(other.locator(".file")).to_contain_text("<img src=x")
    await expect(other.locator(".rich a")).to_have_attribute("href", "https://example.com/a?b=")
    await until(lambda: bob.pages("message.search", "messages", query="script caption"))
    await field(other, "Search chats and messages").fill(markup("caption"))
    await shows_as_text(other.get_by_role("region", name="Chats").locator("a[href*='at=']"), "caption")

    await other.goto(f"/people/{ann.id}")
    await button(other, "2 comments").click()
    await button(other, "Show 1 reply").click()
    await shows_as_text(other, "Name", "Bio", "City", "What’s new?", "Place", "comment", "reply", "Title")
    await button(other, "Today’s stories").click()
    await shows_as_text(dialog(other, "Story"), "Say something", "Question", "Option 1", "Option 2")
    await type_and_enter(field(other, "Reply"), markup("story reply"))
    await page.locator(f"a[href='/chats/{private}']").click()
    await shows_as_text(page.get_by_role("log"), "story reply")
    await other.goto(f"/chats/{private}")
    await shows_as_text(other, "Status")


async def test_links_are_exactly_what_the_server_read(browser, ann, bob):
    name = f"@{bob.user['username']}"
    post_id = await ann.post(
        caption := f"🎉 我爱#北京 #2024 谢谢{name}的照片 @nobody #すご〜い www.example.com/a_(b)#top."
    )
    page = await browser.open(ann, f"/posts/{post_id}")
    await expect(page.locator(".rich")).to_have_text(caption)
    await expect(page.locator(".rich a")).to_have_text(["#北京", name, "#すご〜い", "www.example.com/a_(b)#top"])
    await expect(page.get_by_role("link", name=name)).to_have_attribute("href", f"/people/{bob.id}")
    await page.get_by_role("link", name="#すご〜い").click()
    await expect(page.get_by_role("heading", name="#すご〜い")).to_be_visible()
    await expect(page.locator(".rich").first).to_have_text(caption)
