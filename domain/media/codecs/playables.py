"""A video's renditions and poster, or a recording and its waveform."""

from dataclasses import dataclass
from pathlib import Path

import av
from av.container import OutputContainer

from domain.media.codecs import encodings, hls
from domain.media.codecs.audio_track import AudioTrack
from domain.media.codecs.decoding import decode
from domain.media.codecs.deinterlacing import deinterlaced
from domain.media.codecs.demuxing import main_audio, main_video, open_upload
from domain.media.codecs.framing import Converter, Framing
from domain.media.codecs.orders import Lengthy, Made, MakePlayable, MakeRung, Output
from domain.media.codecs.picture_source import Picture
from domain.media.codecs.pictures import write_sizes
from domain.media.codecs.poster import PosterPicker
from domain.media.codecs.priority import forgo_real_time
from domain.media.codecs.probe import Limits, Probe, Track, probe_source
from domain.media.codecs.refusals import DAMAGED, NOT_PLAYABLE, RefusalError
from domain.media.codecs.video_track import VideoTrack

_BRIEF_VIDEO_SECONDS, _BRIEF_SOUND_SECONDS = 90, 900
_SOUND_CHANNEL_KBITS = 64
_TAIL_SECONDS = 0.25  # if the sound outlasts the picture by more, the last frame is held


@dataclass(frozen=True)
class _Footage:
    probe: Probe
    track: Track
    framing: Framing
    first: av.VideoFrame

    @property
    def size(self) -> tuple[int, int]:
        return self.framing.shown_size(self.first)


def make_playable(order: MakePlayable) -> Made | Lengthy:
    probe = probe_source(Path(order.source), Limits(order.max_pixels, order.max_video_seconds, order.max_audio_seconds))
    folder = Path(order.folder)
    if order.only_if_brief and _is_lengthy(probe):
        return Lengthy()
    if not probe.video:
        return _make_sound(probe, folder / "full.m4a")
    footage, path = _footage(probe), folder / "full.mp4"
    poster = PosterPicker(footage.track, footage.framing, footage.first)
    made = _transcode(footage, encodings.h264(footage.size, float(footage.track.frame_rate())), path, poster)
    assert made.rendition
    stills, made.thumbhash = write_sizes(Picture([poster.best()]), folder, with_full=False)
    made.outputs = [Output("full", str(path), "video/mp4"), *stills, *made.outputs]
    made.rungs = encodings.worthwhile_rungs(order.ladder_kbits, footage.track.kbits(), min(footage.size))
    made.h264_rungs = encodings.h264_rungs(made.rendition.average_bits_per_second / 1000)
    return made


def make_rung(order: MakeRung) -> Made:
    forgo_real_time()
    footage = _footage(probe_source(Path(order.source), Limits(order.max_pixels)))
    if order.codec == "h264":
        encoding = encodings.h264_rung(order.kbits, footage.size, float(footage.track.frame_rate()))
    else:
        encoding = encodings.av1(order.kbits, footage.size, footage.track.kbits())
    path = Path(order.folder) / f"{encoding.name}-whole.mp4"
    made = _transcode(footage, encoding, path, None)
    path.unlink()
    return made


def _is_lengthy(probe: Probe) -> bool:
    tracks = (probe.video, _BRIEF_VIDEO_SECONDS), (probe.audio, _BRIEF_SOUND_SECONDS)
    return any(track and track.end - probe.start > most for track, most in tracks)


def _footage(probe: Probe) -> _Footage:
    with open_upload(probe.path, probe.limits.pixels) as container:
        if not probe.video or not (stream := main_video(container)):
            raise RefusalError(NOT_PLAYABLE)
        first = next(frame for frame in decode(container, probe) if isinstance(frame, av.VideoFrame))
        return _Footage(probe, probe.video, Framing.of(stream, first), first)


def _create_mp4(path: Path) -> OutputContainer:
    """Nothing is copied from the source's container, so none of its metadata comes along."""
    return av.open(str(path), "w", "mp4", container_options={"movflags": "+faststart", "fflags": "+bitexact"})


def _transcode(footage: _Footage, encoding: encodings.Encoding, path: Path, poster: PosterPicker | None) -> Made:
    """Writes an MP4, and gives the HLS streams that are made of it."""
    probe, track, rate = footage.probe, footage.track, footage.track.frame_rate()
    with open_upload(probe.path, probe.limits.pixels) as container, _create_mp4(path) as output:
        video = VideoTrack(output, encoding, rate, Converter(footage.framing, encoding.size, "yuv420p"))
        source = main_audio(container) if probe.audio else None
        audio = AudioTrack(output, source, probe, encoding.audio_channel_kbits) if source else None
        time = track.start - 1 / rate
        for frame in deinterlaced(decode(container, probe)):
            if isinstance(frame, av.VideoFrame):
                time = time + 1 / rate if frame.pts is None else frame.time
                probe.limits.require_duration(time - probe.start, of_video=True)
                video.add(frame, time - probe.start)
                if poster:
                    poster.consider(frame, time)
            elif audio:
                audio.add(frame)
        end = track.end - probe.start
        if audio:
            audio.finish()
        video.finish(audio.seconds if audio and audio.seconds > end + _TAIL_SECONDS else end)
    rendition, outputs = hls.package(path, encoding.name, float(rate))
    return Made("video", outputs, rendition.width, rendition.height, round(1000 * video.seconds), rendition=rendition)


def _make_sound(probe: Probe, path: Path) -> Made:
    with open_upload(probe.path, probe.limits.pixels) as container, _create_mp4(path) as output:
        source = main_audio(container)
        assert source
        audio = AudioTrack(output, source, probe, _SOUND_CHANNEL_KBITS)
        for frame in decode(container, probe):
            if isinstance(frame, av.AudioFrame):
                audio.add(frame)
        audio.finish()
    if not audio.seconds:
        raise RefusalError(DAMAGED)
    outputs = [Output("full", str(path), "audio/mp4")]
    return Made("audio", outputs, duration_ms=max(1, round(1000 * audio.seconds)), waveform=audio.waveform())
