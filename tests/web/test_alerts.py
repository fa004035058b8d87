"""The system's notifications go when their causes do."""

import json

from playwright.async_api import expect

from harness.waiting import until
from tests.web.browsing import IN_THE_BACKGROUND, shows, tell_worker


async def test_they_go_when_read_elsewhere_deleted_or_declined(browser, ann, bob, eve):
    await ann.send(with_bob := await ann.private(bob))
    await ann.send(with_eve := await ann.private(eve))
    page = await browser.open(ann, browser.outside_the_app(), permissions=["notifications"])
    await page.add_init_script(IN_THE_BACKGROUND)
    await page.goto("/chats")
    await expect(page.get_by_role("link", name="Bob")).to_be_visible()
    lunch, secret = await bob.send(with_bob, "Lunch?"), await eve.send(with_eve, "A secret")
    await ann.notify(text="Still news")
    await shows(page, "Lunch?", "A secret", "Still news")
    await ann.call("chat.read", chat_id=with_bob, seq=lunch["seq"])
    await shows(page, "A secret", "Still news")
    await eve.on(secret, "message.delete")
    await shows(page, "Still news")

    call = await (await bob.connect()).call("call.start", chat_id=with_bob, call_type="audio")
    await shows(page, "Bob", "Still news")
    await ann.call("call.decline", call_id=call["call_id"])
    await shows(page, "Still news")


async def test_a_message_deleted_while_the_app_was_closed_goes_though_an_earlier_is_unread(browser, ann, bob):
    page = await browser.open(ann, permissions=["notifications"])
    await until(lambda: page.evaluate("!!navigator.serviceWorker.controller"))
    await page.goto(browser.outside_the_app())
    socket, chat = await ann.connect(), await ann.private(bob)
    await bob.send(chat, "Hello")
    secret = await bob.send(chat, "A secret")
    tag = (await socket.expect("notification", version=secret["seq"]))["notification_id"]
    push = {"body": "A secret", "tag": tag, "hubbub": {}}
    await tell_worker(page, ann.server.url, "deliverPushMessage", data=json.dumps(push))
    await shows(page, "A secret")
    await bob.on(secret, "message.delete")
    await page.goto("/chats")
    await shows(page)


async def test_those_settled_while_the_app_was_closed_go_when_it_opens(browser, ann):
    page = await browser.open(ann, permissions=["notifications"])
    await until(lambda: page.evaluate("!!navigator.serviceWorker.controller"))
    await page.goto(browser.outside_the_app())
    ids = {text: await ann.notify(text=text) for text in ("Read", "Unread")}
    ring = {"entity_id": "1", "notification_type": "call_incoming"}
    for push in (
        *({"body": text, "tag": tag, "hubbub": {}} for text, tag in ids.items()),
        {"body": "Bob is calling", "tag": "ring", "hubbub": ring},
    ):
        await tell_worker(page, ann.server.url, "deliverPushMessage", data=json.dumps(push))
    await shows(page, "Read", "Unread", "Bob is calling")
    stop = {"body": "Stopped ringing", "tag": "ring", "hubbub": ring | {"notification_type": "call_cancelled"}}
    await tell_worker(page, ann.server.url, "deliverPushMessage", data=json.dumps(stop))
    await shows(page, "Read", "Unread", "Stopped ringing")
    await ann.call("notification.read", notification_ids=[ids["Read"]])
    await page.goto("/chats")
    await shows(page, "Unread")
