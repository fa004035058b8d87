"""Records what people do with posts, for ranking. Stored in bulk, so a crash loses a second of it."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import timedelta

from domain.core import clock
from domain.core.background import Background
from domain.core.jobs import Unfinished
from domain.core.lifecycle import every, node_stopping, worker_started
from domain.core.settings import Settings
from domain.graph.hooks import forget_engagement
from domain.graph.interactions import FLUSH_SECONDS
from domain.posts.hooks import PostAction, post_engaged
from storage.explore.engagements import RESPONSE_SIGNALS, Change, EngagementStore, Signal
from storage.identity.accounts import AccountStore

_SIGNALS = RESPONSE_SIGNALS | {"comment": Signal.COMMENTED}
_ERASE_SECONDS = 60
_ROWS_PER_STEP = 2000


@dataclass
class EngagementRecorder:
    _store: EngagementStore
    _accounts: AccountStore
    _background: Background
    _settings: Settings

    def __post_init__(self) -> None:
        self._pending: dict[tuple[str, str], Change] = {}
        self._unstored: set[str] = set()  # the people who have changes pending, or being flushed
        self._flushing = asyncio.Lock()

    @worker_started.handler
    async def start_erasing(self) -> None:
        self._background.spawn(self._erase_old())
        self._background.every(_ERASE_SECONDS, self._erase_old)

    @post_engaged.handler
    def note(self, user_id: str, post_id: str, action: PostAction, undone: bool) -> None:
        change = Change(removed=_SIGNALS[action]) if undone else Change(added=_SIGNALS[action])
        self._pending[user_id, post_id] = self._pending.get((user_id, post_id), Change()).then(change)
        self._unstored.add(user_id)

    async def record(self, changes: Mapping[tuple[str, str], Change]) -> None:
        """By person and post, and at once."""
        if changes:
            opted_out = await self._accounts.not_personalised({user_id for user_id, _ in changes})
            await self._store.record({key: own for key, own in changes.items() if key[0] not in opted_out}, clock.now())

    @every(FLUSH_SECONDS)
    @node_stopping.handler
    async def flush(self) -> None:
        async with self._flushing:
            changes, self._pending = self._pending, {}
            try:
                await self.record(changes)
            finally:
                self._unstored = {user_id for user_id, _ in self._pending}

    async def flush_for(self, user_id: str) -> None:
        """So that what the person has just done is in their history."""
        if user_id in self._unstored:
            await self.flush()

    @forget_engagement.handler
    async def forget(self, *, user_id: str) -> Unfinished | None:
        """All but what the person has asked not to be shown."""
        if await self._store.erase_some_undismissed(user_id, _ROWS_PER_STEP):
            return Unfinished()
        await self._store.reduce_to_dismissals(user_id)
        return None

    async def _erase_old(self) -> None:
        age = timedelta(days=self._settings.engagement_days)
        while await self._store.erase_some_older(age, clock.now(), _ROWS_PER_STEP):
            pass
