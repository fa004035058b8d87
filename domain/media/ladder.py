"""Adds a video's further renditions, one at a time, after it has begun to play: those in H.264, and then AV1."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import msgspec

from domain.core.jobs import Unfinished, job_failed
from domain.core.transactions import Write, Writer
from domain.media.codec_pool import Codecs
from domain.media.codecs.orders import Codec, Made, MakeRung
from domain.media.jobs import make_rungs
from domain.media.limits import MediaLimits
from domain.media.working_files import WorkingFiles
from storage.jobs import Job
from storage.media.attachments import AttachmentStore
from storage.media.blobs import BlobMissingError, Blobs
from storage.media.records import Part

log = logging.getLogger(__name__)


@dataclass
class Ladder:
    _store: AttachmentStore
    _blobs: Blobs
    _files: WorkingFiles
    _codecs: Codecs
    _writer: Writer
    _limits: MediaLimits

    @make_rungs.handler
    async def add_next(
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
        if await self._store.uses_folder(folder):
            await self._files.remove_source(folder=folder)
        else:
            await self._blobs.remove(folder)

    async def _make(self, folder: str, parts: list[Part], codec: Codec, kbits: int) -> bool:
        async with self._files.source(parts) as source:
            order = MakeRung(str(source.path), str(source.path.parent), self._limits.image_pixels, kbits, codec)
            made = await self._codecs.run(make_rungs.name, order, folder)
            if not isinstance(made, Made):
                log.info("A video stays without a rendition", extra={"folder": folder, "outcome": repr(made)})
                return False
            files = await self._files.store_outputs(folder, made.outputs)

        async def writes(write: Write) -> None:
            assert made.rendition
            await self._store.add_rendition_within(write.transaction, folder, made.rendition, files)

        await self._writer.commit(writes, touching=[])
        return True
