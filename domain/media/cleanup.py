"""Erases the uploads that nothing holds, and then the bytes that no upload uses."""

from dataclasses import dataclass

from msgspec.structs import replace

from domain.core.dispatch import KEY_LIFETIME
from domain.core.lifecycle import every
from domain.core.queue import BatchQueue, worker_queues
from domain.core.transactions import Write, Writer
from domain.media.attachments import quota_turn
from domain.media.file_access import FileAccess
from domain.media.jobs import release_folder
from storage.media.attachments import AttachmentStore
from storage.media.blobs import Blobs
from storage.media.records import NOBODY, AttachmentRow
from storage.media.scratch import Scratch


async def erase_within(store: AttachmentStore, write: Write, row: AttachmentRow) -> None:
    """For its owner. A group's picture only stops being theirs, and goes when the group lets go of it."""
    if row.facts and row.scope and row.scope.type == "chat":
        kept = replace(row.copied(row.facts, NOBODY, row.created_at), scope=row.scope, review_at=row.review_at)
        await store.put_within(write.transaction, kept)
        await store.charge_within(write.transaction, row.owner_id, -row.charge)
    else:
        await _remove_within(store, write, row)


async def _remove_within(store: AttachmentStore, write: Write, row: AttachmentRow) -> None:
    await store.erase_within(write.transaction, row.id, row.created_at + KEY_LIFETIME)
    if row.charge:
        await store.charge_within(write.transaction, row.owner_id, -row.charge)
    write.queue_job(release_folder(folder=row.folder))


@dataclass
class MediaCleanup:
    _scratch: Scratch
    _store: AttachmentStore
    _blobs: Blobs
    _file_access: FileAccess
    _writer: Writer

    @worker_queues.handler
    async def queues(self) -> list[BatchQueue[AttachmentRow]]:
        return [BatchQueue(self._store.to_review, self._review, capacity=100)]

    @every(5)
    async def clear_scratch(self) -> None:
        await self._scratch.clear_abandoned()

    @release_folder.handler
    async def remove_folder(self, *, folder: str) -> None:
        if not await self._store.uses_folder(folder):
            await self._blobs.remove(folder)

    async def _review(self, rows: list[AttachmentRow]) -> None:
        for row in rows:
            if kept_until := await self._file_access.evidence_until(row):
                await self._store.keep(row, kept_until)
            elif await self._file_access.is_held(row):
                await self._store.keep(row)
            else:
                await self._erase(row)
        await self._store.to_review.end(rows)

    async def _erase(self, reviewed: AttachmentRow) -> None:
        async def writes(write: Write) -> None:
            row = await self._store.get(reviewed.id, write.transaction)
            if row and row.review_at == reviewed.review_at:
                await _remove_within(self._store, write, row)

        await self._writer.commit(writes, touching=[quota_turn(reviewed.owner_id)])
