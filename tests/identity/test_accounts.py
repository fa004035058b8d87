import asyncio
from datetime import UTC, date, datetime, timedelta

import pytest

from domain.identity.users import age_on
from harness.waiting import until
from tests.support.clients import RefusedError, code_of, refusal, unique

PASSWORD = "correct horse"


async def register(api, **fields):
    return api.signed_in(await api.call("auth.register", **{"username": unique(), "password": PASSWORD, **fields}))


async def log_in(user, password=PASSWORD, **fields):
    return user.signed_in(await user.call("auth.login", login=user.user["username"], password=password, **fields))


async def test_every_spelling_reaches_the_same_account(api):
    alice = await register(api, username="Alice ", phone="+1 (415) 555-0132", email="ALICE@Example.com")
    assert (alice.user["username"], alice.user["display_name"]) == ("alice", "Alice")
    assert (alice.user["phone"], alice.user["email"]) == ("+14155550132", "alice@example.com")
    for login, region in [
        ("ALICE", None),
        ("001 415 555 0132", None),
        ("415-555-0132", "US"),
        ("alice@EXAMPLE.com ", None),
    ]:
        assert (await api.call("auth.login", login=login, password=PASSWORD, region=region))["user"][
            "user_id"
        ] == alice.id
    for field, value in [("username", " aLiCe"), ("phone", "0014155550132"), ("email", "Alice@example.COM")]:
        error = await refusal(register(api, **{field: value}))
        assert (error["code"], error["field"]) == ("conflict", field)
    assert "region" in (await refusal(api.call("auth.login", login="4155550132", password=PASSWORD)))["message"]


async def test_a_phone_alone_gets_a_username_that_does_not_reveal_it(api, bob):
    user = await register(api, username="", phone="0044 20 7946 0958", email="")
    public = await bob.call("user.get", user_id=user.id)
    assert public["username"].startswith("user_")
    assert "7946" not in str(public) and "phone" not in public and "email" not in public


async def test_registration_needs_a_name_and_a_long_enough_password(api):
    assert (await refusal(register(api, username=None)))["field"] == "username"
    assert (await refusal(register(api, password="short")))["field"] == "password"


async def test_a_race_for_a_username_has_one_winner(api):
    name = unique()
    outcomes = await asyncio.gather(*(register(api, username=name) for _ in range(6)), return_exceptions=True)
    assert sorted(getattr(outcome, "code", "won") for outcome in outcomes) == ["conflict"] * 5 + ["won"]


async def test_a_wrong_password_and_an_unknown_account_look_the_same(api, ann):
    user = await register(api)
    unknown = await refusal(api.call("auth.login", login=unique(), password=PASSWORD))
    assert unknown["code"] == "unauthenticated"
    assert await refusal(log_in(user, "wrong password")) == unknown
    assert await refusal(log_in(ann, "")) == unknown  # made by an admin, with no password


async def test_a_password_is_the_same_however_its_accents_are_composed(api):
    user = await register(api, password="cafe\u0301 au lait")
    assert (await log_in(user, "café au lait")).id == user.id


async def test_only_hashes_are_stored(api, server):
    user = await register(api)
    assert server.db.users.find_one({"_id": user.id})["password_hash"].startswith("$argon2id$")
    everything = str([list(server.db[name].find()) for name in ("users", "logins", "profiles", "idempotency_keys")])
    assert user.token not in everything and PASSWORD not in everything


async def test_logins_are_listed_and_revoked_one_by_one(api, bob):
    laptop = await register(api, device_name="Laptop")
    phone = await log_in(laptop, device_name="Phone")
    laptop_socket, phone_socket = await laptop.connect(), await phone.connect()
    logins = await laptop.pages("auth.login.list", "logins", limit=1)
    assert [(login["device_name"], login["current"]) for login in logins] == [("Phone", False), ("Laptop", True)]
    assert await code_of(bob.call("auth.login.revoke", login_id=logins[0]["login_id"])) == "not_found"

    await laptop.call("auth.login.revoke", login_id=logins[0]["login_id"])
    assert await code_of(phone.call("chat.list")) == "unauthenticated"
    await laptop_socket.marker(bob)
    await until(lambda: phone_socket.closed)
    assert phone_socket.told_to_leave and not phone_socket.received("chat.entry")
    assert await code_of(phone.connect()) == "unauthenticated"


async def test_logging_out_on_a_socket_is_acknowledged_before_it_closes(ann):
    socket = await ann.connect()
    assert await socket.call("auth.logout") == {}
    await until(lambda: socket.closed)
    assert await code_of(ann.call("chat.list")) == "unauthenticated"


async def test_logging_out_everywhere_spares_no_login_but_allows_a_new_one(api):
    first = await register(api)
    second = await log_in(first)
    socket = await second.connect()
    await first.call("auth.logout", everywhere=True)
    assert [await code_of(user.call("chat.list")) for user in (first, second)] == ["unauthenticated"] * 2
    await until(lambda: socket.closed)
    assert (await (await log_in(first)).call("chat.list"))["chats"] == []


async def test_changing_the_password_ends_the_other_logins(api):
    user = await register(api)
    other = await log_in(user)
    error = await refusal(user.call("auth.password.change", current_password="not this", new_password="a new one!"))
    assert (error["code"], error["field"]) == ("forbidden", "current_password")
    await user.call("auth.password.change", current_password=PASSWORD, new_password="a new one!")
    assert await code_of(other.call("chat.list")) == "unauthenticated"
    assert await code_of(log_in(user)) == "unauthenticated"
    assert len((await user.call("auth.login.list"))["logins"]) == 1
    assert (await log_in(user, "a new one!")).id == user.id


