import asyncio

from playwright.async_api import expect

from harness.waiting import until
from tests.media.helpers import photo_id
from tests.support.clients import code_of
from tests.web.browsing import button, choose, dialog, field, go, message, say, submit

INSULT = "<script>alert('you')</script> smell"


async def test_a_reported_message_is_reviewed_and_removed_and_its_sender_banned(browser, world, launch):
    api = world.api(launch())  # a queue of its own
    ann, eve, moderator = await asyncio.gather(*(api.new_user(display_name=name) for name in ("Ann", "Eve", "Mo")))
    await api.admin.to(moderator, "admin.user.update", role="moderator")
    chat = await eve.private(ann)
    await eve.send(chat, INSULT)
    page = await browser.open(ann, f"/chats/{chat}")
    await choose(page, button(message(page, INSULT), "Message options"), "Report")
    await field(page, "Reason").select_option("harassment")
    await submit(dialog(page, "Report this message"), "Report", **{"Anything to add?": "<b>Twice</b> now"})

    review = await browser.open(moderator, "/settings")
    await review.get_by_role("link", name="Review reports").click()
    report = review.get_by_role("article", name="Report about Eve")
    for shown in (INSULT, "Harassment", "<b>Twice</b> now"):
        await expect(report).to_contain_text(shown)
    await button(report, "Suspend or ban").click()
    await field(review, "Action").select_option(label="Ban")
    await submit(dialog(review, "Eve’s account"), "Apply")
    await button(report, "Remove").click()
    await submit(dialog(review, "Remove it?"), "Remove")
    await expect(review.get_by_text("No reports here")).to_be_visible()
    await expect(page.get_by_role("log")).to_contain_text("Message deleted")
    assert (await moderator.to(eve, "moderation.standing.get"))["standing"] == "banned"

    await button(review, "Word filter").click()
    await submit(dialog(review, "Word filter"), "Save", **{"One on each line": "smell\n\nbuy now"})
    assert sorted((await moderator.call("moderation.word.list"))["words"]) == ["buy now", "smell"]
    await api.admin.call("admin.message.send", chat_id=chat, text="Be kind.")
    await expect(page.get_by_role("log")).to_contain_text("Be kind.")


async def test_the_review_page_shows_the_evidence_of_a_deleted_account(browser, world, launch):
    api = world.api(node := launch())
    ann, eve, moderator = await api.new_users(3)
    await api.admin.to(moderator, "admin.user.update", role="moderator")
    post = await eve.post("Bad caption", attachment_ids=[await photo_id(eve)])
    await ann.call("report.create", target_type="post", target_id=post, reason="hate", details="Look at it")
    await eve.call("user.delete")
    await until(lambda: not node.db.jobs.find_one({"kind": "account.erase"}), 40)

    review = await browser.open(moderator, "/settings")
    await review.get_by_role("link", name="Review reports").click()
    report = review.get_by_role("article")
    for shown in ("Bad caption", "Look at it"):
        await expect(report).to_contain_text(shown)
    picture = report.locator("img[src*='/files/']")
    await until(lambda: picture.evaluate("image => image.naturalWidth"))


async def test_a_declined_stranger_cannot_write_again(browser, ann, eve):
    await ann.call("user.update", messages_from="requests")
    chat = (await eve.send(await eve.private(ann), "May I?"))["chat_id"]
    page = await browser.open(ann, f"/chats/{chat}")
    await button(page, "Decline").click()
    await expect(button(page, "Decline")).to_be_hidden()
    assert await code_of(eve.send(chat)) == "forbidden"


async def test_strangers_wait_as_requests_until_accepted_or_answered(browser, ann, bob, eve):
    page = await browser.open(ann, "/settings")
    await field(page, "Who can message you").select_option("requests")

    async def is_saved():
        return (await ann.call("user.get", user_id="me"))["messages_from"] == "requests"

    await until(is_saved)
    for stranger in (bob, eve):
        await stranger.send(await stranger.private(ann), "May I?")
    await go(page, "Chats")
    await expect(button(page, "Requests (2)")).to_be_visible()
    await expect(page.get_by_text("No chats yet")).to_be_visible()
    await expect(page).to_have_title("Hubbub")

    await button(page, "Requests (2)").click()
    await page.get_by_role("link", name="Bob").click()
    await button(page, "Accept").click()
    await expect(button(page, "Voice call")).to_be_enabled()
    await page.get_by_role("link", name="Eve").click()
    await expect(button(page, "Accept")).to_be_visible()
    await say(page, "You may")
    await expect(button(page, "Accept")).to_be_hidden()
    await button(page, "All").click()
    await expect(page.get_by_role("region", name="Chats").get_by_role("link")).to_have_count(2)
