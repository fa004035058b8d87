import asyncio

import pytest

from harness.push import apns
from harness.push.ledger import Reply
from harness.waiting import until
from tests.back_end.helpers import ids, in_seconds, managed
from tests.support.clients import code_of, refusal, unique
from tests.support.devices import android, iphone
from tests.upkeep.helpers import refused


def send(api, **fields):
    return api.admin.call("admin.notification.send", **{"text": "Hello", **fields})


async def test_each_gets_it_in_their_language_with_its_title_and_link(api, pushes):
    expected = {
        None: "Hello",
        "de": "Hello",
        "es_MX": "Hola",
        "PT-br": "Oi",
        "pt-PT": "Olá",
        "zh-TW": "哈囉",
        "zh-CN": "Hello",
    }
    people = [await api.new_user(locale=locale) for locale in expected]
    phone = await android(people[2], localized=True)
    translations = {"es": {"title": "Noticias", "text": "Hola"}, "pt_BR": {"text": "Oi"}, "pt-PT": {"text": "Olá"}}
    translations["zh-Hant"] = {"text": "哈囉"}
    request = {"title": "News", "url": "myapp://news/1", "category": "news", "translations": translations}
    request |= {"user_ids": [each.id for each in people * 2], "meta": {"chat_id": 7}, "idempotency_key": unique()}
    sent = await send(api, **request)
    assert sent == await send(api, **request)
    for person, text in zip(people, expected.values(), strict=True):
        (got,) = await person.notifications()
        assert (got["text"], got["title"]) == (text, "Noticias" if text == "Hola" else "News")
        assert (got["url"], got["category"], got["broadcast_id"]) == ("myapp://news/1", "news", sent["broadcast_id"])
    push = await pushes.expect(phone, url="myapp://news/1", category="news")
    assert push.payload["notification"] == {"title": "Noticias", "body": "Hola"}
    assert "Hola" not in str(api.server.db.broadcasts.find_one(sent["broadcast_id"]))


async def test_a_scheduled_one_goes_to_those_in_the_chat_by_then_and_expires(api, ann, bob, eve):
    chat = (await managed(api, ann, eve))["chat_id"]
    socket = await bob.connect()
    await send(api, chat_id=chat, send_at=in_seconds(3), expires_at=in_seconds(7))
    await api.admin.call("admin.chat.member.add", chat_id=chat, user_ids=[bob.id])
    await api.admin.to(eve, "admin.chat.member.remove", chat_id=chat)
    assert await ann.notifications() == []
    assert (await socket.expect("notification"))["entity_id"] == chat
    assert len(await ann.notifications()) == 1 and await eve.notifications() == []

    async def has_expired():
        return await ann.notifications() == []

    await until(has_expired)


async def test_a_category_that_is_turned_off_is_not_pushed_and_the_back_end_sees_why(api, ann, pushes):
    phone = await android(ann)
    await ann.call("notification.preferences.update", categories={"offers": False})
    assert (await ann.call("notification.preferences.update", categories={"news": True}))["categories"] == {
        "offers": False,
        "news": True,
    }
    off = await ann.notify(category="offers")
    detail = {"@type": "type.googleapis.com/google.firebase.fcm.v1.FcmError", "errorCode": "UNREGISTERED"}
    pushes.script(phone, Reply(404, {"error": {"details": [detail]}}))
    failed = await ann.notify(category="news")

    async def outcomes():
        listed = await api.admin.pages("admin.user.push.list", "pushes", user_id=ann.id, limit=1)
        return len(listed) == 2 and "waiting" not in ids(listed, "status") and listed

    newest, oldest = await until(outcomes)
    assert (oldest["notification_id"], oldest["status"], oldest["reason"]) == (off, "skipped", "turned off")
    assert (newest["notification_id"], newest["status"]) == (failed, "failed") and "UNREGISTERED" in newest["reason"]
    assert len(await ann.notifications()) == 2 and phone not in str(await api.admin.to(ann, "admin.user.push.list"))
    many = {f"c{n}": False for n in range(200)}
    assert await code_of(ann.call("notification.preferences.update", categories=many)) == "conflict"


async def test_one_is_withdrawn_sent_or_not(api, ann, bob, pushes):
    socket, phone = await ann.connect(), await android(bob)
    request = {"user_ids": [ann.id, bob.id], "idempotency_key": unique()}
    later, now = await send(api, user_id=ann.id, send_at=in_seconds(1.5)), await send(api, **request)
    got, push = await socket.expect("notification"), await pushes.expect(phone)
    for each in (later, now, now):
        await api.admin.call("admin.notification.withdraw", broadcast_id=each["broadcast_id"])
    await socket.expect("notification.state", removed_ids=[got["notification_id"]], unread_count=0)
    assert push.data["notification_id"] in (await pushes.expect(phone, notification_type="badge")).data["cleared_ids"]
    assert await send(api, **request) == now
    await until(lambda: not api.server.db.jobs.find_one({"payload.broadcast_id": later["broadcast_id"]}))
    assert await ann.notifications() == await bob.notifications() == [] and socket.received("notification") == [got]
    assert await code_of(api.admin.call("admin.notification.withdraw", broadcast_id="none")) == "not_found"


