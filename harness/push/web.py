"""A Web Push service, and the browsers behind it. Decryption is written from RFC 8291, apart from the sender's."""

import json
import re
import secrets
import time

import jwt
from aiohttp import web
from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

from harness.push.fcm import respond
from harness.push.keys import b64, new_p256, point, unb64
from harness.push.ledger import Reply


def _public(encoded):
    return ec.EllipticCurvePublicKey.from_encoded_point(ec.SECP256R1(), encoded)


def decrypt(body, key, auth):
    salt, record_size, sender, record = body[:16], int.from_bytes(body[16:20]), body[21:86], body[86:]
    assert body[20] == 65 and len(record) <= record_size, "not a single record"

    def derive(salt, secret, info, length):
        return HKDF(hashes.SHA256(), length, salt, info).derive(secret)

    secret = derive(auth, key.exchange(ec.ECDH(), _public(sender)), b"WebPush: info\0" + point(key) + sender, 32)
    cipher = AESGCM(derive(salt, secret, b"Content-Encoding: aes128gcm\0", 16))
    padded = cipher.decrypt(derive(salt, secret, b"Content-Encoding: nonce\0", 12), record, None).rstrip(b"\0")
    assert padded.endswith(b"\2")
    return padded[:-1]


class FakeWebPush:
    def __init__(self, ledger):
        self.origin = None
        self._ledger = ledger
        self._browsers, self._used, self._verified = {}, set(), {}

    def routes(self):
        return [web.post("/push/{name}", self._push)]

    def subscribe(self, server_key):
        """As `pushManager.subscribe` does: the subscription is bound to the server's key."""
        endpoint, key, auth = f"{self.origin}/push/{secrets.token_urlsafe()}", new_p256(), secrets.token_bytes(16)
        self._browsers[endpoint] = key, auth, server_key
        return {"endpoint": endpoint, "expirationTime": None, "keys": {"p256dh": b64(point(key)), "auth": b64(auth)}}

    async def _push(self, request):
        endpoint, headers, body = self.origin + request.path, request.headers, await request.read()
        try:
            key, auth, server_key = self._browsers[endpoint]
            if self._signer(headers["Authorization"]) != server_key:
                return web.Response(status=403)
            assert headers["TTL"].isdecimal() and headers["Content-Encoding"] == "aes128gcm"
            assert headers["Urgency"] in ("very-low", "low", "normal", "high")
            assert re.fullmatch(r"[\w-]{1,32}", headers["Topic"], re.ASCII) and len(body) <= 4096
            assert not {body[:16], body[21:86]} & self._used, "a salt or a key was used twice"
            self._used |= {body[:16], body[21:86]}
            payload = json.loads(decrypt(body, key, auth).decode())
            assert payload["body"], "a push that shows nothing"
        except (AssertionError, KeyError, ValueError, InvalidTag, jwt.InvalidTokenError) as fault:
            self._ledger.faults.append(f"web push: {fault!r}")
            return web.Response(status=400)
        scripted = self._ledger.take("web_push", endpoint, headers, payload, len(body))
        return await respond(request, scripted or Reply(201, delay=self._ledger.delay))

    def _signer(self, authorization):
        if authorization not in self._verified:
            token, signer = re.fullmatch(r"vapid t=([\w.-]+), ?k=([\w-]+)", authorization).groups()
            claims = jwt.decode(token, _public(unb64(signer)), ["ES256"], audience=self.origin)
            assert claims["exp"] <= time.time() + 86400 and claims["sub"].startswith(("mailto:", "https:"))
            self._verified[authorization] = signer
        return self._verified[authorization]
