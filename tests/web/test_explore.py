from playwright.async_api import expect

from harness.waiting import until
from tests.web.browsing import button, choose, field, go


async def test_explore_says_why_learns_what_was_seen_and_takes_a_dismissal(browser, world, launch):
    ann, bob = await world.api(launch()).new_users(2)  # alone on a server, so that Explore holds only this post
    await bob.post("Sourdough at dawn #baking")

    async def explore_holds(count):
        return len((await ann.call("explore.get"))["items"]) == count

    await until(lambda: explore_holds(1))
    why = (await ann.call("explore.get"))["items"][0]["why"]["text"]
    page = await browser.open(ann, "/explore")
    await expect(page.get_by_role("article")).to_contain_text(why)
    await until(lambda: explore_holds(0))

    await page.get_by_role("navigation", name="Topics").get_by_role("link", name="baking").click()
    await expect(page.get_by_role("heading", name="baking")).to_be_visible()
    await ann.to(bob, "user.follow")
    await until(lambda: ann.feed(ranking="predicted"))
    await go(page, "Feed")
    await field(page, "Order").select_option("predicted")
    await expect(page.locator(".why")).to_be_visible()
    await choose(page, button(page, "Post options"), "Not interested")
    await expect(button(page, "Undo")).to_be_visible()
    assert await ann.feed(ranking="predicted") == []
    await button(page, "Undo").click()
    await expect(page.get_by_text("Sourdough at dawn")).to_be_visible()
    assert len(await ann.feed(ranking="predicted")) == 1
