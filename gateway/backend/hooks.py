"""Sends webhooks, and asks the before-send hook."""

import asyncio
import logging
from typing import Any

import msgspec

from domain import clock, metrics
from domain.errors import ApiError, unavailable
from domain.integration.payloads import Payloads
from domain.jobs import NotYetError
from domain.text import cut
from gateway.backend.signed_requests import SignedRequests
from gateway.http_client import NoReplyError
from storage.mongo import new_id

log = logging.getLogger(__name__)

_MAX_REASON_BYTES = 500


class WebhookSender:
    def __init__(self, requests: SignedRequests, url: str, payloads: Payloads) -> None:
        self._requests = requests
        self._url = url
        self._payloads = payloads

    async def send(self, job: dict[str, Any]) -> None:
        try:
            await self._requests.post(self._url, job["id"], await self._payloads.of(job))
        except NoReplyError as error:
            raise NotYetError(str(error)) from None


class _Ruling(msgspec.Struct):
    allow: bool = True
    reason: str | None = None


class BeforeSendHook:
    def __init__(self, requests: SignedRequests, url: str, seconds: float, *, allows_on_failure: bool) -> None:
        self._requests = requests
        self._url = url
        self._seconds = seconds
        self._allows_on_failure = allows_on_failure

    async def ask(self, kind: str, data: dict[str, Any]) -> None:
        payload = {"type": f"{kind}.before_send", "timestamp": clock.now(), "data": data}
        try:
            async with asyncio.timeout(self._seconds):
                reply = await self._requests.post(self._url, new_id(), payload)
            ruling = msgspec.json.decode(reply.body if reply.body.lstrip().startswith(b"{") else b"{}", type=_Ruling)
        except (TimeoutError, NoReplyError, msgspec.DecodeError) as error:
            metrics.HOOK_ANSWERS.labels("failed").inc()
            log.warning("The before-send hook failed", extra={"reason": str(error) or "it timed out"})
            if self._allows_on_failure:
                return
            raise unavailable("The app's check of new content is not answering") from None
        metrics.HOOK_ANSWERS.labels("allowed" if ruling.allow else "refused").inc()
        if not ruling.allow:
            raise ApiError("forbidden", cut(ruling.reason or "The app has refused this.", _MAX_REASON_BYTES))
