"""Repackages an MP4 as HLS streams. Each is one fragmented file, and a playlist of byte ranges into it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

import av
from av.container import InputContainer
from av.stream import Stream

from domain.media.codecs.orders import Output
from domain.media.codecs.video_track import KEYFRAME_SECONDS
from storage.media.records import Rendition

_TYPES = {".m3u8": "application/vnd.apple.mpegurl", ".mp4": "video/mp4"}
_LENGTH = re.compile(r"#EXTINF:.*")
_SEGMENT = re.compile(r"#EXTINF:([\d.]+),\n#EXT-X-BYTERANGE:(\d+)@")


def package(mp4: Path, name: str, frame_rate: float) -> tuple[Rendition, list[Output]]:
    """H.264, which every player has, also gets a stream of its keyframes."""
    playlists = [mp4.with_name(f"{name}.m3u8")]
    with av.open(mp4) as source:
        _write(playlists[0], list(source.streams), source.demux())
        rendition = _described(playlists[0], source.streams.video[0], with_sound=bool(source.streams.audio))
    rendition.frame_rate = frame_rate
    if rendition.codecs.startswith("avc1"):
        playlists.append(mp4.with_name(f"{name}-keyframes.m3u8"))
        rendition.keyframes = _copy_keyframes(*playlists)
    files = [(each.with_suffix(suffix), mime_type) for each in playlists for suffix, mime_type in _TYPES.items()]
    return rendition, [Output(path.name, str(path), mime_type) for path, mime_type in files]


def _copy_keyframes(main: Path, playlist: Path) -> Rendition:
    """Into a file of their own, because a range that ends inside one of the main stream's fragments is no valid MP4."""
    with av.open(main.with_suffix(".mp4")) as source:
        _write(playlist, source.streams.video, _keyframes(source))
        lengths = iter(_LENGTH.findall(main.read_text()))  # the muxer takes the last to be as long as the others
        text = _LENGTH.sub(lambda _: next(lengths), playlist.read_text())
        playlist.write_text(text.replace("#EXT-X-MAP", "#EXT-X-I-FRAMES-ONLY\n#EXT-X-MAP"))
        return _described(playlist, source.streams.video[0], with_sound=False)


def _keyframes(source: InputContainer) -> Iterator["av.Packet[av.VideoStream]"]:
    """Each lasts until the next."""
    held = None
    for packet in source.demux(video=0):
        if held is not None and (packet.is_keyframe or not packet.size):  # an empty one ends the stream
            yield held
        if packet.is_keyframe:
            held = packet
        elif held is not None and packet.size:
            held.duration = (held.duration or 0) + (packet.duration or 0)


def _write(playlist: Path, streams: Sequence[Stream], packets: Iterable["av.Packet[Any]"]) -> None:
    segments = playlist.with_suffix(".mp4")
    options = {
        "hls_time": str(0.9 * KEYFRAME_SECONDS),  # so every keyframe starts a segment
        "hls_playlist_type": "vod",
        "hls_segment_type": "fmp4",
        "hls_flags": "single_file+independent_segments",
        "hls_segment_filename": str(segments),
    }
    with av.open(str(playlist), "w", "hls", container_options=options) as output:
        copies = {stream.index: output.add_stream_from_template(stream, opaque=True) for stream in streams}
        for packet in packets:
            if packet.size:
                packet.stream = copies[packet.stream.index]
                output.mux(packet)
    # A clip under half a second gets a target of zero, which players reject.
    playlist.write_text(playlist.read_text().replace("#EXT-X-TARGETDURATION:0\n", "#EXT-X-TARGETDURATION:1\n"))


def _described(playlist: Path, video: av.VideoStream, *, with_sound: bool) -> Rendition:
    codecs = _video_codec(video) + (",mp4a.40.2" if with_sound else "")
    rates = _bit_rates(playlist.read_text(), playlist.with_suffix(".mp4"))
    return Rendition(playlist.stem, codecs, video.width, video.height, *rates)


def _bit_rates(playlist: str, file: Path) -> tuple[int, int]:
    """The peak and the average."""
    segments = [(float(seconds), int(size)) for seconds, size in _SEGMENT.findall(playlist)]
    total_seconds, total_size = (sum(column) for column in zip(*segments, strict=True))
    if file.stat().st_size < total_size:  # the muxer does not report every failed write
        raise OSError(f"{file.name} was not written in full")
    average = 8 * total_size / total_seconds
    # As RFC 8216 has it: of any run of segments that lasts from a half to one and a half of the usual one.
    runs = segments + [(first[0] + second[0], first[1] + second[1]) for first, second in pairwise(segments)]
    peak = max([average, *(8 * size / seconds for seconds, size in runs if 0.5 <= seconds / KEYFRAME_SECONDS <= 1.5)])
    return round(peak), round(average)


def _video_codec(stream: av.VideoStream) -> str:
    """From the encoder's own configuration record, `avcC` or `av1C`."""
    context = stream.codec_context
    record = context.extradata or b""
    if context.name == "h264":
        return f"avc1.{record[1:4].hex()}"
    return f"av01.{record[1] >> 5}.{record[1] & 31:02}{'H' if record[2] & 0x80 else 'M'}.08"
