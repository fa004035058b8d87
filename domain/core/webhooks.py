"""Queues webhooks. A job holds ids only, so that what is deleted before it is sent is never sent."""

from datetime import datetime
from typing import Any, get_args

from msgspec.structs import replace

from domain.core import clock
from domain.core.jobs import JobPolicy, job
from domain.core.settings import Settings
from domain.core.webhook_events import WebhookEvent
from storage.jobs import Job
from storage.mongo import new_id

_POLICY = JobPolicy("webhooks", concurrency=32, max_attempts=18)  # about 36 hours of backoff in all


@job("webhook.send", lambda settings: _POLICY if settings.webhook_url else None)
async def send_webhook(*, id: str, type: str, at: datetime, data: dict[str, Any]) -> None:
    """`data` holds the ids of what it is about."""


def webhook_job(id: str, event: WebhookEvent, at: datetime, data: dict[str, Any]) -> Job:
    return replace(send_webhook(id=id, type=event, at=at, data=data), id=f"{send_webhook.name}:{id}", run_at=at)


class Webhooks:
    def __init__(self, settings: Settings) -> None:
        self.wanted = frozenset(settings.webhook_events or get_args(WebhookEvent) if settings.webhook_url else ())

    def jobs(self, event: WebhookEvent, **ids: str | None) -> list[Job]:
        return [webhook_job(new_id(), event, clock.now(), ids)] if event in self.wanted else []
