"""What a webhook can be about."""

from typing import Literal

WebhookEvent = Literal[
    "user.created",
    "user.deleted",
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
    "post.deleted",
    "comment.created",
    "story.created",
    "report.created",
]
