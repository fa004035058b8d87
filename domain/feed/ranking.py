"""Why a post is in a feed, its score, and the order of a ranked page. Pure: the time is an argument."""

import math
from collections import Counter, deque
from collections.abc import Collection, Iterable, Sequence
from datetime import datetime, timedelta
from operator import attrgetter
from typing import Literal

import msgspec

from domain.graph import policy
from domain.posts.access import PostRelations
from domain.posts.policy import is_discoverable
from storage.posts.posts import TRENDING_LIKES, PostFacts

Reason = Literal["self", "following", "group", "trending"]

TRENDING_FOR = timedelta(hours=24)
WINDOW, _MOST_BY_ONE_AUTHOR = 5, 3
_COMMON_TYPE_SHARE, _COMMON_TYPE_PENALTY = 0.4, 0.8
_PRECEDENCE = attrgetter("score", "post.created_at", "post.id")


class Scored(msgspec.Struct, gc=False):
    post: PostFacts
    score: float
    reason: Reason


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


def scored_for(post: PostFacts, viewer_id: str, relations: PostRelations, now: datetime) -> Scored | None:
    """Hidden likes do not count for others, or the score would give them away."""
    if not (reason := reason_for(post, viewer_id, relations, now)):
        return None
    in_group, is_own = (viewer_id, post.group_id) in relations.memberships, reason == "self"
    with_likes = is_own or not post.likes_hidden
    return Scored(
        post, score(post, now, followed=reason == "following", in_group=in_group, with_likes=with_likes), reason
    )


def ordered(scored: Iterable[Scored], after: Sequence[PostFacts] = ()) -> list[PostFacts]:
    """By score, ties to the newest. A post is put off, never left out, while its author has three of the last five."""
    waiting, chosen = sorted(scored, key=_PRECEDENCE, reverse=True), list[PostFacts]()
    recent = deque([post.author_id for post in after], WINDOW)
    is_mixed = len({item.post.post_type for item in waiting}) > 1
    types = Counter(post.post_type for post in after) if is_mixed else {}
    while waiting:
        best = 0
        if is_mixed or recent.count(waiting[0].post.author_id) >= _MOST_BY_ONE_AUTHOR:
            most = _COMMON_TYPE_SHARE * (len(after) + len(chosen))
            best = _best(waiting, recent, [kind for kind in types if types[kind] > most])
        chosen.append(post := waiting.pop(best).post)
        recent.append(post.author_id)
        if is_mixed:
            types[post.post_type] += 1
    return chosen


def _best(waiting: Sequence[Scored], recent_authors: deque[str], common_types: Collection[str]) -> int:
    best, best_score = 0, -math.inf
    for at, item in enumerate(waiting):
        post = item.post
        if item.score <= best_score:
            break
        adjusted = item.score * (_COMMON_TYPE_PENALTY if post.post_type in common_types else 1)
        if adjusted > best_score and recent_authors.count(post.author_id) < _MOST_BY_ONE_AUTHOR:
            best, best_score = at, adjusted
    return best
