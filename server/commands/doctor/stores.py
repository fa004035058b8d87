"""MongoDB, Redis and the file store."""

import asyncio
import secrets
from collections.abc import Iterator

from domain.core.settings import Settings
from server.commands.doctor.findings import PATIENCE_SECONDS, Finding
from server.commands.doctor.machine import judge_room
from server.files import blobs_of, scratch_of
from storage.admin.connection import connected
from storage.admin.restore_target import UNFINISHED_FORMAT
from storage.admin.vitals import MongoVitals, mongo_vitals, try_redis
from storage.errors import BlobsDownError, StartupError
from storage.media.blobs import BlobMissingError, Blobs
from storage.media.scratch import Scratch
from storage.migrations import BASELINE, LATEST
from storage.mongo import Mongo, new_id
from storage.redis_link import RedisDownError

_TESTED_VERSION = 8, 0
_OLDEST_VERSION = 5, 2  # for `$sortArray` and `$minN`
_NOTICEABLE_SKEW_SECONDS, _HARMFUL_SKEW_SECONDS = 1, 30
_OVERDUE_MINUTES = 10


async def examine_mongo(settings: Settings) -> list[Finding]:
    if not settings.mongo_url:
        return []
    try:
        async with connected(settings.mongo_url, Mongo) as mongo:
            vitals = await mongo_vitals(mongo, _OVERDUE_MINUTES * 60)
    except StartupError as error:
        return [Finding("FAIL", "MongoDB", str(error))]
    return list(judge_mongo(vitals, migrates=settings.migrate))


def judge_mongo(vitals: MongoVitals, *, migrates: bool) -> Iterator[Finding]:
    yield _judge_server(vitals)
    yield _judge_format(vitals.format, migrates=migrates)
    yield _judge_clock(vitals.seconds_ahead)
    if vitals.disk_bytes:
        yield judge_room("MongoDB", "on its disk", vitals.free_bytes, vitals.disk_bytes, 0)
    if vitals.failed_jobs:
        text = f"{vitals.failed_jobs:,} failed for good. See GET /api/v1/admin/jobs/failed, and retry them."
        yield Finding("FAIL", "Jobs", text)
    if vitals.overdue_jobs:
        text = (
            f"{vitals.overdue_jobs:,} overdue by {_OVERDUE_MINUTES} minutes or more. Start a worker, or more of them."
        )
        yield Finding("warn", "Jobs", text)
    if not (vitals.failed_jobs or vitals.overdue_jobs):
        yield Finding("ok", "Jobs", "None has failed or is overdue.")


def _judge_server(vitals: MongoVitals) -> Finding:
    shape = "a sharded cluster" if vitals.members is None else f"a replica set of {vitals.members}"
    text = f"Version {'.'.join(map(str, vitals.version))}, {shape}."
    if vitals.version < _TESTED_VERSION:
        advice = f"Upgrade it to {'.'.join(map(str, _TESTED_VERSION))}, which Hubbub is tested with."
        return Finding("FAIL" if vitals.version < _OLDEST_VERSION else "warn", "MongoDB", f"{text} {advice}")
    if vitals.members is None and not vitals.is_sharded:
        return Finding("warn", "MongoDB", f"{text} All data is on one shard. Run `hubbub migrate --shard`.")
    if vitals.members == 2:
        return Finding("warn", "MongoDB", f"{text} Losing either stops all writes. Add a third that holds data.")
    return Finding("ok", "MongoDB", text)


def _judge_format(format: int | None, *, migrates: bool) -> Finding:
    if format == LATEST:
        return Finding("ok", "Format", f"{LATEST}, the latest.")
    if format == UNFINISHED_FORMAT:
        return Finding("FAIL", "Format", "A restore is running or was cut off. Wait, or repeat it with --start-over.")
    if format and format < BASELINE:
        return Finding("FAIL", "Format", f"{format}, from before the first release. Start with an empty database.")
    if format and format > LATEST:
        return Finding("FAIL", "Format", f"{format}, and this Hubbub reads up to {LATEST}. Upgrade Hubbub.")
    return Finding("warn" if migrates else "FAIL", "Format", f"{format or 0} of {LATEST}. Run `hubbub migrate`.")


def _judge_clock(seconds_ahead: float) -> Finding:
    skew = abs(seconds_ahead)
    if skew < _NOTICEABLE_SKEW_SECONDS:
        return Finding("ok", "Clock", "Within a second of MongoDB's.")
    text = f"{skew:.0f} s {'behind' if seconds_ahead > 0 else 'ahead of'} MongoDB's. Run NTP on both machines."
    return Finding("warn" if skew < _HARMFUL_SKEW_SECONDS else "FAIL", "Clock", text)


async def examine_redis(settings: Settings) -> list[Finding]:
    if not settings.redis_url:
        return []
    try:
        await try_redis(settings.redis_url)
    except StartupError as error:
        return [Finding("FAIL", "Redis", str(error))]
    except RedisDownError as error:
        return [Finding("FAIL", "Redis", f"{str(error).rstrip('.')}. Start it, or correct HUBBUB_REDIS_URL.")]
    return [Finding("ok", "Redis", "It runs scripts and passes messages on.")]


async def examine_files(settings: Settings) -> list[Finding]:
    if not (settings.s3_url or settings.mongo_url):
        return []  # there is no data folder yet
    place = settings.s3_url or settings.data_dir.absolute() / "blobs"
    advice = "Check the HUBBUB_S3_* settings and the key's rights." if settings.s3_url else "Check its owner and room."
    try:
        async with asyncio.timeout(4 * PATIENCE_SECONDS):
            await _write_read_and_delete(blobs_of(settings), scratch_of(settings))
    except (StartupError, BlobsDownError, BlobMissingError, OSError) as error:
        return [Finding("FAIL", "Files", f"Cannot use {place}: {str(error)[:300] or 'no reply'}. {advice}")]
    return [Finding("ok", "Files", f"Wrote, read and deleted a file in {place}.")]


async def _write_read_and_delete(blobs: Blobs, scratch: Scratch) -> None:
    folder, content = new_id(), secrets.token_bytes(64)
    key = f"{folder}/doctor"
    async with scratch.folder() as workdir:
        (workdir / "probe").write_bytes(content)
        await blobs.put(key, workdir / "probe")
    try:
        if await blobs.read(key, 0, len(content)) != content:
            raise BlobsDownError("it gave other bytes back")
    finally:
        await blobs.remove(folder)
    try:
        await blobs.size(key)
    except BlobMissingError:
        return
    raise BlobsDownError("a deleted file is still there")
