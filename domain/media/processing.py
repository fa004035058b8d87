"""The jobs that turn an upload into the files that are served. Each is safe to repeat."""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path
from typing import cast

import msgspec
from msgspec.structs import replace

from domain.core import metrics
from domain.core.announcer import Announcer
from domain.core.hooks import Hooks
from domain.core.jobs import JobHook, Unfinished, job_failed
from domain.core.settings import Settings
from domain.core.transactions import Write, Writer
from domain.media import file_types
from domain.media.attachments import UNATTACHED_LIFETIME, VISUAL, quota_turn
from domain.media.codec_pool import Codecs
from domain.media.codecs.formats import HEAD_BYTES
from domain.media.codecs.orders import Filter, Lengthy, Made, MakePicture, MakePlayable, Order, Outcome, Output, Refused
from domain.media.codecs.refusals import HOLDS_POSITION, NOT_A_PICTURE
from domain.media.hooks import upload_finished
from domain.media.jobs import drop_source, keep_file, make_clip, make_film, make_picture, make_rungs, release_folder
from domain.media.limits import MAX_AUDIO_SECONDS, MEGABYTE, MediaLimits
from domain.media.position import may_hold_position
from domain.media.presenter import upload_of
from domain.media.wire import FULL, MEDIA_STATE
from domain.media.working_files import WorkingFiles
from storage.identity.accounts import AccountStore
from storage.jobs import Job
from storage.media.attachments import AttachmentStore
from storage.media.blobs import BlobMissingError
from storage.media.records import AttachmentRow, MediaFacts, StoredFile
from storage.media.scratch import Sink

_MAX_CLIP_BYTES = 256 * MEGABYTE
_REST_SECONDS = 0.4


def first_job(row: AttachmentRow) -> JobHook[...]:
    """A clip that turns out to be long is queued again as a film."""
    if row.family == "playable":
        return make_clip if row.size <= _MAX_CLIP_BYTES else make_film
    return make_picture if row.family == "picture" else keep_file


def _facts(row: AttachmentRow, made: Made, files: list[StoredFile]) -> MediaFacts:
    full = next(file for file in files if file.name == FULL)
    measures = made.width, made.height, made.duration_ms, made.thumbhash, made.waveform
    return MediaFacts(row.id, made.type, full.mime_type, full.size, full.sha256, None, *measures)


def _as_it_is(row: AttachmentRow, source: Path) -> Made | Refused:
    with source.open("rb") as file:
        head = file.read(HEAD_BYTES)
    is_guarded = not row.recipe.as_file and file_types.may_be_picture(head, row.file_name, row.label)
    if is_guarded and may_hold_position(source):
        return Refused(HOLDS_POSITION)
    return Made("file", [Output(FULL, str(source), file_types.mime_type_of(head))])


