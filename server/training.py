"""Trains the ranking model every few hours, by running `hubbub rank train` at the lowest priority."""

import asyncio
import contextlib
import logging
import os
import sys
from asyncio.subprocess import PIPE, STDOUT
from datetime import UTC, datetime
from typing import Any

from domain.core import clock
from domain.core.jobs import JobPolicy, Worker
from server.settings import Settings
from storage.jobs import Job, JobStore

log = logging.getLogger(__name__)

TRAIN = "rank.train"
_TRAINING = JobPolicy(concurrency=1, poll_seconds=5, attempt_seconds=3600, max_attempts=3, first_backoff_seconds=60)


class TrainingError(Exception):
    pass


class Trainer:
    def __init__(self, settings: Settings, jobs: JobStore) -> None:
        self._settings = settings
        self._jobs = jobs
        self.worker = Worker(jobs, {TRAIN: self._train}, _TRAINING)

    async def schedule(self) -> None:
        """Every worker adds the same job for the next period, and one of them runs it."""
        if period := self._settings.train_hours * 3600:
            due = (int(clock.now().timestamp()) // period + 1) * period
            await self._jobs.add([Job(f"{TRAIN}:{due}", TRAIN, {}, datetime.fromtimestamp(due, UTC))])

    async def _train(self, payload: dict[str, Any]) -> None:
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
