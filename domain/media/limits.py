"""How much an upload may be, and may cost."""

from domain.core.errors import ApiError
from domain.core.limits import Limit
from domain.core.settings import Settings
from storage.media.records import Family

UPLOADS = Limit("uploads", 100, 3600)
MAX_ATTACHMENTS = 20
MAX_AUDIO_SECONDS = 6 * 3600
MEGABYTE = 2**20


class MediaLimits:
    def __init__(self, settings: Settings) -> None:
        self.image_bytes = settings.image_mb * MEGABYTE
        self.image_pixels = settings.image_megapixels * 10**6
        self.file_bytes = settings.file_mb * MEGABYTE  # of a video, or anything else
        self.video_seconds = settings.video_seconds
        self.quota_bytes = settings.quota_mb * MEGABYTE  # for each person; 0 for none
        self.ladder_kbits = settings.av1_ladder

    def check_size(self, size: int, family: Family | None) -> None:
        what, most = ("A picture", self.image_bytes) if family == "picture" else ("A file", self.file_bytes)
        if size > most:
            raise ApiError("too_large", f"{what} holds at most {most // MEGABYTE} MB.", "file")

    def check_quota(self, used: int) -> None:
        if 0 < self.quota_bytes < used:
            message = f"This would take your uploads past their quota of {self.quota_bytes // MEGABYTE} MB."
            raise ApiError("too_large", message, "file")
