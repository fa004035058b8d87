"""Wires the uploads of one node, and their processing."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

from domain.chat.context import ChatContext
from domain.core.jobs import JobHandler, JobPolicy, Worker
from domain.core.transactions import Writer
from domain.media import cleanup, processing
from domain.media.attachments import Attachments
from domain.media.avatars import Avatars
from domain.media.codec_pool import CodecPool
from domain.media.file_access import FileAccess
from domain.media.files import Files
from domain.media.ladder import MAKE_RUNGS, Ladder
from domain.media.limits import MEGABYTE, MediaLimits
from domain.media.processing import KEEP_FILE, MAKE_CLIP, MAKE_FILM, MAKE_PICTURE
from domain.media.receiver import UploadReceiver
from server.settings import Settings
from server.wiring.core import Core
from storage.media.attachments import AttachmentStore
from storage.media.blobs import Blobs, FolderBlobs
from storage.media.scratch import Scratch

_PICTURE_SECONDS = 120
_TRANSFER_SECONDS = 3600  # on top of the codec's time, for moving the bytes
_TEND_SECONDS = 5


def blobs_of(settings: Settings) -> Blobs:
    if not settings.s3_url:
        return FolderBlobs(settings.data_dir.absolute() / "blobs")
    from storage.media.s3 import S3Blobs  # its library is large

    return S3Blobs(
        settings.s3_url,
        endpoint=settings.s3_endpoint,
        region=settings.s3_region,
        access_key_id=settings.s3_access_key,
        secret_access_key=settings.s3_secret_key,
    )


def _limits(settings: Settings) -> MediaLimits:
    return MediaLimits(
        image_bytes=settings.image_mb * MEGABYTE,
        image_pixels=settings.image_megapixels * 10**6,
        file_bytes=settings.file_mb * MEGABYTE,
        video_seconds=settings.video_seconds,
        quota_bytes=settings.quota_mb * MEGABYTE,
        ladder_kbits=settings.av1_ladder,
    )


def _pools(settings: Settings) -> dict[str, CodecPool]:
    """The longer the work, the sooner it gives way to the server and its databases."""
    memory, seconds = settings.codec_memory_mb * MEGABYTE, settings.codec_seconds
    return {
        MAKE_PICTURE: CodecPool(niceness=10, seconds=min(seconds, _PICTURE_SECONDS), memory_bytes=memory, kept_warm=1),
        MAKE_CLIP: CodecPool(niceness=12, seconds=seconds, memory_bytes=memory),
        MAKE_FILM: CodecPool(niceness=15, seconds=seconds, memory_bytes=memory),
        MAKE_RUNGS: CodecPool(niceness=19, seconds=seconds, memory_bytes=memory),
    }


class MediaWiring:
    def __init__(self, core: Core, chats: ChatContext, writer: Writer) -> None:
        settings, jobs = core.settings, core.jobs
        blobs, limits = blobs_of(settings), _limits(settings)
        self._background = core.background
        self._scratch, self._pools = Scratch(settings.data_dir.absolute() / "scratch"), _pools(settings)
        store = self.store = AttachmentStore(core.mongo)
        self.holders = FileAccess(core.access, chats, core.stores.reports)
        self.attaching = Attachments(store, writer, limits)
        work = self.processing = processing.Processing(
            store, blobs, self._scratch, self._pools, writer, chats, limits, settings.codec_processes
        )
        ladder = Ladder(store, blobs, self._scratch, self._pools[MAKE_RUNGS], writer, limits)
        self._sweeping = cleanup.MediaCleanup(store, blobs, self.holders, writer)

        def worker(kind: str, handler: JobHandler, last_resort: Callable[[dict[str, Any]], Awaitable[None]]) -> Worker:
            policy = JobPolicy(
                concurrency=max(1, settings.codec_processes // 2) if kind == MAKE_RUNGS else settings.codec_processes,
                poll_seconds=0.25 if kind == MAKE_PICTURE else 0.5 if kind in (MAKE_CLIP, KEEP_FILE) else 2,
                attempt_seconds=2 * settings.codec_seconds + _TRANSFER_SECONDS,
                max_attempts=8,  # two minutes of backoff in all: someone is waiting
            )
            return Worker(jobs, {kind: handler}, policy, last_resort)

        kinds = MAKE_PICTURE, MAKE_CLIP, MAKE_FILM, KEEP_FILE
        self._workers = {kind: worker(kind, partial(work.process, kind), work.give_up) for kind in kinds}
        self._workers[MAKE_RUNGS] = worker(MAKE_RUNGS, ladder.climb, ladder.end)
        self.intake = UploadReceiver(
            store, blobs, self._scratch, jobs, writer, work, limits, lambda kind: self._workers[kind].wake()
        )
        self.files = Files(store, blobs, self.holders, core.sessions, core.signer, core.background)
        self.subjects: list[object] = [self.files, Avatars(self.attaching, chats, core.sessions, writer)]
        core.job_handlers |= {
            cleanup.RELEASE_FOLDER: self._sweeping.release_folder,
            processing.DROP_SOURCE: work.drop_source,
        }

    def start(self, *, is_worker: bool) -> None:
        self._background.every(_TEND_SECONDS, self._scratch.clear_abandoned)
        if is_worker:
            self._background.every(cleanup.SWEEP_SECONDS, self._sweeping.sweep)
            for worker in self._workers.values():
                self._background.spawn(worker.run())
            for pool in self._pools.values():
                self._background.every(_TEND_SECONDS, pool.tend)

    async def wind_down(self) -> None:
        await asyncio.gather(*(worker.wind_down() for worker in self._workers.values()))

    async def close(self) -> None:
        await asyncio.gather(*(pool.close() for pool in self._pools.values()))
