import asyncio

from playwright.async_api import expect

from harness import media_files
from tests.web.browsing import (
    button,
    dialog,
    field,
    go,
    is_drawn,
    message,
    pick_file,
    plays,
    say,
    submit,
    type_and_enter,
)


async def test_a_photo_a_video_a_file_and_a_voice_note_reach_the_other_side(browser, ann, bob):
    chat = await ann.private(bob)
    page, other = await asyncio.gather(browser.open(ann, f"/chats/{chat}"), browser.open(bob, f"/chats/{chat}"))
    for caption, *file in (
        ("The lake", "lake.jpg", media_files.picture(320, 240), "image/jpeg"),
        ("The waves", "waves.mp4", media_files.video(), "video/mp4"),
        ("The plan", "plan.txt", b"Meet at seven.", "text/plain"),
    ):
        await pick_file(page, button(page, "Attach files"), *file)
        await say(page, caption)
    await button(page, "Record a voice note").click()
    await button(page, "Send voice note").click()

    await is_drawn(message(other, "The lake").get_by_role("img", name="Photo"))
    async with other.expect_download() as download:
        await other.get_by_role("link", name="plan.txt").last.click()
    assert (await (await download.value).path()).read_bytes() == b"Meet at seven."
    await button(other, "Play voice note").click()
    await plays(other.locator("audio"))
    await message(other, "The waves").get_by_role("img", name="Video").click()
    await plays(dialog(other, "Viewer").locator("video"))


async def test_a_photo_post_and_a_story_with_a_poll(browser, ann, bob):
    await bob.to(ann, "user.follow")
    page = await browser.open(ann, "/feed")
    await button(page, "New post").click()
    await pick_file(page, button(page, "Add photos or video"), "a.jpg", media_files.picture(320, 240), "image/jpeg")
    await submit(dialog(page, "New post"), "Post")
    await button(page, "Add a story").click()
    await pick_file(page, button(page, "Photo or video"), "b.jpg", media_files.picture(180, 320), "image/jpeg")
    await button(page, "Add a poll").click()
    await submit(dialog(page, "New story"), "Share", **{"Question": "Swim?", "Option 1": "Yes", "Option 2": "No"})

    # Without animation a story waits to be moved on, so a slow machine cannot miss it.
    other = await browser.open(bob, "/feed", reduced_motion="reduce")
    await is_drawn(other.get_by_role("article", name="Post by Ann").get_by_role("img", name="Photo"))
    await button(other, "New story by Ann").click()
    story = dialog(other, "Story")
    await is_drawn(story.get_by_role("img", name="Photo"))
    await button(story, "Yes").click()
    await expect(story.get_by_role("button", name="Yes")).to_contain_text("100%")
    await type_and_enter(field(story, "Reply"), "Wait for me")
    await button(story, "Next story").press("Enter")
    await expect(button(other, "Story by Ann")).to_be_visible()

    await page.emulate_media(reduced_motion="reduce")
    await button(page, "Your story").click()
    await button(page, "1 viewer").click()
    await expect(dialog(page, "Seen by").get_by_role("link", name="Bob")).to_contain_text("Voted Yes")
    for name in ("Seen by", "Story"):
        await button(dialog(page, name), "Close").click()
    await go(page, "Chats")
    await page.get_by_role("link", name="Wait for me").click()
    await expect(message(page, "Wait for me")).to_contain_text("Reply to a story")


async def test_a_broken_file_is_reported_and_a_good_one_becomes_the_avatar(browser, ann, bob):
    browser.expect_errors("status of 400")
    page = await browser.open(ann, f"/chats/{await ann.private(bob)}")
    await pick_file(page, button(page, "Attach files"), "cut.jpg", media_files.picture(320, 240)[:300], "image/jpeg")
    await say(page, "Never mind the photo")
    await expect(message(page, "Never mind").get_by_role("alert")).to_contain_text("The file is cut off")
    await button(page, "Edit").click()
    await button(page, "Remove cut.jpg").click()
    await button(page, "Send").click()
    await expect(field(message(page, "Never mind the photo"), "Sent")).to_be_visible()

    await go(page, "You")
    await button(page, "Edit profile").click()
    await pick_file(page, button(page, "Change picture"), "me.png", media_files.picture(format="PNG"), "image/png")
    await is_drawn(dialog(page, "Edit profile").locator(".avatar img"))
    await submit(dialog(page, "Edit profile"), "Save")
    await is_drawn(page.get_by_role("navigation").locator(".avatar img"))

    await button(page, "Edit profile").click()
    await button(page, "Remove picture").click()
    await submit(dialog(page, "Edit profile"), "Cancel")
    assert (await ann.call("user.get", user_id="me"))["profile_pic_url"]
