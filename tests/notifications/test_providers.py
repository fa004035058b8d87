"""Each provider against its local service, reply by reply."""

import asyncio
import email.utils
import secrets
import socket
import ssl
import time
from datetime import UTC, datetime, timedelta

import aiohttp
import pytest
from cryptography.hazmat.primitives.asymmetric import ec

from domain.notifications.push import Push
from domain.notifications.subscriptions import PushServices
from domain.notifications.texts import Wording
from gateway import http_client
from gateway.push import apns, web_push
from gateway.push.fcm import Fcm
from gateway.push.google_auth import service_account
from harness.push import keys
from harness.push.apns import KEY_ID, TEAM_ID, TOPIC, apns_error
from harness.push.fcm import fcm_error
from harness.push.ledger import Reply
from harness.push.web import decrypt
from harness.waiting import until
from storage.errors import StartupError
from storage.notifications.devices import Device, Token

NOW = datetime.now(UTC)


class Sender:
    def __init__(self, provider, services, kind):
        self.provider, self._services, self._kind = provider, services, kind

    def new_token(self):
        if self._kind != "web_push":
            return Token(self._kind, "", secrets.token_hex(32), NOW)
        subscription = self._services.web.subscribe(self.provider.public_key)
        return Token("web_push", "", subscription["endpoint"], NOW, **subscription["keys"])

    async def send(self, *replies, text="hi"):
        """The outcome, and the requests that it took."""
        token = self.new_token()
        self._services.script(token.value, *replies)
        push = Push("alert", {"entity_id": "1"}, Wording("custom", (text,)), 1, "key", NOW + timedelta(days=1))
        outcome = await self.provider.send(push, Device("", "u", "d", "l", "android", NOW, NOW), token)
        return outcome, self._services.sent_to(token.value)


