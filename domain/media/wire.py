"""Attachments and uploads as clients see them."""

from datetime import datetime

import msgspec

from domain.core.operations import Event
from storage.media.records import MediaFacts, MediaType, ScopeType, Status

FILES_ROOT = "/api/v1/files"
FULL, PREVIEW, THUMBNAIL, MANIFEST = "full", "preview", "thumbnail", "master.m3u8"


class Attachment(msgspec.Struct, gc=False):
    media_id: str
    type: MediaType
    url: str
    preview_url: str | None
    thumbnail_url: str | None
    manifest_url: str | None
    thumbhash: str | None
    width: int | None
    height: int | None
    duration_ms: int | None
    waveform: list[int] | None
    codec: str | None  # this and the next three are of the file at `url`
    mime_type: str
    size_bytes: int
    sha256: str
    file_name: str | None


class Holder(msgspec.Struct):
    scope_type: ScopeType
    scope_id: str | None  # null for a message that is not stored
    chat_id: str | None


class Upload(msgspec.Struct, kw_only=True):
    media_id: str
    upload_id: str
    status: Status
    failure: str | None
    estimated_completion_seconds: int
    processing_time_ms: int | None
    size_bytes: int  # this and `sha256` are of the bytes as uploaded
    sha256: str | None
    file_name: str | None
    attachment: Attachment | None
    media_url: str | None
    thumbnail_url: str | None
    thumbhash: str | None
    width: int | None
    height: int | None
    renditions: list[str]
    attached_to: Holder | None
    post_id: str | None
    story_id: str | None
    created_at: datetime
    expires_at: datetime | None  # unless it is attached by then


MEDIA_STATE = Event("media.state", Upload, "One's upload has been processed, or has failed.")


def file_url(media_id: str, name: str) -> str:
    return f"{FILES_ROOT}/{media_id}/{name}"


def avatar_url(media_id: str) -> str:
    return file_url(media_id, THUMBNAIL)


def media_ids_in(avatar: str | None) -> list[str]:
    """The inverse of `avatar_url`. A picture that is kept elsewhere has none."""
    return [avatar.split("/")[-2]] if avatar and avatar.startswith(FILES_ROOT) else []


def attachment_of(facts: MediaFacts, base_url: str = "") -> Attachment:
    folder, is_visual = base_url + file_url(facts.id, ""), facts.type in ("image", "video")
    return Attachment(
        facts.id,
        facts.type,
        folder + FULL,
        folder + PREVIEW if is_visual else None,
        folder + THUMBNAIL if is_visual else None,
        folder + MANIFEST if facts.type == "video" else None,
        facts.thumbhash,
        facts.width,
        facts.height,
        facts.duration_ms,
        facts.waveform,
        {"video": "h264", "audio": "aac"}.get(facts.type),
        facts.mime_type,
        facts.size_bytes,
        facts.sha256,
        facts.file_name,
    )
