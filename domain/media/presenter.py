"""Shows an upload to its owner. Pure."""

import math

from domain.media.limits import MEGABYTE
from domain.media.wire import Holder, Upload, attachment_of
from storage.media.records import AttachmentRow

# Roughly, on one idle core.
_SECONDS_PER_MEGABYTE = {"picture": 0.2, "playable": 1.5, "other": 0.01, None: 1.5}


def upload_of(row: AttachmentRow, message_id: str | None = None) -> Upload:
    attachment, scope = attachment_of(row.facts) if row.facts else None, row.scope
    took = row.finished_at - row.received_at if row.finished_at and row.received_at else None
    estimate = 0 if row.finished_at else math.ceil(row.size / MEGABYTE * _SECONDS_PER_MEGABYTE[row.family])
    return Upload(
        media_id=row.id,
        upload_id=row.id,
        status=row.status,
        failure=row.failure,
        estimated_completion_seconds=estimate,
        processing_time_ms=None if took is None else max(0, round(took.total_seconds() * 1000)),
        size_bytes=row.size,
        sha256=row.sha256,
        file_name=row.file_name,
        attachment=attachment,
        media_url=attachment.url if attachment else None,
        thumbnail_url=attachment.thumbnail_url if attachment else None,
        thumbhash=attachment.thumbhash if attachment else None,
        width=attachment.width if attachment else None,
        height=attachment.height if attachment else None,
        renditions=[rendition.name for rendition in row.renditions],
        attached_to=Holder(scope.type, message_id if scope.type == "message" else scope.id, scope.chat_id)
        if scope and attachment
        else None,
        post_id=scope.id if scope and scope.type == "post" and attachment else None,
        story_id=scope.id if scope and scope.type == "story" else None,
        created_at=row.created_at,
        expires_at=None if scope else row.review_at,
    )
