import asyncio
import time

import jwt
from cryptography.hazmat.primitives.asymmetric import ec, rsa

from tests.support.clients import RefusedError, code_of, refusal
from tests.support.waiting import until

SECRET = "the app's secret, of at least 32 characters"
APP = {"HUBBUB_JWT_ISSUER": "my-app", "HUBBUB_JWT_AUDIENCE": "hubbub", "HUBBUB_JWT_SECRET": SECRET}


def token(key=SECRET, algorithm="HS256", headers=None, **changes):
    claims = {"iss": "my-app", "aud": "hubbub", "sub": "42", "exp": time.time() + 60} | changes
    return jwt.encode({name: value for name, value in claims.items() if value is not None}, key, algorithm, headers)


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
