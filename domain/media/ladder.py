"""Adds a video's further renditions, one at a time, after it has begun to play: those in H.264, and then AV1."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import msgspec

from domain.core.jobs import Unfinished, job_failed
from domain.core.transactions import Write, Writer
from domain.media.codec_pools import CodecPools
from domain.media.codecs.orders import Codec, Made, MakeRung
from domain.media.jobs import make_rungs
from domain.media.limits import MediaLimits
from domain.media.working_files import fetch_source, source_folder, store_outputs
from storage.jobs import Job
from storage.media.attachments import AttachmentStore
from storage.media.blobs import BlobMissingError, Blobs
from storage.media.records import Part
from storage.media.scratch import Scratch

log = logging.getLogger(__name__)


@dataclass
class Ladder:
    _store: AttachmentStore
    _blobs: Blobs
    _scratch: Scratch
    _pools: CodecPools
    _writer: Writer
    _limits: MediaLimits

    @make_rungs.handler
    async def climb(
        self, *, folder: str, parts: list[Any], rungs: list[int], h264_rungs: Sequence[int] = ()
    ) -> Unfinished | None:
        """Each rung goes to the back of the queue, so every video gets its lowest before any gets its highest."""
        codec: Codec = "h264" if h264_rungs else "av1"
        if (due := h264_rungs or rungs) and await self._store.uses_folder(folder):
            try:
                is_made = await self._make(folder, msgspec.convert(parts, list[Part]), codec, due[0])
            except BlobMissingError:  # it has just been deleted
                is_made = False
            left = due[1:] if is_made else []
            return Unfinished(h264_rungs=left) if h264_rungs else Unfinished(rungs=left)
        await self._end(folder)
        return None

    @job_failed.handler
    async def give_up(self, job: Job) -> None:
        if job.kind == make_rungs.name:
            await self._end(job.payload["folder"])

    async def _end(self, folder: str) -> None:
        await self._blobs.remove(source_folder(folder) if await self._store.uses_folder(folder) else folder)

    async def _make(self, folder: str, parts: list[Part], codec: Codec, kbits: int) -> bool:
        async with self._scratch.folder() as bench:
            source = await fetch_source(self._blobs, parts, bench)
            made = await self._pools.by_kind[make_rungs.name].run(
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
