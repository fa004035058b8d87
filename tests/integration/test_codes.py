import asyncio
import email
import re
from datetime import UTC, datetime

from aiosmtpd.smtp import SMTP

from tests.support.clients import code_of, refusal
from tests.support.waiting import until

PASSWORD = "correct horse"


async def registered(api, username="ann", **fields):
    return api.signed_in(await api.call("auth.register", username=username, password=PASSWORD, **fields))


class Mailbox(list):
    async def handle_DATA(self, server, session, envelope):  # noqa: N802 (aiosmtpd's name)
        self.append((envelope.rcpt_tos, email.message_from_bytes(envelope.content)))
        return "250 OK"

    async def code(self, number):
        await until(lambda: len(self) >= number)
        return re.search(r"\d{6}", self[number - 1][1].get_payload())[0]


async def test_an_address_is_verified_and_a_password_reset_by_email(world, launch):
    mailbox = Mailbox()
    async with await asyncio.get_running_loop().create_server(lambda: SMTP(mailbox), "127.0.0.1", 0) as smtp:
        node = launch(
            HUBBUB_SMTP_URL=f"smtp://127.0.0.1:{smtp.sockets[0].getsockname()[1]}",
            HUBBUB_SMTP_FROM="App <codes@example.com>",
        )
        api = world.api(node)
        ann = await registered(api, email="Ann@Example.com")
        for login in ("ann", "nobody"):  # the first is not verified
            assert await api.call("auth.reset.start", login=login) == {}
        assert await code_of(ann.call("auth.verification.start", channel="phone")) == "forbidden"
        await ann.call("auth.verification.start", channel="email")
        code = await mailbox.code(1)
        assert mailbox[0][0] == ["ann@example.com"] and "confirm" in mailbox[0][1].get_payload()
        assert (
            await code_of(api.call("auth.reset.confirm", login="ann", code=code, new_password="battery staple"))
            == "invalid"
        )
        await ann.call("auth.verification.confirm", channel="email", code=f" {code[:3]} {code[3:]}")
        assert (await ann.call("user.get", user_id="me"))["email_verified"]

        socket = await ann.connect()
        await api.call("auth.reset.start", login="ANN@example.com")
        reset = {"login": "ann", "code": await mailbox.code(2), "new_password": "battery staple"}
        await api.call("auth.reset.confirm", **reset)
        await until(lambda: socket.closed)
        assert await code_of(api.call("auth.reset.confirm", **reset)) == "invalid"
        assert await code_of(api.call("auth.login", login="ann", password=PASSWORD)) == "unauthenticated"
        assert await api.call("auth.login", login="ann", password="battery staple")


async def test_a_code_is_short_lived_and_limited(world, launch, backend):
    node = launch(**backend.settings("HUBBUB_CODE_URL", HUBBUB_RATE_LIMITS="on"))
    api = world.api(node)
    squatter, ann = await registered(api, "squatter", phone="+14155550132"), await registered(api)
    request = {"channel": "phone", "address": "(415) 555-0132", "region": "us"}
    assert (await refusal(ann.call("auth.verification.start", **request)))["field"] == "password"

    async def new_code(number):
        await ann.call("auth.verification.start", **request, password=PASSWORD)
        return (await backend.expect("code.verification", number))["code"]

    def confirm(code):
        return ann.call("auth.verification.confirm", channel="phone", code=code)

    guessed = await new_code(1)
    assert await asyncio.gather(*(code_of(confirm("x")) for _ in range(5))) == ["invalid"] * 5
    assert await code_of(confirm(guessed)) == "invalid"
    expired = await new_code(2)
    node.db.codes.update_many({}, {"$set": {"expires_at": datetime.now(UTC)}})
    assert await code_of(confirm(expired)) == "invalid"
    assert (await squatter.call("contact.find", phones=["+14155550132"]))["contacts"] == []  # it could be verified
    assert await confirm(await new_code(3)) == {"channel": "phone", "address": "+14155550132"}
    assert (await squatter.call("user.get", user_id="me"))["phone"] is None
    assert (await squatter.call("contact.find", phones=["+14155550132"]))["contacts"][0]["user"]["user_id"] == ann.id
    await new_code(4), await new_code(5)
    assert await code_of(new_code(6)) == "rate_limited"


async def test_contacts_are_found_in_any_spelling_unless_they_opt_out(world, launch):
    api = world.api(launch(HUBBUB_RATE_LIMITS="on"))
    me, (found, shy, blocker) = await api.new_user(), [await api.new_user(phone=f"+1415555013{n}") for n in range(3)]
    await shy.call("user.update", findable_by_phone=False)
    await blocker.to(me, "user.block")
    spellings = ["415-555-0130", "001 415 555 0130"]
    reply = await me.call(
        "contact.find", phones=[*spellings, "+14155550131", "+14155550132", "+14155550199", "Mum"], region="US"
    )
    assert [(each["phone"], each["user"]["user_id"]) for each in reply["contacts"]] == [
        (each, found.id) for each in spellings
    ]
    assert reply["unreadable"] == ["Mum"]
    for _ in range(19):
        await me.call("contact.find", phones=[])
    assert await code_of(me.call("contact.find", phones=[])) == "rate_limited"
