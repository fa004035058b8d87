import asyncio

from playwright.async_api import expect

from harness.waiting import until
from tests.calls.peers import open_connections, watch_connections
from tests.web.browsing import button, dialog, field

_STILL = {"reduced_motion": "reduce"}  # with no GPU, a ring's pulse over a blurred page is costly to draw


async def frames_are_decoded(page):
    video = page.locator(".call-tile.remote video")

    async def decoded():
        return await video.evaluate("(video) => video.getVideoPlaybackQuality().totalVideoFrames")

    async def has_more():
        return await decoded() >= before + 5

    await expect(dialog(page, "Call").get_by_role("timer")).to_contain_text(":")
    before = await decoded()
    await until(has_more, 30)


async def test_a_video_call_decodes_frames_on_both_sides(browser, ann, bob):
    chat = await ann.private(bob)
    caller, callee = await asyncio.gather(browser.open(ann, f"/chats/{chat}"), browser.open(bob, **_STILL))
    await button(caller, "Video call").click()
    await expect(dialog(callee, "Incoming call")).to_contain_text("Ann")
    await button(callee, "Answer").click()
    await asyncio.gather(frames_are_decoded(caller), frames_are_decoded(callee))

    remote = callee.locator(".call-tile.remote")
    await button(caller, "Mute").click()
    await expect(field(remote, "Muted")).to_be_visible()
    await button(caller, "Turn camera off").click()
    await expect(remote.locator("video")).to_have_class("unseen")
    await button(caller, "Share screen").click()
    await expect(remote).to_contain_class("screen")
    await expect(remote.locator("video")).not_to_have_class("unseen")

    await button(caller, "Minimise").click()
    await field(caller, "Message").fill("The chat can be used meanwhile")
    await button(callee, "Hang up").click()
    await expect(dialog(caller, "Call")).to_be_hidden()
    await expect(caller.get_by_role("log")).to_contain_text("Video call · 0:")

    await button(caller, "Voice call").click()
    await button(callee, "Decline").click()
    await expect(caller.get_by_text("Call declined", exact=True)).to_be_visible()


async def test_no_connection_outlasts_a_removal_or_a_ban(browser, ann, bob, eve):
    chat = await ann.group(bob, eve)
    anns, bobs, eves = pages = [await browser.open(person, f"/chats/{chat}", **_STILL) for person in (ann, bob, eve)]
    await asyncio.gather(*map(watch_connections, pages))
    await button(anns, "Voice call").click()
    for page in bobs, eves:
        await button(page, "Answer").click()
    await asyncio.gather(*(open_connections(page, 2) for page in pages))

    browser.expect_errors("401", "404")
    await ann.call("chat.member.remove", chat_id=chat, user_id=eve.id)
    await asyncio.gather(open_connections(anns, 1), open_connections(bobs, 1), open_connections(eves, 0))
    async with bobs.expect_event("load"):  # signed out, the app starts afresh
        await ann.admin.call("moderation.standing.put", user_id=bob.id, standing="banned")
    await open_connections(anns, 0)


async def test_the_test_call_plays_the_picture_back(browser, world, launch):
    ann = await world.api(launch(HUBBUB_TEST_CALL_NETWORKS="127.0.0.1")).new_user()
    page = await browser.open(ann, "/calls")
    await button(page, "Test call").click()
    await frames_are_decoded(page)
    await button(page, "Hang up").click()
    await expect(dialog(page, "Call")).to_be_hidden()
