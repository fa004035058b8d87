"""Adds a video's further renditions, one at a time, after it has begun to play: those in H.264, and then AV1."""

import logging
from typing import Any

import msgspec

from domain.core.jobs import Unfinished
from domain.core.transactions import Write, Writer
from domain.media.codec_pool import CodecPool
from domain.media.codecs.orders import Codec, Made, MakeRung
from domain.media.limits import MediaLimits
from domain.media.working_files import fetch_source, source_folder, store_outputs
from storage.media.attachments import AttachmentStore
from storage.media.blobs import BlobMissingError, Blobs
from storage.media.records import Part
from storage.media.scratch import Scratch

log = logging.getLogger(__name__)

MAKE_RUNGS = "media.rungs"


class Ladder:
    def __init__(
        self,
        store: AttachmentStore,
        blobs: Blobs,
        scratch: Scratch,
        pool: CodecPool,
        writer: Writer,
        limits: MediaLimits,
    ) -> None:
        self._store = store
        self._blobs = blobs
        self._scratch = scratch
        self._pool = pool
        self._writer = writer
        self._limits = limits

    async def climb(self, payload: dict[str, Any]) -> Unfinished | None:
        """Each rung goes to the back of the queue, so every video gets its lowest before any gets its highest."""
        codec: Codec = "h264" if payload.get("h264_rungs") else "av1"
        field = "h264_rungs" if codec == "h264" else "rungs"
        folder, rungs = payload["folder"], payload[field]
        if rungs and await self._store.uses_folder(folder):
            try:
                is_made = await self._make(folder, msgspec.convert(payload["parts"], list[Part]), codec, rungs[0])
            except BlobMissingError:  # it has just been deleted
                is_made = False
            return Unfinished({**payload, field: rungs[1:] if is_made else []})
        await self.end(payload)
        return None

    async def end(self, payload: dict[str, Any]) -> None:
        folder = payload["folder"]
        await self._blobs.remove(source_folder(folder) if await self._store.uses_folder(folder) else folder)

    async def _make(self, folder: str, parts: list[Part], codec: Codec, kbits: int) -> bool:
        async with self._scratch.folder() as bench:
            source = await fetch_source(self._blobs, parts, bench)
            made = await self._pool.run(
                MakeRung(
                    source=str(source.path),
                    folder=str(bench),
                    max_pixels=self._limits.image_pixels,
                    kbits=kbits,
                    codec=codec,
                ),
                lambda: self._store.may_use_folder(folder),
            )
            if not isinstance(made, Made):
                log.info("A video stays without a rendition", extra={"folder": folder, "outcome": repr(made)})
                return False
            files = await store_outputs(self._blobs, folder, made.outputs)

        async def writes(write: Write) -> None:
            assert made.rendition
            await self._store.add_rendition_within(write.transaction, folder, made.rendition, files)

        await self._writer.commit(writes, touching=[])
        return True
