"""Mentions in stories: whether their notifications may be shown."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from domain.notifications.hooks import AccessCheck, check_access
from domain.stories.presenter import StoryPresenter, is_visible
from storage.notifications.notifications import NotificationRow


@dataclass
class StoryNotifications:
    _presenter: StoryPresenter

    @check_access.handler
    async def check(self, rows: Sequence[NotificationRow], now: datetime) -> AccessCheck | None:
        """A story's row outlives its mentions, so an id that names none is an app's own."""
        if not (rows := [row for row in rows if (row.notification_type, row.entity_type) == ("mention", "story")]):
            return None
        stories = await self._presenter.rows.get({row.entity_id for row in rows})
        about = [(row, stories[row.entity_id]) for row in rows if row.entity_id in stories]
        return AccessCheck(
            [(row.user_id, story.author_id) for row, story in about],
            lambda relations: {row.id for row, story in about if not is_visible(story, row.user_id, relations, now)},
        )
