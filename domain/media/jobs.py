"""The jobs of media. Each kind of processing has its own queue, so that a voice note does not wait behind a film."""

from collections.abc import Sequence
from typing import Any

from domain.core.jobs import JobPolicy, PolicyFor, job

_TRANSFER_SECONDS = 3600  # on top of the codec's time, for moving the bytes


def _processing(kind: str, poll_seconds: float, *, halved: bool = False) -> tuple[str, PolicyFor]:
    return kind, lambda settings: JobPolicy(
        kind,
        concurrency=max(1, settings.codec_processes // 2) if halved else settings.codec_processes,
        poll_seconds=poll_seconds,
        attempt_seconds=2 * settings.codec_seconds + _TRANSFER_SECONDS,
        max_attempts=8,  # two minutes of backoff in all: someone is waiting
    )


async def _process(*, media_id: str, folder: str) -> None:
    """Turn an upload into the files that are served."""


make_picture = job(*_processing("media.picture", 0.25))(_process)
make_clip = job(*_processing("media.clip", 0.5))(_process)
make_film = job(*_processing("media.film", 2))(_process)
keep_file = job(*_processing("media.file", 0.5))(_process)


@job(*_processing("media.rungs", 2, halved=True))
async def make_rungs(*, folder: str, parts: list[Any], rungs: list[int], h264_rungs: Sequence[int] = ()) -> None:
    """Add a video's further renditions."""


@job("media.drop_source")
async def drop_source(*, folder: str) -> None:
    """The uploaded bytes are no longer needed."""


@job("media.release")
async def release_folder(*, folder: str) -> None:
    """Erase its files, unless an upload uses them."""
