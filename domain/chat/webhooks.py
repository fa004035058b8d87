"""Queues a webhook for each entry of the log."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta

from domain.chat.hooks import entries_projected
from domain.chat.kinds import KINDS
from domain.core.webhooks import Webhooks, webhook_job
from storage.chat.records import Entry, SettingsEntry
from storage.jobs import JobStore
from storage.mongo import LONG_AGO


def _webhook_id(entry: Entry) -> str:
    """With its time, because a restored chat gives its later seqs to other entries."""
    return f"{entry.id}-{(entry.created_at - LONG_AGO) // timedelta(milliseconds=1)}"


@dataclass
class ChatWebhooks:
    _webhooks: Webhooks
    _job_store: JobStore

    @entries_projected.handler
    async def queue(self, entries: Sequence[Entry]) -> None:
        """An entry that is projected twice is sent twice, under one id."""
        jobs = []
        for entry in entries if self._webhooks.wanted else ():
            is_call = isinstance(entry, SettingsEntry) and entry.call
            event = "call.ended" if is_call else KINDS[type(entry)].webhook_event
            if event in self._webhooks.wanted and not entry.imported:
                place = {"chat_id": entry.chat_id, "seq": entry.seq}
                jobs.append(webhook_job(_webhook_id(entry), event, entry.created_at, place))
        await self._job_store.add(jobs)
