"""Notifications as clients see them."""

from datetime import datetime
from typing import Annotated, Any

import msgspec

from domain.core.cards import UserCard
from domain.core.notices import NotificationType
from domain.core.operations import Event

Category = Annotated[str, msgspec.Meta(pattern=r"^[\w-]{1,64}$(?!\n)")]


class Notification(msgspec.Struct, omit_defaults=True):
    notification_id: str
    notification_type: NotificationType
    version: int  # rises when another event joins it; of two copies, the higher wins, else the later
    actor: UserCard | None
    actors: list[UserCard]  # the latest three
    actor_count: int
    entity_type: str
    entity_id: str
    meta: dict[str, Any]
    text: str
    loc_key: str
    loc_args: list[str]
    read_at: datetime | None
    created_at: datetime
    expires_at: datetime
    # Left out unless the back end has given them.
    broadcast_id: str | None = None
    title: str | None = None
    url: str | None = None
    category: str | None = None


class NotificationState(msgspec.Struct):
    notification_ids: list[str]  # now read
    all: bool  # every one is now read, also beyond those named
    removed_ids: list[str]
    unread_count: int


NOTIFICATION = Event("notification", Notification, "A new or renewed notification. Confirm it with `notification.ack`.")
NOTIFICATION_STATE = Event("notification.state", NotificationState, "Notifications were read, or no longer apply.")
