import asyncio
import base64
import secrets

import pytest

from harness.push.keys import b64, new_p256, point, unb64
from harness.waiting import until
from tests.support.clients import RefusedError, refusal, unique
from tests.support.devices import android, iphone

KEYS = {"p256dh": b64(point(new_p256())), "auth": b64(bytes(range(240, 256)))}


async def devices(user):
    return {device["device_id"]: device for device in (await user.call("device.list"))["devices"]}


async def test_a_token_belongs_to_one_account_at_a_time(ann, bob, pushes):
    token = await iphone(ann, "phone", voip_token="ab" * 32)
    await bob.call("device.put", device_id="mine", platform="ios", apns_token=token)
    assert await devices(ann) == {} and list(await devices(bob)) == ["mine"]
    await ann.notify()
    await bob.notify()
    await pushes.expect(token)
    assert [push.data["user_id"] for push in pushes.sent_to(token)] == [bob.id]


async def test_accounts_that_race_for_a_token_leave_one_owner(server, api):
    users, token = await api.new_users(8), unique()
    await asyncio.gather(
        *(user.call("device.put", device_id="d", platform="android", fcm_token=token) for user in users)
    )
    assert server.db.user_devices.count_documents({"tokens.value": token}) == 1


async def test_tokens_may_come_one_at_a_time_and_in_any_spelling(server, bob):
    token = secrets.token_hex(32)
    printed = "<" + " ".join(token[at : at + 8].upper() for at in range(0, 64, 8)) + ">\n"
    await bob.call("device.put", device_id="a b/é", platform="ios", apns_token=printed, apns_environment="development")
    device = await bob.call("device.put", device_id="a b/é", platform="ios", voip_token="cd" * 40, fcm_token="")
    assert device["tokens"] == {"apns_token": "active", "voip_token": "active"}
    assert (device["apns_environment"], device["push_provider"]) == ("sandbox", "apns")
    assert server.db.user_devices.count_documents({"tokens.value": token}) == 1
    device = await bob.call("device.put", device_id="a b/é", platform="ios", voip_token=None)
    assert device["tokens"] == {"apns_token": "active"}
    await bob.call("device.delete", device_id="a b/é")
    assert await devices(bob) == {}


@pytest.mark.parametrize("ending", ["logout", "everywhere", "revoke", "password", "expiry"])
async def test_nothing_is_pushed_to_a_device_whose_login_has_ended(server, api, pushes, ending):
    account = {"username": unique(), "password": "correct horse"}
    lost = api.signed_in(signed_up := await api.call("auth.register", **account))

    async def log_in(password="correct horse"):
        return api.signed_in(await api.call("auth.login", login=account["username"], password=password))

    token, owner = await android(lost), await log_in()
    if ending == "logout":
        await lost.call("auth.logout")
    elif ending == "everywhere":
        await owner.call("auth.logout", everywhere=True)
        owner = await log_in()
    elif ending == "revoke":
        await owner.call("auth.login.revoke", login_id=signed_up["login_id"])
    elif ending == "password":
        await owner.call("auth.password.change", current_password="correct horse", new_password="battery staple")
    else:
        server.db.logins.update_one({"_id": signed_up["login_id"]}, [{"$set": {"expires_at": "$$NOW"}}])
    marker = await android(owner, "kept")
    await owner.notify()
    await pushes.expect(marker)
    assert pushes.sent_to(token) == [] and server.db.user_devices.distinct("device_id", {"user_id": owner.id}) == [
        "kept"
    ]


async def test_the_oldest_device_gives_way(bob):
    for number in range(21):
        await android(bob, str(number))
    assert list(await devices(bob)) == [str(number) for number in range(20, 0, -1)]


@pytest.mark.parametrize(
    "fields",
    [
        {"apns_token": "../../x"},
        {"voip_token": "abc"},
        {"fcm_token": "two words"},
        {"fcm_token": {"$ne": None}},
        {"platform": "windows"},
        {"web_push": {"endpoint": "https://fcm.googleapis.com/x", "keys": KEYS | {"auth": "short"}}},
        {"web_push": {"endpoint": "https://fcm.googleapis.com/x", "keys": KEYS | {"p256dh": b64(b"\4" + bytes(64))}}},
        {"web_push": {"endpoint": "https://fcm.googleapis.com/x", "keys": KEYS | {"p256dh": "é"}}},
        {"web_push": {"endpoint": "https://127.0.0.1/x", "keys": KEYS}},
    ],
)
async def test_a_wrong_registration_names_its_field(bob, fields):
    error = await refusal(bob.call("device.put", device_id="d", **{"platform": "ios", **fields}))
    assert (error["code"], error["field"]) == ("invalid", *fields) and await devices(bob) == {}


async def test_web_push_keys_may_be_in_standard_base64(server, bob):
    standard = {name: base64.b64encode(unb64(value)).decode() for name, value in KEYS.items()}
    subscription = {"endpoint": f" HTTPS://Web.Push.Apple.com:443/{bob.id}", "keys": standard}
    await bob.call("device.put", device_id="d", platform="web", web_push=subscription)
    (token,) = server.db.user_devices.find_one({"user_id": bob.id})["tokens"]
    assert token["value"] == f"https://web.push.apple.com/{bob.id}" and KEYS.items() <= token.items()
    await bob.call("device.delete", device_id="d")


@pytest.mark.parametrize("ending", ["erasure", "logout", "ban"])
async def test_a_registration_that_races_with_the_end_of_its_login_leaves_nothing(server, api, other_node, ending):
    bob = api.signed_in(await api.call("auth.register", username=unique(), password="correct horse"))
    elsewhere = bob.via(other_node)  # which takes a moment to hear of it

    async def keep_registering():
        with pytest.raises(RefusedError, match="unauthenticated"):
            while True:
                await android(elsewhere, "phone")

    racing = asyncio.create_task(keep_registering())
    await until(lambda: devices(bob))
    if ending == "erasure":
        await bob.call("user.delete", password="correct horse")
    elif ending == "logout":
        await bob.call("auth.logout")
    else:
        await api.admin.call("moderation.standing.put", user_id=bob.id, standing="banned")
    await racing
    assert server.db.user_devices.count_documents({"user_id": bob.id}) == 0
