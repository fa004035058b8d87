"""A form writes only what was changed in it, however old the copy that filled it."""

import asyncio

from playwright.async_api import expect

from harness.waiting import until
from tests.stories.helpers import tell
from tests.support.clients import unique
from tests.web.browsing import button, choose, dialog, field, submit


async def edit_post(page):
    await choose(page, button(page, "Post options"), "Edit")
    return dialog(page, "Edit post")


async def test_fixing_a_typo_on_an_older_card_keeps_the_narrower_audience(browser, ann):
    post = await ann.post("A tpyo")
    page = await browser.open(ann, "/people/me")
    await page.locator(f"a[href='/posts/{post}']").click()
    await expect(page.get_by_role("heading", name="Post", exact=True)).to_be_visible()
    form = await edit_post(page)
    await field(form, "Audience").select_option(label="Close friends")
    await submit(form, "Save")
    narrowed = (await ann.call("post.get", post_id=post))["visibility"]
    await page.go_back()
    await expect(button(page, "Edit profile")).to_be_visible()
    await submit(await edit_post(page), "Save", **{"What’s new?": "A typo"})
    saved = await ann.call("post.get", post_id=post)
    assert narrowed != "public" and (saved["caption"], saved["visibility"]) == ("A typo", narrowed)


async def test_a_post_changed_while_its_form_is_open_keeps_the_change(browser, ann, bob):
    post = await ann.post("A tpyo")
    page = await browser.open(ann, f"/posts/{post}")
    await expect(form := await edit_post(page)).to_be_visible()
    place = (await ann.call("location.create", name=unique()))["location_id"]
    changes = {"visibility": "followers", "comments_disabled": True, "likes_hidden": True, "location_id": place}
    before = await ann.call("post.update", post_id=post, user_tags=[{"user_id": bob.id}], **changes)
    await submit(form, "Save", **{"What’s new?": "A typo"})
    after = await ann.call("post.get", post_id=post)
    kept = ("visibility", "comments_disabled", "likes_hidden", "location", "user_tags")
    assert after["caption"] == "A typo" and [after[name] for name in kept] == [before[name] for name in kept]


async def test_settings_saved_on_a_second_device_keep_the_firsts_edits(browser, ann):
    await ann.call("user.update", bio="Two\nlines", status_text="Away")
    hours = {"start": "22:00", "end": "07:00", "time_zone": "Asia/Tokyo"}
    await ann.call("notification.preferences.update", quiet_hours=hours)
    page = await browser.open(ann, "/settings", timezone_id="Europe/Paris")
    await until(lambda: page.evaluate("localStorage['hubbub.web.login'].includes('Away')"))
    await button(page, "Edit profile").click()
    await expect(field(page, "Status")).to_have_value("Away")
    edits = {"username": unique(), "display_name": "Annie", "birth_date": "1990-01-02"}
    await ann.call("user.update", **edits)
    await submit(dialog(page, "Edit profile"), "Save", City="Oslo", Status="")
    saved = await ann.call("user.get", user_id="me")
    assert (edits | {"bio": "Two\nlines", "city": "Oslo", "status_text": None}).items() <= saved.items()

    await button(page, "Change").click()
    await ann.call("notification.preferences.update", quiet_hours=hours | {"end": "09:00"})
    await submit(dialog(page, "Quiet hours"), "Save", From="23:00")
    assert (await ann.call("notification.preferences.get"))["quiet_hours"] == hours | {"start": "23:00", "end": "09:00"}


async def test_a_name_left_alone_and_a_highlight_keep_what_came_meanwhile(browser, ann, bob):
    group = await ann.group(bob)
    page = await browser.open(ann, f"/chats/{group}", reduced_motion="reduce")
    await choose(page, button(page, "Chat options"), "Group settings")
    await button(page, "Rename").click()
    await ann.call("chat.update", chat_id=group, title="Renamed")
    await submit(dialog(page, "Rename group"), "Save")
    assert (await ann.chat(group))["title"] == "Renamed"

    first, second, third = [(await tell(ann))["story_id"] for _ in range(3)]
    highlight = (await ann.call("highlight.create", title="Kept", story_ids=[second]))["highlight_id"]
    await page.goto("/feed")
    await button(page, "Your story").click()
    await choose(page, button(page, "Story options"), "Add to a highlight")
    await field(page, "Highlight").select_option(label="Kept")
    await ann.call("highlight.update", highlight_id=highlight, story_ids=[second, third])
    await submit(dialog(page, "Add to a highlight"), "Add")
    assert {*(await ann.call("highlight.get", highlight_id=highlight))["highlight"]["story_ids"]} == {
        first,
        second,
        third,
    }


async def test_the_word_filter_keeps_another_moderators_edits(browser, world, launch):
    api = world.api(await asyncio.to_thread(launch))
    await api.admin.to(moderator := await api.new_user(), "admin.user.update", role="moderator")
    await api.admin.call("moderation.word.put", words=["aaa", "bbb", "ccc"])
    page = await browser.open(moderator, "/moderation")
    await button(page, "Word filter").click()
    await expect(dialog(page, "Word filter")).to_be_visible()
    await api.admin.call("moderation.word.put", words=["aaa", "ccc", "ddd"])
    await submit(dialog(page, "Word filter"), "Save", **{"One on each line": "bbb\nccc\neee"})
    assert sorted((await api.admin.call("moderation.word.list"))["words"]) == ["ccc", "ddd", "eee"]
