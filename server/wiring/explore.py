"""Wires Explore, and the work that ranking learns by, for one node."""

import asyncio
import contextlib
import logging
import os
import sys
from asyncio.subprocess import PIPE, STDOUT
from datetime import UTC, datetime, timedelta
from typing import Any

from domain import clock
from domain.background import Background
from domain.explore.embedding import EMBED_BACKLOG, Embedding, Reader
from domain.explore.listings import Listings
from domain.explore.mirror import Mirror
from domain.explore.ranker import Ranker
from domain.graph.interactions import FLUSH_SECONDS, FORGET_ENGAGEMENT, Interactions
from domain.jobs import JobHandler, JobPolicy, Worker
from domain.posts.publishing import EMBED_POSTS
from server.settings import Settings
from storage.errors import StartupError
from storage.jobs import Job, JobStore
from storage.social_stores import SocialStores

log = logging.getLogger(__name__)

TRAIN = "rank.train"
_SCHEDULE_SECONDS = 60
_TRAINING = JobPolicy(concurrency=1, poll_seconds=5, attempt_seconds=3600, max_attempts=3, first_backoff_seconds=60)


class TrainingError(Exception):
    pass


def _text_reader(name: str) -> Reader:
    try:
        from domain.explore.text_model import TextModel
    except ImportError:
        raise StartupError(
            'HUBBUB_TEXT_MODEL needs an extra: in the checkout, run pip install ".[embeddings]".'
        ) from None
    try:
        return TextModel(name).read
    except Exception as error:  # three libraries, each with errors of its own
        raise StartupError(
            f"HUBBUB_TEXT_MODEL {name!r} cannot be loaded: {str(error).strip().partition(chr(10))[0]}"
        ) from None


class Ranking:
    def __init__(self, settings: Settings, stores: SocialStores, jobs: JobStore, background: Background) -> None:
        self._settings = settings
        self._jobs = jobs
        self._background = background
        self.interactions = Interactions(stores, timedelta(days=settings.engagement_days))
        mirror = Mirror(stores, Listings(stores, settings.text_model), background)
        self.ranker = Ranker(mirror, stores.engagements, self.interactions)
        self.job_handlers: dict[str, JobHandler] = {FORGET_ENGAGEMENT: self.interactions.forget}
        self._workers = [Worker(jobs, {TRAIN: self._train}, _TRAINING)]
        if settings.text_model and settings.worker:
            embedding = Embedding(stores, settings.text_model, _text_reader(settings.text_model))
            handlers: dict[str, JobHandler] = {EMBED_POSTS: embedding.embed, EMBED_BACKLOG: embedding.embed_backlog}
            self._workers.append(Worker(jobs, handlers, JobPolicy(concurrency=2)))

    async def start(self) -> None:
        self._background.every(FLUSH_SECONDS, self.interactions.flush)
        if not self._settings.worker:
            return
        if self._settings.text_model:
            await self._jobs.add([Job(EMBED_BACKLOG, EMBED_BACKLOG, {}, clock.now())])
        await self._schedule()
        self._background.spawn(self.interactions.erase_old())
        self._background.every(_SCHEDULE_SECONDS, self._schedule)
        self._background.every(_SCHEDULE_SECONDS, self.interactions.erase_old)
        for worker in self._workers:
            self._background.spawn(worker.run())

    async def _schedule(self) -> None:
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
