"""Copies a running deployment as it is at one moment.

MongoDB keeps a snapshot for minutes, and a large copy takes hours. So everything is copied with no snapshot, while the
rows that change are noted. Only those are then read again, as of one moment. If that takes too long, or a file of that
moment is erased before it is copied, the few rows that have changed since are read as of a later one.
"""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass
from importlib.metadata import version

from domain.core.progress import Progress, for_each
from storage.admin import archive
from storage.admin.archive import Manifest, NewArchive, NewFile
from storage.admin.backup_source import BackupSource, Moment, MomentPassedError, as_changes
from storage.admin.changed_rows import ChangedRows, changed_rows
from storage.admin.restore_target import UNFINISHED_FORMAT
from storage.errors import StartupError
from storage.media.blobs import BlobMissingError, Blobs, stream
from storage.media.references import Reference, References, references_in
from storage.migrations import LATEST
from storage.mongo import Mongo

_MAX_ROUNDS = 30
# A busy server always has an upload whose source is about to go. After this many rounds it is left to be sent again.
_ROUNDS_FOR_SOURCES = 5


@dataclass
class Backup:
    _mongo: Mongo
    _blobs: Blobs
    _folder: NewArchive
    _progress: Progress

    def __post_init__(self) -> None:
        self._source = BackupSource(self._mongo)
        self._references = References(self._mongo)
        self._open_files: dict[str, NewFile] = {}
        self._changed_collections: set[str] = set()
        self._lost_keys: set[str] = set()

    async def take(self, keys: Mapping[str, bytes]) -> tuple[Manifest, list[str]]:
        """Also gives the keys of the files that the store lacks, or holds damaged."""
        format = await self._readable_format()
        try:
            start = await self._source.mark()
            async with changed_rows(self._mongo, start) as changed:
                await self._copy_all_blobs(changed)
                collections = await self._copy_all_rows(start, changed)
                moment = await self._catch_up(changed)
            for name in list(self._open_files):
                await self._keep(name)
        finally:
            for file in self._open_files.values():
                file.abandon()
        self._folder.add(archive.INDEXES, await self._source.indexes())
        if await self._source.format() != format:
            raise StartupError("The database was migrated during the backup. Take it again.")
        for name, key in keys.items():
            self._folder.add(archive.key_name(name), key)
        manifest = Manifest(
            layout=archive.LAYOUT,
            format=format,
            hubbub=version("hubbub"),
            taken_at=moment.as_datetime(),
            collections=collections,
            changed_collections=sorted(self._changed_collections),
            keys=sorted(keys),
            lost_blobs=len(self._lost_keys),
        )
        self._folder.finish(manifest)
        return manifest, sorted(self._lost_keys)

    async def _readable_format(self) -> int:
        format = await self._source.format()
        if format is None:
            raise StartupError("This database holds no Hubbub data. Check HUBBUB_MONGO_URL and --data-dir.")
        if format == UNFINISHED_FORMAT:
            raise StartupError("A restore into this database is running, or was cut off.")
        if format > LATEST:
            raise StartupError(f"The database is at format {format}. Back it up with the newer Hubbub that wrote it.")
        return format

    async def _copy_all_blobs(self, changed: ChangedRows) -> None:
        with self._progress("Copying files", await self._references.estimate_rows()) as advance:
            async for rows, references in self._references.pages():
                await self._copy_blobs(references)
                changed.require_watching()
                advance(rows)

    async def _copy_all_rows(self, start: Moment, changed: ChangedRows) -> list[str]:
        collections = await self._source.collections()
        with self._progress("Copying rows", await self._source.estimate_rows(collections)) as advance:
            for collection in collections:
                name = archive.rows_name(collection)
                await self._append(name, b"")
                async for batch, rows in self._source.scan(collection, start):
                    await self._append(name, batch)
                    changed.require_watching()
                    advance(rows)
                await self._keep(name)
        return collections

    async def _catch_up(self, changed: ChangedRows) -> Moment:
        for round in range(_MAX_ROUNDS):
            moment = await self._source.mark()
            await self._source.mark()  # so that there is a later change, however idle the server
            if await self._copy_changes(changed, moment, needs_sources=round < _ROUNDS_FOR_SOURCES):
                return moment
            changed.forget_until(moment)
        raise StartupError("The data changes faster than the backup can follow. Take it at a quieter time.")

    async def _copy_changes(self, changed: ChangedRows, moment: Moment, *, needs_sources: bool) -> bool:
        """Whether the backup now has everything, exactly as of the moment."""
        is_exact = has_blobs = True
        with self._progress("Catching up", await changed.wait_past(moment)) as advance:
            for collection, ids in changed.batches():
                try:
                    rows = await self._source.rows(collection, ids, moment, exactly=is_exact)
                except MomentPassedError:
                    is_exact = False
                    rows = await self._source.rows(collection, ids, moment, exactly=False)
                erased = await self._copy_blobs(references_in(collection, rows))
                has_blobs &= not any(needs_sources or not reference.is_source for reference in erased)
                await self._append(archive.changes_name(collection), as_changes(ids, rows))
                self._changed_collections.add(collection)
                advance(len(ids))
        return is_exact and has_blobs

    async def _copy_blobs(self, references: list[Reference]) -> list[Reference]:
        """Gives those that have been erased since their rows were read."""
        erased = []

        async def copy(reference: Reference) -> None:
            try:
                await self._copy_blob(reference)
            except BlobMissingError:
                if not await self._references.still_holds(reference):
                    erased.append(reference)
                elif not reference.is_source:
                    self._lost_keys.add(reference.key)

        await for_each((each for each in references if not self._folder.has(archive.blob_name(each.key))), copy)
        return erased

    async def _copy_blob(self, reference: Reference) -> None:
        size = await self._blobs.size(reference.key)
        file = self._folder.begin(archive.blob_name(reference.key))
        try:
            async for chunk in stream(self._blobs, reference.key, 0, size):
                await asyncio.to_thread(file.write, chunk)
        except BaseException:
            file.abandon()
            raise
        await asyncio.to_thread(self._folder.keep, file)
        if size != reference.size or reference.sha256 not in (None, file.digest.hexdigest()):
            self._lost_keys.add(reference.key)

    async def _append(self, name: str, content: bytes) -> None:
        if name not in self._open_files:
            self._open_files[name] = self._folder.begin(name)
        await asyncio.to_thread(self._open_files[name].write_compressed, content)

    async def _keep(self, name: str) -> None:
        await asyncio.to_thread(self._folder.keep, self._open_files.pop(name))
