"""What the server asks of a codec process, and what comes back: a line of JSON each way."""

from typing import Literal

import msgspec

from storage.media.records import MediaType, Rendition

Codec = Literal["h264", "av1"]
Filter = Literal["mono", "sepia", "warm", "cool", "vivid", "fade"]


class _Order(msgspec.Struct, tag=True):
    source: str  # a path
    folder: str  # holds the source, and takes the outputs
    max_pixels: int  # of a picture, all its frames together; or of one frame of a video


class MakePicture(_Order):
    """Gives `full`, `preview` and `thumbnail`."""

    filter: Filter | None = None


class MakePlayable(_Order):
    """Sound gives `full`. A video gives `full`, its poster as `preview` and `thumbnail`, and the `h264` rendition."""

    max_video_seconds: int
    max_audio_seconds: int
    ladder_kbits: list[int]
    only_if_brief: bool = False  # it may then answer `Lengthy`


class MakeRung(_Order):
    """Gives one more rendition of a source that `MakePlayable` has accepted."""

    kbits: int
    codec: Codec = "av1"


Order = MakePicture | MakePlayable | MakeRung


class Output(msgspec.Struct):
    name: str
    path: str  # two names may share one
    mime_type: str


class Made(msgspec.Struct, tag=True, tag_field="outcome"):
    type: MediaType
    outputs: list[Output]
    width: int | None = None
    height: int | None = None
    duration_ms: int | None = None
    thumbhash: str | None = None  # in base64
    waveform: list[int] | None = None
    rendition: Rendition | None = None
    rungs: list[int] = []  # the kbit/s of the AV1 renditions that this source is worth, lowest first
    h264_rungs: list[int] = []  # and of its further H.264 ones


class Refused(msgspec.Struct, tag=True, tag_field="outcome"):
    reason: str  # for the uploader


class Lengthy(msgspec.Struct, tag=True, tag_field="outcome"):
    """Nothing has been made."""


Outcome = Made | Refused | Lengthy
