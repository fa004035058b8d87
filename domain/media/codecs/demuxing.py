"""Opens an upload with FFmpeg, which is allowed only the formats listed here, and no file or address but this one."""

import contextlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TypeVar

import av
from av.container import InputContainer
from av.stream import Disposition, Stream

from domain.media.codecs.refusals import DAMAGED, NOT_PLAYABLE, RefusalError

AnyStream = TypeVar("AnyStream", bound=Stream)

_DEMUXERS = "mov,matroska,avi,mpegts,ogg,mp3,aac,wav,flac,amr,caf,aiff"
_VIDEO_DECODERS = ["h264", "hevc", "libdav1d", "vp8", "vp9", "mpeg4", "mpeg2video", "h263", "mjpeg", "prores"]
_AUDIO_DECODERS = [
    *("aac", "mp3float", "mp2", "opus", "vorbis", "flac", "alac", "ac3", "eac3", "amrnb", "amrwb"),
    *(f"pcm_{kind}" for kind in ("u8", "alaw", "mulaw", "s16le", "s16be", "s24le", "s24be", "s32le", "f32le", "f64le")),
]
_NOT_FOOTAGE = Disposition.attached_pic | Disposition.timed_thumbnails | Disposition.still_image
_SIGNATURES = b"\x1a\x45\xdf\xa3", b"OggS", b"fLaC", b"ID3"


@contextlib.contextmanager
def open_upload(path: Path, max_pixels: int) -> Iterator[InputContainer]:
    with path.open("rb", buffering=0) as file:
        head = file.read(8)
        file.seek(0)
        decoders = ",".join(_VIDEO_DECODERS + _AUDIO_DECODERS)
        # Only a backstop, for a frame that outgrows its header. It is loose, as decoders count their padding too.
        limits = {"codec_whitelist": decoders, "max_pixels": str(min(2 * max_pixels + 2**16, 2**31 - 1))}
        access = {"fd": str(file.fileno()), "protocol_whitelist": "fd", "format_whitelist": _DEMUXERS}
        with refusing(DAMAGED if head.startswith(_SIGNATURES) or head[4:] == b"ftyp" else NOT_PLAYABLE):
            container = av.open("fd:", "r", options=limits, container_options=access, metadata_errors="ignore")
        with container:
            for stream in container.streams.video:
                if stream.codec_context:
                    stream.codec_context.options = dict(limits)
                    stream.thread_type = "AUTO"
            yield container


@contextlib.contextmanager
def refusing(reason: str = DAMAGED) -> Iterator[None]:
    """For reading only: a failure to write is never the file's fault."""
    try:
        yield
    except MemoryError:
        raise
    except av.FFmpegError as error:
        raise RefusalError(reason) from error


def main_video(container: InputContainer) -> av.VideoStream | None:
    footage = [stream for stream in container.streams.video if not stream.disposition & _NOT_FOOTAGE]
    return _main_stream(footage, _VIDEO_DECODERS, "video")


def main_audio(container: InputContainer) -> av.AudioStream | None:
    return _main_stream(container.streams.audio, _AUDIO_DECODERS, "sound")


def _main_stream(streams: Sequence[AnyStream], decoders: list[str], what: str) -> AnyStream | None:
    usable = [stream for stream in streams if stream.codec_context and stream.codec_context.name in decoders]
    if streams and not usable:
        raise RefusalError(f"The file's {what} is encoded in a way that is not supported.")
    return min(usable, key=lambda stream: not stream.disposition & Disposition.default, default=None)
