"""Requests in the Standard Webhooks format."""

import base64
import hmac

import msgspec

from domain.core import clock
from domain.core.lifecycle import node_stopped
from domain.core.settings import Settings
from gateway.http_client import NoReplyError, Poster, Reply


class SignedRequests:
    def __init__(self, settings: Settings) -> None:
        """With several secrets, each signs, so that one can be replaced with no gap."""
        self._poster = Poster()
        self._secrets = settings.webhook_secret

    async def post(self, url: str, id: str, payload: object) -> Reply:
        """Raises NoReplyError for anything but a 2xx."""
        body, now = msgspec.json.encode(payload), str(int(clock.seconds()))
        digests = (hmac.digest(secret, f"{id}.{now}.".encode() + body, "sha256") for secret in self._secrets)
        headers = {
            "Content-Type": "application/json",
            "webhook-id": id,
            "webhook-timestamp": now,
            "webhook-signature": " ".join(f"v1,{base64.b64encode(digest).decode()}" for digest in digests),
        }
        reply = await self._poster.post(url, body, headers)
        if not 200 <= reply.status < 300:
            raise NoReplyError(f"status {reply.status}")
        return reply

    @node_stopped.handler
    async def close(self) -> None:
        await self._poster.close()
