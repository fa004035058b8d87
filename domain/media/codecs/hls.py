"""Repackages an MP4 as an HLS rendition: one fragmented file, and a playlist of byte ranges into it."""

import re
from pathlib import Path

import av
from av.container import InputContainer

from domain.media.codecs.orders import Output
from domain.media.codecs.video_track import KEYFRAME_SECONDS
from storage.media.records import Rendition

_SEGMENT = re.compile(r"#EXTINF:([\d.]+),\n#EXT-X-BYTERANGE:(\d+)@")


def package(mp4: Path, name: str) -> tuple[Rendition, list[Output]]:
    playlist, segments = mp4.with_name(f"{name}.m3u8"), mp4.with_name(f"{name}.mp4")
    options = {
        "hls_time": str(0.9 * KEYFRAME_SECONDS),  # so every keyframe starts a segment
        "hls_playlist_type": "vod",
        "hls_segment_type": "fmp4",
        "hls_flags": "single_file+independent_segments",
        "hls_segment_filename": str(segments),
    }
    with av.open(mp4) as source, av.open(str(playlist), "w", "hls", container_options=options) as output:
        copies = {stream.index: output.add_stream_from_template(stream, opaque=True) for stream in source.streams}
        codecs, video = _codecs(source), source.streams.video[0]
        width, height = video.width, video.height
        for packet in source.demux():
            if packet.size:
                packet.stream = copies[packet.stream.index]
                output.mux(packet)
    # A clip under half a second gets a target of zero, which players reject.
    text = playlist.read_text().replace("#EXT-X-TARGETDURATION:0\n", "#EXT-X-TARGETDURATION:1\n")
    playlist.write_text(text)
    outputs = [
        Output(playlist.name, str(playlist), "application/vnd.apple.mpegurl"),
        Output(segments.name, str(segments), "video/mp4"),
    ]
    return Rendition(name, codecs, width, height, *_bit_rates(text, segments)), outputs


def _bit_rates(playlist: str, file: Path) -> tuple[int, int]:
    """The peak and the average."""
    segments = [(float(seconds), int(size)) for seconds, size in _SEGMENT.findall(playlist)]
    total_seconds, total_size = (sum(column) for column in zip(*segments, strict=True))
    if file.stat().st_size < total_size:  # the muxer does not report every failed write
        raise OSError(f"{file.name} was not written in full")
    average = 8 * total_size / total_seconds
    # As RFC 8216 has it, a short last segment does not set the peak.
    peak = max([average, *(8 * size / seconds for seconds, size in segments if seconds >= KEYFRAME_SECONDS / 2)])
    return round(peak), round(average)


def _codecs(source: InputContainer) -> str:
    """From the encoder's own configuration record, `avcC` or `av1C`."""
    context = source.streams.video[0].codec_context
    record = context.extradata or b""
    if context.name == "h264":
        video = f"avc1.{record[1:4].hex()}"
    else:
        video = f"av01.{record[1] >> 5}.{record[1] & 31:02}{'H' if record[2] & 0x80 else 'M'}.08"
    return f"{video},mp4a.40.2" if source.streams.audio else video
