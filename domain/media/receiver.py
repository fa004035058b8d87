"""Takes in the bytes of an upload, whole or in parts, and queues its processing."""

import contextlib
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import Annotated

from msgspec import Meta
from msgspec.structs import replace

from domain.core import clock
from domain.core.context import SentFile
from domain.core.errors import ApiError
from domain.core.operations import Creation
from domain.core.transactions import Write, Writer
from domain.media import file_types
from domain.media.attachments import UNATTACHED_LIFETIME, is_expired, no_such_upload, quota_turn
from domain.media.codecs.formats import HEAD_BYTES
from domain.media.codecs.orders import Filter
from domain.media.jobs import release_folder
from domain.media.limits import MediaLimits
from domain.media.processing import Processing, first_job
from domain.media.working_files import WorkingFiles
from storage.jobs import JobStore
from storage.media.attachments import AttachmentStore
from storage.media.blobs import Blobs
from storage.media.records import AttachmentRow, Family, Part, Recipe
from storage.media.scratch import Scratch, Sink
from storage.mongo import new_id

MAX_PARTS = 10_000
MAX_TRANSFERS = 32  # of one person at once, on one node
_LONGEST_PUT = timedelta(hours=2)


class FileOptions(Creation, kw_only=True):
    filter: Filter | None = None
    sha256: Annotated[str, Meta(pattern="^[0-9a-fA-F]{64}$")] | None = None


def family_for(head: bytes, file_name: str | None, label: str | None, *, as_file: bool) -> Family:
    return "other" if as_file else file_types.family_of(head, file_name, label)


def not_a_form() -> ApiError:
    return ApiError("invalid", "Send the file as the `file` field of a multipart/form-data body.", "file")


def empty_file() -> ApiError:
    return ApiError("invalid", "The file is empty.", "file")


