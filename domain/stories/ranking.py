"""The order of the story tray. Pure."""

from collections.abc import Sequence
from datetime import datetime

from domain.graph.interactions import REMEMBERED_DAYS
from storage.graph.affinities import Affinity

_VIEWING_DAYS = 7
_UNSEEN_BOOST = 1.5


def _share(days: Sequence[int], today: int, full: int, window: int = REMEMBERED_DAYS) -> float:
    return min(sum(day > today - window for day in days) / full, 1) if days else 0


def closeness(affinity: Affinity, message_days: Sequence[int], *, is_mutual: bool, today: int) -> float:
    return (
        0.3 * _share(message_days, today, 10)
        + 0.25 * _share(affinity.comments, today, 20)
        + 0.15 * _share(affinity.likes, today, 50)
        + 0.15 * _share(affinity.visits, today, 10)
        + 0.15 * is_mutual
    )


def viewing(view_days: Sequence[int], today: int) -> float:
    """One story a day for a week is the full score. It fades with the days since the last."""
    if not view_days:
        return 0
    return _share(view_days, today, _VIEWING_DAYS, _VIEWING_DAYS) / (1 + 0.1 * max(0, today - max(view_days)))


def tray_score(
    viewing: float, closeness: float, prediction: float, latest_at: datetime, now: datetime, *, has_unseen: bool
) -> float:
    recency = 1 / (1 + 0.1 * max(0.0, (now - latest_at).total_seconds() / 3600))
    score = 0.35 * viewing + 0.30 * closeness + 0.25 * prediction + 0.10 * recency
    return score * (_UNSEEN_BOOST if has_unseen else 1)
