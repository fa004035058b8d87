"""A backup's folder. `SHA256SUMS` lists every file and ends with the manifest, so a cut-off one is plain to see."""

import contextlib
import gzip
import hashlib
import os
import re
import shutil
import threading
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import BinaryIO, NamedTuple
from urllib.parse import quote

import msgspec

from storage.errors import StartupError
from storage.media.blobs import sync_to_disk

LAYOUT = 1
MANIFEST, SUMS, INDEXES = "manifest.json", "SHA256SUMS", "indexes.json"
_BLOBS = "blobs"
_NAME = r"[\w%~-][\w%~.-]*"  # never `..`
_PATH = re.compile(rf"{_NAME}(/{_NAME})*", re.ASCII)
_SUM = re.compile(rf"([0-9a-f]{{64}})  ({_PATH.pattern})\n", re.ASCII)
_BATCH_BYTES = 4 * 2**20


class _Layout(msgspec.Struct):
    layout: int


class Manifest(_Layout):
    format: int  # of the database
    hubbub: str  # the version that made it
    taken_at: datetime
    collections: list[str]
    changed_collections: list[str]
    keys: list[str]
    lost_blobs: int  # that the store lacked, or held damaged
    files: int = 0  # listed before the manifest
    bytes: int = 0


class Listed(NamedTuple):
    sha256: str
    name: str


def rows_name(collection: str) -> str:
    return f"rows/{quote(collection, safe='')}.bson.gz"


def changes_name(collection: str) -> str:
    return f"changes/{quote(collection, safe='')}.bson.gz"


def key_name(key: str) -> str:
    return f"keys/{key}"


def blob_name(key: str) -> str:
    """As in a data folder."""
    return f"{_BLOBS}/{key.partition('/')[0][-2:]}/{key}"


def _within(root: Path, name: str) -> Path:
    if not _PATH.fullmatch(name):
        raise StartupError(f"{name!r} cannot be a file of a backup.")
    return root / name


def _create_private(path: Path) -> BinaryIO:
    return os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb")


class NewFile:
    def __init__(self, path: Path, name: str) -> None:
        self.name, self.size, self.digest = name, 0, hashlib.sha256()
        self._path, self._file = path, _create_private(path)

    def write(self, content: bytes) -> None:
        self._file.write(content)
        self.digest.update(content)
        self.size += len(content)

    def write_compressed(self, content: bytes) -> None:
        self.write(gzip.compress(content, compresslevel=1))  # gzip members may follow one another

    def close(self) -> None:
        with self._file:
            self._file.flush()
            os.fsync(self._file.fileno())

    def abandon(self) -> None:
        with contextlib.suppress(OSError):
            self._file.close()
        self._path.unlink(missing_ok=True)


class NewArchive:
    """Only its owner can read it. Its methods block, and may be called from several threads."""

    def __init__(self, root: Path) -> None:
        self._root, self._was_there = root, root.exists()
        self._files = self._bytes = 0
        self._listing = threading.Lock()
        if self._was_there and (not root.is_dir() or any(path.name != "lost+found" for path in root.iterdir())):
            raise StartupError(f"{root} is not an empty folder. Give each backup a new one.")
        root.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._sums = _create_private(root / SUMS)

    def has(self, name: str) -> bool:
        return _within(self._root, name).exists()

    def begin(self, name: str) -> NewFile:
        path = _within(self._root, name)
        for folder in reversed(Path(name).parents):
            (self._root / folder).mkdir(mode=0o700, exist_ok=True)
        return NewFile(path, name)

    def keep(self, file: NewFile) -> None:
        file.close()
        with self._listing:
            self._sums.write(f"{file.digest.hexdigest()}  {file.name}\n".encode())
            self._files += 1
            self._bytes += file.size

    def add(self, name: str, content: bytes) -> None:
        file = self.begin(name)
        file.write(content)
        self.keep(file)

    def finish(self, manifest: Manifest) -> None:
        manifest.files, manifest.bytes = self._files, self._bytes
        self.add(MANIFEST, msgspec.json.format(msgspec.json.encode(manifest)) + b"\n")
        self._sums.close()
        sync_to_disk(self._root / SUMS)
        for folder, _, _ in os.walk(self._root):
            sync_to_disk(Path(folder))
        sync_to_disk(self._root.absolute().parent)

    def discard(self) -> None:
        with contextlib.suppress(OSError):
            self._sums.close()
        for name in ("rows", "changes", "keys", _BLOBS):
            shutil.rmtree(self._root / name, ignore_errors=True)
        with contextlib.suppress(OSError):
            for name in (MANIFEST, INDEXES, SUMS):
                (self._root / name).unlink(missing_ok=True)
            if not self._was_there:
                self._root.rmdir()


class Archive:
    def __init__(self, root: Path) -> None:
        self._root = root
        if not (root / SUMS).is_file() and not (root / MANIFEST).is_file():
            raise StartupError(f"{root} is not a folder made by `hubbub backup`.")
        try:
            text = (root / MANIFEST).read_bytes()
            if msgspec.json.decode(text, type=_Layout).layout > LAYOUT:
                raise StartupError(f"{root} was made by a newer Hubbub. Upgrade Hubbub.")
            self.manifest = msgspec.json.decode(text, type=Manifest)
        except FileNotFoundError:
            raise self._damaged(f"it has no {MANIFEST}") from None
        except (msgspec.DecodeError, UnicodeDecodeError):
            raise self._damaged(f"{MANIFEST} cannot be read") from None

    def path(self, name: str) -> Path:
        return _within(self._root, name)

    def listed(self) -> Iterator[Listed]:
        """Raises at the end unless the list is whole."""
        count, name = 0, ""
        try:
            with (self._root / SUMS).open(encoding="ascii", errors="replace") as lines:
                for count, line in enumerate(lines, 1):
                    if not (found := _SUM.fullmatch(line)):
                        raise self._damaged(f"line {count} of {SUMS} cannot be read")
                    name = found[2]
                    yield Listed(found[1], name)
        except FileNotFoundError:
            raise self._damaged(f"it has no {SUMS}") from None
        if name != MANIFEST or count != self.manifest.files + 1:
            raise self._damaged(f"{SUMS} lacks lines")

    def verify(self, listed: Listed) -> int:
        """Gives the file's size."""
        try:
            with self.path(listed.name).open("rb") as file:
                if hashlib.file_digest(file, "sha256").hexdigest() != listed.sha256:
                    raise self._damaged(f"{listed.name} does not match its checksum")
                return file.tell()
        except FileNotFoundError:
            raise self._damaged(f"{listed.name} is missing") from None

    def blob_folders(self) -> Iterator[str]:
        return (folder.name for folder in self._root.glob(f"{_BLOBS}/*/*"))

    def documents(self, name: str) -> Iterator[tuple[list[bytes], int]]:
        """Batches of BSON, each with the bytes of the file that it took."""
        with self.path(name).open("rb") as packed, gzip.open(packed) as file:
            batch, size, position = [], 0, 0
            while header := file.read(4):
                batch.append(header + file.read(int.from_bytes(header, "little") - 4))
                size += len(batch[-1])
                if size >= _BATCH_BYTES:
                    yield batch, packed.tell() - position
                    batch, size, position = [], 0, packed.tell()
            if batch:
                yield batch, packed.tell() - position

    def _damaged(self, how: str) -> StartupError:
        return StartupError(f"The backup in {self._root} is cut off or damaged: {how}.")
