"""This node's copy of the corpus. It is loaded at first use, and brought up to date for each request."""

import asyncio
import time
from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import TypeVar

from domain.core import clock
from domain.core.background import Background
from domain.explore.corpus import Corpus
from domain.explore.corpus_loader import MAX_POSTS, CorpusLoader
from domain.explore.corpus_stats import CorpusStats
from domain.explore.model import Model
from storage.batching import Batcher
from storage.explore.engagements import EngagementStore
from storage.explore.models import ModelStore
from storage.posts.posts import PostStore
from storage.primary_line import COMMAND_SECONDS

T = TypeVar("T")

MAX_ENGAGEMENTS = 300_000
HISTORY_WINDOW = timedelta(days=90)
_RELOAD_SECONDS = 1800  # which drops what has grown old or been erased
_LONGEST_CATCH_UP = timedelta(hours=12)  # erasures are remembered for a day
_ENGAGEMENT_SECONDS = 1
_STATS_SECONDS = 10  # while nothing changes
# A row is stamped before it commits, and by another node's clock.
_OVERLAP = timedelta(seconds=COMMAND_SECONDS + 1)


class _CachedCorpus:
    def __init__(self) -> None:
        self.corpus = Corpus()
        self.stats: CorpusStats | None = None
        self.loaded_at = time.monotonic()
        self.posts_until = self.engagements_until = clock.now()
        self.changes: set[tuple[str, datetime | None]] = set()  # those in the last overlap


@dataclass
class CorpusCache:
    _loader: CorpusLoader
    _background: Background
    _models: ModelStore
    _posts: PostStore
    _engagements: EngagementStore

    def __post_init__(self) -> None:
        self.model = Model()
        # Every change to a corpus, and all arithmetic on it, runs on this one thread.
        self._thread = ThreadPoolExecutor(1, "ranking")
        self._cached: _CachedCorpus | None = None
        self._is_reloading = False
        self._updates: Batcher[str, _CachedCorpus] = Batcher(self._update, self._background.spawn)

    async def compute(self, post_ids: Collection[str], work: Callable[[CorpusStats, Model], T]) -> T:
        """On a corpus that has those of these posts that exist, and every change to a post from before this call."""
        cached = await self._updates.ask(post_ids)

        def run() -> T:
            now, stats = clock.now().timestamp(), cached.stats
            if stats is None or stats.version != cached.corpus.version or now > stats.now + _STATS_SECONDS:
                stats = cached.stats = CorpusStats(cached.corpus, now)
            return work(stats, self.model)

        return await self._on_thread(run)

    async def _on_thread(self, work: Callable[..., T], *arguments: object) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._thread, work, *arguments)

    async def _update(self, post_ids: set[str]) -> _CachedCorpus:
        if self._cached is None or clock.now() > self._cached.posts_until + _LONGEST_CATCH_UP:
            self._cached = await self._load()
        elif time.monotonic() > self._cached.loaded_at + _RELOAD_SECONDS and not self._is_reloading:
            self._is_reloading = True
            self._background.spawn(self._reload())
        cached = self._cached
        await self._load_post_changes(cached)
        if clock.now() > cached.engagements_until + timedelta(seconds=_ENGAGEMENT_SECONDS):
            started = clock.now()
            await self._load_engagements(cached, cached.engagements_until - _OVERLAP)
            cached.engagements_until, self.model = started, Model((await self._models.live()).weights)
        await self._load_missing(cached, post_ids)
        return cached

    async def _reload(self) -> None:
        try:
            self._cached = await self._load()
        finally:
            self._is_reloading = False

    async def _load(self) -> _CachedCorpus:
        cached = _CachedCorpus()
        async for posts in self._loader.newest():
            await self._on_thread(cached.corpus.put_posts, posts)
        await self._load_engagements(cached, clock.now() - HISTORY_WINDOW)
        self.model = Model((await self._models.live()).weights)
        return cached

    async def _load_post_changes(self, cached: _CachedCorpus) -> None:
        started, changes = clock.now(), set[tuple[str, datetime | None]]()
        async for summaries in self._posts.summaries_changed(cached.posts_until - _OVERLAP, MAX_POSTS):
            changes.update((each.id, each.filed_at) for each in summaries)
            if changed := [each for each in summaries if (each.id, each.filed_at) not in cached.changes]:
                await self._on_thread(cached.corpus.put_posts, await self._loader.convert(changed))
        if erased := await self._posts.erased_since(cached.posts_until - _OVERLAP):
            await self._on_thread(cached.corpus.hide_posts, erased)
        cached.posts_until, cached.changes = started, changes

    async def _load_engagements(self, cached: _CachedCorpus, since: datetime) -> None:
        async for rows in self._engagements.latest(since, MAX_ENGAGEMENTS, only_reactions=True):
            await self._load_missing(cached, {row.post_id for row in rows})
            await self._on_thread(cached.corpus.add_engagements, rows)

    async def _load_missing(self, cached: _CachedCorpus, post_ids: set[str]) -> None:
        if posts := await self._loader.named([id for id in post_ids if id not in cached.corpus.post_ids]):
            await self._on_thread(cached.corpus.put_posts, posts)
