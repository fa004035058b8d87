"""Erases the uploads that nothing holds, and then the bytes that no upload uses."""

from dataclasses import dataclass

from msgspec.structs import replace

from domain.core import clock
from domain.core.background import Background
from domain.core.dispatch import KEY_LIFETIME
from domain.core.lifecycle import node_started, worker_started
from domain.core.transactions import Write, Writer
from domain.media.attachments import quota_turn
from domain.media.file_access import FileAccess
from domain.media.jobs import release_folder
from storage.media.attachments import AttachmentStore
from storage.media.blobs import Blobs
from storage.media.records import NOBODY, AttachmentRow
from storage.media.scratch import Scratch

SWEEP_SECONDS = 2
_SCRATCH_SECONDS = 5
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
    write.queue_job(release_folder(folder=row.folder))


@dataclass
class MediaCleanup:
    _background: Background
    _scratch: Scratch
    _store: AttachmentStore
    _blobs: Blobs
    _file_access: FileAccess
    _writer: Writer

    @node_started.handler
    async def start(self) -> None:
        self._background.every(_SCRATCH_SECONDS, self._scratch.clear_abandoned)

    @worker_started.handler
    async def start_sweeping(self) -> None:
        self._background.every(SWEEP_SECONDS, self.sweep)

    async def sweep(self) -> None:
        """Safe on several nodes at once."""
        while rows := await self._store.due(clock.now(), _ROWS_PER_STEP):
            for row in rows:
                if kept_until := await self._file_access.evidence_until(row):
                    await self._store.keep(row, kept_until)
                elif await self._file_access.is_held(row):
                    await self._store.keep(row)
                else:
                    await self._erase(row)

    @release_folder.handler
    async def remove_folder(self, *, folder: str) -> None:
        if not await self._store.uses_folder(folder):
            await self._blobs.remove(folder)

    async def _erase(self, reviewed: AttachmentRow) -> None:
        async def writes(write: Write) -> None:
            row = await self._store.get(reviewed.id, write.transaction)
            if row and row.review_at == reviewed.review_at:
                await _remove_within(self._store, write, row)

        await self._writer.commit(writes, touching=[quota_turn(reviewed.owner_id)])
