"""Writes video at a constant rate, so that every rendition has its keyframes at the same moments."""

from fractions import Fraction

import av
from av.container import OutputContainer
from av.video.frame import PictureType

from domain.media.codecs.encodings import Encoding
from domain.media.codecs.framing import Converter

KEYFRAME_SECONDS = 2

_BT709, _LIMITED_RANGE = 1, 1


class VideoTrack:
    def __init__(self, output: OutputContainer, encoding: Encoding, rate: Fraction, converter: Converter) -> None:
        self._output, self._rate, self._converter = output, rate, converter
        options = encoding.options | {"g": str(round(KEYFRAME_SECONDS * rate))}
        self._stream = output.add_stream(encoding.encoder, rate, options)
        context = self._stream.codec_context
        (context.width, context.height), context.pix_fmt = converter.size, "yuv420p"
        context.colorspace = context.color_primaries = context.color_trc = _BT709
        context.color_range = _LIMITED_RANGE
        context.thread_type = "FRAME"
        self._written = 0
        self._held: av.VideoFrame | None = None
        self._phase = 0.0

    @property
    def seconds(self) -> float:
        return float(self._written / self._rate)

    def add(self, frame: av.VideoFrame, time: float) -> None:
        """A frame is held until the next one shows how long it lasts: many slots, one, or none."""
        slot = time * self._rate
        if self._held is None:
            self._phase = slot - round(slot)  # or a little jitter could tip frame after frame into the wrong slot
        else:
            self._write_held(round(slot - self._phase - 0.01))  # a tie always goes the same way
        self._held = frame

    def finish(self, end: float) -> None:
        self._write_held(max(self._written + 1, round(end * self._rate - self._phase)))
        self._output.mux(self._stream.encode())

    def _write_held(self, until_slot: int) -> None:
        if self._held is None or until_slot <= self._written:
            return
        frame = self._converter.convert(self._held)
        frame.time_base, frame.duration, frame.pict_type = 1 / self._rate, 1, PictureType.NONE
        for slot in range(self._written, until_slot):
            frame.pts = slot
            self._output.mux(self._stream.encode(frame))
        self._written = until_slot
