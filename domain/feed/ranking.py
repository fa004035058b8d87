"""Why a post is in a feed, its score, and the order of a ranked page. Pure: the time is an argument."""

import math
from collections import Counter
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Literal, NamedTuple

from domain.graph import policy
from domain.posts.access import PostRelations
from domain.posts.policy import is_discoverable
from storage.posts.posts import TRENDING_LIKES, PostFacts

Reason = Literal["self", "following", "group", "trending"]

TRENDING_FOR = timedelta(hours=24)
_WINDOW, _MOST_BY_ONE_AUTHOR = 5, 3
_COMMON_TYPE_SHARE, _COMMON_TYPE_PENALTY = 0.4, 0.8


class Scored(NamedTuple):
    post: PostFacts
    score: float


def reason_for(post: PostFacts, viewer_id: str, relations: PostRelations, now: datetime) -> Reason | None:
    """None if it has no place in the viewer's feed now, whatever made it a candidate."""
    relationship = relations.relationship(viewer_id, post.author_id)
    if relationship.muting or not relations.sees_post(viewer_id, post):
        return None
    if policy.is_own(relationship):
        return "self"
    if relationship.following or (post.group_id and relations.memberships[viewer_id, post.group_id]):
        return "following" if relationship.following else "group"
    return "trending" if is_trending(post, relations.people[post.author_id].visibility, now) else None


def is_trending(post: PostFacts, level: str, now: datetime) -> bool:
    return (
        post.like_count > TRENDING_LIKES
        and not post.likes_hidden
        and now - post.created_at < TRENDING_FOR
        and is_discoverable(post, level)
    )


def score(post: PostFacts, now: datetime, *, followed: bool, in_group: bool, with_likes: bool = True) -> float:
    age = max(0.0, (now - post.created_at).total_seconds())
    engagement = 2 * post.like_count * with_likes + 3 * post.comment_count + 5 * post.share_count
    return 100 * math.exp(-age / 86400) + engagement + 50 * followed + 30 * in_group


def score_for(post: PostFacts, viewer_id: str, relations: PostRelations, now: datetime) -> float:
    """Hidden likes do not count for others, or the score would give them away."""
    return score(
        post,
        now,
        followed=bool(relations.relationship(viewer_id, post.author_id).following),
        in_group=(viewer_id, post.group_id) in relations.memberships,
        with_likes=not post.likes_hidden or post.author_id == viewer_id,
    )


def ordered(scored: Sequence[Scored], after: Sequence[PostFacts] = ()) -> list[PostFacts]:
    """By score, ties to the newest. A post is put off, never left out, while its author has three of the last five."""
    waiting = sorted(scored, key=lambda item: (item.score, item.post.created_at, item.post.id), reverse=True)
    chosen, types = list(after), Counter(post.post_type for post in after)
    is_mixed = len({item.post.post_type for item in waiting}) > 1
    while waiting:
        recent = [post.author_id for post in chosen[-_WINDOW:]]
        best, best_score = 0, -math.inf
        for at, (post, full_score) in enumerate(waiting):
            if full_score <= best_score:
                break
            is_common = is_mixed and types[post.post_type] > _COMMON_TYPE_SHARE * len(chosen)
            adjusted = full_score * (_COMMON_TYPE_PENALTY if is_common else 1)
            if recent.count(post.author_id) < _MOST_BY_ONE_AUTHOR and adjusted > best_score:
                best, best_score = at, adjusted
        chosen.append(waiting.pop(best).post)
        types[chosen[-1].post_type] += 1
    return chosen[len(after) :]
