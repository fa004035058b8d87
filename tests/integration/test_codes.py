import asyncio
import contextlib
import email
import json
import re
from datetime import UTC, datetime

import pytest
from aiosmtpd.smtp import SMTP

from harness.push.keys import server_context, write_certificate
from harness.waiting import until
from tests.support.clients import code_of, refusal, unique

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


@contextlib.asynccontextmanager
async def relay(mailbox, **options):
    """Gives its host and port."""
    async with await asyncio.get_running_loop().create_server(lambda: SMTP(mailbox, **options), "127.0.0.1", 0) as smtp:
        yield f"127.0.0.1:{smtp.sockets[0].getsockname()[1]}"


async def test_an_address_is_verified_and_a_password_reset_by_email(world, launch):
    mailbox = Mailbox()
    async with relay(mailbox) as host:
        node = launch(HUBBUB_SMTP_URL=f"smtp://{host}", HUBBUB_SMTP_FROM="App <codes@example.com>")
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
    me, (found, shy, blocker) = (
        await api.new_user(),
        [await api.new_user(phone=f"+1415555013{n}", phone_verified=True) for n in range(3)],
    )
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


MISREAD = "bob(1)@example.com", "=?utf-8?q?eve=40example.org=2c_bob?=@example.com", '"bob"@example.com', "x:bob@a.org"


async def test_an_address_that_mail_would_misread_is_refused(api, ann):
    for address in (*MISREAD, "bob..b@example.com", "bob@-example.com"):
        for attempt in (
            registered(api, unique(), email=address),
            api.admin.to(ann, "admin.user.update", email=address),
        ):
            error = await refusal(attempt)
            assert (error["code"], error["field"]) == ("invalid", "email")
    for address in (f"o'{unique()}+x@example.com", f"{unique()}@office.local", f"{unique('é')}@bücher.example"):
        assert (await registered(api, unique(), email=address)).user["email"] == address


async def test_a_stored_address_that_mail_would_misread_signs_in_and_is_sent_nothing(world, launch):
    mailbox = Mailbox()
    async with relay(mailbox) as host:
        node = launch(HUBBUB_SMTP_URL=f"smtp://{host}", HUBBUB_SMTP_FROM="codes@example.com", HUBBUB_RATE_LIMITS="on")
        api = world.api(node)
        ann = await registered(api)
        for address in MISREAD:
            node.db.users.update_one({"_id": ann.id}, {"$set": {"email": address, "email_verified": True}})
            await api.call("auth.login", login=address, password=PASSWORD)
            await api.call("auth.reset.start", login=address)
            await until(lambda: not node.db.jobs.find_one({"kind": "code.send"}))
            assert mailbox == []
            assert await code_of(ann.call("auth.verification.start", channel="email")) == "invalid"

        def send_to(domain):
            return ann.call("auth.verification.start", channel="email", address=f"ann@{domain}", password=PASSWORD)

        for number in range(1, 6):
            await send_to("bücher.example")
            await mailbox.code(number)
        assert await code_of(send_to("xn--bcher-kva.example")) == "rate_limited"
        sent_to = {(*recipients, message["To"]) for recipients, message in mailbox}
        assert sent_to == {("ann@xn--bcher-kva.example",) * 2}


async def test_a_relays_own_certificate_does_for_mail_but_not_for_a_password(world, launch, tmp_path):
    write_certificate(tmp_path)
    mailbox, context = Mailbox(), server_context(tmp_path, "smtp")
    async with relay(mailbox, tls_context=context, require_starttls=True) as host:
        node = launch(HUBBUB_SMTP_URL=f"smtp://{host}", HUBBUB_SMTP_FROM="codes@example.com")
        ann = await registered(world.api(node), email="ann@example.com")
        await ann.call("auth.verification.start", channel="email")
        await ann.call("auth.verification.confirm", channel="email", code=await mailbox.code(1))
        node.stop()

        node = launch(HUBBUB_SMTP_URL=f"smtp://app:secret@{host}", HUBBUB_SMTP_FROM="codes@example.com")
        await world.api(node).call("auth.reset.start", login="ann")
        await until(lambda: "SSLCertVerificationError" in node.output)
        assert len(mailbox) == 1


async def test_an_unverified_number_finds_nobody(api, ann):
    impostor = await registered(api, unique(), phone="+14155550141")
    assert (await ann.call("contact.find", phones=["+14155550141"]))["contacts"] == []
    await api.admin.to(impostor, "admin.user.update", phone_verified=True)
    assert len((await ann.call("contact.find", phones=["+14155550141"]))["contacts"]) == 1


@pytest.mark.parametrize(("field", "pattern"), [("phone", "+1415555015{}"), ("email", "proved{}@example.com")])
async def test_an_unverified_address_bars_nobody_for_whom_the_app_vouches(api, ann, field, pattern):
    async def by_change(proof):
        await api.admin.to(ann, "admin.user.update", **proof)

    async def by_creation(proof):
        await api.new_user(**proof)

    async def by_import(proof):
        row = json.dumps({"type": "user", "id": unique(), **proof})
        assert (await api.admin.raw("POST", "/api/v1/admin/import", data=row))[1]["errors"] == []

    for number, prove in enumerate((by_change, by_creation, by_import)):
        address = pattern.format(number)
        impostor, proof = (
            await registered(api, unique(), **{field: address}),
            {field: address, f"{field}_verified": True},
        )
        await prove(proof)
        assert (await impostor.call("user.get", user_id="me"))[field] is None
        (owner,) = (await api.admin.call("admin.user.list", login=address))["users"]
        assert owner["user"][f"{field}_verified"]
        assert await code_of(api.new_user(**proof)) == "conflict"
    assert (await refusal(api.new_user(**{f"{field}_verified": True})))["field"] == f"{field}_verified"


async def test_an_impostors_codes_do_not_keep_the_owner_from_proving_an_address(world, launch):
    mailbox = Mailbox()
    async with relay(mailbox) as host:
        smtp = {"HUBBUB_SMTP_URL": f"smtp://{host}", "HUBBUB_SMTP_FROM": "hubbub@example.com"}
        api = world.api(launch(HUBBUB_RATE_LIMITS="on", **smtp))
        impostor, owner = await registered(api, "eve", email="ann@example.com"), await registered(api)
        for number in range(1, 6):
            await impostor.call("auth.verification.start", channel="email")
            await mailbox.code(number)
        await owner.call("auth.verification.start", channel="email", address="ann@example.com", password=PASSWORD)
        await owner.call("auth.verification.confirm", channel="email", code=await mailbox.code(6))
    assert (await impostor.call("user.get", user_id="me"))["email"] is None
