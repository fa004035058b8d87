"""STUN and TURN servers for clients, with credentials that coturn's `use-auth-secret` checks."""

import base64
import hmac
from datetime import datetime, timedelta

import msgspec

from domain.core import clock
from domain.core.context import RequestContext
from domain.core.limits import Limit
from domain.core.operations import Request, operation
from domain.core.settings import Settings

ICE_REQUESTS = Limit("requests for ICE servers", 300, 60)


class IceServer(msgspec.Struct, omit_defaults=True):
    """A browser's `RTCIceServer`."""

    urls: list[str]
    username: str | None = None
    credential: str | None = None


class IceServerList(msgspec.Struct):
    ice_servers: list[IceServer]
    expires_at: datetime | None  # of the TURN credentials; an ICE restart after it needs new ones


class IceServers:
    def __init__(self, settings: Settings) -> None:
        self._stun_urls = [url for url in settings.ice_urls if url.startswith("stun")]
        self._turn_urls = [url for url in settings.ice_urls if url.startswith("turn")]
        self._turn_secret = settings.turn_secret
        self._lifetime = timedelta(seconds=settings.turn_seconds)

    @operation("call.ice_servers", "GET /calls/ice-servers", limit=ICE_REQUESTS)
    async def get(self, ctx: RequestContext, request: Request) -> IceServerList:
        """Get the `iceServers` for an `RTCPeerConnection`. There are none unless the operator has set some."""
        return self.for_user(ctx.user_id)

    def for_user(self, user_id: str) -> IceServerList:
        servers = [IceServer(self._stun_urls)] if self._stun_urls else []
        if not (self._turn_urls and self._turn_secret):
            return IceServerList(servers, None)
        expires_at = clock.now().replace(microsecond=0) + self._lifetime
        username = f"{int(expires_at.timestamp())}:{user_id}"
        credential = base64.b64encode(hmac.digest(self._turn_secret.encode(), username.encode(), "sha1")).decode()
        return IceServerList([*servers, IceServer(self._turn_urls, username, credential)], expires_at)
