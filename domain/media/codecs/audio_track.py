"""Writes sound as AAC, and notes how loud it is along the way."""

from fractions import Fraction

import av
import numpy as np
from av.container import OutputContainer
from numpy.typing import NDArray

from domain.media.codecs.demuxing import refusing
from domain.media.codecs.probe import Probe

WAVEFORM_BARS = 100

_KEPT_RATES = 16000, 22050, 24000, 32000, 44100, 48000
_DRIFT_SECONDS = 0.06  # timestamps are believed only when they stray further than this from the count of samples
_LEVELS_A_SECOND = 200


class AudioTrack:
    def __init__(self, output: OutputContainer, source: av.AudioStream, probe: Probe, channel_kbits: int) -> None:
        self._output, self._probe = output, probe
        self._channels, self._layout = (1, "mono") if source.channels == 1 else (2, "stereo")
        self._rate = next((rate for rate in _KEPT_RATES if rate >= source.sample_rate), _KEPT_RATES[-1])
        self._stream = output.add_stream("aac", self._rate, {"aac_coder": "fast"}, layout=self._layout)
        self._stream.bit_rate = self._channels * min(channel_kbits * 1000, 2 * self._rate)
        self._resampler: av.AudioResampler | None = None
        self._resampling: tuple[object, ...] = ()
        self._written = 0
        self._unmeasured = np.zeros(0, np.float32)
        self._powers: list[NDArray[np.float32]] = []

    @property
    def seconds(self) -> float:
        return self._written / self._rate

    def add(self, frame: av.AudioFrame) -> None:
        gap = 0 if frame.time is None else frame.time - self._probe.start - self.seconds
        if gap > _DRIFT_SECONDS:
            self._write_silence(gap)
        elif gap < -_DRIFT_SECONDS and self._probe.video:
            return  # or the sound would fall behind the picture
        kind = frame.format.name, frame.layout.name, frame.sample_rate
        if kind != self._resampling:
            self._resample(None)
            self._resampler, self._resampling = av.AudioResampler("fltp", self._layout, self._rate), kind
        self._resample(frame)

    def finish(self) -> None:
        self._resample(None)
        self._output.mux(self._stream.encode())

    def waveform(self) -> list[int]:
        """The RMS level of each hundredth, with the loudest at 100."""
        powers = np.concatenate(self._powers)
        if len(powers) < WAVEFORM_BARS:
            powers = np.repeat(powers if len(powers) else np.zeros(1, np.float32), WAVEFORM_BARS)
        edges = np.arange(WAVEFORM_BARS + 1) * len(powers) // WAVEFORM_BARS
        levels = np.sqrt(np.add.reduceat(powers, edges[:-1]) / np.diff(edges))
        loudest = max(levels.max(), 0.003)  # the hiss of a silent recording is not blown up
        return [round(100 * level / loudest) for level in levels]

    def _resample(self, frame: av.AudioFrame | None) -> None:
        with refusing():
            frames = self._resampler.resample(frame) if self._resampler else []
        for resampled in frames:
            # The encoder fails on what is not a number, and distorts a tone purer than 16 bits can hold.
            steps = (np.nan_to_num(resampled.to_ndarray()).clip(-1, 1) * 2**15).round()
            self._write((steps / 2**15).astype(np.float32))

    def _write_silence(self, seconds: float) -> None:
        self._probe.limits.require_duration(self.seconds + seconds, of_video=bool(self._probe.video))
        for left in range(round(seconds * self._rate), 0, -self._rate):
            self._write(np.zeros((self._channels, min(left, self._rate)), np.float32))

    def _write(self, samples: NDArray[np.float32]) -> None:
        frame = av.AudioFrame.from_ndarray(samples, "fltp", self._layout)
        frame.sample_rate, frame.time_base, frame.pts = self._rate, Fraction(1, self._rate), self._written
        self._written += frame.samples
        self._probe.limits.require_duration(self.seconds, of_video=bool(self._probe.video))
        self._output.mux(self._stream.encode(frame))
        if not self._probe.video:
            self._measure(samples)

    def _measure(self, samples: NDArray[np.float32]) -> None:
        squares, window = np.append(self._unmeasured, (samples**2).mean(axis=0)), self._rate // _LEVELS_A_SECOND
        whole = len(squares) - len(squares) % window
        self._powers.append(squares[:whole].reshape(-1, window).mean(axis=1))
        self._unmeasured = squares[whole:]
