"""The stored shapes of media."""

from typing import Literal

import msgspec

MediaType = Literal["image", "video", "audio", "file"]


class Rendition(msgspec.Struct):
    """One stream of a video: the playlist `<name>.m3u8`, whose segments are byte ranges of `<name>.mp4`."""

    name: str  # `h264`, or `av1-<kbit/s>`
    codecs: str  # as RFC 6381 writes them
    width: int
    height: int
    peak_bits_per_second: int
    average_bits_per_second: int