@dataclass
class UploadReceiver:
    _store: AttachmentStore
    _blobs: Blobs
    _files: WorkingFiles
    _scratch: Scratch
    _job_store: JobStore
    _writer: Writer
    _processing: Processing
    limits: MediaLimits

    def __post_init__(self) -> None:
        self._transfers: Counter[str] = Counter()

    @contextlib.asynccontextmanager
    async def transfer(self, owner_id: str) -> AsyncIterator[Path]:
        """A folder to receive into."""
        if self._transfers[owner_id] >= MAX_TRANSFERS:
            raise ApiError("rate_limited", f"Too many uploads at once: the limit is {MAX_TRANSFERS}.", wait=1)
        self._transfers[owner_id] += 1
        try:
            async with self._scratch.folder() as folder:
                yield folder
        finally:
            self._transfers -= Counter([owner_id])

    async def room_for(self, owner_id: str, *, is_retry: bool) -> Callable[[int], None]:
        """A check to make while a file arrives. The binding one is made when it is stored."""
        used = 0 if is_retry else await self._store.used_by(owner_id)
        return lambda size: self.limits.check_quota(used + size)

    def new_row(
        self, media_id: str, owner_id: str, size: int, file_name: str | None, label: str | None, recipe: Recipe
    ) -> AttachmentRow:
        if not size:
            raise empty_file()
        self.limits.check_size(size, None)
        now = clock.now()
        return AttachmentRow(
            id=media_id,
            owner_id=owner_id,
            status="uploading",
            created_at=now,
            size=size,
            folder=new_id(),
            recipe=recipe,
            file_name=file_types.clean_file_name(file_name),
            label=file_types.clean_type(label),
            review_at=now + UNATTACHED_LIFETIME,
        )

    async def take_whole(
        self, row: AttachmentRow, file: SentFile, also: Callable[[Write], Awaitable[None]] | None = None
    ) -> AttachmentRow:
        """Gives the row that stands, which on a retry is the first. `also` commits with a new one."""
        if row.sha256 not in (None, file.sha256):
            raise ApiError("invalid", "The file that arrived does not match `sha256`.", "sha256")
        self._classify(row, file.head)
        if earlier := await self._store.get(row.id):
            return earlier
        # If this process dies before the row is stored, the job removes the bytes.
        guard = replace(release_folder(folder=row.folder), run_at=clock.now() + _LONGEST_PUT)
        await self._job_store.add([guard])
        row.sha256, row.parts = file.sha256, [await self._files.store_part(row.folder, file.path, file.size)]

        async def writes(write: Write) -> AttachmentRow:
            if earlier := await self._admit(write, row):
                return earlier
            await self._job_store.cancel_within(write.transaction, guard.id)
            if also:
                await also(write)
            return await self._queue(write, row)

        return await self._writer.commit(writes, touching=[quota_turn(row.owner_id)])

    async def begin(self, row: AttachmentRow) -> AttachmentRow:
        async def writes(write: Write) -> AttachmentRow:
            if earlier := await self._admit(write, row):
                return earlier
            await self._store.put_within(write.transaction, row)
            return row

        return await self._writer.commit(writes, touching=[quota_turn(row.owner_id)])

    async def own(self, owner_id: str, media_id: str) -> AttachmentRow:
        row = await self._store.get(media_id)
        if row is None or row.owner_id != owner_id or is_expired(row):
            raise no_such_upload()
        return row

    async def take_part(self, row: AttachmentRow, sink: Sink) -> AttachmentRow:
        """The bytes that follow those which `row` has received."""
        if len(row.parts) >= MAX_PARTS:
            raise ApiError("too_large", f"An upload has at most {MAX_PARTS} parts. Start again with larger ones.")
        parts = [*row.parts, await self._files.store_part(row.folder, sink.path, sink.size)]
        received = row.received + sink.size
        if row.family is None and received >= min(row.size, HEAD_BYTES):
            try:
                self._classify(row, await self._head(parts))
            except ApiError as refusal:
                await self._processing.fail(row, refusal.problem.message)
                raise

        async def writes(write: Write) -> AttachmentRow | None:
            stored = await self._store.get(row.id, write.transaction)
            if stored is None or stored.status != "uploading" or stored.parts != row.parts:
                return None
            stored.parts, stored.family, stored.review_at = parts, row.family, write.now + UNATTACHED_LIFETIME
            if received == row.size:
                return await self._queue(write, stored)
            await self._store.put_within(write.transaction, stored)
            return stored

        stored = await self._writer.commit(writes, touching=[row.id])
        if stored is None:
            await self._files.discard_part(parts[-1])
            raise ApiError("conflict", "Another request has changed this upload. Ask for its offset again.")
        return stored

    async def _admit(self, write: Write, row: AttachmentRow) -> AttachmentRow | None:
        """Charges for a new upload, or gives the one that this is a retry of."""
        if earlier := await self._store.get(row.id, write.transaction):
            return earlier
        if await self._store.was_erased_within(write.transaction, row.id):
            raise ApiError("not_found", "The upload that this key made has since been erased.", "idempotency_key")
        self.limits.check_quota(await self._store.charge_within(write.transaction, row.owner_id, row.size))
        return None

    def _classify(self, row: AttachmentRow, head: bytes) -> None:
        row.family = family_for(head, row.file_name, row.label, as_file=row.recipe.as_file)
        self.limits.check_size(row.size, row.family)
        if row.recipe.filter and row.family != "picture":
            raise ApiError("invalid", "A `filter` applies to pictures only.", "filter")
        if row.scope and row.family == "other":
            raise ApiError("invalid", f"Invalid file format: a {row.scope.type} takes a picture or a video.", "file")

    async def _head(self, parts: list[Part]) -> bytes:
        head = b""
        for part in parts:
            if wanted := min(part.size, HEAD_BYTES - len(head)):
                head += await self._blobs.read(part.key, 0, wanted)
        return head

    async def _queue(self, write: Write, row: AttachmentRow) -> AttachmentRow:
        row.status, row.received_at, row.review_at = "processing", write.now, None
        await self._store.put_within(write.transaction, row)
        write.queue_job(first_job(row)(media_id=row.id, folder=row.folder))
        return row
