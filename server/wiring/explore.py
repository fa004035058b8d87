"""Wires Explore, and the work that ranking learns by, for one node."""

from datetime import timedelta

from domain.core import clock
from domain.core.jobs import JobHandler, JobPolicy, Worker
from domain.explore.corpus_cache import CorpusCache
from domain.explore.corpus_items import CorpusItems
from domain.explore.embeddings import EMBED_BACKLOG, Embeddings, Reader
from domain.explore.ranker import Ranker
from domain.graph.interactions import FLUSH_SECONDS, FORGET_ENGAGEMENT, Interactions
from domain.posts.post_writer import EMBED_POSTS
from server.training import Trainer
from server.wiring.core import Core
from storage.errors import StartupError
from storage.jobs import Job

_SCHEDULE_SECONDS = 60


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


class ExploreWiring:
    def __init__(self, core: Core) -> None:
        settings, stores, jobs, background = core.settings, core.stores, core.jobs, core.background
        self._settings = settings
        self._jobs = jobs
        self._background = background
        self.interactions = Interactions(stores, timedelta(days=settings.engagement_days))
        corpus_cache = CorpusCache(stores, CorpusItems(stores, settings.text_model), background)
        self.ranker = Ranker(corpus_cache, stores.engagements, self.interactions)
        core.job_handlers[FORGET_ENGAGEMENT] = self.interactions.forget
        self._trainer = Trainer(settings, jobs)
        self._workers = [self._trainer.worker]
        if settings.text_model and settings.worker:
            embedding = Embeddings(stores, settings.text_model, _text_reader(settings.text_model))
            handlers: dict[str, JobHandler] = {EMBED_POSTS: embedding.embed, EMBED_BACKLOG: embedding.embed_backlog}
            self._workers.append(Worker(jobs, handlers, JobPolicy(concurrency=2)))

    async def start(self) -> None:
        self._background.every(FLUSH_SECONDS, self.interactions.flush)
        if not self._settings.worker:
            return
        if self._settings.text_model:
            await self._jobs.add([Job(EMBED_BACKLOG, EMBED_BACKLOG, {}, clock.now())])
        await self._trainer.schedule()
        self._background.spawn(self.interactions.erase_old())
        self._background.every(_SCHEDULE_SECONDS, self._trainer.schedule)
        self._background.every(_SCHEDULE_SECONDS, self.interactions.erase_old)
        for worker in self._workers:
            self._background.spawn(worker.run())
