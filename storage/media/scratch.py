"""Working folders for files that are arriving or being processed."""

import asyncio
import contextlib
import fcntl
import hashlib
import os
import shutil
import tempfile
import time
from collections.abc import AsyncIterator
from pathlib import Path

from storage.errors import BlobsDownError

_SECONDS_TO_LOCK = 5


class Sink:
    """A file that is written and hashed off the event loop."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.size = 0
        self._digest = hashlib.sha256()

    @property
    def sha256(self) -> str:
        return self._digest.hexdigest()

    async def write(self, chunk: bytes) -> None:
        try:
            await asyncio.to_thread(self._write, chunk)
        except OSError as error:
            raise BlobsDownError(f"{self.path.parent}: {error.strerror}") from error

    def _write(self, chunk: bytes) -> None:
        with self.path.open("ab") as file:
            file.write(chunk)
        self._digest.update(chunk)
        self.size += len(chunk)


class Scratch:
    """Each folder is locked while in use, so that any process can recognise what a killed one has left."""

    def __init__(self, root: Path) -> None:
        self._root = root

    @contextlib.asynccontextmanager
    async def folder(self) -> AsyncIterator[Path]:
        try:
            self._root.mkdir(mode=0o700, parents=True, exist_ok=True)
            folder = Path(tempfile.mkdtemp(dir=self._root))
            lock = os.open(folder, os.O_RDONLY)
        except OSError as error:
            raise BlobsDownError(f"{self._root}: {error.strerror}") from error
        try:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield folder
        finally:
            os.close(lock)
            await asyncio.to_thread(shutil.rmtree, folder, ignore_errors=True)

    async def clear_abandoned(self) -> None:
        await asyncio.to_thread(self._clear_abandoned)

    def _clear_abandoned(self) -> None:
        for folder in self._root.glob("*"):
            with contextlib.suppress(OSError), contextlib.ExitStack() as stack:
                if folder.stat().st_mtime < time.time() - _SECONDS_TO_LOCK:
                    stack.callback(os.close, lock := os.open(folder, os.O_RDONLY))
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    shutil.rmtree(folder)
