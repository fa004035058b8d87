"""Explore's candidates: a quota from each source, so that none starves another. Pure."""

from collections.abc import Callable, Collection

import numpy as np
from numpy.typing import NDArray

from domain.explore.corpus import DAY, Floats, Indices
from domain.explore.corpus_stats import sum_by
from domain.explore.interests import UserInterests, top_indices
from storage.explore.engagements import Signal

MAX_CANDIDATES = 5000
_NEWEST = 300  # so that a post which nobody has engaged with gets its chance, and a quiet server has a page

Mask = NDArray[np.bool_]


def rank_in_group(groups: Indices) -> Indices:
    """For each, how many before it are of the same group."""
    order = np.argsort(groups, kind="stable")
    nth = np.empty(len(groups), np.intp)
    nth[order] = np.arange(len(groups)) - np.searchsorted(groups[order], groups[order])
    return nth


def _interleaved(lists: list[Indices], size: int) -> Indices:
    """Without repeats. Each list is cut in the same proportion."""
    indices = np.concatenate([np.empty(0, np.intp), *lists])
    depth = np.concatenate([np.empty(0), *(np.arange(len(each)) / len(each) for each in lists if len(each))])
    ordered: Indices = indices[np.argsort(depth, kind="stable")]
    return np.compress(rank_in_group(ordered) == 0, ordered)[:size]


def _recent_popularity(interests: UserInterests) -> Floats:
    """Above zero: warmth, with ties to the newest."""
    stats = interests.stats
    age: Floats = np.maximum(stats.now - stats.created, 0)
    return stats.warmth + 1 / (2 + age / DAY)


def _interests(interests: UserInterests, eligible: Mask) -> Indices:
    active = eligible & interests.stats.is_active
    similarity = np.maximum(interests.label_similarity, interests.text_similarity(slice(None)))
    return _interleaved([top_indices(each * active, 2000) for each in (similarity, interests.neighbour_score)], 2000)


def _topics(interests: UserInterests, eligible: Mask) -> Indices:
    popularity = _recent_popularity(interests) * eligible * interests.stats.is_active
    labels = top_indices(interests.labels, 5)
    return _interleaved([top_indices(popularity * _with_label(interests, label), 500) for label in labels], 2500)


def _trending(interests: UserInterests, eligible: Mask) -> Indices:
    return top_indices(interests.stats.heat * eligible * interests.stats.is_active, 500)


def _authors(interests: UserInterests, eligible: Mask) -> Indices:
    stats, chosen = interests.stats, np.zeros(len(interests.similar_authors), bool)
    chosen[top_indices(interests.similar_authors, 200)] = True
    newest_first = top_indices(stats.created * (eligible & chosen[stats.author]), stats.size)
    return newest_first[rank_in_group(stats.author[newest_first]) < 20]


def _newest(interests: UserInterests, eligible: Mask) -> Indices:
    return top_indices(interests.stats.created * eligible, _NEWEST)


SOURCES: dict[str, Callable[[UserInterests, Mask], Indices]] = {
    "interests": _interests,
    "topics": _topics,
    "trending": _trending,
    "authors": _authors,
    "newest": _newest,
}


def _with_label(interests: UserInterests, label: int) -> Mask:
    stats = interests.stats
    return sum_by(stats.labelled[stats.label == label], None, stats.size) > 0


def eligible_for(interests: UserInterests, excluded_ids: Collection[str], *, also_seen: bool = False) -> Mask:
    """What is public, and not the person's own, dismissed, seen, or by someone excluded."""
    stats, people = interests.stats, interests.stats.corpus.people
    excluded = [interests.person, *(people[user_id] for user_id in excluded_ids if user_id in people)]
    eligible: Mask = stats.is_public & ~np.isin(stats.author, excluded)
    is_unwanted = (interests.signals & Signal.DISMISSED > 0) | (interests.is_seen & (not also_seen))
    eligible[interests.history_posts[is_unwanted]] = False
    return eligible


def candidates(interests: UserInterests, eligible: Mask, sources: Collection[str] = SOURCES) -> Indices:
    return _interleaved([SOURCES[name](interests, eligible) for name in sources], MAX_CANDIDATES)


def on_topic(interests: UserInterests, eligible: Mask, label: str) -> Indices:
    labelled = _with_label(interests, interests.stats.corpus.labels[label])
    return top_indices(_recent_popularity(interests) * (eligible & labelled), MAX_CANDIDATES)


def topics_for(interests: UserInterests, eligible: Mask, count: int) -> list[str]:
    """Labels that have something to show: the person's own first, and then those of the most authors."""
    stats = interests.stats
    shown = eligible[stats.labelled]
    pairs = np.unique(stats.label[shown] << 32 | stats.author[stats.labelled[shown]])
    authors = sum_by(pairs >> 32, None, len(stats.label_posts))
    scores = (authors > 0) * (interests.labels + 0.1 * authors / (authors.max(initial=0) or 1))
    return [stats.corpus.labels.names[at] for at in top_indices(scores, count)]
