"""This node's copy of the corpus. Only requests make it load or catch up, and none waits for much of that."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, TypeVar

from domain.core import clock
from domain.core.background import Background
from domain.explore.corpus import Corpus
from domain.explore.corpus_loader import MAX_POSTS, CorpusLoader
from domain.explore.corpus_stats import CorpusStats
from domain.explore.model import Model
from domain.explore.totals import Totals
from storage.batching import Batcher
from storage.explore.engagements import EngagementStore
from storage.explore.models import ModelStore
from storage.posts.posts import PostStore
from storage.primary_line import COMMAND_SECONDS

T = TypeVar("T")
_Change = tuple[str, datetime | None]  # a post's id and `filed_at`

MAX_ENGAGEMENTS = 300_000
HISTORY_WINDOW = timedelta(days=90)
FIRST_ROWS = 2000  # of posts and of engagements: they serve until the whole corpus has been loaded
_RELOAD_SECONDS = 1800  # which drops what has grown old or been erased
_LONGEST_CATCH_UP = timedelta(hours=12)  # erasures are remembered for a day
_ENGAGEMENT_LAG = timedelta(seconds=1)
_ENGAGEMENT_WAIT_SECONDS = 0.1
_STATS_SECONDS = 10  # while nothing changes
# A row is stamped before it commits, and by another node's clock.
_OVERLAP = timedelta(seconds=COMMAND_SECONDS + 1)


class CachedCorpus:
    def __init__(self) -> None:
        self.corpus = Corpus()
        self.posts_until = self.engagements_until = clock.now()
        self.reload_at = time.monotonic() + _RELOAD_SECONDS
        self.is_whole = True
        self.changes: set[_Change] = set()  # those in the last overlap
        self._totals = Totals(self.corpus, self.posts_until.timestamp())
        self._stats: CorpusStats | None = None

    def stats(self) -> CorpusStats:
        now = clock.now().timestamp()
        if self._stats is None or self.corpus.changes.posts or now > self._stats.now + _STATS_SECONDS:
            self._stats = CorpusStats(self._totals, now)
        return self._stats


class _Chore:
    """Background work of which one run is under way at most."""

    def __init__(self, background: Background, work: Callable[[], Coroutine[Any, Any, None]]) -> None:
        self._background, self._work = background, work
        self._ended: asyncio.Future[None] | None = None

    @property
    def is_running(self) -> bool:
        return self._ended is not None and not self._ended.done()

    def start(self) -> asyncio.Future[None]:
        """Gives its end, whether or not it succeeds."""
        if self._ended is None or self._ended.done():
            self._ended = asyncio.get_running_loop().create_future()
            self._background.spawn(self._run(self._ended))
        return self._ended

    async def _run(self, ended: asyncio.Future[None]) -> None:
        try:
            await self._work()
        finally:
            ended.set_result(None)


async def _paced(pages: AsyncIterator[T], rest: float) -> AsyncIterator[T]:
    """After each page it rests, for `rest` times the processor time that this process has taken meanwhile."""
    started = time.process_time()
    async for page in pages:
        yield page
        await asyncio.sleep(rest * (time.process_time() - started))
        started = time.process_time()


@dataclass
class CorpusCache:
    _loader: CorpusLoader
    _background: Background
    _models: ModelStore
    _posts: PostStore
    _engagements: EngagementStore

    def __post_init__(self) -> None:
        self._model = Model()
        # Every change to a corpus, and all arithmetic on it, runs on this one thread.
        self._thread = ThreadPoolExecutor(1, "ranking")
        self._cached: CachedCorpus | None = None
        self._reloading = _Chore(self._background, self._reload)
        self._catching_up = _Chore(self._background, self._catch_up)
        self._updates: Batcher[None, CachedCorpus] = Batcher(self._update, self._background.spawn)

    def current(self) -> Awaitable[CachedCorpus]:
        """It has every change to a post from before this call."""
        return self._updates.ask()

    async def compute(
        self, cached: CachedCorpus, post_ids: Iterable[str], work: Callable[[CorpusStats, Model], T]
    ) -> T:
        """Those of these posts that exist are loaded into it first."""
        await self._load_missing(cached.corpus, post_ids)
        return await self._on_thread(lambda: work(cached.stats(), self._model))

    async def look_for(self, label: str) -> None:
        """Waits for the whole corpus, if the first rows do not have this label."""
        cached = self._cached or await self.current()
        if not cached.is_whole and label not in cached.corpus.labels:
            await asyncio.wait([self._reloading.start()])

    async def _on_thread(self, work: Callable[..., T], *arguments: object) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._thread, work, *arguments)

    async def _update(self, _: object) -> CachedCorpus:
        if self._cached is None or clock.now() > self._cached.posts_until + _LONGEST_CATCH_UP:
            self._cached = await self._load(FIRST_ROWS, FIRST_ROWS, rest=0)
        if clock.now() > self._cached.engagements_until + _ENGAGEMENT_LAG and not self._catching_up.is_running:
            await asyncio.wait([self._catching_up.start()], timeout=_ENGAGEMENT_WAIT_SECONDS)
        cached = self._cached
        if not cached.is_whole or time.monotonic() > cached.reload_at:
            self._reloading.start()
        await self._load_post_changes(cached)
        return cached

    async def _reload(self) -> None:
        cached = await self._load(MAX_POSTS, MAX_ENGAGEMENTS, rest=1)
        await self._on_thread(cached.stats)
        cached.is_whole, self._cached = True, cached

    async def _load(self, max_posts: int, max_engagements: int, *, rest: float) -> CachedCorpus:
        cached = CachedCorpus()
        async for posts in _paced(self._loader.newest(max_posts), rest):
            await self._on_thread(cached.corpus.put_posts, posts)
        has_all_posts = len(cached.corpus.post_ids) < max_posts
        count = await self._load_engagements(cached.corpus, clock.now() - HISTORY_WINDOW, max_engagements, rest)
        cached.is_whole = has_all_posts and count < max_engagements
        self._model = Model((await self._models.live()).weights)
        return cached

    async def _catch_up(self) -> None:
        """With the model and the engagements."""
        cached, started = self._cached, clock.now()
        assert cached
        self._model = Model((await self._models.live()).weights)
        await self._load_engagements(cached.corpus, cached.engagements_until - _OVERLAP, MAX_ENGAGEMENTS, rest=1)
        cached.engagements_until = started

    async def _load_post_changes(self, cached: CachedCorpus) -> None:
        started, since = clock.now(), cached.posts_until - _OVERLAP
        changes, erased = await asyncio.gather(self._load_changed(cached, since), self._posts.erased_since(since))
        if erased:
            await self._on_thread(cached.corpus.hide_posts, erased)
        cached.posts_until, cached.changes = started, changes

    async def _load_changed(self, cached: CachedCorpus, since: datetime) -> set[_Change]:
        changes: set[_Change] = set()
        async for summaries in self._posts.summaries_changed(since, MAX_POSTS):
            changes.update((each.id, each.filed_at) for each in summaries)
            if changed := [each for each in summaries if (each.id, each.filed_at) not in cached.changes]:
                await self._on_thread(cached.corpus.put_posts, await self._loader.convert(changed))
        return changes

    async def _load_engagements(self, corpus: Corpus, since: datetime, limit: int, rest: float) -> int:
        count = 0
        async for rows in _paced(self._engagements.latest(since, limit, only_reactions=True), rest):
            await self._load_missing(corpus, {row.post_id for row in rows})
            await self._on_thread(corpus.add_engagements, rows)
            count += len(rows)
        return count

    async def _load_missing(self, corpus: Corpus, post_ids: Iterable[str]) -> None:
        if posts := await self._loader.named([id for id in post_ids if id not in corpus.post_ids]):
            # One that has come meanwhile came with a change, and is newer.
            await self._on_thread(lambda: corpus.put_posts(post for post in posts if post.id not in corpus.post_ids))
