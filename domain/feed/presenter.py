"""Loads, authorises and renders the posts of all the feed pages that are being read at one moment."""

import asyncio
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

import msgspec
from msgspec import UNSET, UnsetType
from msgspec.structs import astuple

from domain.core import clock
from domain.explore.scoring import Why
from domain.feed import ranking
from domain.feed.ranking import Reason, Scored
from domain.posts.presenter import PostDetails, PostPresenter
from domain.posts.wire import Post
from storage.batching import Batcher
from storage.explore.engagements import EngagementStore
from storage.posts.posts import PostRow, PostStore

_Asked = tuple[str, tuple[str, ...]]  # a reader and post ids

_BATCHES_AT_ONCE = 3
_MAX_PAGES_AT_ONCE = 100


class FeedPost(Post):
    score: float
    reason: Reason
    why: Why | UnsetType = UNSET  # with `ranking=predicted`


class Shown(msgspec.Struct, gc=False):
    """Several readers may share one, so it must not be changed."""

    post: FeedPost
    scored: Scored
    content: bytes  # all of it that does not drift with the clock


@dataclass
class FeedPresenter:
    _posts: PostStore
    _engagements: EngagementStore
    _presenter: PostPresenter

    def __post_init__(self) -> None:
        # They take turns, so that MongoDB reads for one batch while this process renders another.
        self._batchers = deque(Batcher(self._show_all, max_keys=_MAX_PAGES_AT_ONCE) for _ in range(_BATCHES_AT_ONCE))

    async def show(self, user_id: str, post_ids: Iterable[str]) -> dict[str, Shown | None]:
        """Each by its id. None for one that has no place in the reader's feed now."""
        asked = user_id, tuple(post_ids)
        return (await self._batchers[0].ask([asked]))[asked] if asked[1] else {}

    async def _show_all(self, asked: set[_Asked]) -> dict[_Asked, dict[str, Shown | None]]:
        self._batchers.rotate()
        stored, dismissed = await asyncio.gather(
            self._posts.named(set().union(*(post_ids for _, post_ids in asked))), self._engagements.dismissals(asked)
        )
        rows = {each: [stored[id] for id in each[1] if id in stored and id not in dismissed[each[0]]] for each in asked}
        details = await self._presenter.details([(user_id, own) for (user_id, _), own in rows.items()])
        now, for_strangers = clock.now(), dict[str, Shown | None]()
        pages: dict[_Asked, dict[str, Shown | None]] = {}
        for (user_id, post_ids), own in rows.items():
            page = pages[user_id, post_ids] = dict.fromkeys(post_ids)
            personal = details.personal(user_id, own)
            for row in own:
                if (id := row.id) in personal:
                    page[id] = self._show(row, user_id, details, now)
                elif id in for_strangers:  # as trending posts are, which fill most first pages
                    page[id] = for_strangers[id]
                else:
                    page[id] = for_strangers[id] = self._show(row, user_id, details, now)
        return pages

    def _show(self, row: PostRow, user_id: str, details: PostDetails, now: datetime) -> Shown | None:
        if not (scored := ranking.scored_for(row, user_id, details.relations, now)):
            return None
        if details.is_unwanted(user_id, row):
            return None
        fields = astuple(self._presenter.post(row, user_id, details))
        return Shown(FeedPost(*fields, scored.score, scored.reason), scored, msgspec.json.encode(fields))  # type: ignore[call-arg]
