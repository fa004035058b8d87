"""Sends webhooks, and asks the before-send hook."""

import asyncio
import logging
import re
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import msgspec

from domain.admin.webhook_payloads import WebhookPayloads
from domain.core import clock, metrics
from domain.core.content_filter import before_send
from domain.core.errors import ApiError, unavailable
from domain.core.settings import Settings
from domain.core.text.lengths import cut
from domain.core.webhooks import send_webhook
from gateway.backend.webhook_client import WebhookClient
from gateway.http_client import NoReplyError
from storage.mongo import new_id

log = logging.getLogger(__name__)

_MAX_REASON_BYTES = 500
_EMPTY = re.compile(r"\s{0,100}(\{\s*\}\s{0,100})?")  # bounded, since a long reply arrives cut off


@dataclass
class WebhookSender:
    _client: WebhookClient
    _payloads: WebhookPayloads
    _settings: Settings

    @send_webhook.handler
    async def send(self, *, id: str, type: str, at: datetime, data: dict[str, Any]) -> None:
        assert self._settings.webhook_url
        payload = {"type": type, "timestamp": at, "data": await self._payloads.of(type, data)}
        await self._client.deliver(self._settings.webhook_url, id, payload)


class _HookAnswer(msgspec.Struct):
    allow: bool
    reason: object = None  # a refusal stands whatever this is


def _answer_in(body: bytes) -> _HookAnswer:
    """Raises for an answer that is not understood, since it may have meant no."""
    text = body.decode("utf-8-sig", errors="replace")
    return _HookAnswer(allow=True) if _EMPTY.fullmatch(text) else msgspec.json.decode(text, type=_HookAnswer)


@dataclass
class BeforeSendHook:
    _client: WebhookClient
    _settings: Settings

    @before_send.handler
    async def ask(self, kind: str, data: dict[str, Any]) -> None:
        assert self._settings.hook_url
        payload = {"type": f"{kind}.before_send", "timestamp": clock.now(), "data": data}
        try:
            async with asyncio.timeout(self._settings.hook_timeout_ms / 1000):
                reply = await self._client.post(self._settings.hook_url, new_id(), payload)
            answer = _answer_in(reply.body)
        except (TimeoutError, NoReplyError) as error:
            return self._fail(str(error) or "it timed out")
        except (msgspec.DecodeError, RecursionError) as error:
            return self._fail(f'its answer is neither empty nor {{"allow": true or false}}: {error}')
        metrics.HOOK_ANSWERS.labels("allowed" if answer.allow else "refused").inc()
        if answer.allow:
            return None
        reason = answer.reason if answer.reason and isinstance(answer.reason, str) else "The app has refused this."
        raise ApiError("forbidden", cut(reason, _MAX_REASON_BYTES))

    def _fail(self, reason: str) -> None:
        metrics.HOOK_ANSWERS.labels("failed").inc()
        log.warning("The before-send hook failed", extra={"reason": reason})
        if self._settings.hook_failure != "allow":
            raise unavailable("The app's check of new content is not answering") from None
