"""What another app has put in `custom` shows as text, and survives this app's edits."""

from playwright.async_api import expect

from tests.web.browsing import button, choose, dialog, field, message, messages, post, say, submit

RUN = {"sport": "<b>run</b>", "distance_km": 10.5}


async def test_a_post_of_data_alone_shows_it_and_keeps_it_through_edits(browser, ann):
    post_id = await ann.post(None, kind="workout", custom=RUN)
    await ann.call("user.update", custom=RUN)
    page = await browser.open(ann, "/people/me")
    card = page.get_by_role("article")
    for caption, shown in ("A good one", "A good one"), ("", "WorkoutSport<b>run</b>Distance km10.5"):
        await choose(page, button(card, "Post options"), "Edit")
        await submit(dialog(page, "Edit post"), "Save", **{"What’s new?": caption})
        await expect(card).to_contain_text(shown)
    await button(page, "Edit profile").click()
    await submit(dialog(page, "Edit profile"), "Save", City="Leeds")
    edited, profile = await ann.call("post.get", post_id=post_id), await ann.call("user.get", user_id="me")
    assert (edited["kind"], edited["custom"], profile["city"], profile["custom"]) == ("workout", RUN, "Leeds", RUN)


async def test_data_that_looks_like_a_profile_or_a_post_changes_neither(browser, ann, bob):
    await ann.to(bob, "user.follow")
    own = await ann.post("My own words")
    lookalikes = {
        "person": {"user_id": ann.id, "username": "x", "display_name": "Not Ann"},
        "post": {"post_id": own, "post_type": "text", "caption": "Not my words"},
        "link": {"$ref": 1, "constructor": None},
    }
    await bob.post(None, custom=lookalikes | {f"field {number}": "x" * 300 for number in range(7)})
    await ann.post("Later", custom=lookalikes)
    page = await browser.open(ann, "/feed")
    await expect(post(page, '"$ref":1')).to_contain_text("and 2 more fields")
    await choose(page, button(post(page, "Later"), "Post options"), "Edit")  # which reads it again
    await expect(dialog(page, "Edit post")).to_be_visible()
    await expect(post(page, "My own words")).to_have_attribute("aria-label", "Post by Ann")


async def test_a_message_of_data_alone_is_shown_previewed_and_quoted(browser, ann, bob):
    chat = await ann.private(bob)
    offer = await bob.send(chat, None, custom={"offer": 80})
    page = await browser.open(ann, f"/chats/{chat}")
    await expect(page.get_by_role("link", name="Bob")).to_contain_text("Details")
    await expect(messages(page)).to_contain_text("Offer80")
    own = await ann.send(chat, "Ninety", custom={"offer": 90}, reply_to_id=offer["message_id"])
    await expect(message(page, "Ninety").locator(".quote")).to_contain_text("Details")
    await field(page, "Message").press("ArrowUp")
    await expect(field(page, "Message")).to_have_value("Ninety")
    await say(page, "")
    await expect(messages(page).last).to_contain_text("Offer90")
    await bob.on(offer, "message.delete")
    await expect(messages(page).last).to_contain_text("Message unavailable")
    assert (await ann.on(own, "message.get"))["custom"] == {"offer": 90}


async def test_a_moderator_sees_all_of_the_reported_data(browser, ann, bob, eve):
    await ann.admin.to(ann, "admin.user.update", role="moderator")
    post_id = await bob.post("Harmless", custom={"deep": {"note": "x" * 300 + " rude words"}})
    report = await eve.call("report.create", target_type="post", target_id=post_id, reason="spam")
    page = await browser.open(ann, "/moderation")
    await expect(post(page, "Harmless")).to_contain_text("rude words")
    await ann.call("moderation.report.resolve", report_id=report["report_id"], action="dismiss")
