"""Brings an author's posts, and the counts of their topics, in line with the account."""

from datetime import datetime

from msgspec.structs import replace

from storage.identity.accounts import AccountStore, Profile
from storage.mongo import Transaction
from storage.posts.posts import PostStore
from storage.posts.topics import TopicStore, count_steps

_POSTS_PER_STEP = 200


async def refile_some(
    store: PostStore,
    topics: TopicStore,
    accounts: AccountStore,
    transaction: Transaction,
    author: Profile,
    now: datetime,
) -> bool:
    """True if there may be more."""
    is_public, is_external = author.visibility == "public", author.external
    posts = await store.misfiled_within(
        transaction, author.id, is_public=is_public, is_external=is_external, limit=_POSTS_PER_STEP
    )
    if posts:
        refiled = [replace(post, discoverable=is_public, external=is_external) for post in posts]
        await store.refile_within(
            transaction, [post.id for post in posts], is_public=is_public, is_external=is_external, now=now
        )
        await topics.count_within(transaction, count_steps(posts, refiled))
        await accounts.note_posting_within(transaction, author.id, 0)
    return len(posts) == _POSTS_PER_STEP
