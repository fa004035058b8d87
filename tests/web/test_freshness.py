"""No screen keeps a stale copy."""

import asyncio

from playwright.async_api import expect

from harness.waiting import until
from tests.stories.helpers import tell
from tests.support.clients import unique
from tests.web.browsing import button, choose, dialog, field, go, post, submit


async def feed_of(browser, reader, *posts):
    """Opens the feed once it has a post of each (author, caption)."""
    for author, _ in posts:
        await reader.to(author, "user.follow")
    ids = [await author.post(caption) for author, caption in posts]
    page = await browser.open(reader, "/feed")
    await expect(page.get_by_role("article")).to_have_count(len(posts))
    return page, ids


async def test_back_shows_no_post_of_someone_blocked_or_muted(browser, ann, bob, eve):
    page, _ = await feed_of(browser, ann, (bob, "By Bob"), (eve, "By Eve"), (await ann.new_user(), "It stays"))
    await post(page, "By Bob").get_by_role("link", name="Bob").last.click()
    await choose(page, button(page, "More"), "Mute posts and stories")
    await until(lambda: ann.people("muted.list"))
    await page.go_back()
    await expect(page.get_by_role("article")).to_have_count(2)
    await post(page, "By Eve").get_by_role("link", name="Eve").last.click()
    await choose(page, button(page, "More"), "Block")
    await submit(dialog(page, "Block Eve?"), "Block")
    await expect(page).to_have_url("/feed")
    await expect(page.get_by_role("article")).to_contain_text(["It stays"])
    await expect(page.get_by_role("article")).to_have_count(1)


async def test_back_keeps_its_place_and_shows_what_was_done_meanwhile(browser, ann, bob):
    page, ids = await feed_of(browser, ann, *((bob, f"Number {number}.") for number in range(12)))
    await page.locator(f"a[href='/posts/{ids[1]}']").click()
    await expect(page.get_by_role("article")).to_have_count(1)
    await button(page, "Like").click()
    await field(page, "Write a comment").fill("Good")
    await button(page, "Send").click()
    await expect(button(page, "1 comment")).to_be_visible()
    await ann.call("post.like", post_id=ids[2])  # on another device
    await bob.call("post.delete", post_id=ids[0])
    await page.go_back()
    await expect(post(page, "Number 1.")).to_be_in_viewport()
    await expect(button(post(page, "Number 1."), "1 comment")).to_be_visible()
    for number in 1, 2:
        await expect(button(post(page, f"Number {number}."), "Like")).to_have_attribute("aria-pressed", "true")
    await page.get_by_role("article").last.scroll_into_view_if_needed()
    await expect(page.get_by_text("Number 0.")).to_have_count(0)


async def test_back_keeps_a_dismissal_and_a_search(browser, ann, bob):
    page, _ = await feed_of(browser, ann, (bob, "Dull"))
    await field(page, "Order").select_option("predicted")
    await expect(page.locator(".why")).to_be_visible()
    await choose(page, button(page, "Post options"), "Not interested")
    await go(page, "People")
    await field(page, "Search people and hashtags").fill(bob.user["username"])
    await page.get_by_role("region", name="People").get_by_role("link").click()
    await expect(button(page, "Unfollow")).to_be_visible()
    await page.go_back()
    await expect(field(page, "Search people and hashtags")).to_have_value(bob.user["username"])
    await page.go_back()
    await expect(page.get_by_text("You’ll see fewer posts like this.")).to_be_visible()
    await expect(page.get_by_text("Dull")).to_have_count(0)


async def test_a_profile_its_counts_and_the_tray_follow(browser, ann, bob):
    await ann.post("Second thoughts")
    await ann.to(bob, "user.follow")
    page = await browser.open(ann, "/feed")
    await expect(page.get_by_text("Stories from the people you follow")).to_be_visible()
    await tell(bob)
    await expect(button(page, "New story by Bob")).to_be_visible()
    await ann.call("user.update", display_name="Annie", bio=(bio := unique()))
    await go(page, "You")
    await expect(page.get_by_text(bio)).to_be_visible()
    await expect(page.get_by_role("article", name="Post by Annie")).to_be_visible()

    await choose(page, button(page, "Post options"), "Delete")
    await expect(page.locator(".counts")).to_contain_text("0 posts")
    await button(page, "Recently deleted").click()
    await button(post(page, "Second thoughts"), "Restore").click()
    await expect(page.locator(".counts")).to_contain_text("1 post")
    await expect(page.get_by_text("No posts here")).to_be_visible()


async def test_an_open_thread_offers_its_first_reply(browser, ann, bob):
    ids = {"post_id": await ann.post()}
    top = (await ann.call("comment.create", **ids, text="A question"))["comment_id"]
    page = await browser.open(ann, f"/posts/{ids['post_id']}")
    await expect(page.get_by_text("A question")).to_be_visible()
    await bob.call("comment.create", **ids, text="An answer", parent_comment_id=top)
    await button(page, "Show 1 reply").click()
    await expect(page.get_by_text("An answer")).to_be_visible()


async def test_what_others_settle_leaves_the_screen(browser, world, launch):
    api = world.api(await asyncio.to_thread(launch))  # a queue of its own
    moderator, ann, eve = await asyncio.gather(*(api.new_user(display_name=name) for name in ("Mo", "Ann", "Eve")))
    await api.admin.to(moderator, "admin.user.update", role="moderator")
    report = await ann.call("report.create", target_type="user", target_id=eve.id, reason="spam")
    await api.admin.to(eve, "moderation.standing.put", standing="banned")
    page = await browser.open(moderator, "/moderation")
    await button(page, "Suspend or ban").click()
    await expect(field(page, "Action").locator(":checked")).to_have_text("Leave it as it is")
    await expect(button(page, "Apply")).to_be_disabled()
    await button(page, "Cancel").click()
    await api.admin.call("moderation.report.resolve", report_id=report["report_id"], action="dismiss")
    await expect(page.get_by_text("No reports here")).to_be_visible()

    await go(page, "People")
    await ann.to(moderator, "friend_request.send")
    await expect(button(page, "Accept")).to_be_visible()
    await ann.to(moderator, "friend_request.cancel")
    await expect(button(page, "Accept")).to_be_hidden()


async def test_a_feed_learns_of_what_happened_away_from_it(browser, ann, bob):
    await bob.post("From before")
    page = await browser.open(ann, "/feed")
    await page.get_by_role("link", name="Find people").click()
    await ann.to(bob, "user.follow")
    await until(ann.feed)
    await page.go_back()
    await expect(post(page, "From before")).to_be_visible()

    await go(page, "Calls")
    await ann.to(bob, "user.mute")  # on another device
    await page.go_back()
    await expect(post(page, "From before")).to_be_hidden()


async def test_new_posts_are_offered_and_not_pushed_under_the_reader(browser, ann, bob):
    page, _ = await feed_of(browser, ann, (bob, "First"))
    await go(page, "Calls")
    await bob.post("Second")
    await page.go_back()
    await expect(button(page, "New posts")).to_be_visible()
    await expect(page.get_by_role("article")).to_have_count(1)
    await button(page, "New posts").click()
    await expect(post(page, "Second")).to_be_visible()
    await expect(button(page, "New posts")).to_be_hidden()
