"""Picks the frame that stands for a video."""

import av
import numpy as np
from PIL import Image

from domain.media.codecs.framing import Converter, Framing
from domain.media.codecs.pictures import PREVIEW_WIDTH
from domain.media.codecs.probe import Track

_CANDIDATES = 5
_JUDGED_WIDTH = 480  # small enough that grain does not pass for sharpness
_EARLY_SECONDS = 0.001


class PosterPicker:
    def __init__(self, track: Track, framing: Framing, first: av.VideoFrame) -> None:
        shown = framing.shown_size(first)
        scale = min(1, PREVIEW_WIDTH / shown[0])
        width, height = (max(1, round(side * scale)) for side in shown)
        self._converter = Converter(framing, (width, height), "rgb24")
        self._moments = _moments(track)
        self._best: tuple[float, Image.Image] | None = None
        self._first = first

    def consider(self, frame: av.VideoFrame, time: float) -> None:
        later = [moment for moment in self._moments if moment > time + _EARLY_SECONDS]
        if len(later) < len(self._moments):
            self._moments, image = later, self._image(frame)
            score = _score(image)
            if not self._best or score > self._best[0]:
                self._best = score, image

    def best(self) -> Image.Image:
        return self._best[1] if self._best else self._image(self._first)

    def _image(self, frame: av.VideoFrame) -> Image.Image:
        return Image.fromarray(self._converter.convert(frame).to_ndarray())


def _moments(track: Track) -> list[float]:
    """From each fifth of the video, the keyframe nearest its middle; or the middle itself, if it has none."""
    span = (track.end - track.start) / _CANDIDATES
    moments = []
    for index in range(_CANDIDATES):
        middle = track.start + (index + 0.5) * span
        near = [(abs(time - middle), time) for time in track.keyframe_times if abs(time - middle) <= span / 2]
        moments.append(min(near)[1] if near else middle)
    return moments


def _score(image: Image.Image) -> float:
    """Sharpness, by the Laplacian, marked down for a dark, washed-out or clipped frame."""
    luma = np.asarray(image.convert("L").reduce(max(1, image.width // _JUDGED_WIDTH)), np.float32) / 255
    around = np.pad(luma, 1, "edge")
    laplacian = around[:-2, 1:-1] + around[2:, 1:-1] + around[1:-1, :-2] + around[1:-1, 2:] - 4 * luma
    exposure = (1 - (2 * luma.mean() - 1) ** 2) * ((luma > 0.04) & (luma < 0.96)).mean()
    return float(laplacian.std() * (0.01 + exposure))
