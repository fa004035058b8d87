"""Explore's candidates: a quota from each source, so that none starves another. Pure."""

from collections.abc import Callable, Collection

import numpy as np

from domain.explore.arrays import (
    NO_INDICES,
    Indices,
    Mask,
    distinct,
    rank_in_group,
    sum_by,
    top_indices,
    without_repeats,
)
from domain.explore.interests import UserInterests
from storage.explore.engagements import Signal

MAX_CANDIDATES = 5000
_NEWEST = 300  # so that a post which nobody has engaged with gets its chance, and a quiet server has a page


def _interleaved(lists: list[Indices], size: int) -> Indices:
    """Without repeats. Each list is cut in the same proportion."""
    indices = np.concatenate([NO_INDICES, *lists])
    depth = np.concatenate([np.empty(0), *(np.arange(len(each)) / len(each) for each in lists if len(each))])
    return without_repeats(indices[np.argsort(depth, kind="stable")])[:size]


def _first(order: Indices, eligible: Mask, count: int) -> Indices:
    return order[eligible[order]][:count]


def _interests(interests: UserInterests, eligible: Mask) -> Indices:
    stats, (neighbours, scores) = interests.stats, interests.neighbour_score
    posts = stats.comparable.posts
    similarity = np.maximum(interests.label_similarity(stats.comparable), interests.text_similarity(posts))
    nearest = posts[top_indices(similarity * eligible[posts], 2000)]
    liked_by_similar = neighbours[top_indices(scores * (eligible[neighbours] & stats.is_active(neighbours)), 2000)]
    return _interleaved([nearest, liked_by_similar], 2000)


def _topics(interests: UserInterests, eligible: Mask) -> Indices:
    labels = interests.labels.top(5).tolist()
    return _interleaved([_first(interests.stats.active_with(label), eligible, 500) for label in labels], 2500)


def _trending(interests: UserInterests, eligible: Mask) -> Indices:
    return _first(interests.stats.hottest, eligible, 500)


def _authors(interests: UserInterests, eligible: Mask) -> Indices:
    stats = interests.stats
    posts, _ = stats.totals.posts_by_author.rows(np.sort(interests.similar_authors.top(200)))
    newest_first = posts[top_indices(stats.corpus.created[posts] * eligible[posts], len(posts))]
    return newest_first[rank_in_group(stats.corpus.author[newest_first]) < 20]


def _newest(interests: UserInterests, eligible: Mask) -> Indices:
    recent = _first(interests.stats.newest, eligible, _NEWEST)
    return recent if len(recent) == _NEWEST else top_indices(interests.stats.corpus.created.values * eligible, _NEWEST)


SOURCES: dict[str, Callable[[UserInterests, Mask], Indices]] = {
    "interests": _interests,
    "topics": _topics,
    "trending": _trending,
    "authors": _authors,
    "newest": _newest,
}


def _unwanted(interests: UserInterests, excluded_ids: Collection[str], *, also_seen: bool) -> Indices:
    people = interests.stats.corpus.people
    excluded = np.array([interests.person, *(people.get(user_id, -1) for user_id in excluded_ids)], np.intp)
    theirs, _ = interests.stats.totals.posts_by_author.rows(distinct(excluded[excluded >= 0]))
    is_unwanted = (interests.signals & Signal.DISMISSED.value > 0) | (interests.is_seen & (not also_seen))
    return np.concatenate([theirs, interests.history_posts[is_unwanted]])


def eligible_for(interests: UserInterests, excluded_ids: Collection[str], *, also_seen: bool = False) -> Mask:
    """What is public, and not the person's own, dismissed, seen, or by someone excluded."""
    eligible: Mask = interests.stats.totals.is_public.values.copy()
    eligible[_unwanted(interests, excluded_ids, also_seen=also_seen)] = False
    return eligible


def candidates(interests: UserInterests, eligible: Mask, sources: Collection[str] = SOURCES) -> Indices:
    """Ascending, in which order their rows are read fastest."""
    return np.sort(_interleaved([SOURCES[name](interests, eligible) for name in sources], MAX_CANDIDATES))


def on_topic(interests: UserInterests, eligible: Mask, label: str) -> Indices:
    stats = interests.stats
    posts, _ = stats.totals.public_posts_with(np.array([stats.corpus.labels[label]]))
    return _first(stats.warmest_first(posts), eligible, MAX_CANDIDATES)


def topics_for(interests: UserInterests, excluded_ids: Collection[str], count: int) -> list[str]:
    """Labels that have something to show: the person's own first, and then those of the most authors."""
    corpus, totals, (own, weights) = interests.stats.corpus, interests.stats.totals, interests.labels
    unwanted = distinct(_unwanted(interests, excluded_ids, also_seen=True))
    left_out = corpus.label[corpus.label_rows(unwanted[totals.is_public[unwanted]])]
    authors = totals.label_authors.values * (totals.label_posts.values > sum_by(left_out, None, len(corpus.labels)))
    scores = 0.1 * authors / (authors.max(initial=0) or 1)
    scores[own] += (authors[own] > 0) * weights / (np.sqrt(weights @ weights) or 1)
    return [corpus.labels.names[at] for at in top_indices(scores, count)]
