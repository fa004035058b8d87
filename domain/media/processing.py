"""The jobs that turn an upload into the files that are served. Each is safe to repeat."""

from collections import Counter
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, cast

import msgspec
from msgspec.structs import replace

from domain.core import metrics
from domain.core.announcer import Announcer
from domain.core.hooks import Hooks
from domain.core.jobs import Unfinished, job_failed
from domain.core.settings import Settings
from domain.core.transactions import Write, Writer
from domain.media import file_types
from domain.media.attachments import UNATTACHED_LIFETIME, VISUAL, quota_turn
from domain.media.codec_pools import CodecPools
from domain.media.codecs.orders import Filter, Lengthy, Made, MakePicture, MakePlayable, Outcome, Output, Refused
from domain.media.hooks import upload_finished
from domain.media.jobs import drop_source, keep_file, make_clip, make_film, make_picture, make_rungs, release_folder
from domain.media.limits import MAX_AUDIO_SECONDS, MEGABYTE, MediaLimits
from domain.media.presenter import upload_of
from domain.media.wire import FULL, MEDIA_STATE
from domain.media.working_files import fetch_source, source_folder, store_outputs
from storage.identity.accounts import AccountStore
from storage.jobs import Job
from storage.media.attachments import AttachmentStore
from storage.media.blobs import BlobMissingError, Blobs
from storage.media.records import AttachmentRow, MediaFacts, StoredFile
from storage.media.scratch import Scratch

_MAX_CLIP_BYTES = 256 * MEGABYTE
_REST_SECONDS = 0.4


def processing_job(row: AttachmentRow) -> Job:
    if row.family == "playable":
        kind = make_clip if row.size <= _MAX_CLIP_BYTES else make_film
    else:
        kind = make_picture if row.family == "picture" else keep_file
    return kind(media_id=row.id, folder=row.folder)


def _facts(row: AttachmentRow, made: Made, files: list[StoredFile]) -> MediaFacts:
    full = next(file for file in files if file.name == FULL)
    measures = made.width, made.height, made.duration_ms, made.thumbhash, made.waveform
    return MediaFacts(row.id, made.type, full.mime_type, full.size, full.sha256, None, *measures)


def _as_it_is(source: Path) -> Made:
    with source.open("rb") as file:
        return Made("file", [Output(FULL, str(source), file_types.mime_type_of(file.read(file_types.HEAD_BYTES)))])


