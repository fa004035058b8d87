"""Moves an upload's bytes between the blob store and a working folder."""

import asyncio
import hashlib
from collections.abc import Sequence
from pathlib import Path

from domain.media.codecs.orders import Output
from storage.media.blobs import Blobs, stream
from storage.media.records import Part, StoredFile
from storage.media.scratch import Sink
from storage.mongo import new_id


def source_folder(folder: str) -> str:
    return f"{folder}/source"


async def store_part(blobs: Blobs, folder: str, path: Path, size: int) -> Part:
    part = Part(f"{source_folder(folder)}/{new_id()}/bytes", size)
    await blobs.put(part.key, path)
    return part


async def discard_part(blobs: Blobs, part: Part) -> None:
    await blobs.remove(part.key.rpartition("/")[0])


async def fetch_source(blobs: Blobs, parts: Sequence[Part], bench: Path) -> Sink:
    sink = Sink(bench / "source")
    for part in parts:
        async for chunk in stream(blobs, part.key, 0, part.size):
            await sink.write(chunk)
    return sink


def _measure(path: Path) -> tuple[int, str]:
    with path.open("rb") as file:
        return path.stat().st_size, hashlib.file_digest(file, "sha256").hexdigest()


async def store_outputs(blobs: Blobs, folder: str, outputs: Sequence[Output]) -> list[StoredFile]:
    """Under fresh keys, so that two attempts at one job cannot mix their files."""
    keys = {Path(output.path): f"{folder}/{new_id()}" for output in outputs}

    async def store(path: Path) -> tuple[str, int, str]:
        await blobs.put(keys[path], path)
        return keys[path], *await asyncio.to_thread(_measure, path)

    stored = dict(zip(keys, await asyncio.gather(*map(store, keys)), strict=True))
    return [StoredFile(output.name, *stored[Path(output.path)], output.mime_type) for output in outputs]
