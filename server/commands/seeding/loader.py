"""Stores a made-up world, showing its progress."""

import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import TypeVar

import click

from domain.core import clock
from domain.core.settings import Settings
from domain.graph.relationships import MAX_FOLLOWING
from domain.identity.passwords import Passwords
from server.commands.seeding.generator import Size, World
from storage.admin.bulk_loader import BulkLoader
from storage.admin.connection import connected
from storage.errors import StartupError
from storage.feed.entries import ENTRY_LIFETIME
from storage.mongo import Mongo
from storage.posts.topics import count_id

T = TypeVar("T")


def checked_size(users: int, follows: int | None, posts: int | None, top_followers: int | None) -> Size:
    most = users * min(users - 1, MAX_FOLLOWING) // 3  # beyond it, random pairs take long to find the free ones
    follows = min(10 * users, most) if follows is None else follows
    top_followers = min(users // 10, follows) if top_followers is None else top_followers
    if follows > most:
        raise StartupError(f"{users} users can have at most {most} follows here.")
    if top_followers > min(users - 1, follows):
        raise StartupError("--top-followers must be below --users, and at most --follows.")
    return Size(users, follows, 5 * users if posts is None else posts, top_followers)


async def seed(settings: Settings, size: Size, random_seed: int, password: str) -> None:
    assert settings.mongo_url
    async with connected(settings.mongo_url, Mongo) as mongo:
        loader = BulkLoader(mongo)
        if not await loader.is_empty():
            raise StartupError("This database has data already. Seed an empty one, such as a new --data-dir.")
        await _load(World(size, random_seed, clock.now()), size, loader, settings.feed_pull_followers, password)


def _with_progress(items: Iterable[T], total: int, label: str) -> Iterator[T]:
    with click.progressbar(items, total, label, file=sys.stderr, update_min_steps=200) as bar:
        yield from bar


async def _load(world: World, size: Size, loader: BulkLoader, pull_followers: int, password: str) -> None:
    with click.progressbar(length=size.follows, label="Follows", file=sys.stderr) as bar:
        for made in world.follow_one_another():
            bar.update(made)
    count = sum(map(len, map(set.union, world.followers, world.following)))
    for relationship in _with_progress(world.relationships(), count, "Storing them"):
        await loader.add(relationship)
    topics, recent = Counter[str](), clock.now() - ENTRY_LIFETIME
    for post, likes, comments, reader_ids in _with_progress(world.posts(pull_followers), size.posts, "Posts"):
        await loader.add(post, *likes, *comments)
        await loader.add_entries(reader_ids if post.created_at > recent else [], post)
        topics.update(count_id(topic, post.author_id) for topic in post.topics if post.discoverable)
    await loader.add_topic_counts(topics)
    for account, profile in _with_progress(world.accounts(await Passwords().hash(password)), size.users, "People"):
        await loader.add(account, profile)
    await loader.finish()
