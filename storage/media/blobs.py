"""Where bytes are kept. A key is a path of generated names, and is written once."""

import asyncio
import contextlib
import errno
import os
import shutil
from collections.abc import AsyncIterator, Iterator
from pathlib import Path
from typing import Protocol

from storage.errors import BlobsDownError


class BlobMissingError(Exception):
    """There is no blob with this key."""


class Blobs(Protocol):
    read_bytes: int  # how many are best read at once

    async def put(self, key: str, path: Path) -> None:
        """Durable once it returns. The file must not change afterwards."""

    async def read(self, key: str, start: int, length: int) -> bytes: ...

    async def size(self, key: str) -> int: ...

    async def is_empty(self) -> bool: ...

    async def remove(self, prefix: str) -> None:
        """Everything in this folder."""


async def stream(blobs: Blobs, key: str, start: int, end: int) -> AsyncIterator[bytes]:
    for at in range(start, end, blobs.read_bytes):
        yield await blobs.read(key, at, min(blobs.read_bytes, end - at))


def sync_to_disk(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


class FolderBlobs:
    read_bytes = 512 * 1024

    def __init__(self, root: Path) -> None:
        self._root = root

    async def put(self, key: str, path: Path) -> None:
        with self._translated(""):
            await asyncio.to_thread(self._put, self._path(key), path)

    async def read(self, key: str, start: int, length: int) -> bytes:
        with self._translated(key):
            return await asyncio.to_thread(self._read, self._path(key), start, length)

    async def size(self, key: str) -> int:
        with self._translated(key):
            return (await asyncio.to_thread(self._path(key).stat)).st_size

    async def is_empty(self) -> bool:
        return not await asyncio.to_thread(lambda: any(files for _, _, files in os.walk(self._root)))

    async def remove(self, prefix: str) -> None:
        with contextlib.suppress(FileNotFoundError):
            await asyncio.to_thread(shutil.rmtree, self._path(prefix))

    @contextlib.contextmanager
    def _translated(self, key: str) -> Iterator[None]:
        """`key` is that of a blob which should be there."""
        try:
            yield
        except OSError as error:
            if key and isinstance(error, FileNotFoundError):
                raise BlobMissingError(key) from None
            raise BlobsDownError(f"{self._root}: {error.strerror}") from error

    def _path(self, key: str) -> Path:
        # An id ends in a counter, which spreads the folders evenly.
        return self._root / key.partition("/")[0][-2:] / key

    def _put(self, target: Path, source: Path) -> None:
        self._root.mkdir(mode=0o700, parents=True, exist_ok=True)
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            target.hardlink_to(source)
        except OSError:  # another file system, or one with no links
            shutil.copyfile(source, target)
        for path in (target, *target.parents):
            sync_to_disk(path)
            if path == self._root:
                break

    @staticmethod
    def _read(path: Path, start: int, length: int) -> bytes:
        with path.open("rb") as file:
            file.seek(start)
            content = file.read(length)
        if len(content) < length:
            raise OSError(errno.EIO, f"{path.name} is shorter than it was stored")
        return content
