"""What a video or recording really holds, from a pass over its packets. Headers may lie, or say nothing."""

import math
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer

from domain.media.codecs.demuxing import main_audio, main_video, open_upload, refusing
from domain.media.codecs.refusals import CUT_OFF, DAMAGED, NOT_PLAYABLE, RefusalError, too_long, too_many_pixels

_GRACE_SECONDS = 0.5  # a recorder stopped at the limit runs a little over
_GUESSED_DURATIONS = {"mp3", "aac", "ac3", "eac3", "dts", "amr", "mpeg", "mpegts", "wav"}
_COUNTED_SAMPLES = {"flac", "wv", "ape"}  # these state how many samples they have, but not how many bytes
_FRAME_RATES = [
    *(Fraction(rate) for rate in (10, 12, 15, 20, 24, 25, 30, 40, 48, 50, 60)),
    *(Fraction(rate * 1000, 1001) for rate in (24, 30, 60)),
]


@dataclass(frozen=True)
class Limits:
    pixels: int
    video_seconds: int | None = None
    audio_seconds: int | None = None

    def require_duration(self, seconds: float, *, of_video: bool) -> None:
        limit = self.video_seconds if of_video else self.audio_seconds
        if limit is not None and seconds > limit + _GRACE_SECONDS:
            raise too_long("video" if of_video else "recording", limit)

    def require_frame(self, width: int, height: int) -> None:
        if width * height > self.pixels:
            raise too_many_pixels("video's picture", self.pixels)


@dataclass
class Track:
    """Times are in seconds, on the source's clock."""

    start: float = math.inf
    end: float = -math.inf
    size: int = 0
    times: list[float] = field(default_factory=list)
    keyframe_times: list[float] = field(default_factory=list)

    def add(self, packet: "av.Packet[av.stream.Stream]") -> None:
        stamp = packet.dts if packet.pts is None else packet.pts
        unit = float(packet.time_base)
        time = (self.end if self.times else 0) if stamp is None else stamp * unit
        self.start, self.end = min(self.start, time), max(self.end, time + (packet.duration or 0) * unit)
        self.size += packet.size
        self.times.append(time)
        if packet.is_keyframe:
            self.keyframe_times.append(time)

    def kbits(self) -> float:
        return self.size * 8 / 1000 / max(self.end - self.start, 0.01)

    def frame_rate(self) -> Fraction:
        """The usual rate nearest to the one it mostly runs at, whatever its pauses."""
        gaps = np.diff(np.unique(self.times))
        if not len(gaps):
            return _FRAME_RATES[0]
        rate = 1 / gaps[gaps <= 1.6 * np.median(gaps)].mean()
        return min(_FRAME_RATES, key=lambda usual: abs(float(usual) - rate))


@dataclass(frozen=True)
class Probe:
    path: Path
    limits: Limits
    video: Track | None
    audio: Track | None

    @property
    def start(self) -> float:
        return min(track.start for track in (self.video, self.audio) if track)

    @property
    def seconds(self) -> float:
        return max(track.end for track in (self.video, self.audio) if track) - self.start


def probe_source(path: Path, limits: Limits) -> Probe:
    with open_upload(path, limits.pixels) as container, refusing():
        video, audio = main_video(container), main_audio(container)
        if not video and not audio:
            raise RefusalError(NOT_PLAYABLE)
        if video:
            limits.require_frame(video.width, video.height)
        stated = _stated_seconds(container)
        limits.require_duration(stated, of_video=bool(video))
        tracks = {stream: Track() for stream in (video, audio) if stream}
        for packet in container.demux(*tracks):
            if packet.size and not packet.is_discard:
                track = tracks[packet.stream]  # type: ignore[index]
                track.add(packet)
                limits.require_duration(track.end - track.start, of_video=bool(video))
        filled = {stream.type: track for stream, track in tracks.items() if track.times}
        if not filled:
            raise RefusalError(DAMAGED)
        probe = Probe(path, limits, filled.get("video"), filled.get("audio"))
        if container.format.name in _COUNTED_SAMPLES and probe.seconds < stated - 0.001:
            raise RefusalError(CUT_OFF)
    limits.require_duration(probe.seconds, of_video=bool(probe.video))
    return probe


def _stated_seconds(container: InputContainer) -> float:
    if container.format.name in _GUESSED_DURATIONS:
        return 0
    # Matroska's duration counts from zero, wherever the content starts.
    return ((container.duration or 0) - max(0, container.start_time or 0)) / av.time_base
