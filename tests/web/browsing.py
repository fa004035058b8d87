"""Opens the app as different people, and does what a person does in it."""

import json
from urllib.parse import urlsplit

from playwright.async_api import expect

from harness.waiting import until

DEADLINE_MS = 20_000
DESKTOP = {"viewport": {"width": 1100, "height": 720}}
PHONE = {"viewport": {"width": 390, "height": 780}, "is_mobile": True, "has_touch": True}
IN_THE_BACKGROUND = """
    Object.defineProperty(document, "hidden", { value: true });
    localStorage.setItem("hubbub.web.push", "true");
    PushManager.prototype.subscribe = () => new Promise(() => {});
"""
_CLICK = """async () => {
    const [notification] = await registration.getNotifications();
    // A made-up click may neither hold the worker nor raise a window.
    WindowClient.prototype.focus = async () => {};
    clients.openWindow = async (url) => (self.opened = url);
    dispatchEvent(Object.assign(new Event("notificationclick"), { notification, waitUntil() {} }));
}"""
_REPORT_VIOLATIONS = "addEventListener('securitypolicyviolation', (e) => console.error('CSP', e.violatedDirective))"


class Browser:
    def __init__(self, engine):
        self.engine = engine
        self.faults = []
        self.other_hosts = []
        self._expected = []

    def expect_errors(self, *texts):
        """Chromium logs each request that fails, also where the test makes it fail."""
        self._expected += texts

    def expect_outages(self):
        self.expect_errors("ERR_INTERNET_DISCONNECTED", "Firefox can’t establish a connection", "was interrupted while")

    def outside_the_app(self):
        """The path of a page of the same origin. It names no icon, so Chromium asks for one."""
        self.expect_errors("/favicon.ico")
        return "/healthz"

    async def open(self, person, path="/", **options):
        """In a profile of its own, signed in if `person` has a token. `path` includes any prefix of the server's."""
        scheme, host, prefix, *_ = urlsplit(person.server.url)
        origin, key = f"{scheme}://{host}", f"hubbub.web{prefix}.login"
        login = json.dumps({"token": person.token, "user": person.user} if person.token else None)
        storage = {"origins": [{"origin": origin, "localStorage": [{"name": key, "value": login}]}]}
        context = await self.engine.new_context(base_url=origin, storage_state=storage, **DESKTOP | options)
        context.set_default_timeout(DEADLINE_MS)
        await context.add_init_script(_REPORT_VIOLATIONS)
        context.on("console", lambda line: line.type == "error" and self._note(f"{line.text} {line.location['url']}"))
        context.on("weberror", lambda failure: self._note(failure.error.stack or failure.error.message))
        context.on("dialog", lambda dialog: self._note(f"a script opened a dialog: {dialog.message}"))
        context.on("request", lambda request: self._check_host(request.url, origin))
        page = await context.new_page()
        page.on("websocket", lambda socket: self._check_host(socket.url, origin))
        await page.goto(path)
        return page

    def _note(self, fault):
        if not any(text in fault for text in self._expected):
            self.faults.append(fault)

    def _check_host(self, url, origin):
        if urlsplit(url).netloc not in ("", urlsplit(origin).netloc, *self.other_hosts):
            self.faults.append(f"a request to another host: {url}")


def button(scope, name):
    return scope.get_by_role("button", name=name, exact=True)


def field(scope, label):
    return scope.get_by_label(label, exact=True)


def dialog(page, name):
    return page.get_by_role("dialog", name=name, exact=True)


def messages(page):
    return page.get_by_role("log").get_by_role("article")


def message(page, text):
    return messages(page).filter(has=page.locator(".rich", has_text=text))


async def go(page, section):
    await page.get_by_role("navigation", name="Main").get_by_role("link", name=section).click()


async def type_and_enter(box, text):
    await box.fill(text)
    await box.press("Enter")


async def say(page, text):
    await type_and_enter(field(page, "Message"), text)


async def choose(page, opener, item):
    await opener.click()
    await page.get_by_role("menuitem", name=item, exact=True).click()


async def submit(form, action, **values):
    """Fills a dialog's fields by their labels, and waits for it to close."""
    for label, value in values.items():
        await field(form, label).fill(value)
    await button(form, action).click()
    await expect(form).to_be_hidden()


async def is_drawn(picture):
    await expect(picture).not_to_have_js_property("naturalWidth", 0)


async def plays(player):
    await until(lambda: player.evaluate("(player) => player.currentTime > 0"), 20)


async def is_controlled(page):
    await until(lambda: page.evaluate("!!navigator.serviceWorker.controller"), 20)


async def go_offline(page):
    await is_controlled(page)
    await page.context.set_offline(True)
    await expect(page.get_by_text("You’re offline")).to_be_visible()


async def on_device(page):
    """All that the SDK has stored, as JSON."""
    return await page.evaluate("""async () => {
        const done = (request) => new Promise((resolve) => (request.onsuccess = () => resolve(request.result)));
        const database = await done(indexedDB.open("hubbub"));
        return JSON.stringify(await done(database.transaction("values").objectStore("values").getAll()));
    }""")


async def is_stored(page, text, *, stored=True):
    async def holds():
        return (text in await on_device(page)) == stored

    await until(holds, 20, f"{text!r} {'on' if stored else 'off'} the device")


def post(page, text):
    return page.get_by_role("article").filter(has_text=text)


async def sign_out(page):
    await button(page, "Sign out").click()
    await button(dialog(page, "Sign out?"), "Sign out").click()


async def shown_by_system(page):
    """The text of each of the system's notifications."""
    return await page.evaluate("""async () => {
        const worker = await navigator.serviceWorker.ready;
        const shown = await navigator.locks.request("hubbub.notifications", () => worker.getNotifications());
        return shown.map(({ body }) => body);
    }""")


async def shows(page, *texts):
    async def matches():
        shown = await shown_by_system(page)
        return len(shown) == len(texts) and all(any(text in each for each in shown) for text in texts)

    await until(matches, 20, f"just {texts}")


async def tell_worker(page, origin, command, **fields):
    """Hands the service worker an event that the browser would get from outside."""
    devtools, registrations = await page.context.new_cdp_session(page), []
    devtools.on("ServiceWorker.workerRegistrationUpdated", lambda event: registrations.extend(event["registrations"]))
    await devtools.send("ServiceWorker.enable")
    target = {"origin": origin, "registrationId": (await until(lambda: registrations))[0]["registrationId"]}
    await devtools.send(f"ServiceWorker.{command}", target | fields)


async def click_notification(page):
    """The worker's `opened` is then the address of any window that it wanted."""
    worker = page.context.service_workers[0]
    await worker.evaluate(_CLICK)
    return worker


async def pick_file(page, opener, name, content, mime_type):
    async with page.expect_file_chooser() as chooser:
        await opener.click()
    await (await chooser.value).set_files({"name": name, "mimeType": mime_type, "buffer": content})
