"""The app does what it says."""

import asyncio
import re
from datetime import UTC, datetime, timedelta

from playwright.async_api import expect

from harness import media_files
from harness.waiting import until
from tests.media.helpers import photo_id
from tests.stories.helpers import expire, tell
from tests.web.browsing import button, choose, dialog, field, go, pick_file, post, submit


async def test_a_groups_posts_go_to_it_name_it_and_are_its_admins_to_remove(browser, ann, bob):
    group = await ann.group(bob, title="Choir")
    member, admin = await asyncio.gather(browser.open(bob, "/feed"), browser.open(ann, f"/chats/{group}"))
    await button(member, "Groups").click()
    await button(member, "New post").click()
    await field(member, "What’s new?").fill("For singers")
    await expect(button(member, "Post")).to_be_disabled()
    await field(member, "Group").select_option(label="Choir")
    await submit(dialog(member, "New post"), "Post")
    await expect(post(member, "For singers").get_by_role("link", name="in Choir")).to_be_visible()

    await choose(admin, button(admin, "Chat options"), "Posts")
    await choose(admin, button(post(admin, "For singers"), "Post options"), "Remove from group")
    await submit(dialog(admin, "Delete this post for good?"), "Delete")
    await expect(admin.get_by_text("No posts yet")).to_be_visible()
    assert await bob.feed("post.list", user_id="me") == []


async def test_unfriending_sent_requests_and_a_close_friend_who_does_not_follow(browser, ann, bob):
    await asyncio.gather(ann.to(bob, "user.follow"), bob.to(ann, "user.follow"))
    page = await browser.open(ann, f"/people/{bob.id}")
    await choose(page, button(page, "More"), "Unfriend")
    await submit(dialog(page, "Unfriend Bob?"), "Unfriend")
    assert (await ann.to(bob, "user.relationship"))["relationship"] == "none"
    await choose(page, button(page, "More"), "Add to close friends")
    await expect(page.get_by_text("doesn’t follow you, so won’t get your posts and stories")).to_be_visible()
    await choose(page, button(page, "More"), "Send friend request")
    await go(page, "People")
    await button(page.get_by_role("region", name="Sent friend requests"), "Cancel").click()
    await expect(page.get_by_text("Sent friend requests")).to_be_hidden()
    assert await bob.people("friend_request.list") == []


async def test_sharing_passes_the_post_on(browser, ann, bob, eve):
    chat, post_id = await ann.private(bob), await eve.post("Worth a look")
    page, other = await asyncio.gather(browser.open(ann, f"/posts/{post_id}"), browser.open(bob, f"/chats/{chat}"))
    await choose(page, button(page, "Share"), "Send in a chat")
    await dialog(page, "Send to").get_by_role("button", name="Bob").click()
    await other.get_by_role("log").get_by_role("link", name=post_id).click()
    await expect(button(post(other, "Worth a look"), "Share")).to_have_text("1")


async def test_what_cannot_be_had_back_is_asked_about_and_not_promised(browser, ann, bob):
    group = await ann.group(bob, title="Choir")
    post_id = await ann.post("Left behind", group_id=group, attachment_ids=[await photo_id(ann)])
    await ann.call("post.delete", post_id=post_id)
    await ann.call("chat.invite.create", chat_id=group)
    await ann.to(bob, "chat.member.update", chat_id=group, role="admin")
    await ann.call("chat.member.remove", chat_id=group, user_id="me")
    expire(ann.server, story := await tell(ann, archive=True, stickers=[{"type": "text", "text": "That summer"}]))
    page, other = await asyncio.gather(
        browser.open(ann, "/people/me", reduced_motion="reduce"), browser.open(bob, f"/chats/{group}")
    )
    await button(page, "Recently deleted").click()
    await expect(post(page, "Left behind")).to_contain_text("can’t be restored")
    await expect(post(page, "Left behind").get_by_role("img")).to_be_visible()
    await expect(button(page, "Restore")).to_have_count(0)
    await button(page, "Archive and highlights").click()
    await page.get_by_role("button", name="That summer").click()
    await choose(page, button(page, "Story options"), "Remove from archive")
    await submit(dialog(page, "Remove from archive?"), "Cancel")
    assert (await ann.call("story.get", story_id=story["story_id"]))["is_archived"]

    await choose(other, button(other, "Chat options"), "Group settings")
    await button(other, "Create a link").click()
    await expect(button(other, "Revoke link")).to_have_count(1)  # Ann's lapsed when she left


