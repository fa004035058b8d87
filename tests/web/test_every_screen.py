"""axe-core finds nothing serious on any screen, and none is wider than its window.

With SCREENSHOTS set to a folder, it also pictures each screen at both sizes in both themes.
"""

import asyncio
import os
from pathlib import Path

import pytest
from playwright.async_api import expect

from harness.waiting import until
from tests.clients.workspace import CLIENTS, environment
from tests.web.browsing import DESKTOP, PHONE, button, choose, dialog, field, go_offline, message
from tests.web.furnishing import furnish

FOLDER = os.environ.get("SCREENSHOTS")
LOOKS = [("desktop", "light"), ("phone", "dark")] + [("desktop", "dark"), ("phone", "light")] * bool(FOLDER)
_ARE_PICTURES_DRAWN = """[...document.images].every((each) =>
    each.complete || each.getBoundingClientRect().top > innerHeight || !each.checkVisibility())"""
_SERIOUS = """async () => (await axe.run(
    [...document.querySelectorAll("dialog:modal")].at(-1) ?? document, { preload: false, resultTypes: ["violations"] }
)).violations
    .filter(({ impact }) => ["serious", "critical"].includes(impact))
    .flatMap(({ id, nodes }) => nodes.map(({ target, any }) => `${id}: ${target} ${any[0]?.message ?? ""}`))"""


class Tour:
    def __init__(self, look):
        environment()
        self.faults, self._look = [], look
        self._axe = (CLIENTS / "node_modules/axe-core/axe.min.js").read_text()

    async def see(self, page, name, sign):
        await expect(sign).to_be_visible()
        await expect(page.locator(".skeleton, .spinner").filter(visible=True)).to_have_count(0)
        if FOLDER:
            await until(lambda: page.evaluate(_ARE_PICTURES_DRAWN))
            await page.screenshot(path=Path(FOLDER, "-".join(self._look), f"{name}.png"))
        if await page.evaluate("!window.axe"):
            await page.evaluate(f"() => {{ {self._axe} }}")
        self.faults += [f"{name}: {fault}" for fault in await page.evaluate(_SERIOUS)]
        if await page.evaluate("document.documentElement.scrollWidth > innerWidth"):
            self.faults.append(f"{name}: too wide")

    async def see_dialog(self, page, title):
        await self.see(page, title.strip("?"), dialog(page, title))
        await page.keyboard.press("Escape")
        await expect(dialog(page, title)).to_be_hidden()


async def see_a_chat(tour, page, group):
    await page.goto(f"/chats/{group}")
    await button(message(page, "The hall"), "Reply").press("Enter")
    await field(page, "Message").fill("Ask @")
    await tour.see(page, "group", page.get_by_role("listbox"))
    await field(page, "Message").fill("")
    for item, title in ("Group settings",) * 2, ("Search", "Search this chat"), ("Shared media",) * 2:
        await choose(page, button(page, "Chat options"), item)
        await tour.see_dialog(page, title)
    await message(page, "The hall").press("Enter")
    await tour.see_dialog(page, "Message options")
    for item, title in ("Details", "Message details"), ("Forward", "Forward to"), ("Report", "Report this message"):
        await message(page, "The hall").press("Enter")
        await page.get_by_role("menuitem", name=item).click()
        await tour.see_dialog(page, title)
    await page.get_by_role("img", name="Photo").click()
    await tour.see_dialog(page, "Viewer")
    await page.goto("/chats")
    await button(page, "New chat").click()
    await tour.see(page, "New chat", dialog(page, "New chat"))
    await button(page, "New group").click()
    await tour.see_dialog(page, "New group")


async def see_dialogs(tour, page):
    await page.goto("/feed")
    for opener, title in ("New post",) * 2, ("Add a story", "New story"), ("New story by Bob Brandt", "Story"):
        await button(page, opener).click()
        await tour.see_dialog(page, title)
    await page.goto("/people/me")
    await tour.see(page, "own profile", page.get_by_text("first concert"))
    await button(page, "Recently deleted").click()
    await page.get_by_text("A blurred one").scroll_into_view_if_needed()
    await tour.see(page, "deleted posts", page.get_by_text("A blurred one"))
    await button(page, "Archive and highlights").click()
    await button(page, "Edit Concerts").click()
    await tour.see_dialog(page, "Edit highlight")
    await tour.see_dialog(page, "Archive and highlights")
    await page.goto("/settings")
    await tour.see(page, "settings", page.get_by_text("Appearance"))
    await page.get_by_text("Notifications on this device").evaluate("(heading) => heading.scrollIntoView()")
    await tour.see(page, "settings, lower", page.get_by_text("Quiet hours"))
    for opener, title in ("Edit profile",) * 2, ("Set", "Quiet hours"), ("Sign out", "Sign out?"):
        await button(page, opener).click()
        await tour.see_dialog(page, title)


@pytest.mark.parametrize("look", LOOKS, ids="-".join)
async def test_every_screen(browser, world, launch, look):
    browser.expect_outages()
    api = world.api(await asyncio.to_thread(launch))
    ann, bob, group, private, paths = await furnish(api)
    options = {"desktop": DESKTOP, "phone": PHONE}[look[0]] | {"color_scheme": look[1], "reduced_motion": "reduce"}
    tour, page = Tour(look), await browser.open(api, **options)
    await tour.see(page, "sign in", button(page, "Sign in"))
    for link, action in ("Create an account", "Create account"), ("Forgot password?", "Send a code"):
        await button(page, link).click()
        await tour.see(page, action, button(page, action))
        await button(page, "Back to signing in").click()

    page = await browser.open(ann, **options)
    for name, (path, text) in paths.items():
        await page.goto(path)
        await tour.see(page, name, page.get_by_role("main").get_by_text(text).filter(visible=True).first)
    await see_a_chat(tour, page, group)
    await see_dialogs(tour, page)

    await page.goto(f"/chats/{private}")
    await expect(field(page, "Message")).to_be_visible()
    await (await bob.connect()).call("call.start", chat_id=private, call_type="audio")
    await tour.see(page, "incoming call", dialog(page, "Incoming call"))
    await button(page, "Answer").click()
    await tour.see(page, "call", dialog(page, "Call"))
    await button(page, "Minimise").click()
    await tour.see(page, "small call", button(page, "Return to the call"))
    await button(page, "Hang up").click()
    await go_offline(page)
    await field(page, "Message").fill("See you at six")
    await button(page, "Send").click()
    await tour.see(page, "offline", field(page, "Sending"))
    assert not tour.faults, "\n".join(tour.faults)
