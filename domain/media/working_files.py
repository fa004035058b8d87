"""Moves an upload's bytes between the blob store and a working folder."""

import asyncio
import contextlib
import hashlib
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from domain.media.codecs.orders import Output
from domain.media.jobs import drop_source
from storage.media.blobs import Blobs, stream
from storage.media.records import Part, StoredFile
from storage.media.scratch import Scratch, Sink
from storage.mongo import new_id


def _measure(path: Path) -> tuple[int, str]:
    with path.open("rb") as file:
        return path.stat().st_size, hashlib.file_digest(file, "sha256").hexdigest()


@dataclass
class WorkingFiles:
    _blobs: Blobs
    _scratch: Scratch

    async def store_part(self, folder: str, path: Path, size: int) -> Part:
        part = Part(f"{folder}/source/{new_id()}/bytes", size)
        await self._blobs.put(part.key, path)
        return part

    async def discard_part(self, part: Part) -> None:
        await self._blobs.remove(part.key.rpartition("/")[0])

    @drop_source.handler
    async def remove_source(self, *, folder: str) -> None:
        await self._blobs.remove(f"{folder}/source")

    @contextlib.asynccontextmanager
    async def source(self, parts: Sequence[Part]) -> AsyncIterator[Sink]:
        """The parts as one file, in a working folder of its own."""
        async with self._scratch.folder() as folder:
            sink = Sink(folder / "source")
            for part in parts:
                async for chunk in stream(self._blobs, part.key, 0, part.size):
                    await sink.write(chunk)
            yield sink

    async def store_outputs(self, folder: str, outputs: Sequence[Output]) -> list[StoredFile]:
        """Under fresh keys, so that two attempts at one job cannot mix their files."""

        async def store(path: str) -> tuple[str, int, str]:
            await self._blobs.put(key := f"{folder}/{new_id()}", Path(path))
            return key, *await asyncio.to_thread(_measure, Path(path))

        paths = {output.path for output in outputs}
        stored = dict(zip(paths, await asyncio.gather(*map(store, paths)), strict=True))
        return [StoredFile(output.name, *stored[output.path], output.mime_type) for output in outputs]
