"""Blobs in an S3-compatible bucket."""

import contextlib
from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path
from typing import Any

from obstore.exceptions import BaseError, NotFoundError
from obstore.store import S3Store

from storage.errors import BlobsDownError, StartupError
from storage.media.blobs import BlobMissingError

_PARTS_AT_ONCE = 2  # of 5 MB each, in memory


@contextlib.contextmanager
def _translated(key: str) -> Iterator[None]:
    try:
        yield
    except (BaseError, OSError) as error:
        if key and isinstance(error, NotFoundError | FileNotFoundError):
            raise BlobMissingError(key) from None
        raise BlobsDownError(str(error).partition("\n")[0]) from None


class S3Blobs:
    read_bytes = 2 * 2**20

    def __init__(self, url: str, **config: str | None) -> None:
        """What `config` leaves out comes from the usual AWS variables, or the machine's role."""
        given: dict[str, Any] = {name: value for name, value in config.items() if value}
        try:
            self._store = S3Store.from_url(
                url,
                client_options={"allow_http": True},
                retry_config={"max_retries": 3, "retry_timeout": timedelta(seconds=10)},
                **given,
            )
        except (BaseError, ValueError) as error:
            raise StartupError(f"HUBBUB_S3_URL cannot be used: {str(error).splitlines()[0]}") from None

    async def put(self, key: str, path: Path) -> None:
        with _translated(""):
            await self._store.put_async(key, path, max_concurrency=_PARTS_AT_ONCE)

    async def read(self, key: str, start: int, length: int) -> bytes:
        with _translated(key):
            return (await self._store.get_range_async(key, start=start, length=length)).to_bytes()

    async def size(self, key: str) -> int:
        with _translated(key):
            return (await self._store.head_async(key))["size"]

    async def is_empty(self) -> bool:
        with _translated(""):
            async for some in self._store.list(chunk_size=1):
                if some:
                    return False
        return True

    async def remove(self, prefix: str) -> None:
        with _translated(""):
            async for some in self._store.list(prefix):
                await self._store.delete_async([blob["path"] for blob in some])
