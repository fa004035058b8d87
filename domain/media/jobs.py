"""The jobs of media. Each kind of processing has its own queue, so that a voice note does not wait behind a film."""

from collections.abc import Sequence
from typing import Any

from domain.core.jobs import JobHook, JobPolicy, PolicyFor, job

_TRANSFER_SECONDS = 3600  # on top of the codec's time, for moving the bytes


def _own_queue(name: str, share: float = 1) -> PolicyFor:
    return lambda settings: JobPolicy(
        name,
        concurrency=max(1, int(share * settings.codec_processes)),
        attempt_seconds=2 * settings.codec_seconds + _TRANSFER_SECONDS,
        max_attempts=8,  # two minutes of backoff in all: someone is waiting
    )


async def _process(*, media_id: str, folder: str) -> None:
    """Turn an upload into the files that are served."""


make_picture = JobHook("media.picture", _own_queue("pictures"), _process)
make_clip = JobHook("media.clip", _own_queue("clips"), _process)
make_film = JobHook("media.film", _own_queue("films"), _process)
keep_file = JobHook("media.file", _own_queue("files"), _process)


@job("media.rungs", _own_queue("rungs", share=0.5))
async def make_rungs(*, folder: str, parts: list[Any], rungs: list[int], h264_rungs: Sequence[int] = ()) -> None:
    """Add a video's further renditions."""


@job("media.drop_source")
async def drop_source(*, folder: str) -> None:
    """The uploaded bytes are no longer needed."""


@job("media.release")
async def release_folder(*, folder: str) -> None:
    """Erase its files, unless an upload uses them."""
