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
from domain.explore.corpus_items import MAX_POSTS, CorpusItems
from domain.explore.corpus_stats import CorpusStats
from domain.explore.model import Model
from storage.batching import Batcher
from storage.explore.engagements import EngagementStore
from storage.explore.models import ModelStore
from storage.posts.posts import PostStore
from storage.primary_line import COMMAND_SECONDS

T = TypeVar("T")

MAX_ENGAGEMENTS = 300_000
REMEMBERED = timedelta(days=90)
_RELOAD_SECONDS = 1800  # which drops what has grown old or been erased
_LONGEST_CATCH_UP = timedelta(hours=12)  # erasures are remembered for a day
_ENGAGEMENT_SECONDS = 1
_STATS_SECONDS = 10  # while nothing changes
# A row is stamped before it commits, and by another node's clock.
_OVERLAP = timedelta(seconds=COMMAND_SECONDS + 1)


class _Copy:
    def __init__(self) -> None:
        self.corpus = Corpus()
        self.stats: CorpusStats | None = None
        self.loaded_at = time.monotonic()
        self.posts_until = self.engagements_until = clock.now()
        self.filings: set[tuple[str, datetime | None]] = set()  # those in the last overlap


@dataclass
class CorpusCache:
    _items: CorpusItems
    _background: Background
    _models: ModelStore
    _posts: PostStore
    _engagements: EngagementStore

    def __post_init__(self) -> None:
        self.model = Model()
        # Every change to a corpus, and all arithmetic on it, runs on this one thread.
        self._thread = ThreadPoolExecutor(1, "ranking")
        self._copy: _Copy | None = None
        self._is_reloading = False
        self._updates: Batcher[str, _Copy] = Batcher(self._update, self._background.spawn)

    async def compute(self, post_ids: Collection[str], work: Callable[[CorpusStats, Model], T]) -> T:
        """On a corpus that has those of these posts that exist, and every change to a post from before this call."""
        copy = await self._updates.ask(post_ids)

        def run() -> T:
            now, stats = clock.now().timestamp(), copy.stats
            if stats is None or stats.version != copy.corpus.version or now > stats.now + _STATS_SECONDS:
                stats = copy.stats = CorpusStats(copy.corpus, now)
            return work(stats, self.model)

        return await self._on_thread(run)

    async def _on_thread(self, work: Callable[..., T], *arguments: object) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._thread, work, *arguments)

    async def _update(self, post_ids: set[str]) -> _Copy:
        if self._copy is None or clock.now() > self._copy.posts_until + _LONGEST_CATCH_UP:
            self._copy = await self._load()
        elif time.monotonic() > self._copy.loaded_at + _RELOAD_SECONDS and not self._is_reloading:
            self._is_reloading = True
            self._background.spawn(self._reload())
        copy = self._copy
        await self._take_filings(copy)
        if clock.now() > copy.engagements_until + timedelta(seconds=_ENGAGEMENT_SECONDS):
            started = clock.now()
            await self._take_engagements(copy, copy.engagements_until - _OVERLAP)
            copy.engagements_until, self.model = started, Model((await self._models.live()).weights)
        await self._place(copy, post_ids)
        return copy

    async def _reload(self) -> None:
        try:
            self._copy = await self._load()
        finally:
            self._is_reloading = False

    async def _load(self) -> _Copy:
        copy = _Copy()
        async for items in self._items.newest():
            await self._on_thread(copy.corpus.place, items)
        await self._take_engagements(copy, clock.now() - REMEMBERED)
        self.model = Model((await self._models.live()).weights)
        return copy

    async def _take_filings(self, copy: _Copy) -> None:
        started, filings = clock.now(), set[tuple[str, datetime | None]]()
        async for listings in self._posts.listings_filed(copy.posts_until - _OVERLAP, MAX_POSTS):
            filings.update((each.id, each.filed_at) for each in listings)
            if news := [each for each in listings if (each.id, each.filed_at) not in copy.filings]:
                await self._on_thread(copy.corpus.place, await self._items.items(news))
        if erased := await self._posts.erased_since(copy.posts_until - _OVERLAP):
            await self._on_thread(copy.corpus.withdraw, erased)
        copy.posts_until, copy.filings = started, filings

    async def _take_engagements(self, copy: _Copy, since: datetime) -> None:
        async for rows in self._engagements.latest(since, MAX_ENGAGEMENTS, only_reactions=True):
            await self._place(copy, {row.post_id for row in rows})
            await self._on_thread(copy.corpus.engage, rows)

    async def _place(self, copy: _Copy, post_ids: set[str]) -> None:
        if items := await self._items.named([id for id in post_ids if id not in copy.corpus.post_ids]):
            await self._on_thread(copy.corpus.place, items)
