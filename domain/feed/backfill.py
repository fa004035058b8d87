"""Backfills a feed after a follow, and cleans it after the follow's end."""

from dataclasses import dataclass

from domain.core import clock
from domain.core.jobs import job
from domain.core.transactions import Write
from domain.graph.hooks import relationship_changed
from storage.feed.entries import ENTRY_LIFETIME, EntryStore
from storage.graph.relationships import Relationship, RelationshipStore
from storage.identity.accounts import Profile
from storage.posts.posts import PostStore, time_key

MAX_BACKFILLED = 800
_MAX_WITH_THE_FOLLOW = 30


@job("feed.align")
async def backfill_feed(*, user_id: str, author_id: str) -> None:
    """A follow has begun or ended."""


@dataclass
class FeedBackfill:
    _posts: PostStore
    _feed_entries: EntryStore
    _relationships: RelationshipStore

    @relationship_changed.handler
    async def move_few(self, write: Write, before: Relationship, after: Relationship, other: Profile) -> None:
        """A few posts are moved with the follow itself, which saves a job and its two commits."""
        user_id, author_id, follows = after.user_id, other.id, bool(after.following)
        if follows == bool(before.following) or not other.has_posted:
            return
        since = time_key(write.now - ENTRY_LIFETIME)
        keys = await self._posts.to_fan_out(author_id, since, _MAX_WITH_THE_FOLLOW + 1, write.transaction)
        if len(keys) > _MAX_WITH_THE_FOLLOW:
            write.run_before_reply(backfill_feed(user_id=user_id, author_id=author_id))
        elif keys and follows:
            await self._feed_entries.add_within(write.transaction, user_id, author_id, keys)
        elif keys:
            await self._feed_entries.remove_within(write.transaction, user_id, keys)

    @backfill_feed.handler
    async def run(self, *, user_id: str, author_id: str) -> None:
        """Repeats until the follow stops changing."""
        applied = None
        while (follows := bool((await self._relationships.get(user_id, author_id)).following)) != applied:
            if follows:
                since = time_key(clock.now() - ENTRY_LIFETIME)
                keys = await self._posts.to_fan_out(author_id, since, MAX_BACKFILLED)
                await self._feed_entries.add([user_id], author_id, keys)
            else:
                await self._feed_entries.remove_author(user_id, author_id)
            applied = follows
