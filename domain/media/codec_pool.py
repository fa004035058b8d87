"""Runs orders in codec processes, under a time and a memory cap. A process that behaves is used again."""

import asyncio
import contextlib
import logging
import os
import sys
import time
from asyncio.subprocess import PIPE, Process
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

import msgspec
import psutil

from domain.core.background import cancel_all
from domain.core.lifecycle import every, node_stopped
from domain.core.settings import Settings
from domain.media.codecs.orders import Order, Outcome, Refused
from domain.media.jobs import make_clip, make_film, make_picture, make_rungs
from domain.media.limits import MEGABYTE
from storage.media.attachments import AttachmentStore

log = logging.getLogger(__name__)

_WATCH_SECONDS = 0.1
_ASK_SECONDS = 1
_MAX_IDLE_BYTES = 400 * MEGABYTE
_IDLE_SECONDS = 60
_OUTCOME = msgspec.json.Decoder(Outcome)


def _memory_of(process: Process) -> int:
    try:
        return int(psutil.Process(process.pid).memory_info().rss)
    except psutil.Error:
        return 0


async def _end(process: Process) -> None:
    with contextlib.suppress(ProcessLookupError):
        process.kill()
    await process.communicate()


@dataclass
class CodecPool:
    niceness: int
    seconds: float
    memory_bytes: int
    kept_warm: int = 0

    def __post_init__(self) -> None:
        self._idle: list[tuple[Process, float]] = []  # each since when
        self._busy = 0
        self._was_used = False  # a server that gets no files keeps no process warm

    async def run(self, order: Order, is_wanted: Callable[[], Awaitable[bool]]) -> Outcome:
        """A process that dies may have been unlucky, so the order gets one more."""
        self._busy += 1
        self._was_used = True
        try:
            for _ in range(2):
                process = self._idle.pop()[0] if self._idle else await self._start()
                if outcome := await self._attempt(process, order, is_wanted):
                    return outcome
        finally:
            self._busy -= 1
        return Refused("The server could not process this file: its decoder stopped twice.")

    async def resize(self) -> None:
        while len(self._idle) > self.kept_warm and self._idle[0][1] < time.monotonic() - _IDLE_SECONDS:
            await _end(self._idle.pop(0)[0])
        if self._was_used and len(self._idle) + self._busy < self.kept_warm:
            self._idle.append((await self._start(), time.monotonic()))

    async def close(self) -> None:
        while self._idle:
            await _end(self._idle.pop()[0])

    async def _start(self) -> Process:
        # It reads strangers' files, so it is given none of the server's keys.
        environment = {name: value for name, value in os.environ.items() if not name.startswith(("HUBBUB_", "AWS_"))}
        command = sys.executable, "-P", "-m", "domain.media.codecs", str(self.niceness)
        return await asyncio.create_subprocess_exec(*command, stdin=PIPE, stdout=PIPE, env=environment)

    async def _attempt(
        self, process: Process, order: Order, is_wanted: Callable[[], Awaitable[bool]]
    ) -> Outcome | None:
        answer, is_reusable = asyncio.create_task(self._ask(process, order)), False
        deadline, asked_at = time.monotonic() + self.seconds, time.monotonic()
        try:
            while not (await asyncio.wait([answer], timeout=_WATCH_SECONDS))[0]:
                if time.monotonic() > deadline:
                    return Refused(f"Processing this file takes longer than the limit of {self.seconds:g} s.")
                if _memory_of(process) > self.memory_bytes:
                    most = self.memory_bytes // MEGABYTE
                    return Refused(f"Processing this file takes more memory than the limit of {most} MB.")
                if time.monotonic() > asked_at + _ASK_SECONDS:
                    if not await is_wanted():
                        return Refused("The upload has been deleted.")
                    asked_at = time.monotonic()
            if (outcome := answer.result()) is None:
                log.warning("A codec process stopped", extra={"order": type(order).__name__})
            is_reusable = outcome is not None and _memory_of(process) < _MAX_IDLE_BYTES
            return outcome
        finally:
            await cancel_all([answer])
            if is_reusable:
                self._idle.append((process, time.monotonic()))
            else:
                await _end(process)

    @staticmethod
    async def _ask(process: Process, order: Order) -> Outcome | None:
        assert process.stdin and process.stdout
        if process.returncode is not None or process.stdin.is_closing():
            return None
        try:
            process.stdin.write(msgspec.json.encode(order) + b"\n")
            outcome: Outcome = _OUTCOME.decode(await process.stdout.readline())
        except (OSError, ValueError, msgspec.DecodeError):
            return None
        return outcome


class Codecs:
    """A pool for each kind of job. The longer the work, the sooner it gives way to the server and its databases."""

    def __init__(self, settings: Settings, uploads: AttachmentStore) -> None:
        seconds, memory_bytes = settings.codec_seconds, settings.codec_memory_mb * MEGABYTE
        self._uploads = uploads
        self._pools = {
            make_picture.name: CodecPool(10, min(seconds, settings.timings.picture), memory_bytes, kept_warm=1),
            make_clip.name: CodecPool(12, seconds, memory_bytes),
            make_film.name: CodecPool(15, seconds, memory_bytes),
            make_rungs.name: CodecPool(19, seconds, memory_bytes),
        }

    async def run(self, kind: str, order: Order, blob_folder: str) -> Outcome:
        """It is given up once no upload uses the folder."""
        return await self._pools[kind].run(order, lambda: self._uploads.may_use_folder(blob_folder))

    @every(5, workers_only=True)
    async def resize(self) -> None:
        await asyncio.gather(*(pool.resize() for pool in self._pools.values()))

    @node_stopped.handler
    async def close(self) -> None:
        await asyncio.gather(*(pool.close() for pool in self._pools.values()))
