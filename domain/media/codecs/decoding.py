"""Decodes a probed source, holding it to the limits frame by frame."""

import collections
from collections.abc import Iterator

import av
from av.container import InputContainer

from domain.media.codecs.demuxing import main_audio, main_video, refusing
from domain.media.codecs.probe import Probe
from domain.media.codecs.refusals import DAMAGED, RefusalError

_BAD_PACKETS, _BAD_SHARE = 2, 0.02  # players pass over a glitch, or a tag glued to the end
_LEAST_DECODED_SHARE = 0.5  # an interlaced frame may come as two packets


def decode(container: InputContainer, probe: Probe) -> Iterator[av.VideoFrame | av.AudioFrame]:
    tracks = {main_video(container): probe.video, main_audio(container): probe.audio}
    packets = {stream: len(track.times) for stream, track in tracks.items() if stream and track}
    bad, decoded = collections.Counter[int](), collections.Counter[int]()
    with refusing():
        for packet in container.demux(*packets):
            if not packet.size and packet.pts is not None:
                continue  # a decoder would take it for the end
            try:
                frames = packet.decode()
            except MemoryError:
                raise
            except av.FFmpegError:
                bad[packet.stream.index] += 1
                continue
            for frame in frames:
                if isinstance(frame, av.VideoFrame):
                    probe.limits.require_frame(frame.width, frame.height)
                if isinstance(frame, av.VideoFrame | av.AudioFrame):
                    decoded[packet.stream.index] += 1
                    yield frame
    for stream, count in packets.items():
        too_few = decoded[stream.index] < max(1, int(count * _LEAST_DECODED_SHARE))
        if too_few or bad[stream.index] > _BAD_PACKETS + count * _BAD_SHARE:
            raise RefusalError(DAMAGED)
