"""Opens an upload with FFmpeg, which is allowed only the listed formats and codecs, and no other file or address."""

import contextlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TypeVar

import av
from av.container import InputContainer
from av.stream import Disposition, Stream

from domain.media.codecs.formats import HEAD_BYTES, PLAYABLES, matching
from domain.media.codecs.refusals import DAMAGED, NOT_PLAYABLE, RefusalError

AnyStream = TypeVar("AnyStream", bound=Stream)

# What cameras, recorders and editors write. FFmpeg has hundreds more, for old games, which get little scrutiny.
_VIDEO_DECODERS = [
    *("h264", "hevc", "vvc", "libdav1d", "vp8", "vp9", "theora", "mpeg1video", "mpeg2video", "mpeg4", "h263", "mjpeg"),
    *("wmv1", "wmv2", "wmv3", "vc1", "msmpeg4v2", "msmpeg4", "msvideo1", "flv", "vp6f", "svq1", "svq3", "cinepak"),
    *("dvvideo", "prores", "dnxhd", "cfhd", "apv", "qtrle", "png"),
    *("ffv1", "huffyuv", "ffvhuff", "utvideo", "rawvideo", "v210"),
]
_AUDIO_DECODERS = [
    *("aac", "aac_latm", "mp3float", "mp2", "mp2float", "mp1float", "opus", "vorbis", "ac3", "eac3", "dca", "truehd"),
    *("flac", "alac", "wavpack", "ape", "wmav1", "wmav2", "wmapro", "wmalossless"),
    *("amrnb", "amrwb", "gsm", "gsm_ms", "ilbc", "speex", "qcelp", "evrc", "wmavoice", "truespeech", "nellymoser"),
    *("g722", "g723_1", "g726", "g726le", "g729", "mace3", "mace6", "qdm2"),
    *(f"adpcm_{kind}" for kind in ("ima_qt", "ima_wav", "ima_oki", "ms", "swf", "yamaha")),
    *sorted(name for name in av.codecs_available if name.startswith("pcm_")),
]
_NOT_FOOTAGE = Disposition.attached_pic | Disposition.timed_thumbnails | Disposition.still_image


@contextlib.contextmanager
def open_upload(path: Path, max_pixels: int) -> Iterator[InputContainer]:
    with path.open("rb", buffering=0) as file:
        head = file.read(HEAD_BYTES)
        file.seek(0)
        decoders = ",".join(_VIDEO_DECODERS + _AUDIO_DECODERS)
        # Only a backstop, for a frame that outgrows its header. It is loose, as decoders count their padding too.
        limits = {"codec_whitelist": decoders, "max_pixels": str(min(2 * max_pixels + 2**16, 2**31 - 1))}
        access = {"fd": str(file.fileno()), "protocol_whitelist": "fd", "format_whitelist": ",".join(PLAYABLES)}
        with refusing(DAMAGED if matching(PLAYABLES, head) else NOT_PLAYABLE):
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
