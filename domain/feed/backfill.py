"""Backfills a feed after a follow, and cleans it after the follow's end."""

from typing import Any

from domain.core import clock
from domain.core.transactions import Write
from storage.feed.entries import ENTRY_LIFETIME
from storage.posts.posts import time_key
from storage.social_stores import SocialStores

ALIGN_FEED = "feed.align"
MAX_BACKFILLED = 800
_MAX_WITH_THE_FOLLOW = 30


class FeedBackfill:
    def __init__(self, stores: SocialStores) -> None:
        self._stores = stores

    async def within(self, write: Write, user_id: str, author_id: str, *, follows: bool) -> None:
        """A few posts are moved with the follow itself, which saves a job and its two commits."""
        since = time_key(write.now - ENTRY_LIFETIME)
        keys = await self._stores.posts.to_fan_out(author_id, since, _MAX_WITH_THE_FOLLOW + 1, write.transaction)
        if len(keys) > _MAX_WITH_THE_FOLLOW:
            write.run_before_reply(ALIGN_FEED, user_id=user_id, author_id=author_id)
        elif keys and follows:
            await self._stores.entries.add_within(write.transaction, user_id, author_id, keys)
        elif keys:
            await self._stores.entries.remove_within(write.transaction, user_id, keys)

    async def run(self, payload: dict[str, Any]) -> None:
        """Repeats until the tie stands still."""
        user_id, author_id, applied = payload["user_id"], payload["author_id"], None
        while (follows := bool((await self._stores.relationships.get(user_id, author_id)).following)) != applied:
            if follows:
                since = time_key(clock.now() - ENTRY_LIFETIME)
                keys = await self._stores.posts.to_fan_out(author_id, since, MAX_BACKFILLED)
                await self._stores.entries.add([user_id], author_id, keys)
            else:
                await self._stores.entries.remove_author(user_id, author_id)
            applied = follows
