"""Brings an author's posts, and the counts of their topics, in line with the account."""

from dataclasses import dataclass
from datetime import datetime

from storage.identity.accounts import AccountStore, Profile
from storage.mongo import Transaction
from storage.posts.posts import PostStore
from storage.posts.topics import TopicStore

_POSTS_PER_STEP = 200


@dataclass
class Discoverability:
    _posts: PostStore
    _topics: TopicStore
    _accounts: AccountStore

    async def sync_some(self, transaction: Transaction, author: Profile, now: datetime) -> bool:
        """True if there may be more."""
        before, after = await self._posts.sync_with_author_within(transaction, author, now, _POSTS_PER_STEP)
        if before:
            await self._topics.count_within(transaction, before, after)
            await self._accounts.note_posting_within(transaction, author.id, 0)
        return len(before) == _POSTS_PER_STEP
