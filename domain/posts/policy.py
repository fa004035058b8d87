"""The graph's access rule, applied to a post. Pure."""

from datetime import datetime, timedelta

from domain.graph.policy import ANONYMOUS, sees_content, sees_group_content
from storage.graph.relationships import Relationship
from storage.posts.posts import PostFacts

RESTORABLE_FOR = timedelta(days=30)


def sees_post(post: PostFacts, level: str, relationship: Relationship, *, in_group: bool) -> bool:
    if post.deleted_at or (post.group_id and not in_group):
        return False
    return (sees_group_content if post.for_members else sees_content)(post.audience, level, relationship)


def is_discoverable(post: PostFacts, level: str) -> bool:
    return sees_post(post, level, Relationship(ANONYMOUS, post.author_id), in_group=False)


def is_past_restoring(post: PostFacts, now: datetime) -> bool:
    return post.deleted_at is not None and post.deleted_at + RESTORABLE_FOR <= now
