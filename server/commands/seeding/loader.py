"""Stores a made-up world, showing its progress."""

import sys
from collections import Counter

import click

from domain.core import clock
from domain.core.settings import Settings
from domain.graph.relationships import MAX_FOLLOWING
from domain.identity.passwords import Passwords
from server.commands.seeding.generator import Size, World
from storage.admin.bulk_loader import BulkLoader
from storage.errors import StartupError
from storage.feed.entries import ENTRY_LIFETIME
from storage.mongo import Mongo
from storage.posts.topics import count_id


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
    mongo = await Mongo.connect(settings.mongo_url)
    try:
        loader = BulkLoader(mongo)
        if not await loader.is_empty():
            raise StartupError("This database has data already. Seed an empty one, such as a new --data-dir.")
        await _load(World(size, random_seed, clock.now()), size, loader, settings.feed_pull_followers, password)
    finally:
        await mongo.close()


async def _load(world: World, size: Size, loader: BulkLoader, pull_followers: int, password: str) -> None:
    with click.progressbar(length=size.follows, label="Follows", file=sys.stderr) as bar:
        for made in world.follow_one_another():
            bar.update(made)
    count = sum(
        len(followers | following) for followers, following in zip(world.followers, world.following, strict=True)
    )
    with click.progressbar(
        world.relationships(), count, "Storing them", file=sys.stderr, update_min_steps=1000
    ) as relationships:
        for relationship in relationships:
            await loader.add(relationship)
    topics, recent = Counter[str](), clock.now() - ENTRY_LIFETIME
    with click.progressbar(
        world.stories(pull_followers), size.posts, "Posts", file=sys.stderr, update_min_steps=200
    ) as stories:
        for post, likes, comments, reader_ids in stories:
            await loader.add(post, *likes, *comments)
            await loader.add_entries(reader_ids if post.created_at > recent else [], post)
            topics.update(count_id(topic, post.author_id) for topic in post.topics if post.discoverable)
    await loader.add_topic_counts(topics)
    accounts = world.accounts(await Passwords().hash(password))
    with click.progressbar(accounts, size.users, "People", file=sys.stderr, update_min_steps=1000) as people:
        for account, profile in people:
            await loader.add(account, profile)
    await loader.finish()
