"""Erases and exports a person's uploads."""

from dataclasses import dataclass
from functools import partial

from msgspec.structs import asdict

from domain.core.jobs import Unfinished
from domain.core.transactions import Write, Writer
from domain.identity.hooks import ExportFiles, erase_account, export_account
from domain.identity.personal_data import ERASED_PER_STEP, EXPORTED_PER_READ, Pages, PersonalData, jsonl_file
from domain.media.cleanup import erase_within
from domain.media.export_paths import export_path
from domain.media.wire import FULL, attachment_of
from storage.media.account_data import USAGE
from storage.media.attachments import AttachmentStore
from storage.media.blobs import Blobs, stream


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
        yield jsonl_file("uploads", self._uploads_with_paths(user_id))
        before = None
        while rows := await self._uploads.owned_by(user_id, before, EXPORTED_PER_READ):
            before = rows[-1].created_at, rows[-1].id
            for row in rows:
                if row.facts and (full := next((file for file in row.files if file.name == FULL), None)):
                    path = export_path(attachment_of(row.facts), row.file_name)
                    yield path, stream(self._blobs, full.key, 0, full.size)

    async def _uploads_with_paths(self, user_id: str) -> Pages:
        async for page in self._data.listed(user_id, "media.list", "uploads"):
            yield [
                asdict(each) | {"path": each.attachment and export_path(each.attachment, each.file_name)}
                for each in page
            ]
