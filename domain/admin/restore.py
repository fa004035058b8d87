"""Turns a backup into a deployment, wholly or not at all."""

import asyncio
import contextlib
import shutil
from collections.abc import Awaitable, Callable

from domain.admin.upgrade import migrate
from domain.core.progress import Progress, for_each
from storage import migrations, sharding
from storage.admin import archive
from storage.admin.archive import Archive, Listed
from storage.admin.restore_target import Target, read_indexes
from storage.errors import StartupError
from storage.media.blobs import BlobMissingError, Blobs
from storage.media.references import Reference, References
from storage.media.scratch import Scratch
from storage.mongo import Mongo

_REFUSALS = {
    "has data": "This database has data already. Restore into an empty one, such as a new --data-dir.",
    "in use": "Hubbub is running on this database. Stop every node and worker first.",
    "unfinished": "A restore into this database is running, or was cut off. If it is not running, add --start-over.",
}


async def verify(backup: Archive, progress: Progress) -> None:
    migrations.require_readable(backup.manifest.format, "backup")
    with progress("Verifying", backup.manifest.bytes) as advance:

        async def check(listed: Listed) -> None:
            advance(await asyncio.to_thread(backup.verify, listed))

        await for_each(backup.listed(), check)


class Restore:
    """Of a backup that has been verified."""

    def __init__(self, backup: Archive, mongo: Mongo, blobs: Blobs, scratch: Scratch, progress: Progress) -> None:
        self._backup = backup
        self._mongo = mongo
        self._target = Target(mongo)
        self._blobs = blobs
        self._scratch = scratch
        self._progress = progress

    async def run(
        self, install_keys: Callable[[], None], *, start_over: bool, keep_files: bool, keep_logins: bool = False
    ) -> list[int]:
        """Gives the migrations that were applied."""
        occupancy = await self._target.occupancy()
        is_repeat = start_over and occupancy == "unfinished"
        if occupancy != "empty" and not is_repeat:
            raise StartupError(_REFUSALS[occupancy])
        had_files = not await self._blobs.is_empty()
        if had_files and not (keep_files or is_repeat):
            raise StartupError(
                "The file store is not empty. If no other deployment uses it, add --keep-files to restore into it."
            )
        await self._target.claim(from_another=is_repeat)
        try:
            if self._mongo.client.is_cluster:
                await sharding.set_keys(self._mongo)  # first, since the rows may not fit on one shard
            await self._load_rows()
            await self._load_blobs()
            await self._build_indexes()
            await self._target.settle()
            if not keep_logins:
                await self._target.end_access()
            install_keys()
            await self._target.open(self._backup.manifest.format)
            applied = await migrate(self._mongo)
            if self._mongo.client.is_cluster:
                await sharding.shard(self._mongo)
            return applied
        except BaseException:
            await self._undo(with_files=not had_files)
            raise

    async def _load_rows(self) -> None:
        """Before the indexes: until the changes are applied, two rows may share a unique value."""
        manifest, target = self._backup.manifest, self._target
        steps: list[tuple[str, str, Callable[[str, list[bytes]], Awaitable[None]]]] = [
            *((name, archive.rows_name(name), target.insert) for name in manifest.collections),
            *((name, archive.changes_name(name), target.apply) for name in manifest.changed_collections),
        ]
        total = sum(self._backup.path(file).stat().st_size for _, file, _ in steps)
        with self._progress("Restoring rows", total) as advance:
            for collection, file, store in steps:
                for documents, size in self._backup.documents(file):
                    await store(collection, documents)
                    advance(size)

    async def _load_blobs(self) -> None:
        """Those of the restored rows. The backup also has some that were erased while it was taken."""
        references = References(self._mongo)
        with self._progress("Restoring files", await references.estimate_rows()) as advance:
            async for rows, page in references.pages():
                await for_each(page, self._load_blob)
                advance(rows)

    async def _load_blob(self, reference: Reference) -> None:
        path = self._backup.path(archive.blob_name(reference.key))
        if not path.exists():
            return
        with contextlib.suppress(BlobMissingError):
            if await self._blobs.size(reference.key) == reference.size:
                return
        async with self._scratch.folder() as bench:  # a folder would link to the backup's own file
            await asyncio.to_thread(shutil.copyfile, path, bench / "blob")
            await self._blobs.put(reference.key, bench / "blob")

    async def _build_indexes(self) -> None:
        indexes = read_indexes(self._backup.path(archive.INDEXES).read_bytes())
        with self._progress("Indexing", len(indexes)) as advance:
            for collection, definitions in indexes.items():
                await self._target.index(collection, definitions)
                advance(1)

    async def _undo(self, *, with_files: bool) -> None:
        """What made the restore fail may stop this too. The database then stays marked as unfinished."""
        if with_files:
            with contextlib.suppress(Exception):
                await for_each(self._backup.blob_folders(), self._blobs.remove)
        with contextlib.suppress(Exception):
            await self._target.abandon()
