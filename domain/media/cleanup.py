"""Erases the uploads that nothing holds, and then the bytes that no upload uses."""

from typing import Any

from msgspec.structs import replace

from domain.core import clock
from domain.core.dispatch import KEY_LIFETIME
from domain.core.transactions import Write, Writer
from domain.media.attachments import quota_turn
from domain.media.file_access import FileAccess
from storage.media.attachments import AttachmentStore
from storage.media.blobs import Blobs
from storage.media.records import NOBODY, AttachmentRow

RELEASE_FOLDER = "media.release"
SWEEP_SECONDS = 2
_ROWS_PER_STEP = 100


async def erase_within(store: AttachmentStore, write: Write, row: AttachmentRow) -> None:
    """For its owner. A group's picture only stops being theirs, and goes when the group lets go of it."""
    if row.facts and row.scope and row.scope.type == "chat":
        kept = replace(row.copied(row.facts, NOBODY, row.created_at), scope=row.scope, review_at=row.review_at)
        await store.put_within(write.transaction, kept)
        await store.charge_within(write.transaction, row.owner_id, -row.charge)
    else:
        await _remove_within(store, write, row)


async def _remove_within(store: AttachmentStore, write: Write, row: AttachmentRow) -> None:
    await store.remove_within(write.transaction, row.id, row.created_at + KEY_LIFETIME)
    if row.charge:
        await store.charge_within(write.transaction, row.owner_id, -row.charge)
    write.queue_job(RELEASE_FOLDER, folder=row.folder)


class MediaCleanup:
    def __init__(self, store: AttachmentStore, blobs: Blobs, holders: FileAccess, writer: Writer) -> None:
        self._store = store
        self._blobs = blobs
        self._holders = holders
        self._writer = writer

    async def sweep(self) -> None:
        """Safe on several nodes at once."""
        while rows := await self._store.due(clock.now(), _ROWS_PER_STEP):
            for row in rows:
                if kept_until := await self._holders.evidence_until(row):
                    await self._store.keep(row, kept_until)
                elif await self._holders.is_held(row):
                    await self._store.keep(row)
                else:
                    await self._erase(row)

    async def release_folder(self, payload: dict[str, Any]) -> None:
        if not await self._store.uses_folder(payload["folder"]):
            await self._blobs.remove(payload["folder"])

    async def _erase(self, reviewed: AttachmentRow) -> None:
        async def writes(write: Write) -> None:
            row = await self._store.get(reviewed.id, write.transaction)
            if row and row.review_at == reviewed.review_at:
                await _remove_within(self._store, write, row)

        await self._writer.commit(writes, touching=[quota_turn(reviewed.owner_id)])
