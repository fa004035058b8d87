import asyncio

from playwright.async_api import expect

from tests.web.browsing import button, choose, dialog, field, go, submit, type_and_enter


async def test_a_private_accounts_post_appears_once_the_request_is_approved(browser, ann, bob):
    owner, visitor = await asyncio.gather(browser.open(ann, "/settings"), browser.open(bob, "/people"))
    await field(owner, "Account").select_option("private")
    await expect(owner.get_by_text("Only followers you approve")).to_be_visible()
    await go(owner, "Feed")
    await button(owner, "New post").click()
    await submit(dialog(owner, "New post"), "Post", **{"What’s new?": "For my followers"})

    await field(visitor, "Search people and hashtags").fill(ann.user["username"])
    await visitor.get_by_role("link", name=ann.user["username"]).click()
    await button(visitor, "Follow").click()
    await expect(button(visitor, "Cancel request")).to_be_visible()
    await expect(visitor.get_by_text("This account is private")).to_be_visible()
    await expect(visitor.get_by_text("For my followers")).to_have_count(0)

    await expect(owner.get_by_role("link", name="Activity")).to_contain_text("1 unread")
    await go(owner, "Activity")
    await button(owner, "Approve").click()
    post = visitor.get_by_role("article", name="Post by Ann")
    await expect(post).to_contain_text("For my followers")

    await go(owner, "Feed")
    for page in (owner, visitor):
        await button(page.get_by_role("article", name="Post by Ann"), "0 comments").click()
    await button(post, "Like").click()
    await type_and_enter(field(post, "Write a comment"), "Glad to be here")
    await expect(owner.get_by_role("region", name="Comments")).to_contain_text("Glad to be here")
    await expect(button(owner, "1 reaction")).to_be_visible()

    await choose(visitor, button(visitor, "More"), "Block")
    await submit(dialog(visitor, "Block Ann?"), "Block")
    assert await bob.people("blocked.list") == [ann.id]
    await visitor.goto("/settings")
    await button(visitor, "Blocked accounts").click()
    await button(visitor, "Unblock").click()
    await expect(visitor.get_by_text("Nobody here")).to_be_visible()
    assert await bob.people("blocked.list") == []


async def test_a_post_is_edited_saved_deleted_and_restored(browser, ann):
    post_id = await ann.post("A first try")
    page = await browser.open(ann, "/people/me")
    await choose(page, button(page, "Post options"), "Edit")
    await field(page, "Audience").select_option("friends")
    await submit(dialog(page, "Edit post"), "Save", **{"What’s new?": "A second try #again"})
    await button(page, "React").click()
    await button(page, "😮").click()
    await button(page, "Save").click()
    await expect(button(page, "Save")).to_have_attribute("aria-pressed", "true")
    await choose(page, button(page, "Post options"), "Delete")
    await button(page, "Undo").click()
    await page.get_by_role("link", name="#again").click()
    await expect(page.get_by_role("heading", name="#again")).to_be_visible()
    await expect(page.get_by_role("article")).to_contain_text("A second try")
    post = await ann.call("post.get", post_id=post_id)
    assert (post["visibility"], post["my_reaction"], post["has_saved"]) == ("friends", "wow", True)
