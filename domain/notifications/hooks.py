"""What the subjects that notifications are about, such as posts and stories, are asked."""

from collections.abc import Callable, Collection, Sequence
from datetime import datetime
from typing import NamedTuple

from domain.core.hooks import hook
from domain.core.transactions import Write
from domain.graph.access import ViewerRelations
from domain.notifications.notices import Cause
from storage.graph.relationships import Pair
from storage.notifications.notifications import NotificationRow


class AccessCheck(NamedTuple):
    """In two halves, so that a page's people and relationships are read once for all subjects."""

    pairs: Collection[Pair]  # the viewers and people that `hidden_ids` must be given
    hidden_ids: Callable[[ViewerRelations], set[str]]


@hook("question")
async def check_access(rows: Sequence[NotificationRow], now: datetime) -> AccessCheck | None:
    """Which of these are no longer true, or about something that their people may not see? Every subject is asked."""


@hook("question")
async def has_other_cause(write: Write, row: NotificationRow, actor_id: str) -> bool | None:
    """The actor has undone one cause of this grouped notification. Do they have another?"""


@hook("question")
async def latest_causes(write: Write, row: NotificationRow) -> list[Cause] | None:
    """What does this grouped notification still stand for, newest first?"""
