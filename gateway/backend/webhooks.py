"""Sends webhooks, and asks the before-send hook."""

import asyncio
import logging
import re
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import msgspec

from domain.admin.webhook_payloads import WebhookPayloads
from domain.core import clock, decoding, metrics
from domain.core.content_filter import Replacement, before_send
from domain.core.errors import ApiError, unavailable
from domain.core.external_ids import ExternalIds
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
    _external_ids: ExternalIds
    _settings: Settings

    @send_webhook.handler
    async def send(self, *, id: str, type: str, at: datetime, data: dict[str, Any]) -> None:
        assert self._settings.webhook_url
        if (filled := await self._payloads.of(type, data)) is not None:
            payload = {"type": type, "timestamp": at, "data": await self._external_ids.added_to(filled)}
            await self._client.deliver(self._settings.webhook_url, id, payload)


class _Verdict(msgspec.Struct):
    allow: bool | None = None
    reason: object = None  # a refusal stands whatever this is


_REPLACEMENT = msgspec.json.Decoder(Replacement)


def _replacement_in(text: str) -> Replacement:
    """One that cannot be used is never taken for a failure, which might let the unmasked text through."""
    try:
        return decoding.decode(text.encode(), _REPLACEMENT)
    except ApiError as error:
        log.warning("The before-send hook's replacement cannot be used", extra={"field": error.problem.field})
        raise unavailable("The app's check of new content gave an answer that cannot be used") from None


@dataclass
class BeforeSendHook:
    _client: WebhookClient
    _settings: Settings
    _external_ids: ExternalIds

    @before_send.handler
    async def ask(self, kind: str, data: dict[str, Any]) -> Replacement | None:
        assert self._settings.hook_url
        data = await self._external_ids.added_to(data)
        payload = {"type": f"{kind}.before_send", "timestamp": clock.now(), "data": data}
        try:
            async with asyncio.timeout(self._settings.hook_timeout_ms / 1000):
                reply = await self._client.post(self._settings.hook_url, new_id(), payload)
            text = reply.body.decode("utf-8-sig", errors="replace")
            verdict = _Verdict(allow=True) if _EMPTY.fullmatch(text) else msgspec.json.decode(text, type=_Verdict)
        except (TimeoutError, NoReplyError) as error:
            self._fail(str(error) or "it timed out")
            return None
        except (msgspec.DecodeError, RecursionError) as error:
            self._fail(f"its answer is neither empty nor a JSON object that is understood: {error}")
            return None
        if verdict.allow is False:
            metrics.HOOK_ANSWERS.labels("refused").inc()
            reason = (
                verdict.reason if verdict.reason and isinstance(verdict.reason, str) else "The app has refused this."
            )
            raise ApiError("forbidden", cut(reason, _MAX_REASON_BYTES))
        replacement = Replacement() if _EMPTY.fullmatch(text) else _replacement_in(text)
        if verdict.allow is None and replacement == Replacement():  # it may have meant no
            self._fail("its answer has none of `allow`, `text` and `custom`")
        else:
            metrics.HOOK_ANSWERS.labels("allowed").inc()
        return replacement

    def _fail(self, reason: str) -> None:
        metrics.HOOK_ANSWERS.labels("failed").inc()
        log.warning("The before-send hook failed", extra={"reason": reason})
        if self._settings.hook_failure != "allow":
            raise unavailable("The app's check of new content is not answering") from None
