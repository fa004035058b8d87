"""Sends webhooks, and asks the before-send hook."""

import asyncio
import logging
import re
from typing import Any

import msgspec

from domain.admin.webhook_payloads import WebhookPayloads
from domain.core import clock, metrics
from domain.core.errors import ApiError, unavailable
from domain.core.jobs import NotYetError
from domain.core.text import cut
from gateway.backend.signed_requests import SignedRequests
from gateway.http_client import NoReplyError
from storage.mongo import new_id

log = logging.getLogger(__name__)

_MAX_REASON_BYTES = 500
_EMPTY = re.compile(r"\s{0,100}(\{\s*\}\s{0,100})?")  # bounded, since a long reply arrives cut off


class WebhookSender:
    def __init__(self, requests: SignedRequests, url: str, payloads: WebhookPayloads) -> None:
        self._requests = requests
        self._url = url
        self._payloads = payloads

    async def send(self, job: dict[str, Any]) -> None:
        try:
            await self._requests.post(self._url, job["id"], await self._payloads.of(job))
        except NoReplyError as error:
            raise NotYetError(str(error)) from None


class _Ruling(msgspec.Struct):
    allow: bool
    reason: object = None  # a refusal stands whatever this is


def _ruling_in(body: bytes) -> _Ruling:
    """Raises for an answer that is not understood, since it may have meant no."""
    text = body.decode("utf-8-sig", errors="replace")
    return _Ruling(allow=True) if _EMPTY.fullmatch(text) else msgspec.json.decode(text, type=_Ruling)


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
            ruling = _ruling_in(reply.body)
        except (TimeoutError, NoReplyError) as error:
            return self._fail(str(error) or "it timed out")
        except (msgspec.DecodeError, RecursionError) as error:
            return self._fail(f'its answer is neither empty nor {{"allow": true or false}}: {error}')
        metrics.HOOK_ANSWERS.labels("allowed" if ruling.allow else "refused").inc()
        if ruling.allow:
            return None
        reason = ruling.reason if ruling.reason and isinstance(ruling.reason, str) else "The app has refused this."
        raise ApiError("forbidden", cut(reason, _MAX_REASON_BYTES))

    def _fail(self, reason: str) -> None:
        metrics.HOOK_ANSWERS.labels("failed").inc()
        log.warning("The before-send hook failed", extra={"reason": reason})
        if not self._allows_on_failure:
            raise unavailable("The app's check of new content is not answering") from None
