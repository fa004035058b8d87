"""Explore's candidates: a quota from each source, so that none starves another. Pure."""

from collections.abc import Callable, Collection

import numpy as np
from numpy.typing import NDArray

from domain.explore.corpus import DAY, Floats, Places
from domain.explore.corpus_stats import totals
from domain.explore.interests import UserInterests, highest
from storage.explore.engagements import Signal

MAX_CANDIDATES = 5000
_NEWEST = 300  # so that a post which nobody has engaged with gets its chance, and a quiet server has a page

Mask = NDArray[np.bool_]


def nth_of_its_group(groups: Places) -> Places:
    """For each, how many before it are of the same group."""
    order = np.argsort(groups, kind="stable")
    nth = np.empty(len(groups), np.intp)
    nth[order] = np.arange(len(groups)) - np.searchsorted(groups[order], groups[order])
    return nth


def _interleaved(lists: list[Places], size: int) -> Places:
    """Without repeats. Each list is cut in the same proportion."""
    places = np.concatenate([np.empty(0, np.intp), *lists])
    depth = np.concatenate([np.empty(0), *(np.arange(len(each)) / len(each) for each in lists if len(each))])
    ordered: Places = places[np.argsort(depth, kind="stable")]
    return np.compress(nth_of_its_group(ordered) == 0, ordered)[:size]


def _standing(interests: UserInterests) -> Floats:
    """Above zero: warmth, with ties to the newest."""
    stats = interests.stats
    age: Floats = np.maximum(stats.now - stats.created, 0)
    return stats.warmth + 1 / (2 + age / DAY)


def _interests(interests: UserInterests, open: Mask) -> Places:
    active = open & interests.stats.is_active
    nearness = np.maximum(interests.by_labels, interests.by_meaning(slice(None)))
    return _interleaved([highest(each * active, 2000) for each in (nearness, interests.by_neighbours)], 2000)


def _topics(interests: UserInterests, open: Mask) -> Places:
    standing = _standing(interests) * open * interests.stats.is_active
    return _interleaved(
        [highest(standing * with_label(interests, label), 500) for label in highest(interests.labels, 5)], 2500
    )


def _trending(interests: UserInterests, open: Mask) -> Places:
    return highest(interests.stats.heat * open * interests.stats.is_active, 500)


def _authors(interests: UserInterests, open: Mask) -> Places:
    stats, chosen = interests.stats, np.zeros(len(interests.similar_authors), bool)
    chosen[highest(interests.similar_authors, 200)] = True
    newest_first = highest(stats.created * (open & chosen[stats.author]), stats.size)
    return newest_first[nth_of_its_group(stats.author[newest_first]) < 20]


def _newest(interests: UserInterests, open: Mask) -> Places:
    return highest(interests.stats.created * open, _NEWEST)


SOURCES: dict[str, Callable[[UserInterests, Mask], Places]] = {
    "interests": _interests,
    "topics": _topics,
    "trending": _trending,
    "authors": _authors,
    "newest": _newest,
}


def with_label(interests: UserInterests, label: int) -> Mask:
    stats = interests.stats
    return totals(stats.labelled[stats.label == label], None, stats.size) > 0


def open_to(interests: UserInterests, shunned_ids: Collection[str], *, also_seen: bool = False) -> Mask:
    """What is public, and not the person's own, dismissed, seen, or by someone shunned."""
    stats, people = interests.stats, interests.stats.corpus.people
    shunned = [interests.person, *(people[user_id] for user_id in shunned_ids if user_id in people)]
    open: Mask = stats.is_public & ~np.isin(stats.author, shunned)
    open[interests.touched[(interests.signals & Signal.DISMISSED > 0) | (interests.is_seen & (not also_seen))]] = False
    return open


def candidates(interests: UserInterests, open: Mask, sources: Collection[str] = SOURCES) -> Places:
    return _interleaved([SOURCES[name](interests, open) for name in sources], MAX_CANDIDATES)


def on_topic(interests: UserInterests, open: Mask, label: int) -> Places:
    return highest(_standing(interests) * (open & with_label(interests, label)), MAX_CANDIDATES)


def topics_for(interests: UserInterests, open: Mask, count: int) -> Places:
    """Labels that have something to show: the person's own first, and then those of the most authors."""
    stats = interests.stats
    shown = open[stats.labelled]
    pairs = np.unique(stats.label[shown] << 32 | stats.author[stats.labelled[shown]])
    authors = totals(pairs >> 32, None, len(stats.label_posts))
    return highest((authors > 0) * (interests.labels + 0.1 * authors / (authors.max(initial=0) or 1)), count)
