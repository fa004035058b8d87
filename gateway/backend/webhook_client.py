"""Requests in the Standard Webhooks format."""

import msgspec
from standardwebhooks import Webhook

from domain.core import clock
from domain.core.decoding import MAX_BODY_BYTES
from domain.core.jobs import NotYetError
from domain.core.lifecycle import node_stopped
from domain.core.settings import Settings
from gateway.http_client import HttpClient, NoReplyError, Reply


class WebhookClient:
    def __init__(self, settings: Settings) -> None:
        """With several secrets, each signs, so that one can be replaced with no gap."""
        self._http = HttpClient()
        self._signers = [Webhook(secret) for secret in settings.webhook_secret]

    async def post(self, url: str, id: str, payload: object) -> Reply:
        """Raises NoReplyError for anything but a 2xx."""
        body, now = msgspec.json.encode(payload), clock.now()
        headers = {
            "Content-Type": "application/json",
            "webhook-id": id,
            "webhook-timestamp": str(int(now.timestamp())),
            "webhook-signature": " ".join(signer.sign(id, now, body) for signer in self._signers),
        }
        reply = await self._http.post(url, body, headers, MAX_BODY_BYTES)
        if not 200 <= reply.status < 300:
            raise NoReplyError(f"status {reply.status}")
        return reply

    async def deliver(self, url: str, id: str, payload: object) -> None:
        """For a job, which is tried again after a failure."""
        try:
            await self.post(url, id, payload)
        except NoReplyError as error:
            raise NotYetError(str(error)) from None

    @node_stopped.handler
    async def close(self) -> None:
        await self._http.close()
