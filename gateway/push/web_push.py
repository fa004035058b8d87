"""Web Push (RFC 8030), encrypted (RFC 8291) and signed with VAPID (RFC 8292)."""

import re
import socket
from collections.abc import Collection
from urllib.parse import urlsplit

import aiohttp
import http_ece
from aiohttp.abc import ResolveResult
from cachetools import TTLCache
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec
from py_vapid import Vapid02  # type: ignore[import-untyped]

from domain.core import base64url, clock
from domain.core.addresses import is_public
from domain.notifications.kinds import Style
from domain.notifications.push import Outcome, Push, not_understood
from domain.notifications.subscriptions import PUSH_SERVICES, PushServices
from gateway.http_client import HttpClient, NoReplyError, Reply
from gateway.push import credentials, payloads
from gateway.push.payloads import Payload
from storage.errors import StartupError
from storage.notifications.devices import Device, Token

MAX_PLAINTEXT_BYTES = 3993  # what encrypts to the 4,096 that every service takes
_VAPID_SECONDS = 12 * 3600
_MAX_SIGNED_ORIGINS = 1000


class PublicResolver(aiohttp.ThreadedResolver):
    """Checks the addresses that are about to be used, so that no name can be pointed inward after its check."""

    def __init__(self, own_origins: Collection[str]) -> None:
        super().__init__()
        self._trusted = {(parts.hostname, parts.port or 443) for parts in map(urlsplit, own_origins)}

    async def resolve(
        self, host: str, port: int = 0, family: socket.AddressFamily = socket.AF_INET
    ) -> list[ResolveResult]:
        found = await super().resolve(host, port, family)
        if (host, port) not in self._trusted and not all(is_public(result["host"]) for result in found):
            raise OSError("the push service's name leads to an address that is not public")
        return found


def new_vapid_key() -> str:
    return credentials.as_pem(ec.generate_private_key(ec.SECP256R1()))


def vapid_key(setting: str) -> ec.EllipticCurvePrivateKey:
    """PEM, or the 32 bytes in base64url that most Web Push tools print."""
    if not re.fullmatch(r"[\w-]{43}=?", setting, re.ASCII):
        return credentials.p256_key("HUBBUB_VAPID_KEY", setting)
    try:
        return ec.derive_private_key(int.from_bytes(base64url.decode(setting)), ec.SECP256R1())
    except ValueError:
        raise StartupError("HUBBUB_VAPID_KEY is not a private key on P-256.") from None


def outcome_of(reply: Reply) -> Outcome:
    reason = str(reply.status)
    if 200 <= reply.status < 300:
        # RFC 8030 has 201 and 202. Some services say 200 or 204, and nothing more.
        return not_understood(reason) if reply.body and reply.status not in (201, 202) else Outcome("sent", reason)
    if reply.status in (404, 410):
        return Outcome("dead", reason)
    if reply.status == 429 or reply.status >= 500:
        return Outcome("retry", reason, reply.retry_after or 0, pause_device=bool(reply.retry_after))
    return Outcome("failed", reason + " (VAPID)" * (reply.status in (401, 403)), alarm=True)


def _payload(push: Push) -> Payload:
    return {**payloads.english(push), "tag": push.collapse_key, "hubbub": payloads.flat_data(push)}


class WebPush:
    name = "web_push"

    def __init__(self, key: ec.EllipticCurvePrivateKey, subject: str, services: PushServices) -> None:
        point = key.public_key().public_bytes(serialization.Encoding.X962, serialization.PublicFormat.UncompressedPoint)
        self.public_key = base64url.encode(point)
        self.lanes = [f"web_push {service}" for service in (*PUSH_SERVICES, *services.own_origins)]
        self._vapid = Vapid02(key, {"no-strict": True})  # or it refuses a subject that is a page with a path
        self._subject = subject
        self._services = services
        self._http = HttpClient(PublicResolver(services.own_origins))
        self._signed = TTLCache[str, dict[str, str]](_MAX_SIGNED_ORIGINS, _VAPID_SECONDS / 2, clock.seconds)

    def token_for(self, device: Device, style: Style) -> Token | None:
        token = device.token("web_push")
        # Safari withdraws the permission of a site whose push shows nothing.
        return token if token and style != "badge" and self._services.find(token.value) else None

    def lane_of(self, token: Token) -> str:
        endpoint = self._services.find(token.value)
        assert endpoint is not None
        return f"web_push {endpoint.service}"

    async def send(self, push: Push, device: Device, token: Token) -> Outcome:
        endpoint = self._services.find(token.value)
        assert endpoint is not None
        body = http_ece.encrypt(
            payloads.encode(payloads.fit_to_size(push, _payload, MAX_PLAINTEXT_BYTES)),
            private_key=ec.generate_private_key(ec.SECP256R1()),
            dh=base64url.decode(token.p256dh),
            auth_secret=base64url.decode(token.auth),
            version="aes128gcm",
        )
        headers = {
            **self._authorization(endpoint.origin),
            "Content-Encoding": "aes128gcm",
            "Content-Type": "application/octet-stream",
            "TTL": str(payloads.seconds_left(push)),
            "Urgency": payloads.urgency(push),
            "Topic": push.collapse_key,
        }
        try:
            return outcome_of(await self._http.post(endpoint.url, body, headers))
        except NoReplyError as error:
            return Outcome("retry", str(error))

    async def close(self) -> None:
        await self._http.close()

    def _authorization(self, origin: str) -> dict[str, str]:
        if (header := self._signed.get(origin)) is None:
            claims = {"aud": origin, "exp": int(clock.seconds()) + _VAPID_SECONDS, "sub": self._subject}
            header = self._signed[origin] = self._vapid.sign(claims)
        return header