@dataclass
class Processing:
    _store: AttachmentStore
    _files: WorkingFiles
    _codecs: Codecs
    _limits: MediaLimits
    _accounts: AccountStore
    _writer: Writer
    _announcer: Announcer
    _hooks: Hooks
    _settings: Settings

    def __post_init__(self) -> None:
        self._share = max(1, self._settings.codec_processes - 1)  # one person's jobs get all slots but one
        self._running: Counter[tuple[str, str]] = Counter()

    @make_picture.handler
    @make_clip.handler
    @keep_file.handler
    async def process(self, *, media_id: str, folder: str) -> Unfinished | None:
        return await self._process(media_id, folder, is_film=False)

    @make_film.handler
    async def process_film(self, *, media_id: str, folder: str) -> Unfinished | None:
        return await self._process(media_id, folder, is_film=True)

    @job_failed.handler
    async def give_up(self, job: Job) -> None:
        if job.kind not in (make_picture.name, make_clip.name, make_film.name, keep_file.name):
            return
        if (row := await self._store.get(job.payload["media_id"])) and row.folder == job.payload["folder"]:
            await self.fail(row, "The server could not process this file. Upload it again.")

    async def fail(self, row: AttachmentRow, reason: str) -> None:
        async def failed(write: Write, row: AttachmentRow) -> AttachmentRow:
            return replace(row, failure=reason)

        await self._finish(row, failed)

    async def _process(self, media_id: str, folder: str, *, is_film: bool) -> Unfinished | None:
        row = await self._store.get(media_id)
        if row is None or row.folder != folder:
            await self._queue(release_folder(folder=folder))
        elif row.status == "processing":
            kind = (make_film if is_film else first_job(row)).name
            if self._running[kind, row.owner_id] >= self._share:
                return Unfinished(_REST_SECONDS)
            self._running[kind, row.owner_id] += 1
            try:
                async with self._files.source(row.parts) as source:
                    await self._convert(kind, row, source)
            except BlobMissingError:
                await self.fail(row, "The uploaded bytes are not in the server's file store. Upload it again.")
            finally:
                self._running -= Counter([(kind, row.owner_id)])
        return None

    async def _convert(self, kind: str, row: AttachmentRow, source: Sink) -> None:
        if row.sha256 not in (None, source.sha256):
            return await self.fail(row, "The bytes that were stored do not match their SHA-256. Upload it again.")
        row.sha256 = source.sha256
        # Only of the same owner: how fast an upload completes must not tell what others hold.
        earlier = await self._store.duplicate_of(row.owner_id, row.sha256, row.recipe)
        # Bytes that were once kept as a plain file are judged again, since this release may read them.
        was_plain = bool(earlier and earlier.facts and earlier.facts.type == "file")
        if earlier and not was_plain and await self._share_files(row, earlier):
            return None
        made = await self._make(kind, row, source.path)
        if isinstance(made, Lengthy):
            return await self._queue(make_film(media_id=row.id, folder=row.folder))
        if isinstance(made, Refused):
            return await self.fail(row, made.reason)
        if earlier and was_plain and made.type == "file" and await self._share_files(row, earlier):
            return None
        files = await self._files.store_outputs(row.folder, made.outputs)
        facts, renditions = _facts(row, made, files), [made.rendition] if made.rendition else []

        async def completed(write: Write, stored: AttachmentRow) -> AttachmentRow:
            parts = msgspec.to_builtins(stored.parts)
            rungs = make_rungs(folder=row.folder, parts=parts, rungs=made.rungs, h264_rungs=made.h264_rungs)
            write.queue_job(rungs if made.rungs or made.h264_rungs else drop_source(folder=row.folder))
            return replace(stored, sha256=row.sha256, facts=facts, files=files, renditions=renditions)

        await self._finish(row, completed)
        return None

    async def _make(self, kind: str, row: AttachmentRow, source: Path) -> Outcome:
        if row.family != "other":
            outcome = await self._codecs.run(kind, self._order(kind, row, source), row.folder)
            # A camera's raw file, or a scan of several pages, is a TIFF too. It stays a file,
            # unless only a picture will do.
            if outcome != Refused(NOT_A_PICTURE) or row.scope or row.recipe.filter:
                return outcome
        return await asyncio.to_thread(_as_it_is, row, source)

    def _order(self, kind: str, row: AttachmentRow, source: Path) -> Order:
        limits = self._limits
        common = str(source), str(source.parent), limits.image_pixels
        if row.family == "picture":
            return MakePicture(*common, cast(Filter | None, row.recipe.filter))
        is_clip = kind == make_clip.name
        return MakePlayable(*common, limits.video_seconds, MAX_AUDIO_SECONDS, list(limits.ladder_kbits), is_clip)

    async def _share_files(self, row: AttachmentRow, earlier: AttachmentRow) -> bool:
        async def copied(write: Write, stored: AttachmentRow) -> AttachmentRow | None:
            same = await self._store.copying_within(write.transaction, earlier.id)
            if same is None or same.facts is None:
                return None
            shared = {"folder": same.folder, "files": same.files, "renditions": same.renditions}
            return replace(stored, sha256=row.sha256, facts=replace(same.facts, id=row.id), **shared)

        return await self._finish(row, copied)

    async def _queue(self, job: Job) -> None:
        async def writes(write: Write) -> None:
            write.queue_job(job)

        await self._writer.commit(writes, touching=[])

    async def _finish(
        self, row: AttachmentRow, outcome: Callable[[Write, AttachmentRow], Awaitable[AttachmentRow | None]]
    ) -> bool:
        """`outcome` gives the row with its facts or its failure. False if it gave None, or the row had ended."""

        async def writes(write: Write) -> AttachmentRow | None:
            stored = await self._store.get(row.id, write.transaction)
            if stored is None or stored.folder != row.folder or stored.finished_at:
                write.queue_job(release_folder(folder=row.folder))
                return None
            if (after := await outcome(write, stored)) is None:
                return None
            if after.facts and after.scope and not await self._accounts.active_among([after.owner_id]):
                reason = f"The account was suspended or banned before this {after.scope.type} was published."
                after = replace(after, facts=None, files=[], failure=reason)
            after = _finished(after, write)
            if after.failure:
                await self._store.charge_within(write.transaction, after.owner_id, -stored.charge)
            if after.failure or after.folder != stored.folder:
                write.queue_job(release_folder(folder=stored.folder))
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


def _finished(row: AttachmentRow, write: Write) -> AttachmentRow:
    if row.facts and row.scope and row.facts.type not in VISUAL:
        reason = f"A {row.scope.type} takes a picture or a video, and this file holds neither."
        row = replace(row, facts=None, files=[], failure=reason)
    if row.facts:
        # A camera's or gallery's name for a picture can give away its date and place.
        row.facts = replace(row.facts, file_name=None if row.facts.type in VISUAL else row.file_name)
    review_at = row.review_at if row.scope and row.facts else write.now + UNATTACHED_LIFETIME
    status = "completed" if row.facts else "failed"
    return replace(row, status=status, parts=[], finished_at=write.now, review_at=review_at)
