"""Queues webhooks. A job holds ids only, so that what is deleted before it is sent is never sent."""

from collections.abc import Collection, Sequence
from datetime import timedelta
from typing import Literal

from domain.core import clock
from storage.chat.records import Entry
from storage.jobs import Job, JobStore
from storage.mongo import LONG_AGO, new_id

SEND_WEBHOOK = "webhook.send"

WebhookEvent = Literal[
    "user.created",
    "user.deleted",
    "message.created",
    "message.updated",
    "message.deleted",
    "message.reacted",
    "chat.members_changed",
    "chat.updated",
    "call.ended",
    "follow.created",
    "follow.deleted",
    "post.created",
    "post.deleted",
    "comment.created",
    "story.created",
    "report.created",
]
_OF_KIND: dict[str, WebhookEvent] = {
    "message": "message.created",
    "edit": "message.updated",
    "delete": "message.deleted",
    "reaction": "message.reacted",
    "members": "chat.members_changed",
    "chat": "chat.updated",
}


def _webhook_id(entry: Entry) -> str:
    """With its time, because a restored chat gives its later seqs to other entries."""
    return f"{entry.id}-{(entry.created_at - LONG_AGO) // timedelta(milliseconds=1)}"


class Webhooks:
    def __init__(self, store: JobStore, wanted: Collection[str]) -> None:
        self.wanted = frozenset(wanted)
        self._store = store

    def jobs(self, event: WebhookEvent, **ids: str) -> list[Job]:
        if event not in self.wanted:
            return []
        id, now = new_id(), clock.now()
        return [Job(f"{SEND_WEBHOOK}:{id}", SEND_WEBHOOK, {"id": id, "type": event, "at": now, "data": ids}, now)]

    async def follow(self, entries: Sequence[Entry]) -> None:
        """An entry that is projected twice is sent twice, under one id."""
        jobs = []
        for entry in entries:
            if (event := "call.ended" if entry.call else _OF_KIND[entry.kind]) in self.wanted and not entry.imported:
                id, data = _webhook_id(entry), {"chat_id": entry.chat_id, "seq": entry.seq}
                payload = {"id": id, "type": event, "at": entry.created_at, "data": data}
                jobs.append(Job(f"{SEND_WEBHOOK}:{id}", SEND_WEBHOOK, payload, entry.created_at))
        await self._store.add(jobs)
