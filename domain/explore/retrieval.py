"""Explore's candidates: a quota from each source, so that none starves another. Pure."""

from collections.abc import Callable, Collection

import numpy as np
from numpy.typing import NDArray

from domain.explore.climate import totals
from domain.explore.corpus import DAY, Floats, Places
from domain.explore.taste import Taste, highest
from storage.explore.engagements import Signal

MAX_CANDIDATES = 5000
SEEN_FOR = 30 * DAY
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


def _standing(taste: Taste) -> Floats:
    """Above zero: warmth, with ties to the newest."""
    climate = taste.climate
    age: Floats = np.maximum(climate.now - climate.created, 0)
    return climate.warmth + 1 / (2 + age / DAY)


def _interests(taste: Taste, open: Mask) -> Places:
    active = open & taste.climate.is_active
    nearness = np.maximum(taste.by_labels, taste.by_meaning(slice(None)))
    return _interleaved([highest(each * active, 2000) for each in (nearness, taste.by_neighbours)], 2000)


def _topics(taste: Taste, open: Mask) -> Places:
    standing = _standing(taste) * open * taste.climate.is_active
    return _interleaved([highest(standing * with_label(taste, label), 500) for label in highest(taste.labels, 5)], 2500)


def _trending(taste: Taste, open: Mask) -> Places:
    return highest(taste.climate.heat * open * taste.climate.is_active, 500)


def _authors(taste: Taste, open: Mask) -> Places:
    climate, chosen = taste.climate, np.zeros(len(taste.similar_authors), bool)
    chosen[highest(taste.similar_authors, 200)] = True
    newest_first = highest(climate.created * (open & chosen[climate.author]), climate.size)
    return newest_first[nth_of_its_group(climate.author[newest_first]) < 20]


def _newest(taste: Taste, open: Mask) -> Places:
    return highest(taste.climate.created * open, _NEWEST)


SOURCES: dict[str, Callable[[Taste, Mask], Places]] = {
    "interests": _interests,
    "topics": _topics,
    "trending": _trending,
    "authors": _authors,
    "newest": _newest,
}


def with_label(taste: Taste, label: int) -> Mask:
    climate = taste.climate
    return totals(climate.labelled[climate.label == label], None, climate.size) > 0


def open_to(taste: Taste, shunned_ids: Collection[str], *, also_seen: bool = False) -> Mask:
    """What is public, and not the person's own, dismissed, seen, or by someone shunned."""
    climate, people = taste.climate, taste.climate.corpus.people
    shunned = [taste.person, *(people[user_id] for user_id in shunned_ids if user_id in people)]
    open: Mask = climate.is_public & ~np.isin(climate.author, shunned)
    open[taste.touched[(taste.signals & Signal.DISMISSED > 0) | ((taste.ages < SEEN_FOR) & (not also_seen))]] = False
    return open


def candidates(taste: Taste, open: Mask, sources: Collection[str] = SOURCES) -> Places:
    return _interleaved([SOURCES[name](taste, open) for name in sources], MAX_CANDIDATES)


def on_topic(taste: Taste, open: Mask, label: int) -> Places:
    return highest(_standing(taste) * (open & with_label(taste, label)), MAX_CANDIDATES)


def topics_for(taste: Taste, open: Mask, count: int) -> Places:
    """Labels that have something to show: the person's own first, and then those of the most authors."""
    climate = taste.climate
    shown = open[climate.labelled]
    pairs = np.unique(climate.label[shown] << 32 | climate.author[climate.labelled[shown]])
    authors = totals(pairs >> 32, None, len(climate.label_posts))
    return highest((authors > 0) * (taste.labels + 0.1 * authors / (authors.max(initial=0) or 1)), count)