@dataclass
class Processing:
    _hooks: Hooks
    _settings: Settings
    _store: AttachmentStore
    _blobs: Blobs
    _scratch: Scratch
    _pools: CodecPools
    _writer: Writer
    _limits: MediaLimits
    _accounts: AccountStore
    _announcer: Announcer

    def __post_init__(self) -> None:
        self._share = max(1, self._settings.codec_processes - 1)  # one person's jobs get all slots but one
        self._running: Counter[tuple[str, str]] = Counter()

    @make_picture.handler
    async def picture(self, *, media_id: str, folder: str) -> Unfinished | None:
        return await self._process(make_picture.name, media_id, folder)

    @make_clip.handler
    async def clip(self, *, media_id: str, folder: str) -> Unfinished | None:
        return await self._process(make_clip.name, media_id, folder)

    @make_film.handler
    async def film(self, *, media_id: str, folder: str) -> Unfinished | None:
        return await self._process(make_film.name, media_id, folder)

    @keep_file.handler
    async def file(self, *, media_id: str, folder: str) -> Unfinished | None:
        return await self._process(keep_file.name, media_id, folder)

    async def _process(self, kind: str, media_id: str, folder: str) -> Unfinished | None:
        row = await self._store.get(media_id)
        if row is None or row.folder != folder:
            await self._writer.commit(partial(self._abandon, folder), touching=[])
        elif row.status == "processing":
            if self._running[kind, row.owner_id] >= self._share:
                return Unfinished(_REST_SECONDS)
            self._running[kind, row.owner_id] += 1
            try:
                async with self._scratch.folder() as bench:
                    await self._work_on(kind, row, bench)
            finally:
                self._running -= Counter([(kind, row.owner_id)])
        return None

    @job_failed.handler
    async def give_up(self, job: Job) -> None:
        if job.kind not in (make_picture.name, make_clip.name, make_film.name, keep_file.name):
            return
        if (row := await self._store.get(job.payload["media_id"])) and row.folder == job.payload["folder"]:
            await self.fail(row, "The server could not process this file. Upload it again.")

    @drop_source.handler
    async def remove_source(self, *, folder: str) -> None:
        await self._blobs.remove(source_folder(folder))

    async def fail(self, row: AttachmentRow, reason: str) -> None:
        async def failed(write: Write, row: AttachmentRow) -> AttachmentRow:
            return replace(row, failure=reason)

        await self._finish(row, failed)

    async def _work_on(self, kind: str, row: AttachmentRow, bench: Path) -> None:
        try:
            source = await fetch_source(self._blobs, row.parts, bench)
        except BlobMissingError:
            return await self.fail(row, "The uploaded bytes are not in the server's file store. Upload it again.")
        if row.sha256 not in (None, source.sha256):
            return await self.fail(row, "The bytes that were stored do not match their SHA-256. Upload it again.")
        row.sha256 = source.sha256
        if await self._reuse_twin(row):
            return None
        made = await self._make(kind, row, source.path)
        if isinstance(made, Lengthy):
            return await self._writer.commit(partial(self._hand_over, row), touching=[])
        if isinstance(made, Refused):
            return await self.fail(row, made.reason)
        files = await store_outputs(self._blobs, row.folder, made.outputs)
        facts, renditions = _facts(row, made, files), [made.rendition] if made.rendition else []

        async def completed(write: Write, stored: AttachmentRow) -> AttachmentRow:
            if made.rungs or made.h264_rungs:
                parts = msgspec.to_builtins(stored.parts)
                write.queue_job(
                    make_rungs(folder=stored.folder, parts=parts, rungs=made.rungs, h264_rungs=made.h264_rungs)
                )
            else:
                write.queue_job(drop_source(folder=stored.folder))
            return replace(stored, sha256=row.sha256, facts=facts, files=files, renditions=renditions)

        await self._finish(row, completed)
        return None

    async def _make(self, kind: str, row: AttachmentRow, source: Path) -> Outcome:
        if row.family == "other":
            return _as_it_is(source)
        limits, run = (
            self._limits,
            partial(self._pools.by_kind[kind].run, is_wanted=partial(self._store.may_use_folder, row.folder)),
        )
        common: dict[str, Any] = {
            "source": str(source),
            "folder": str(source.parent),
            "max_pixels": limits.image_pixels,
        }
        if row.family == "picture":
            return await run(MakePicture(filter=cast(Filter | None, row.recipe.filter), **common))
        return await run(
            MakePlayable(
                max_video_seconds=limits.video_seconds,
                max_audio_seconds=MAX_AUDIO_SECONDS,
                ladder_kbits=list(limits.ladder_kbits),
                only_if_brief=kind == make_clip.name,
                **common,
            )
        )

    async def _reuse_twin(self, row: AttachmentRow) -> bool:
        """Only of the same owner: how fast an upload completes must not tell what others hold."""
        assert row.sha256
        found = await self._store.twin_of(row.owner_id, row.sha256, row.recipe)

        async def copied(write: Write, stored: AttachmentRow) -> AttachmentRow | None:
            twin = await self._store.copying_within(write.transaction, found.id) if found else None
            if twin is None or twin.facts is None:
                return None
            shared = {"folder": twin.folder, "files": twin.files, "renditions": twin.renditions}
            return replace(stored, sha256=row.sha256, facts=replace(twin.facts, id=row.id), **shared)

        return found is not None and await self._finish(row, copied)

    async def _hand_over(self, row: AttachmentRow, write: Write) -> None:
        write.queue_job(make_film(media_id=row.id, folder=row.folder))

    async def _abandon(self, folder: str, write: Write) -> None:
        write.queue_job(release_folder(folder=folder))

    async def _finish(
        self, row: AttachmentRow, outcome: Callable[[Write, AttachmentRow], Awaitable[AttachmentRow | None]]
    ) -> bool:
        """`outcome` gives the row with its facts or its failure. False if it gave None, or the row had ended."""

        async def writes(write: Write) -> AttachmentRow | None:
            stored = await self._store.get(row.id, write.transaction)
            if stored is None or stored.folder != row.folder or stored.finished_at:
                await self._abandon(row.folder, write)
                return None
            if (after := await outcome(write, stored)) is None:
                return None
            if after.facts and after.scope and not await self._accounts.active_among([after.owner_id]):
                reason = f"The account was suspended or banned before this {after.scope.type} was published."
                after = replace(after, facts=None, files=[], failure=reason)
            after = _concluded(after, write)
            if after.failure:
                await self._store.charge_within(write.transaction, after.owner_id, -stored.charge)
            if after.failure or after.folder != stored.folder:
                await self._abandon(stored.folder, write)
            if after.scope:
                await self._hooks.run(upload_finished, write, after)
            after = replace(after, draft=None, scope=None if after.failure else after.scope)
            await self._store.put_within(write.transaction, after)
            return after

        after = await self._writer.commit(writes, touching=[quota_turn(row.owner_id), row.owner_id])
        if after:
            metrics.UPLOADS.labels(after.family or "other", after.status).inc()
            self._announcer.to_user(after.owner_id, MEDIA_STATE, upload_of(after))
        return after is not None


def _concluded(row: AttachmentRow, write: Write) -> AttachmentRow:
    if row.facts and row.scope and row.facts.type not in VISUAL:
        reason = f"A {row.scope.type} takes a picture or a video, and this file holds neither."
        row = replace(row, facts=None, files=[], failure=reason)
    if row.facts:
        # A camera's or gallery's name for a picture can give away its date and place.
        row.facts = replace(row.facts, file_name=None if row.facts.type in VISUAL else row.file_name)
    review_at = row.review_at if row.scope and row.facts else write.now + UNATTACHED_LIFETIME
    status = "completed" if row.facts else "failed"
    return replace(row, status=status, parts=[], finished_at=write.now, review_at=review_at)
