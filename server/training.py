"""Trains the ranking model every few hours, by running `hubbub rank train` at the lowest priority."""

import asyncio
import contextlib
import logging
import os
import sys
from asyncio.subprocess import PIPE, STDOUT
from dataclasses import dataclass
from datetime import UTC, datetime

from msgspec.structs import replace

from domain.core import clock
from domain.core.jobs import JobPolicy, job
from domain.core.lifecycle import every, worker_started
from domain.core.settings import Settings
from storage.jobs import JobStore

log = logging.getLogger(__name__)

_SCHEDULE_SECONDS = 60
_TRAINING = JobPolicy("training", concurrency=1, attempt_seconds=3600, max_attempts=3, first_backoff_seconds=60)


class TrainingError(Exception):
    pass


@job("rank.train", lambda settings: _TRAINING)
async def train_model() -> None:
    """A period has begun."""


@dataclass
class Trainer:
    _settings: Settings
    _job_store: JobStore

    @worker_started.handler
    @every(_SCHEDULE_SECONDS, workers_only=True)
    async def schedule(self) -> None:
        """Every worker adds the same job for the next period, and one of them runs it."""
        if period := self._settings.train_hours * 3600:
            due = (int(clock.now().timestamp()) // period + 1) * period
            job = replace(train_model(), id=f"{train_model.name}:{due}", run_at=datetime.fromtimestamp(due, UTC))
            await self._job_store.add([job])

    @train_model.handler
    async def train(self) -> None:
        given = {
            "HUBBUB_MONGO_URL": self._settings.mongo_url or "",
            "HUBBUB_TEXT_MODEL": self._settings.text_model or "",
        }
        command = sys.executable, "-P", "-m", "server", "rank", "train"
        process = await asyncio.create_subprocess_exec(*command, env=os.environ | given, stdout=PIPE, stderr=STDOUT)
        try:
            with contextlib.suppress(OSError):
                os.setpriority(os.PRIO_PROCESS, process.pid, 19)
            output = (await process.communicate())[0].decode(errors="replace").strip().rpartition("\n")[2]
        finally:
            if process.returncode is None:
                process.kill()
                await process.wait()
        log.info("Training has ended", extra={"outcome": output})
        if process.returncode:
            raise TrainingError
