import asyncio
import re
import time

import jwt
import pytest
from cryptography.hazmat.primitives.asymmetric import ec, rsa

from harness.waiting import until
from tests.integration.tokens import APP, SECRET, token
from tests.support.clients import RefusedError, code_of, refusal, unique
from tests.upkeep.helpers import succeeds


async def test_a_token_makes_its_account_once_and_takes_over_no_other(world, launch):
    api = world.api(launch(HUBBUB_REGISTRATION="closed", **APP))
    namesake, known = await api.new_user(username="ann"), await api.new_user(external_id="7")
    good = token(preferred_username="Ann", name="Ann Example")
    replies = await asyncio.gather(*(api.call("auth.exchange", jwt=good) for _ in range(4)))
    (user_id,) = {reply["user"]["user_id"] for reply in replies}
    me = await api.signed_in(replies[0]).call("user.get", user_id="me")
    assert user_id != namesake.id and me["username"].startswith("ann_") and me["display_name"] == "Ann Example"
    assert (await api.call("auth.exchange", jwt=token(sub=7)))["user"]["user_id"] == known.id
    assert "example" not in str(await api.call("auth.exchange", jwt=token(sub="8", preferred_username="a@example.com")))
    await api.admin.call("moderation.word.put", words=["darn"])
    rude = await api.call(
        "auth.exchange", jwt=token(sub="9", preferred_username="darn", nickname="dan", name="Darn It")
    )
    assert (rude["user"]["username"], rude["user"]["display_name"]) == ("dan", "dan")
    assert await code_of(api.call("auth.register", username="bob", password="correct horse")) == "forbidden"
    for bad, cause in (
        (token("another secret, also of 32 characters"), "Signature"),
        (token(None, "none"), "alg"),
        (token(exp=time.time() - 60), "expired"),
        (token(exp=None), "exp"),
        (token(nbf=time.time() + 600), "not yet valid"),
        (token(aud="another service"), "Audience"),
        (token(iss="another app"), "issuer"),
        (token(sub=["42"]), "sub"),
        ("not a token", "refused"),
    ):
        error = await refusal(api.call("auth.exchange", jwt=bad))
        assert error["code"] == "unauthenticated" and cause in error["message"]
    await api.admin.call("moderation.standing.put", user_id=user_id, standing="banned")
    assert await code_of(api.call("auth.exchange", jwt=good)) == "forbidden"
    await api.admin.call("admin.user.delete", user_id=user_id)
    assert await code_of(api.call("auth.exchange", jwt=good)) == "forbidden"


async def test_a_providers_keys_are_discovered_and_may_change(world, launch, backend, api):
    assert "HUBBUB_JWT_ISSUER" in (await refusal(api.call("auth.exchange", jwt=token())))["message"]
    old, new = rsa.generate_private_key(65537, 2048), ec.generate_private_key(ec.SECP256R1())
    keys = [jwt.algorithms.RSAAlgorithm.to_jwk(old.public_key(), as_dict=True) | {"kid": "old"}]
    backend.documents = {
        "/.well-known/openid-configuration": {"jwks_uri": f"{backend.url}keys"},
        "/keys": {"keys": keys},
    }
    api = world.api(launch(HUBBUB_JWT_ISSUER=backend.url, HUBBUB_JWT_AUDIENCE="hubbub"))

    async def outcome(key, algorithm, key_id):
        try:
            await api.call("auth.exchange", jwt=token(key, algorithm, {"kid": key_id}, iss=backend.url))
        except RefusedError as refused:
            return refused.code
        return "in"

    async def becomes(wanted, *arguments):
        return await outcome(*arguments) == wanted

    assert await outcome(old, "RS256", "old") == "in"
    for forged in ((new, "ES256", "old"), (new, "ES256", "new"), (SECRET, "HS256", "old")):
        assert await outcome(*forged) == "unauthenticated"
    backend.is_down = True
    await until(lambda: becomes("unavailable", new, "ES256", "new"))
    assert await outcome(old, "RS256", "old") == "in"
    backend.is_down, keys[:] = (
        False,
        [jwt.algorithms.ECAlgorithm.to_jwk(new.public_key(), as_dict=True) | {"kid": "new"}],
    )
    await until(lambda: becomes("in", new, "ES256", "new"))
    assert await outcome(old, "RS256", "old") == "unauthenticated"
    keys.clear()

    async def is_withdrawn():
        await outcome(new, "ES256", "unknown, so that the keys are fetched")
        return await becomes("unauthenticated", new, "ES256", "new")

    await until(is_withdrawn)


@pytest.fixture(scope="module")
def exchanging(serving):
    with serving(**APP) as server:
        yield server