async def test_bad_requests_name_their_field_and_send_nothing(api, ann):
    for field, fields in (
        ("user_id", {"user_ids": None}),
        ("user_id", {"chat_id": "x"}),
        ("user_ids", {"user_ids": [ann.id, "nobody"]}),
        ("user_ids", {"user_ids": [ann.id, "ext:nobody"]}),
        ("chat_id", {"user_ids": None, "chat_id": "none"}),
        ("url", {"url": " JavaScript:alert(1)"}),
        ("url", {"url": "example.com/a"}),
        ("category", {"category": "a.b"}),
        ("send_at", {"send_at": "2030-01-01T09:00:00"}),
        ("send_at", {"send_at": "9999-12-31T23:59:59-23:00"}),
        ("expires_at", {"send_at": in_seconds(60), "expires_at": in_seconds(30)}),
        ("translations", {"translations": {"klingonese": {"text": "a"}}}),
        ("translations", {"translations": {"pt_BR": {"text": "a"}, "pt-br": {"text": "b"}}}),
        ("user_ids", {"notification_type": "follow", "text": None, "actor_id": ann.id}),
    ):
        assert (await refusal(send(api, **{"user_ids": [ann.id]} | fields)))["field"] == field, fields
    assert await ann.notifications() == []


@pytest.mark.parametrize("size", [2000, pytest.param(10_000, marks=pytest.mark.system)])
async def test_a_broadcast_survives_a_kill_and_reaches_each_once(size, world, launch):
    api = world.api(node := launch(HUBBUB_TIMINGS="job_lease=2")).via(checked=False)
    rows = "".join(f'{{"type": "user", "id": "{n}", "username": "user{n}"}}\n' for n in range(size))
    assert (await api.admin.raw("POST", "/api/v1/admin/import", data=rows))[0] == 200
    sent = await send(api, user_ids=[f"ext:{n}" for n in range(size)])
    for share in (0.1, 0.4):
        async with asyncio.timeout(60):
            while node.db.notifications.count_documents({}) < size * share:
                await asyncio.sleep(0.005)  # `until` would look too seldom to catch it in the middle
        node.kill()
        assert node.db.notifications.count_documents({}) < size
        await asyncio.to_thread(node.start)
    await until(lambda: not node.db.jobs.find_one({"kind": "notification.broadcast"}), 120)
    assert (
        node.db.notifications.count_documents({"version": 1}) == len(node.db.notifications.distinct("user_id")) == size
    )
    assert node.db.notifications.count_documents({}) == size
    await api.admin.call("admin.notification.withdraw", broadcast_id=sent["broadcast_id"])
    assert await api.admin.acting(f"ext:{size - 1}").notifications() == []
    await until(lambda: not node.db.notifications.find_one(), 60)


async def test_each_app_has_its_own_credentials(world, launch, pushes):
    own = {name: value for name, value in pushes.variables.items() if name != "HUBBUB_FCM_CREDENTIALS"}
    own |= {"HUBBUB_APNS_TOPIC": "com.example.rider", "HUBBUB_APP_THE_DRIVER_APNS_TOPIC": apns.TOPIC}
    node = launch(**own, HUBBUB_APP_THE_DRIVER_FCM_CREDENTIALS=pushes.variables["HUBBUB_FCM_CREDENTIALS"])
    ann = await world.api(node).new_user()
    assert "FCM for the_driver" in node.output
    unreachable, phone, apple = (
        await android(ann),
        await android(ann, "d", app="The-Driver"),
        await iphone(ann, app="the_driver"),
    )
    assert (await ann.call("device.put", device_id="d", platform="android"))["app"] == "the_driver"
    error = await refusal(android(ann, app="courier"))
    assert error["field"] == "app" and "the_driver" in error["message"]
    await ann.notify()
    await pushes.expect(phone)
    assert (await pushes.expect(apple)).headers["apns-topic"] == apns.TOPIC and pushes.sent_to(unreachable) == []


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("HUBBUB_APP_DRIVER_APNS_TOPIC", "HUBBUB_APP_DRIVER_APNS_TOPIC also needs HUBBUB_APP_DRIVER_APNS_KEY"),
        ("HUBBUB_APP_DRIVER_FCM_CREDENTIAL", "Did you mean HUBBUB_APP_DRIVER_FCM_CREDENTIALS?"),
        ("HUBBUB_APP_DRIVER_FCM_CREDENTIALS", "HUBBUB_APP_DRIVER_FCM_CREDENTIALS is neither a key nor"),
    ],
)
async def test_an_apps_bad_setting_is_named(name, said, variables):
    assert said in await refused("serve", **variables, **{name: "com.example"})
