"""What a webhook can be about."""

from typing import Literal

WebhookEvent = Literal[
    "user.created",
    "user.deleted",
    "presence.changed",
    "message.created",
    "message.updated",
    "message.deleted",
    "message.reacted",
    "chat.members_changed",
    "chat.updated",
    "call.ended",
    "follow.created",
    "follow.deleted",
    "post.created",
    "post.updated",
    "post.deleted",
    "post.reacted",
    "comment.created",
    "comment.reacted",
    "story.created",
    "report.created",
    "notification.unread",
]
