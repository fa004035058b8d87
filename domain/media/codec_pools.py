"""A pool of codec processes for each kind of work."""

import asyncio
from functools import partial

from domain.core.background import Background
from domain.core.lifecycle import node_stopped, worker_started
from domain.core.settings import Settings
from domain.media.codec_pool import CodecPool
from domain.media.jobs import make_clip, make_film, make_picture, make_rungs
from domain.media.limits import MEGABYTE

_TEND_SECONDS = 5


class CodecPools:
    def __init__(self, settings: Settings, background: Background) -> None:
        """The longer the work, the sooner it gives way to the server and its databases."""
        pool = partial(CodecPool, seconds=settings.codec_seconds, memory_bytes=settings.codec_memory_mb * MEGABYTE)
        picture_seconds = min(settings.codec_seconds, settings.timings.picture)
        self.by_kind = {
            make_picture.name: pool(niceness=10, seconds=picture_seconds, kept_warm=1),
            make_clip.name: pool(niceness=12),
            make_film.name: pool(niceness=15),
            make_rungs.name: pool(niceness=19),
        }
        self._background = background

    @worker_started.handler
    async def start(self) -> None:
        for pool in self.by_kind.values():
            self._background.every(_TEND_SECONDS, pool.tend)

    @node_stopped.handler
    async def close(self) -> None:
        await asyncio.gather(*(pool.close() for pool in self.by_kind.values()))
