"""Google's OAuth2 token endpoint, and FCM's `messages:send`."""

import asyncio
import json
import re
import secrets
import time

import jwt
from aiohttp import web
from cryptography.hazmat.primitives.asymmetric import rsa

from harness.push.keys import pem
from harness.push.ledger import Reply

PROJECT, EMAIL = "hubbub-test", "push@hubbub-test.example"
FCM_ERROR = "type.googleapis.com/google.firebase.fcm.v1.FcmError"
_FIELDS = {"token", "fid", "notification", "data", "android", "apns", "webpush"}


def fcm_error(status, code=None, message="", field=None, **headers):
    details = [{"@type": FCM_ERROR, "errorCode": code}] if code else []
    if field:
        details.append({"@type": "type.googleapis.com/google.rpc.BadRequest", "fieldViolations": [{"field": field}]})
    generic = {400: "INVALID_ARGUMENT", 404: "NOT_FOUND"}.get(status, "UNKNOWN")
    error = {"code": status, "message": message, "status": generic, **({"details": details} if details else {})}
    return Reply(status, {"error": error}, {name.replace("_", "-"): value for name, value in headers.items()})


async def respond(request, reply):
    await asyncio.sleep(3600 if reply.status == "hang" else reply.delay)
    if reply.status == "close":
        request.transport.abort()
        return web.Response()
    body = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body or {}).encode()
    return web.Response(status=reply.status, body=body, headers=reply.headers)


def _check(message, size):
    assert size <= 4096, "too large"
    assert message.keys() <= _FIELDS and len(message.keys() & {"token", "fid"}) == 1, "wrong fields"
    for key, value in message["data"].items():
        assert isinstance(value, str), f"data.{key} is not a string"
        assert key not in ("from", "message_type", "collapse_key") and not key.startswith(("google", "gcm")), key
    if android := message.get("android"):
        assert android["priority"] in ("NORMAL", "HIGH")
        assert re.fullmatch(r"\d+s", android["ttl"]) and int(android["ttl"][:-1]) <= 2_419_200, "wrong ttl"
    if (apns := message.get("apns")) and "alert" not in apns["payload"]["aps"]:
        assert apns["headers"]["apns-priority"] == "5", "data-only to iOS at priority 10"


class FakeFcm:
    def __init__(self, ledger):
        self.key = rsa.generate_private_key(65537, 2048)
        self.access_tokens = {}
        self.grants = 0
        self.token_seconds = 3599
        self._ledger = ledger

    def routes(self):
        return [web.post("/token", self._grant), web.post(f"/v1/projects/{PROJECT}/messages:send", self._send)]

    def account(self, url):
        names = {"type": "service_account", "project_id": PROJECT, "client_email": EMAIL, "private_key_id": "k1"}
        return names | {"private_key": pem(self.key), "token_uri": f"{url}/token"}

    async def _grant(self, request):
        form, audience = await request.post(), "https://oauth2.googleapis.com/token"
        try:
            assert form["grant_type"] == "urn:ietf:params:oauth:grant-type:jwt-bearer"
            claims = jwt.decode(form["assertion"], self.key.public_key(), ["RS256"], audience=audience, issuer=EMAIL)
            assert claims["scope"] == "https://www.googleapis.com/auth/firebase.messaging"
            assert 0 < claims["exp"] - claims["iat"] <= 3600
        except (AssertionError, KeyError, jwt.InvalidTokenError):
            return web.json_response({"error": "invalid_grant"}, status=400)
        self.grants += 1
        self.access_tokens[token := secrets.token_hex(8)] = time.time() + self.token_seconds
        return web.json_response({"access_token": token, "expires_in": self.token_seconds, "token_type": "Bearer"})

    async def _send(self, request):
        if self.access_tokens.get(request.headers.get("Authorization", "").removeprefix("Bearer "), 0) < time.time():
            return await respond(request, fcm_error(401))
        body = await request.read()
        try:
            message = json.loads(body.decode())["message"]
            _check(message, len(body))
        except (AssertionError, KeyError, ValueError) as fault:
            self._ledger.faults.append(f"fcm: {fault!r}")
            return await respond(request, fcm_error(400, "INVALID_ARGUMENT"))
        scripted = self._ledger.take("fcm", message.get("token") or message["fid"], request.headers, message, len(body))
        accepted = Reply(200, {"name": f"projects/{PROJECT}/messages/1"}, delay=self._ledger.delay)
        reply = scripted or accepted
        is_plain = (reply.status, reply.body) == (200, None)
        return await respond(request, reply._replace(body=accepted.body) if is_plain else reply)