async def test_no_login_made_with_the_old_password_survives_its_change(api):
    user = await register(api)
    change = user.call("auth.password.change", current_password=PASSWORD, new_password="a new one!")
    _, *attempts = await asyncio.gather(change, *(log_in(user) for _ in range(12)), return_exceptions=True)
    made = [attempt for attempt in attempts if not isinstance(attempt, RefusedError)]
    assert {await code_of(login.call("chat.list")) for login in made} == {"unauthenticated"}


async def test_a_login_expires_after_30_idle_days_and_use_renews_it(api, server):
    idle, used = await register(api), await register(api)
    now = datetime.now(UTC)
    for user, expires_at in ((idle, now), (used, now + timedelta(days=1))):
        stamps = {"last_used_at": expires_at - timedelta(days=30), "expires_at": expires_at}
        server.db.logins.update_one({"user_id": user.id}, {"$set": stamps})
    assert await code_of(idle.call("chat.list")) == "unauthenticated"
    (login,) = (await used.call("auth.login.list"))["logins"]
    assert datetime.fromisoformat(login["expires_at"]) > now + timedelta(days=29)


async def test_profile_changes_are_cleaned_and_private_fields_stay_private(api, ann, bob):
    own = await ann.call(
        "user.update", display_name="  Ann \n Lee ", bio="one\r\ntwo ", city="$city", birth_date="1990-02-28"
    )
    assert (own["display_name"], own["bio"], own["city"], own["birth_date"]) == (
        "Ann Lee",
        "one\ntwo",
        "$city",
        "1990-02-28",
    )
    public = await api.call("user.get", user_id=ann.id)
    assert public["age"] == age_on(datetime.now(UTC).date(), date(1990, 2, 28)) and "birth_date" not in public
    assert (await ann.call("user.update", bio=None))["bio"] is None
    assert (await refusal(ann.call("user.update", is_verified=True)))["field"] == "is_verified"
    assert (await refusal(ann.call("user.update", birth_date="2999-01-01")))["field"] == "birth_date"
    assert await code_of(ann.call("user.update", username=bob.user["username"].upper())) == "conflict"
    assert await code_of(api.call("user.get", user_id="me")) == "unauthenticated"
    assert await code_of(api.call("user.get", user_id="nobody")) == "not_found"


@pytest.mark.parametrize(("today", "age"), [(date(2026, 2, 28), 25), (date(2026, 3, 1), 26)])
def test_age_turns_on_the_birthday(today, age):
    assert age_on(today, date(2000, 2, 29)) == age


async def test_limits_count_characters_as_people_see_them(ann):
    family = "👨‍👩‍👧‍👦"
    assert (await ann.call("user.update", bio=family * 150))["bio"] == family * 150
    assert (await refusal(ann.call("user.update", bio=family * 151)))["field"] == "bio"
    assert "bytes" in (await refusal(ann.call("user.update", bio="e" + "\u0301" * 5000)))["message"]


async def test_a_friends_only_profile_shows_strangers_only_its_username(ann, bob):
    hidden_name = unique("Hidden")
    await ann.call("user.update", display_name=hidden_name, bio="secret", visibility="friends-only")
    seen = await bob.call("user.get", user_id=ann.id)
    assert (seen["display_name"], seen["bio"], seen["is_private"]) == (ann.user["username"], None, True)
    assert (await bob.call("user.search", query=hidden_name))["users"] == []


async def test_an_old_name_does_not_linger_in_messages(ann, bob):
    chat, socket = await ann.private(bob), await ann.connect()
    await socket.send(chat)
    username = unique()
    await ann.call("user.update", display_name="Annette", username=username)
    assert (await socket.send(chat))["sender"]["display_name"] == "Annette"
    assert {message["sender"]["display_name"] for message in await bob.history(chat)} == {"Annette"}
    assert (await bob.call("user.lookup", username=f"@{username.upper()} "))["user_id"] == ann.id


async def test_people_are_found_by_name_prefix_in_any_script(api, ann):
    tag = unique("t")
    names = ["ИВАН Петров", "José Ñúñez", "山田太郎", "Jo.*"]
    ivan, jose, taro, jo = [await api.new_user(display_name=f"{name} {tag}") for name in names]
    expected = {"иван": [ivan], "ПЕТ": [ivan], "jose nun": [jose], "太郎": [taro], "jo.*": [jose, jo], "etrov": []}
    for query, users in expected.items():
        found = await ann.pages("user.search", "users", query=f"{query} {tag}", limit=1)
        assert [user["user_id"] for user in found] == [user.id for user in users]


@pytest.mark.parametrize(("typed", "shown"), [("\u200b", None), ("\u202e\x07", None), ("A\u202enn\t👩‍🚀", "Ann 👩‍🚀")])
async def test_a_display_name_is_visible_and_reads_forwards(ann, typed, shown):
    assert (await ann.call("user.update", display_name=typed))["display_name"] == (shown or ann.user["username"])


async def test_logins_without_a_device_do_not_push_out_one_that_has(api, ann):
    idle = api.signed_in(await api.admin.to(ann, "admin.user.login"))
    await ann.call("device.put", device_id="phone", platform="android", fcm_token=unique())
    for _ in range(101):
        newest = api.signed_in(await api.admin.to(ann, "admin.user.login"))
    assert [device["device_id"] for device in (await newest.call("device.list"))["devices"]] == ["phone"]
    assert len(await ann.pages("auth.login.list", "logins", limit=50)) == 100
    assert await code_of(idle.call("chat.list")) == "unauthenticated"
