"""Has a person's notifications reviewed when a relationship stops showing them someone's posts or stories."""

from dataclasses import dataclass

from domain.core.transactions import Write
from domain.graph.hooks import access_lost, relationship_changed
from storage.graph.relationships import Relationship
from storage.identity.accounts import Profile
from storage.notifications.notifications import NotificationStore

_GRANTS = "following", "friend", "close_to"


@dataclass
class LostAccess:
    _notifications: NotificationStore

    @relationship_changed.handler
    async def queue_review(self, write: Write, before: Relationship, after: Relationship, other: Profile) -> None:
        """A block has its own review."""
        if after.barred or not any(getattr(before, field) and not getattr(after, field) for field in _GRANTS):
            return
        if await self._notifications.has_unread_on_content(write.transaction, after.user_id, write.now):
            write.queue_job(access_lost(user_id=after.user_id, other_id=other.id))
