"""Web Push subscriptions. The endpoint is a URL from a user, so only known push services are accepted."""

import contextlib
import re
from collections.abc import Sequence
from typing import Annotated, NamedTuple

import msgspec
from msgspec import Meta

from domain.core import base64url
from domain.core.errors import ApiError

PUSH_SERVICES = ("fcm.googleapis.com", "updates.push.services.mozilla.com", "*.push.apple.com", "*.notify.windows.com")
_OTHER_NAMES = {"jmt17.google.com": "fcm.googleapis.com"}  # Chromium's, outside its stable channel

# Stricter than any URL parser, so that none can read another host out of it.
_ENDPOINT = re.compile(
    r"(?i:https://((?:[a-z0-9-]+\.)*[a-z0-9-]+))(?::([0-9]{1,5}))?(/[\w.~!$&'()*+,;=:@%/?-]*)", re.ASCII
)
_POINT_BYTES, _AUTH_BYTES = 65, 16


class SubscriptionKeys(msgspec.Struct):
    p256dh: Annotated[str, Meta(max_length=200)]
    auth: Annotated[str, Meta(max_length=200)]


class WebPushSubscription(msgspec.Struct):
    """What the browser's `PushSubscription.toJSON()` gives."""

    endpoint: Annotated[str, Meta(max_length=2048)]
    keys: SubscriptionKeys


class Endpoint(NamedTuple):
    service: str  # the entry that allows it
    origin: str
    url: str


class PushServices:
    """The public ones, and the origins that the operator adds."""

    def __init__(self, own_origins: Sequence[str]) -> None:
        self.own_origins = own_origins

    def find(self, url: str) -> Endpoint | None:
        parts = _ENDPOINT.fullmatch(url.strip())
        if parts is None:
            return None
        host, port = parts[1].lower(), int(parts[2] or 443)
        origin = f"https://{host}" if port == 443 else f"https://{host}:{port}"
        if origin in self.own_origins:
            return Endpoint(origin, origin, origin + parts[3])
        for service in PUSH_SERVICES if port == 443 else ():
            if _OTHER_NAMES.get(host, host) == service or (service.startswith("*.") and host.endswith(service[1:])):
                return Endpoint(service, origin, origin + parts[3])
        return None


def _auth_secret(text: str) -> bytes:
    with contextlib.suppress(ValueError):
        if len(secret := base64url.decode(text.strip())) == _AUTH_BYTES:
            return secret
    raise ApiError("invalid", f"`web_push.keys.auth` is {_AUTH_BYTES} bytes, in base64url.", "web_push")


def checked(subscription: WebPushSubscription, services: PushServices) -> WebPushSubscription:
    from cryptography.hazmat.primitives.asymmetric import ec  # not loaded by a server that has no web devices

    endpoint = services.find(subscription.endpoint)
    if endpoint is None:
        message = "`web_push.endpoint` must be an https URL at a known push service, or in HUBBUB_WEB_PUSH_ORIGINS."
        raise ApiError("invalid", message, "web_push")
    try:
        point = base64url.decode(subscription.keys.p256dh.strip())
        ec.EllipticCurvePublicKey.from_encoded_point(ec.SECP256R1(), point if len(point) == _POINT_BYTES else b"")
    except ValueError:
        message = f"`web_push.keys.p256dh` is a P-256 point of {_POINT_BYTES} bytes, in base64url."
        raise ApiError("invalid", message, "web_push") from None
    auth = _auth_secret(subscription.keys.auth)
    return WebPushSubscription(endpoint.url, SubscriptionKeys(base64url.encode(point), base64url.encode(auth)))
