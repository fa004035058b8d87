"""How much an upload may be, and may cost."""

from dataclasses import dataclass

from domain.core.errors import ApiError
from domain.core.limits import Limit
from storage.media.records import Family

UPLOADS = Limit("uploads", 100, 3600)
MAX_ATTACHMENTS = 20
MAX_AUDIO_SECONDS = 6 * 3600
MEGABYTE = 2**20


@dataclass(frozen=True)
class MediaLimits:
    image_bytes: int
    image_pixels: int
    file_bytes: int  # of a video, or anything else
    video_seconds: int
    quota_bytes: int  # for each person; 0 for none
    ladder_kbits: tuple[int, ...]

    def check_size(self, size: int, family: Family | None) -> None:
        what, most = ("A picture", self.image_bytes) if family == "picture" else ("A file", self.file_bytes)
        if size > most:
            raise ApiError("too_large", f"{what} holds at most {most // MEGABYTE} MB.", "file")

    def check_quota(self, used: int) -> None:
        if 0 < self.quota_bytes < used:
            message = f"This would take your uploads past their quota of {self.quota_bytes // MEGABYTE} MB."
            raise ApiError("too_large", message, "file")
