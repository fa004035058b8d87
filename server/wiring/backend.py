"""Wires what reaches the app's own back end. With nothing set, none of it is made."""

from collections.abc import Awaitable, Callable
from typing import Any, get_args

from domain.admin.webhook_payloads import WebhookPayloads
from domain.core.background import Background
from domain.core.content_filter import BeforeSend
from domain.core.jobs import JobPolicy, Worker
from domain.core.webhooks import SEND_WEBHOOK, WebhookEvent, Webhooks
from domain.identity.codes import CodeSender
from gateway.backend.couriers import CodeWebhook, Mailer
from gateway.backend.hooks import BeforeSendHook, WebhookSender
from gateway.backend.signed_requests import SignedRequests
from gateway.backend.tokens import TokenChecker
from gateway.http_client import Poster
from server.settings import Settings
from storage.identity.codes import Channel
from storage.jobs import JobStore

_WEBHOOKS = JobPolicy(concurrency=32, max_attempts=18)  # about 36 hours of backoff in all


class BackendWiring:
    def __init__(self, settings: Settings, jobs: JobStore) -> None:
        self._settings = settings
        self._jobs = jobs
        self._poster = Poster()
        self._requests = SignedRequests(self._poster, settings.webhook_secret)
        self.webhooks = Webhooks(
            jobs, (settings.webhook_events or get_args(WebhookEvent)) if settings.webhook_url else ()
        )

    @property
    def hook(self) -> BeforeSend | None:
        settings = self._settings
        if not settings.hook_url:
            return None
        allows = settings.hook_failure == "allow"
        return BeforeSendHook(
            self._requests, settings.hook_url, settings.hook_timeout_ms / 1000, allows_on_failure=allows
        ).ask

    @property
    def couriers(self) -> dict[Channel, CodeSender]:
        settings, couriers = self._settings, dict[Channel, CodeSender]()
        if settings.code_url:
            couriers["email"] = couriers["phone"] = CodeWebhook(self._requests, settings.code_url).send
        if settings.smtp_url and settings.smtp_from:
            couriers["email"] = Mailer(settings.smtp_url, settings.smtp_from).send
        return couriers

    @property
    def token_check(self) -> Callable[[str], Awaitable[dict[str, Any]]] | None:
        settings = self._settings
        if not (settings.jwt_issuer and settings.jwt_audience):
            return None
        return TokenChecker(
            settings.jwt_issuer, settings.jwt_audience, settings.jwt_secret, settings.jwt_jwks_url
        ).claims

    def start_working(self, payloads: WebhookPayloads, background: Background) -> None:
        if url := self._settings.webhook_url:
            sender = WebhookSender(self._requests, url, payloads)
            background.spawn(Worker(self._jobs, {SEND_WEBHOOK: sender.send}, _WEBHOOKS).run())

    async def close(self) -> None:
        await self._poster.close()