async def test_calls_say_how_they_went_by_the_servers_clock(browser, ann, bob, eve):
    chat, caller = await ann.private(bob), await ann.connect()
    for person, ending in (bob, "call.decline"), (ann, "call.leave"):
        call = await caller.call("call.start", chat_id=chat, call_type="audio")
        await person.call(ending, call_id=call["call_id"])
    busy = await (await bob.connect()).call("call.start", chat_id=await bob.private(eve), call_type="audio")
    await caller.call("call.start", chat_id=chat, call_type="audio")
    await bob.call("call.leave", call_id=busy["call_id"])
    page = await browser.open(ann, browser.outside_the_app())
    await page.clock.install(time=datetime.now(UTC) + timedelta(hours=3))
    await page.goto("/calls")
    await expect(page.locator(".past-call small")).to_contain_text(["Busy", "Cancelled", "Declined"])
    await go(page, "Chats")
    await page.get_by_role("link", name="Voice call · busy").click()
    callee = await browser.open(bob, reduced_motion="reduce")
    await button(page, "Voice call").click()
    await button(callee, "Answer").click()
    await expect(dialog(page, "Call").get_by_role("timer")).to_have_text(re.compile(r"^0:[0-3]\d$"))


async def test_quiet_hours_name_their_zone_and_stay_put(browser, ann):
    hours = {"start": "22:00", "end": "07:00", "time_zone": "America/New_York"}
    await ann.call("notification.preferences.update", quiet_hours=hours)
    page = await browser.open(ann, "/settings", timezone_id="Europe/Paris")
    await expect(page.get_by_text("22:00 to 07:00, America/New York time")).to_be_visible()
    await button(page, "Change").click()
    await submit(dialog(page, "Quiet hours"), "Save")
    assert (await ann.call("notification.preferences.get"))["quiet_hours"] == hours


async def test_errors_are_in_a_persons_words(browser, ann, bob):
    await bob.call("user.update", messages_from="followed")
    page = await browser.open(ann, "/people/me")
    await button(page, "Edit profile").click()
    await pick_file(page, button(page, "Change picture"), "me.svg", b"<svg/>", "image/svg+xml")
    await expect(dialog(page, "Edit profile").get_by_role("status")).to_contain_text("That file isn’t a picture")
    for label, typed, said in (
        ("Username", "no spaces", "A username may hold only letters, digits, “_”, “.” and “-”, with no spaces."),
        ("Bio", "x" * 5000, re.compile(r"^That’s too long\. It can hold \d+ characters\.$")),
        ("Birthday", "1700-01-01", "That can’t be your birthday. Check the year."),
    ):
        before = await field(page, label).input_value()
        await field(page, label).fill(typed)
        await button(page, "Save").click()
        await expect(page.get_by_role("alert")).to_have_text(said)
        await expect(field(page, label)).to_be_focused()
        await field(page, label).fill(before)
    await page.goto(f"/people/{bob.id}")
    await button(page, "Message").click()
    await expect(page.locator(".toast")).to_have_text("Only those whom this person follows can bring them into a chat.")


async def test_a_song_has_its_name_a_photo_gets_one_and_a_reel_counts_its_play(browser, ann, bob):
    chat = await ann.private(bob)
    files = media_files.sound(format="mp3"), media_files.picture(), media_files.video()
    song, photo, video = [(await bob.upload(each, name="Blue Train.mp3"))["media_id"] for each in files]
    await bob.send(chat, None, attachment_ids=[song, photo])
    reel = await bob.post("A reel", post_type="reel", attachment_ids=[video])
    page = await browser.open(ann, f"/chats/{chat}")
    await expect(page.get_by_role("button", name="Play Blue Train")).to_be_visible()
    await page.get_by_role("img", name="Photo").click()
    async with page.expect_download() as download:
        await page.get_by_role("link", name="Download", exact=True).click()
    assert re.fullmatch(r"Photo \d{4}-\d\d-\d\d \w{4}\.(jpeg|jpg|webp)", (await download.value).suggested_filename)

    async def plays():
        return (await bob.call("post.get", post_id=reel))["play_count"]

    await ann.to(bob, "user.follow")
    await until(ann.feed)
    await page.goto("/feed")
    await page.get_by_role("img", name="Video").click()
    assert await until(plays, 20) == 1


async def test_a_fault_of_the_servers_shows_its_request_id(browser, api):
    browser.expect_errors("status of 500")
    page = await browser.open(api)
    error = {"code": "internal", "message": "Something broke.", "field": None, "request_id": "4f2a"}
    await page.context.route("**/auth/login", lambda route: route.fulfill(status=500, json={"error": error}))
    await page.get_by_label("Username").fill("ann")
    await field(page, "Password").fill("a long enough password")
    await button(page, "Sign in").click()
    await expect(page.get_by_role("alert")).to_contain_text("Reference: 4f2a")
