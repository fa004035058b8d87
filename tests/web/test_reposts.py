from playwright.async_api import expect

from harness.waiting import until
from tests.web.browsing import button, choose, dialog, go, post, submit

GONE = "The original has been removed, or isn’t shared with you."


def by(page, name):
    return page.get_by_role("article", name=f"Post by {name}")


async def muted(person):
    return (await person.call("muted.list"))["users"]


async def test_reposting_and_undoing_it(browser, ann, bob):
    await ann.to(bob, "user.follow")
    original = await bob.post("Worth a look")
    page = await browser.open(ann, "/feed")
    reposts = by(page, "Bob").get_by_role("button", name="Repost")
    for undo in (lambda: button(page, "Undo").click(), lambda: choose(page, reposts, "Undo repost")):
        await choose(page, reposts, "Repost")
        await expect(by(page, "Ann").get_by_role("region", name="Original by Bob")).to_contain_text("Worth a look")
        await expect(reposts).to_have_text("1")
        await expect(reposts).to_contain_class("shared")
        await undo()
        await expect(page.get_by_role("article")).to_have_count(1)
        await expect(reposts).to_have_text("")

    await ann.post(None, repost_of_id=original)
    await page.goto(f"/posts/{original}")
    await expect(reposts).to_contain_class("shared")
    await choose(page, reposts, "Undo repost")
    await expect(reposts).to_have_text("")
    assert await ann.feed("post.list", user_id="me") == await ann.feed("post.deleted.list") == []

    await choose(page, reposts, "Repost with a caption")
    await submit(dialog(page, "Repost"), "Post", **{"What’s new?": "So true"})
    await button(page, "View").click()
    await expect(post(page, "So true")).to_contain_text("Worth a look")


async def test_an_original_follows_its_edits_and_goes_when_deleted_or_unshared(browser, ann, bob, eve):
    own, private = await ann.post("A first try"), await bob.post("For Eve", visibility="public")
    await ann.post("My own again", repost_of_id=own)
    await ann.post("Bob said", repost_of_id=private)
    await bob.call("post.update", post_id=private, visibility="close_friends")
    page = await browser.open(ann, "/feed")
    await expect(post(page, "Bob said")).to_contain_text(GONE)
    options = button(by(page, "Ann").filter(has_not_text="reposted"), "Post options")
    await choose(page, options, "Edit")
    await submit(dialog(page, "Edit post"), "Save", **{"What’s new?": "A second try"})
    await expect(post(page, "My own again")).to_contain_text("A second try")
    await choose(page, options, "Delete")
    await expect(post(page, "My own again")).to_contain_text(GONE)
    await button(page, "Undo").click()
    await expect(post(page, "My own again")).to_contain_text("A second try")


async def test_reposts_of_reposts_keep_their_originals_even_in_a_circle(browser, ann):
    first = await ann.post("First")
    third = await ann.post("Third", repost_of_id=await ann.post("Second", repost_of_id=first))
    await ann.call("post.update", post_id=first, repost_of_id=third)
    page = await browser.open(ann, "/feed")
    await go(page, "You")
    await expect(page.get_by_role("heading", name="Profile")).to_be_visible()
    await expect(page.get_by_role("article").locator(".rich")).to_have_text(
        ["Third", "Second", "Second", "First", "First", "Third"]
    )


async def test_undoing_a_repost_keeps_what_others_wrote_under_it(browser, ann, bob):
    repost = await ann.post(None, repost_of_id=await bob.post("Worth a look"))
    await bob.call("comment.create", post_id=repost, text="Thank you")
    page = await browser.open(ann, "/feed")
    await choose(page, button(by(page, "Ann"), "Post options"), "Undo repost")
    await expect(by(page, "Ann")).to_have_count(0)
    assert (await ann.call("post.restore", post_id=repost))["comment_count"] == 1


async def test_a_muted_persons_posts_leave_the_feed_also_as_reposts(browser, ann, bob, eve):
    await ann.to(bob, "user.follow")
    await bob.post("His own")
    await bob.post(None, repost_of_id=await eve.post("Too much"))
    page = await browser.open(ann, "/feed")
    await by(page, "Bob").get_by_role("region", name="Original by Eve").get_by_role("link", name="Eve").last.click()
    await choose(page, button(page, "More"), "Mute posts and stories")
    await until(lambda: muted(ann))
    await page.go_back()
    await expect(post(page, "His own")).to_be_visible()
    await expect(page.get_by_text("Too much")).to_have_count(0)
