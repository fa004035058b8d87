"""A notice is an event that someone should hear of. The notifications subject decides what comes of it."""

from collections.abc import Mapping
from datetime import datetime
from typing import Literal, NamedTuple

SocialType = Literal[
    "like",
    "comment",
    "mention",
    "tag",
    "follow",
    "follow_request",
    "follow_approved",
    "friend_request",
    "friend_accept",
    "custom",
]
NotificationType = Literal["message", "call_incoming", "call_cancelled", "call_missed", SocialType]


class Notice(NamedTuple):
    user_id: str
    notification_type: NotificationType
    entity_type: str
    entity_id: str
    actor_id: str | None
    cause_id: str | None = None  # the same on a retry, for the types that may otherwise repeat
    text: str | None = None
    meta: Mapping[str, object] | None = None
    expires_at: datetime | None = None
    post_id: str | None = None
    comment_id: str | None = None
    # Of the back end's own.
    broadcast_id: str | None = None
    title: str | None = None
    url: str | None = None
    category: str | None = None