@pytest.fixture
async def trusted(pushes, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", pushes.variables["SSL_CERT_FILE"])
    # aiohttp reads the variable once, when it is imported.
    monkeypatch.setattr(aiohttp.connector, "_SSL_CONTEXT_VERIFIED", ssl.create_default_context())
    yield pushes.variables
    # A connection that was given up on says its TLS farewell at leisure, and this loop ends now.
    for transport in list(asyncio.get_running_loop()._transports.values()):
        transport.abort()
    await asyncio.sleep(0)


@pytest.fixture
async def google(pushes, trusted):
    provider = Fcm(
        service_account(trusted["HUBBUB_FCM_CREDENTIALS"], "HUBBUB_FCM_CREDENTIALS"),
        trusted["HUBBUB_FCM_URL"],
        http_client.HttpClient(),
    )
    yield Sender(provider, pushes, "fcm_token")
    await provider.close()


def apple_with(url, key):
    return apns.Apns({"production": apns.ApnsService(url, keys.pem(key), KEY_ID)}, TEAM_ID, TOPIC)


@pytest.fixture
async def apple(pushes, trusted):
    provider = apple_with(trusted["HUBBUB_APNS_URL"], pushes.apns_key)
    yield Sender(provider, pushes, "apns_token")
    await provider.close()


@pytest.fixture
async def web(pushes, trusted):
    provider = web_push.WebPush(keys.new_p256(), "mailto:a@example.com", PushServices([pushes.web.origin]))
    yield Sender(provider, pushes, "web_push")
    await provider.close()


def summary(outcome):
    return " ".join(
        [outcome.result]
        + [f"{outcome.wait_seconds:g}"] * bool(outcome.wait_seconds)
        + ["pause"] * outcome.pause_device
        + ["alarm"] * outcome.alarm
    )


@pytest.mark.parametrize(
    ("reply", "wanted"),
    [
        (Reply(200), "sent"),
        (Reply(200, b"<html>Sign in to this network\xff"), "retry 10 alarm"),
        (Reply(200, {"error": {"code": 500}}), "retry 10 alarm"),
        (fcm_error(400, "INVALID_ARGUMENT", "Message is too big"), "failed alarm"),
        (fcm_error(400, "INVALID_ARGUMENT", field="message.data[0].value"), "failed alarm"),
        (fcm_error(400, "INVALID_ARGUMENT", field="message.token"), "dead"),
        (fcm_error(400, "INVALID_ARGUMENT", "The registration token is not a valid FCM registration token"), "dead"),
        (fcm_error(401, "THIRD_PARTY_AUTH_ERROR"), "failed alarm"),
        (fcm_error(401, "APNS_AUTH_ERROR"), "failed alarm"),
        (fcm_error(403, "SENDER_ID_MISMATCH"), "failed alarm"),
        (fcm_error(403), "failed alarm"),
        (fcm_error(404), "failed alarm"),
        (Reply(404, b"<html>\xff"), "failed alarm"),
        (fcm_error(404, "UNREGISTERED"), "dead"),
        (fcm_error(429, "QUOTA_EXCEEDED"), "retry 60 pause"),
        (fcm_error(429, "QUOTA_EXCEEDED", Retry_After="30"), "retry 30 pause"),
        (fcm_error(500, "INTERNAL"), "retry 10 pause"),
        (fcm_error(503, "UNAVAILABLE", Retry_After="1"), "retry 10 pause"),
        (fcm_error(503, "UNAVAILABLE", Retry_After="300"), "retry 300 pause"),
        (fcm_error(500, "UNSPECIFIED_ERROR"), "retry 10 pause"),
        (fcm_error(400, "SOMETHING_NEW"), "failed alarm"),
        (Reply(502, b"Bad gateway"), "retry 10 pause"),
        (Reply("close"), "retry 10"),
    ],
)
async def test_fcm_replies(google, reply, wanted):
    outcome, requests = await google.send(reply)
    assert (summary(outcome), len(requests)) == (wanted, 1)


async def test_an_access_token_is_shared_and_renewed_once_when_rejected(google, pushes):
    before = pushes.fcm.grants
    for round in (1, 2):
        sent = await asyncio.gather(*(google.send() for _ in range(20)))
        assert {outcome.result for outcome, _ in sent} == {"sent"} and pushes.fcm.grants == before + round
        pushes.fcm.access_tokens.pop(sent[0][1][0].headers["authorization"].split()[1]) if round == 1 else None
    outcome, requests = await google.send(fcm_error(401), fcm_error(401))
    assert (summary(outcome), len(requests)) == ("failed alarm", 2)


async def test_an_access_token_is_renewed_before_it_expires(google, pushes, monkeypatch):
    await google.send()
    before, later = pushes.fcm.grants, time.time() + 3599 - 200
    monkeypatch.setattr("gateway.push.google_auth.clock", type("Later", (), {"seconds": lambda: later}))
    outcome, _ = await google.send()  # signed with a clock that is far ahead, which Google refuses
    assert summary(outcome) == "retry 10 alarm" and "invalid_grant" in outcome.reason and pushes.fcm.grants == before


@pytest.mark.parametrize(
    ("status", "body", "wanted"),
    [
        (503, b'{"error": "temporarily_unavailable"}', "retry 10"),
        (200, b"<html>Sign in to this network\xff", "retry 10"),
        (400, b'{"error": "invalid_grant"}', "retry 10 alarm"),
    ],
)
async def test_a_failed_renewal_is_tried_once_and_shared(google, monkeypatch, status, body, wanted):
    urls = []

    async def post(self, url, *rest):
        urls.append(url)
        return http_client.Reply(status, body, None)

    monkeypatch.setattr(http_client.HttpClient, "post", post)
    sent = await asyncio.gather(*(google.send() for _ in range(5)))
    assert {summary(outcome) for outcome, _ in sent} == {wanted} and len(urls) == 1


def test_a_key_file_that_is_not_utf_8_is_refused(tmp_path):
    (tmp_path / "account.json").write_text("{}", encoding="utf-16")
    with pytest.raises(StartupError, match="HUBBUB_FCM_CREDENTIALS names is not text in UTF-8"):
        service_account(str(tmp_path / "account.json"), "HUBBUB_FCM_CREDENTIALS")


_OUR_FAULTS = "BadCollapseId BadExpirationDate BadMessageId BadPriority DuplicateHeaders InvalidPushType"
_CREDENTIALS = "BadCertificate BadCertificateEnvironment BadEnvironmentKeyIdInToken Forbidden InvalidProviderToken"


@pytest.mark.parametrize(
    ("status", "reasons", "wanted"),
    [
        (410, "Unregistered ExpiredToken", "dead"),
        (400, "BadDeviceToken DeviceTokenNotForTopic", "refused"),
        (400, f"{_OUR_FAULTS} MissingDeviceToken PayloadEmpty", "failed alarm"),
        (404, "BadPath", "failed alarm"),
        (405, "MethodNotAllowed", "failed alarm"),
        (413, "PayloadTooLarge", "failed alarm"),
        (400, "BadTopic MissingTopic TopicDisallowed", "failed alarm"),
        (403, f"{_CREDENTIALS} MissingProviderToken", "failed alarm"),
        (429, "TooManyRequests", "retry 60 pause"),
        (429, "TooManyProviderTokenUpdates", "retry 60 alarm"),
        (500, "InternalServerError", "retry 900"),
        (503, "ServiceUnavailable Shutdown", "retry 900"),
    ],
)
async def test_apns_replies(apple, status, reasons, wanted):
    connections = set()
    for reason in [*reasons.split()] * 2:
        outcome, (request,) = await apple.send(apns_error(status, reason))
        assert (summary(outcome), outcome.reason) == (wanted, f"{status} {reason}")
        connections.add(request.connection)
    assert len(connections) == 1


@pytest.mark.parametrize(
    ("reply", "if_repeated"),
    [
        (apns_error(403, "ExpiredProviderToken"), "failed alarm"),
        (apns_error(403, "UnrelatedKeyIdInToken"), "failed alarm"),
        (apns_error(400, "IdleTimeout"), "retry"),
    ],
)
async def test_some_apns_replies_get_one_retry_with_a_new_connection_and_token(apple, reply, if_repeated):
    await apple.send()
    beside = asyncio.create_task(apple.send(Reply(200, delay=0.3)))
    await asyncio.sleep(0)
    outcome, (first, second) = await apple.send(reply)
    assert outcome.result == "sent" and first.connection is not second.connection
    assert first.headers["authorization"] != second.headers["authorization"]
    assert (await beside)[0].result == "sent"
    outcome, requests = await apple.send(reply, reply)
    assert (summary(outcome), len(requests)) == (if_repeated, 2)


@pytest.mark.parametrize(
    ("reply", "wanted", "reason"),
    [
        (Reply("reset"), "retry", "no reply: stream reset"),
        (Reply("close"), "retry", "no reply: connection lost"),
        (Reply("goaway", {"reason": "Shutdown"}), "retry", "no reply: GOAWAY Shutdown"),
        (Reply(500), "retry 900", "500"),
        (Reply(200, "<html>"), "retry alarm", "200 with a body that the provider does not send"),
        (Reply(410, "not an object"), "failed alarm", "410"),
    ],
)
async def test_a_broken_apns_reply_neither_hangs_nor_resends(apple, reply, wanted, reason):
    outcome, requests = await apple.send(reply)
    assert (summary(outcome), outcome.reason, len(requests)) == (wanted, reason, 1)
    assert (await apple.send())[0].result == "sent"


async def test_after_a_goaway_accepted_streams_are_awaited_and_the_rest_go_by_a_new_connection(apple, pushes):
    _, (first,) = await apple.send()
    before = len(pushes.everything())
    accepted = asyncio.gather(
        apple.send(Reply(200, delay=1)), apple.send(apns_error(410, "Unregistered")._replace(delay=1))
    )
    await until(lambda: len(pushes.everything()) >= before + 2)
    outcome, requests = await apple.send(Reply("drain", {"reason": "Shutdown"}))
    assert [(outcome.result, len(requests)) for outcome, requests in await accepted] == [("sent", 1), ("dead", 1)]
    assert outcome.result == "sent" and [request.connection is first.connection for request in requests] == [
        True,
        False,
    ]
    await until(first.connection.is_closed)


async def test_an_apns_timeout_spares_the_sends_beside_it_unless_the_connection_is_silent(apple, monkeypatch):
    _, (first,) = await apple.send()
    monkeypatch.setattr(apns, "REQUEST_SECONDS", 1)
    late = asyncio.create_task(apple.send(Reply(200, delay=1.2)))
    await asyncio.sleep(0)
    monkeypatch.setattr(apns, "REQUEST_SECONDS", 15)
    for outcome, (request,) in await asyncio.gather(apple.send(), apple.send(Reply(200, delay=1.5))):
        assert outcome.result == "sent" and request.connection is first.connection
    assert (await late)[0].reason == "no reply: TimeoutError"
    monkeypatch.setattr(apns, "REQUEST_SECONDS", 1)
    assert (await apple.send(Reply("hang")))[0].result == "retry"
    assert (await apple.send())[1][0].connection is not first.connection


async def test_one_apns_connection_takes_bursts_of_large_pushes_and_many_errors(apple):
    error, connections = apns_error(400, "BadDeviceToken", padding="x" * 200), set()
    for _ in range(3):
        for outcome, (request,) in await asyncio.gather(*(apple.send(error, text="é" * 900) for _ in range(200))):
            assert outcome.result == "refused"
            connections.add(request.connection)
    assert len(connections) == 1


async def test_apns_checks_the_key_and_the_server_checks_the_certificate(pushes, trusted, monkeypatch):
    for key, reason in (
        (keys.new_p256(), "403 InvalidProviderToken"),
        (pushes.apns_key, "no reply: SSLCertVerificationError"),
    ):
        sender = Sender(apple_with(trusted["HUBBUB_APNS_URL"], key), pushes, "apns_token")
        assert (await sender.send())[0].reason == reason
        await sender.provider.close()
        monkeypatch.delenv("SSL_CERT_FILE", raising=False)


@pytest.mark.parametrize(
    ("reply", "wanted"),
    [
        (Reply(201), "sent"),
        (Reply(202), "sent"),
        (Reply(200, b""), "sent"),
        (Reply(200, b"<html>Sign in to this network"), "retry alarm"),
        (Reply(201, bytes(5_000_000)), "sent"),
        (Reply(404), "dead"),
        (Reply(410), "dead"),
        (Reply(400), "failed alarm"),
        (Reply(413), "failed alarm"),
        (Reply(401), "failed alarm"),
        (Reply(403), "failed alarm"),
        (Reply(429, None, {"Retry-After": "90"}), "retry 90 pause"),
        (Reply(429), "retry"),
        (Reply(503, None, {"Retry-After": "soon"}), "retry"),
        (Reply(307, None, {"Location": "/push/elsewhere"}), "failed alarm"),
        (Reply("close"), "retry"),
    ],
    ids=lambda value: str(value)[:40],
)
async def test_web_push_replies(web, reply, wanted):
    outcome, requests = await web.send(reply)
    assert (summary(outcome), len(requests)) == (wanted, 1) and "127.0.0.1" not in outcome.reason


async def test_a_vapid_subject_may_be_a_page(pushes, trusted):
    provider = web_push.WebPush(keys.new_p256(), "https://example.com/contact", PushServices([pushes.web.origin]))
    outcome, _ = await Sender(provider, pushes, "web_push").send()
    await provider.close()
    assert outcome.result == "sent"


async def test_a_web_push_request_is_bounded_in_time(pushes, trusted, monkeypatch):
    monkeypatch.setattr(http_client, "REQUEST_SECONDS", 0.3)
    provider = web_push.WebPush(keys.new_p256(), "mailto:a@example.com", PushServices([pushes.web.origin]))
    outcome, _ = await Sender(provider, pushes, "web_push").send(Reply("hang"))
    await provider.close()
    assert outcome.reason == "no reply: TimeoutError"


async def test_a_push_service_whose_name_leads_inward_is_not_contacted(pushes, trusted, monkeypatch):
    origin = pushes.web.origin.replace("127.0.0.1", "localhost")
    monkeypatch.setattr(pushes.web, "origin", origin)
    for own_origins, result in (([], "retry"), ([origin], "sent")):
        services = PushServices(own_origins)
        provider = web_push.WebPush(keys.new_p256(), "mailto:a@example.com", services)
        services.own_origins = [origin]  # allowed by name, as a public service is
        outcome, requests = await Sender(provider, pushes, "web_push").send()
        await provider.close()
        assert (outcome.result, len(requests)) == (result, result == "sent")


@pytest.mark.parametrize(
    ("address", "allowed"),
    [("8.8.8.8", True), ("2607:f8b0::1", True)]
    + [
        (address, False)
        for address in ("10.0.0.1", "169.254.0.1", "100.64.0.1", "::ffff:10.0.0.1", "fd00::1", "224.0.0.1")
    ],
)
async def test_only_public_addresses_are_connected_to(monkeypatch, address, allowed):
    async def resolve(self, host, port, family):
        return [{"host": "8.8.4.4"}, {"host": address}]

    monkeypatch.setattr(aiohttp.ThreadedResolver, "resolve", resolve)
    found = await asyncio.gather(
        web_push.PublicResolver([]).resolve("a", 443, socket.AF_UNSPEC), return_exceptions=True
    )
    assert isinstance(found[0], list if allowed else OSError)


def test_the_local_browser_decrypts_the_example_of_rfc_8291():
    key = ec.derive_private_key(
        int.from_bytes(keys.unb64("q1dXpw3UpT5VOmu_cf_v6ih07Aems3njxI-JWgLcM94")), ec.SECP256R1()
    )
    body = keys.unb64(
        "DGv6ra1nlYgDCS1FRnbzlwAAEABBBP4z9KsN6nGRTbVYI_c7VJSPQTBtkgcy27mlmlMoZIIgDll6e3vCYLocInmYWAmS6TlzAC8wEqKK6PBru3jl"
        "7A_yl95bQpu6cVPTpK4Mqgkf1CXztLVBSt2Ks3oZwbuwXPXLWyouBWLVWGNWQexSgSxsj_Qulcy4a-fN"
    )
    assert decrypt(body, key, keys.unb64("BTBZMqHH6r4Tts7J_aSIgg")) == b"When I grow up, I want to be a watermelon"


def test_retry_after_is_seconds_or_a_date():
    assert 88 < http_client.parse_retry_after(email.utils.formatdate(time.time() + 90, usegmt=True)) <= 90
    assert [http_client.parse_retry_after(text) for text in ("7", "", "-1", "9" * 30)] == [7, None, None, 86400]


@pytest.mark.parametrize("hours", [-2, 2])
async def test_tokens_and_expiry_do_not_follow_a_wrong_machine_clock(google, apple, web, monkeypatch, hours):
    wrong = type("Wrong", (), {"time": lambda: time.time() + hours * 3600})
    for module in ("aioapns.connection", "gateway.push.apns", "gateway.push.google_auth", "gateway.push.web_push"):
        monkeypatch.setattr(f"{module}.time", wrong, raising=False)
    monkeypatch.setattr("py_vapid.time", wrong)
    monkeypatch.setattr("google.auth._helpers.utcnow", lambda: datetime.now(UTC) + timedelta(hours=hours))
    sent = [await sender.send() for sender in (apple, google, web)]
    assert [outcome.result for outcome, _ in sent] == ["sent"] * 3
    assert abs(int(sent[0][1][0].headers["apns-expiration"]) - (NOW + timedelta(days=1)).timestamp()) < 5
