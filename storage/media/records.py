"""The stored shapes of media."""

from datetime import datetime
from typing import Literal

import msgspec

MediaType = Literal["image", "video", "audio", "file"]
Status = Literal["uploading", "processing", "completed", "failed"]
ScopeType = Literal["message", "post", "story", "profile", "chat"]
Family = Literal["picture", "playable", "other"]  # what a file's first bytes say

NOBODY = "nobody"  # owns what outlives its uploader: a report's copy, and a group's picture


class Rendition(msgspec.Struct):
    """One stream of a video: the playlist `<name>.m3u8`, whose segments are byte ranges of `<name>.mp4`."""

    name: str  # `h264`, `h264-<kbit/s>` or `av1-<kbit/s>`
    codecs: str  # as RFC 6381 writes them
    width: int
    height: int
    peak_bits_per_second: int
    average_bits_per_second: int
    frame_rate: float | None = None
    keyframes: "Rendition | None" = None  # a stream of just those, for scrubbing


class MediaFacts(msgspec.Struct, omit_defaults=True, gc=False):
    """What never changes of a completed upload. Whatever holds it keeps a copy, so that lists need no second read."""

    id: str
    type: MediaType
    mime_type: str  # this and the next two are of the `full` file
    size_bytes: int
    sha256: str
    file_name: str | None = None
    width: int | None = None
    height: int | None = None
    duration_ms: int | None = None
    thumbhash: str | None = None
    waveform: list[int] | None = None


class Part(msgspec.Struct):
    """A stretch of the bytes as they were uploaded. Never served."""

    key: str
    size: int


class StoredFile(msgspec.Struct):
    name: str
    key: str
    size: int
    sha256: str
    mime_type: str


class Scope(msgspec.Struct, frozen=True):
    """The one thing that holds an attachment."""

    type: ScopeType
    id: str  # for a message its `client_id`, since it has no id until it is stored
    chat_id: str | None = None


class Recipe(msgspec.Struct):
    """How an upload is to be processed."""

    filter: str | None = None
    as_file: bool = False


class AttachmentRow(msgspec.Struct, kw_only=True):
    id: str = msgspec.field(name="_id")
    owner_id: str
    status: Status
    created_at: datetime
    size: int  # as uploaded; it counts against the owner's quota unless the upload has failed
    folder: str  # of its blobs. Copies of one upload share it
    recipe: Recipe
    file_name: str | None = None
    label: str | None = None  # the type that the client named
    family: Family | None = None
    parts: list[Part] = []
    sha256: str | None = None  # of the upload; until a resumable one is processed, as its client declared it
    scope: Scope | None = None
    report_id: str | None = None  # in place of a scope, for the copy that a report keeps
    claim: str | None = None  # of the last attempt to put it in a chat; only that one may take it out again
    draft: str | None = None  # the post to publish on completion, as JSON
    # When a worker is to ask whether anything holds it, and else erase it. None while something is known to.
    review_at: datetime | None = None
    lease: str = ""  # of the worker that is asking
    received_at: datetime | None = None
    finished_at: datetime | None = None
    failure: str | None = None
    facts: MediaFacts | None = None
    files: list[StoredFile] = []
    renditions: list[Rendition] = []

    @property
    def received(self) -> int:
        return sum(part.size for part in self.parts) if self.status == "uploading" else self.size

    @property
    def charge(self) -> int:
        return 0 if self.status == "failed" else self.size

    def copied(self, facts: MediaFacts, owner_id: str, now: datetime) -> "AttachmentRow":
        """Shares the bytes, and has only what a viewer sees: not the name, size or digest of the upload itself."""
        return AttachmentRow(
            id=facts.id,
            owner_id=owner_id,
            status="completed",
            created_at=now,
            finished_at=now,
            size=0 if owner_id == NOBODY else facts.size_bytes,
            file_name=facts.file_name,
            recipe=Recipe(),
            facts=facts,
            folder=self.folder,
            files=self.files,
            renditions=self.renditions,
        )
