"""Erases and exports a person's uploads."""

import mimetypes
from dataclasses import dataclass
from functools import partial

from domain.core.jobs import Unfinished
from domain.core.transactions import Write, Writer
from domain.identity.hooks import ExportFiles, erase_account, export_account
from domain.identity.personal_data import ERASED_PER_STEP, EXPORTED_PER_READ, PersonalData, jsonl_file
from domain.media.cleanup import erase_within
from domain.media.wire import FULL
from storage.media.account_data import USAGE
from storage.media.attachments import AttachmentStore
from storage.media.blobs import Blobs, stream

_EXTENSIONS = {"image/webp": ".webp", "audio/mp4": ".m4a"}  # Python's own table lacks these


@dataclass
class MediaAccountData:
    _data: PersonalData
    _writer: Writer
    _uploads: AttachmentStore
    _blobs: Blobs

    @erase_account.handler
    async def erase_uploads(self, *, user_id: str) -> Unfinished | None:
        async def erase(media_id: str, write: Write) -> None:
            if row := await self._uploads.get(media_id, write.transaction):
                await erase_within(self._uploads, write, row)

        for row in (rows := await self._uploads.owned_by(user_id, None, ERASED_PER_STEP)):
            await self._writer.commit(partial(erase, row.id), touching=[])
        return Unfinished() if rows else await self._data.erase(user_id, USAGE)

    @export_account.handler
    async def export(self, user_id: str) -> ExportFiles:
        yield jsonl_file("uploads", self._data.listed(user_id, "media.list", "uploads"))
        before = None
        while rows := await self._uploads.owned_by(user_id, before, EXPORTED_PER_READ):
            before = rows[-1].created_at, rows[-1].id
            for media_id, file in ((row.id, file) for row in rows for file in row.files if file.name == FULL):
                extension = mimetypes.guess_extension(file.mime_type) or _EXTENSIONS.get(file.mime_type, "")
                yield f"files/{media_id}{extension}", stream(self._blobs, file.key, 0, file.size)
