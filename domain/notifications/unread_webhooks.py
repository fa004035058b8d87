"""Tells the back end of a notification that has stayed unread for a set time, so that it can send an email."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from msgspec.structs import replace

from domain.core import clock
from domain.core.settings import Settings
from domain.core.webhooks import Webhooks, webhook_job
from domain.notifications.presenter import Shown
from domain.notifications.updates import NotificationUpdates
from storage.jobs import Job, JobStore
from storage.mongo import new_id
from storage.notifications.notifications import NotificationRow, NotificationStore
from storage.notifications.preferences import PreferenceStore


@dataclass
class UnreadWebhooks:
    _webhooks: Webhooks
    _settings: Settings
    _job_store: JobStore
    _notifications: NotificationStore
    _updates: NotificationUpdates
    _preferences: PreferenceStore

    async def queue(self, news: Sequence[Shown]) -> None:
        if "notification.unread" in self._webhooks.wanted:
            await self._job_store.add([self._job(item.row) for item in news if item.style == "alert"])

    def _job(self, row: NotificationRow) -> Job:
        """One for all that joins a notification until it is read or the time is up, so a busy chat makes no more."""
        about = {"user_id": row.user_id, "notification_id": row.id, "read_version": row.read_version}
        job = webhook_job(
            new_id(), "notification.unread", clock.now() + timedelta(seconds=self._settings.unread_seconds), about
        )
        return replace(job, id=f"{job.kind}:unread:{row.id}:{row.read_version}")

    async def payload(self, user_id: str, notification_id: str, read_version: int) -> dict[str, Any] | None:
        rows = await self._notifications.named([(user_id, notification_id)], clock.now())
        for item in await self._updates.show([row for row in rows if row.read_version == read_version]):
            preferences = (await self._preferences.of_users([user_id]))[user_id]
            is_muted = item.muted and item.row.notification_type == "message"
            if not (item.notification.read_at or is_muted) and preferences.categories.get(
                item.row.category or "", True
            ):
                about = {"chat_id": item.row.entity_id} if item.row.entity_type == "chat" else {}
                return {"user_id": user_id, **about, "notification": item.notification}
        return None