async def test_a_token_with_no_audience_is_taken_on_its_client(world, exchanging):
    api = world.api(exchanging)
    clerk, cognito = {"azp": "hubbub", "sid": "sess_1", "sts": "active"}, {"client_id": "hubbub", "token_use": "access"}
    for claims in (clerk, cognito):
        assert await api.call("auth.exchange", jwt=token(aud=None, **claims))
        assert await code_of(api.call("auth.exchange", jwt=token(aud="another service", **claims))) == "unauthenticated"
    for claims in ({}, {"azp": "another app"}, {"client_id": "hubbub2"}, {"azp": ["hubbub"]}):
        assert "`azp`" in (await refusal(api.call("auth.exchange", jwt=token(aud=None, **claims))))["message"]


@pytest.mark.parametrize(
    ("claims", "cause"),
    [
        ({"events": {"http://schemas.openid.net/event/backchannel-logout": {}}}, "logout"),
        ({"sts": "pending"}, "pending"),
        ({"sub": "hubbub", "client_id": "hubbub"}, "client"),
        ({"sub": "abc@clients", "gty": "client-credentials"}, "client"),
        ({"exp": "soon"}, "exp"),
        ({"exp": float("nan")}, "expired"),
    ],
)
async def test_a_token_that_is_no_persons_sign_in_is_refused(world, exchanging, claims, cause):
    error = await refusal(world.api(exchanging).call("auth.exchange", jwt=token(**claims)))
    assert error["code"] == "unauthenticated" and cause in error["message"]


@pytest.mark.parametrize(
    "claims",
    [
        {"name": "zelda.k@example.com", "nickname": "zelda.k"},
        {"email": "zelda.k@example.com", "name": "zelda.k"},
        {"name": "Z <zelda.k@example.com>"},
        {"name": "zelda.k\uff20example.com"},
        {"name": "x" * 92 + " zelda.k@example.com"},
        {"email": "Zelda.K@example.com", "nickname": "zelda.k"},
        {"email": "zelda.k@example.com", "username": "zelda.k_example.com", "name": "zelda.k example.com"},
        {"name": "+1 415-555-0132", "nickname": "+14155550132"},
        {"phone_number": "+14155550132", "preferred_username": "sms_14155550132", "name": "(415) 555 0132"},
    ],
)
async def test_no_claim_publishes_an_address(world, exchanging, claims):
    user = (await world.api(exchanging).call("auth.exchange", jwt=token(sub=unique(), **claims)))["user"]
    assert re.fullmatch("user_[0-9a-f]{12}", user["display_name"]) and user["username"] == user["display_name"]


async def test_a_chosen_name_is_kept_beside_an_address(world, exchanging):
    claims = {"email": "zed@example.com", "preferred_username": "zed", "name": "Zed @ home"}
    user = (await world.api(exchanging).call("auth.exchange", jwt=token(sub=unique(), **claims)))["user"]
    assert (user["username"], user["display_name"]) == ("zed", "Zed @ home")


async def test_an_imported_name_is_no_address_either(world, exchanging):
    admin, row = world.api(exchanging).admin, {"type": "user", "id": "i", "username": "ivy", "display_name": "i@a.org"}
    await admin.raw("POST", "/api/v1/admin/import", json=row)
    assert (await admin.call("admin.user.list", external_id="i"))["users"][0]["user"]["display_name"] == "ivy"


async def test_an_upgrade_takes_addresses_out_of_the_names_that_an_app_gave(world, launch):
    node = launch()
    api = world.api(node)
    named = await api.new_user(username="josé", display_name="jose.k@mailhost.example", external_id="1")
    kept = [await api.new_user(display_name="Zed", external_id="2"), await api.new_user(display_name="sales@a.org")]
    node.db.meta.update_one({"_id": "deployment"}, {"$set": {"version": 7}})
    await succeeds("migrate", **node.variables)
    shown = [(await kept[0].to(user, "user.get"))["display_name"] for user in (named, *kept)]
    assert shown == ["josé", "Zed", "sales@a.org"]
    assert await kept[0].people("user.search", query="jose") == [named.id]
    assert "mailhost" not in str(list(node.db.profiles.find()))


async def test_a_token_from_before_a_deletion_does_not_bring_the_account_back(world, exchanging):
    api, subject = world.api(exchanging), unique()
    held = token(sub=subject, iat=time.time() - 5)
    await api.signed_in(await api.call("auth.exchange", jwt=held)).call("user.delete")
    assert "deletion" in (await refusal(api.call("auth.exchange", jwt=held)))["message"]
    assert await api.call("auth.exchange", jwt=token(sub=subject, iat=int(time.time())))
