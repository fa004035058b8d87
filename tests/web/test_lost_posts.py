"""Posts that one no longer wants, or may no longer see."""

from playwright.async_api import expect

from harness.waiting import until
from tests.web.browsing import button, choose


async def test_a_trending_post_can_be_dismissed_and_a_hidden_one_unliked(browser, world, launch):
    ann, bob = await world.api(launch()).new_users(2)  # alone, since all on a server see what trends
    post_id = await bob.post("Everyone likes this")
    for fan in (ann, *await ann.new_users(10)):
        await fan.call("post.like", post_id=post_id)

    async def is_trending():
        return post_id in await ann.feed()

    await until(is_trending)
    page = await browser.open(ann, "/feed")
    card = page.get_by_role("article").filter(has_text="Everyone likes this")
    await choose(page, button(card, "Post options"), "Not interested")
    await button(page, "Undo").click()
    await expect(card).to_be_visible()
    await bob.call("user.update", visibility="private")
    await button(card, "Like").click()
    await expect(page.get_by_text("You can no longer see this post.")).to_be_visible()
    assert (await bob.call("post.get", post_id=post_id))["like_count"] == 10
