"""Queues a webhook for each entry of the log."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta

from domain.chat.hooks import entries_projected
from domain.chat.kinds import KINDS
from domain.core.webhooks import Webhooks, webhook_job
from storage.chat.chats import ChatStore
from storage.chat.records import Entry, SettingsEntry, SystemEntry
from storage.jobs import JobStore
from storage.mongo import LONG_AGO


def _webhook_id(entry: Entry) -> str:
    """With its time, because a restored chat gives its later seqs to other entries."""
    return f"{entry.id}-{(entry.created_at - LONG_AGO) // timedelta(milliseconds=1)}"


@dataclass
class ChatWebhooks:
    _webhooks: Webhooks
    _job_store: JobStore
    _chats: ChatStore

    @entries_projected.handler
    async def queue(self, entries: Sequence[Entry]) -> None:
        """An entry that is projected twice is sent twice, under one id."""
        if not self._webhooks.wanted:
            return
        jobs, external_ids = [], await self._external_ids(entries)
        for entry in entries:
            is_call = isinstance(entry, SettingsEntry) and entry.call
            event = "call.ended" if is_call else KINDS[type(entry)].webhook_event
            if event in self._webhooks.wanted and not entry.imported:
                place = {"chat_id": entry.chat_id, "seq": entry.seq}
                if external_id := external_ids.get(entry.chat_id):
                    place["external_ids"] = {entry.chat_id: external_id}
                jobs.append(webhook_job(_webhook_id(entry), event, entry.created_at, place))
        await self._job_store.add(jobs)

    async def _external_ids(self, entries: Sequence[Entry]) -> dict[str, str | None]:
        """Read now, since a chat that is deleted has lost its id by the time that a webhook goes."""
        stored = {head.id: head.external_id for head in await self._chats.heads({each.chat_id for each in entries})}
        given = ((each.chat_id, each.head or {}) for each in entries if isinstance(each, SystemEntry))
        return stored | {chat_id: head["external_id"] for chat_id, head in given if head.get("external_id")}
