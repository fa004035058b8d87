"""The device registry. A device lasts as long as the login that registered it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Literal, get_args

import msgspec
from msgspec import UNSET, Meta, UnsetType
from msgspec.structs import replace

from domain.core import clock
from domain.core.context import RequestContext
from domain.core.errors import ApiError
from domain.core.limits import Limit
from domain.core.operations import Empty, Request, operation
from domain.core.structs import copied_from
from domain.core.text.lengths import label
from domain.identity.sessions import signed_out
from domain.notifications import subscriptions
from domain.notifications.push import PushProviders
from domain.notifications.subscriptions import WebPushSubscription
from storage.identity.logins import LoginStore
from storage.notifications.devices import (
    ApnsEnvironment,
    Device,
    DeviceStore,
    Platform,
    Token,
    TokenKind,
    device_key,
    token_key,
)

MAX_DEVICES = 20
MAX_APP_VERSION = 100
DEVICE_CHANGES = Limit("device registrations", 600, 3600)

DeviceId = Annotated[str, Meta(min_length=1, max_length=255)]
TypedToken = Annotated[str, Meta(max_length=2048)]

_FCM_TOKEN = re.compile(r"[!#-\[\]-~]+")
_APNS_TOKEN = re.compile(r"(?:[0-9a-f]{2}){4,256}")


class DeviceRef(Request, kw_only=True):
    device_id: DeviceId


class PutDevice(DeviceRef, kw_only=True):
    platform: Platform
    fcm_token: TypedToken | UnsetType | None = UNSET
    fcm_installation_id: TypedToken | UnsetType | None = UNSET
    apns_token: TypedToken | UnsetType | None = UNSET
    voip_token: TypedToken | UnsetType | None = UNSET
    apns_environment: Literal["production", "sandbox", "development"] | None = None
    web_push: WebPushSubscription | UnsetType | None = UNSET
    app_version: str | None = None
    localized: bool | None = None
    app: Annotated[str, Meta(max_length=100)] | UnsetType | None = UNSET  # whose push credentials reach it


class RegisteredDevice(msgspec.Struct):
    device_id: str
    platform: Platform
    login_id: str
    tokens: dict[TokenKind, Literal["active", "disabled"]]
    apns_environment: ApnsEnvironment | None
    push_provider: str | None  # null if this server cannot reach it
    app_version: str | None
    localized: bool
    app: str | None
    created_at: datetime
    last_seen_at: datetime


class DeviceList(msgspec.Struct):
    devices: list[RegisteredDevice]


class PushSettings(msgspec.Struct):
    providers: list[str]
    web_push_public_key: str | None  # the `applicationServerKey` to subscribe with


async def signed_in(devices: list[Device], logins: LoginStore, store: DeviceStore) -> list[Device]:
    """Those whose logins have not ended. The others are removed."""
    login_ids = {device.login_id for device in devices}
    ended = login_ids - await logins.alive(login_ids, clock.now()) if login_ids else set()
    if ended:
        await store.remove_signed_out([device for device in devices if device.login_id in ended])
    return [device for device in devices if device.login_id not in ended]


def _token_value(kind: TokenKind, typed: str) -> str:
    if kind in ("apns_token", "voip_token"):
        value = re.sub(r"[\s<>]", "", typed).lower()  # as iOS prints one
        if not _APNS_TOKEN.fullmatch(value):
            raise ApiError("invalid", f"`{kind}` is the token's bytes in hexadecimal.", kind)
        return value
    if not _FCM_TOKEN.fullmatch(typed.strip()):
        raise ApiError("invalid", f"`{kind}` is one word of ASCII, as Firebase gave it, without quotes.", kind)
    return typed.strip()


def _environment(tokens: Sequence[Token]) -> ApnsEnvironment | None:
    return next((token.environment for token in tokens if token.kind in ("apns_token", "voip_token")), None)


def _revised(stored: Device | None, fresh: Device, request: PutDevice, given: set[TokenKind]) -> Device:
    """iOS hands an app its two tokens at different times, so what a request leaves out is kept."""
    if stored is None or (stored.login_id, stored.platform) != (fresh.login_id, fresh.platform):
        stored = replace(fresh, tokens=[])
    named: ApnsEnvironment | None = "sandbox" if request.apns_environment == "development" else request.apns_environment
    environment = named or _environment(stored.tokens) or "production"
    tokens = [
        replace(token, environment=environment, disabled=False) if token.environment != environment else token
        for token in (*(token for token in stored.tokens if token.kind not in given), *fresh.tokens)
    ]
    return replace(
        stored,
        tokens=tokens,
        last_seen_at=fresh.last_seen_at,
        app_version=fresh.app_version or stored.app_version,
        localized=stored.localized if request.localized is None else request.localized,
        app=stored.app if request.app is UNSET else fresh.app,
    )


@dataclass
class Devices:
    _store: DeviceStore
    _logins: LoginStore
    _push: PushProviders

    @operation("device.put", "PUT /devices/{device_id}", limit=DEVICE_CHANGES)
    async def put(self, ctx: RequestContext, request: PutDevice) -> RegisteredDevice:
        """Register a device for pushes, under this login. A token left out is kept, and null removes it."""
        now, key = clock.now(), device_key(ctx.user_id, request.device_id)
        given = {kind for kind in get_args(TokenKind) if getattr(request, kind) is not UNSET}
        tokens = [token for kind in sorted(given) if (token := self._token(kind, getattr(request, kind), now))]
        version = label(request.app_version, MAX_APP_VERSION, "app_version")
        fresh = Device(
            key, ctx.user_id, request.device_id, ctx.session.login_id, request.platform, now, now, tokens, version
        )
        fresh.app = self._app(request.app or "")
        device = await self._store.put(
            key, ctx.user_id, fresh.login_id, lambda stored: _revised(stored, fresh, request, given), MAX_DEVICES
        )
        if device is None:
            raise signed_out()
        return self._shown(device)

    @operation("device.delete", "DELETE /devices/{device_id}")
    async def delete(self, ctx: RequestContext, request: DeviceRef) -> Empty:
        """Stop pushes to a device. Logging out does this too."""
        await self._store.remove(device_key(ctx.user_id, request.device_id))
        return Empty()

    @operation("device.list", "GET /devices")
    async def list_devices(self, ctx: RequestContext, request: Request) -> DeviceList:
        """List one's devices, most recently registered first. Tokens are not shown."""
        return DeviceList(await self.of_user(ctx.user_id))

    async def of_user(self, user_id: str) -> list[RegisteredDevice]:
        devices = await signed_in((await self._store.of_users([user_id]))[user_id], self._logins, self._store)
        devices.sort(key=lambda device: device.last_seen_at, reverse=True)
        return [self._shown(device) for device in devices]

    @operation("device.push_settings", "GET /push-settings")
    async def push_settings(self, ctx: RequestContext, request: Request) -> PushSettings:
        """Say which push providers this server has, and give the key that a browser subscribes with."""
        names = list(dict.fromkeys(provider.name for provider in self._push.providers))
        return PushSettings(names, self._push.web_push_public_key)

    def _app(self, typed: str) -> str | None:
        """As it is spelt in the names of settings."""
        app = re.sub(r"[-. ]", "_", typed.strip().lower()) or None
        if app not in self._push.by_app:
            known = ", ".join(filter(None, self._push.by_app)) or "none but its own"
            raise ApiError("invalid", f"This server has no push credentials for that `app`. It has {known}.", "app")
        return app

    def _token(self, kind: TokenKind, typed: str | WebPushSubscription | None, now: datetime) -> Token | None:
        if isinstance(typed, WebPushSubscription):
            clean = subscriptions.checked(typed, self._push.services)
            keys = clean.keys
            return Token(kind, token_key(clean.endpoint), clean.endpoint, now, p256dh=keys.p256dh, auth=keys.auth)
        if not typed or typed.isspace():
            return None
        value = _token_value(kind, typed)
        return Token(kind, token_key(value), value, now)

    def _shown(self, device: Device) -> RegisteredDevice:
        to = self._push.destination(device, "alert") or self._push.destination(device, "ring")
        return copied_from(
            device,
            RegisteredDevice,
            tokens={token.kind: "disabled" if token.disabled else "active" for token in device.tokens},
            apns_environment=_environment(device.tokens),
            push_provider=to.provider.name if to else None,
        )
