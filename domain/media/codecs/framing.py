"""Turns a video's frames into what is shown: upright, in square pixels, in ordinary BT.709 colour."""

import struct
import tempfile
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Literal, Self

import av
import av.filter
import numpy as np

from domain.media.codecs import tone_mapping
from domain.media.codecs.demuxing import refusing

_UNSPECIFIED = 2
_MOST_STRETCH = 4  # a pixel shape beyond this is a mistake in the header


@dataclass(frozen=True)
class Framing:
    pixel_aspect: Fraction
    transposed: bool
    flips: tuple[str, ...]

    @classmethod
    def of(cls, stream: av.VideoStream, first: av.VideoFrame) -> Self:
        aspect = stream.sample_aspect_ratio or Fraction(1)
        # The display matrix takes (x, y) to (ax + cy, bx + dy).
        matrix = first.side_data.get("DISPLAYMATRIX")
        a, b, _, c, d = struct.unpack_from("5i", bytes(matrix)) if matrix else (1, 0, 0, 0, 1)
        transposed = abs(b) > abs(a)
        signs = {"hflip": c, "vflip": b} if transposed else {"hflip": a, "vflip": d}
        flips = tuple(flip for flip, sign in signs.items() if sign < 0)
        return cls(aspect if 1 / _MOST_STRETCH <= aspect <= _MOST_STRETCH else Fraction(1), transposed, flips)

    def shown_size(self, frame: av.VideoFrame) -> tuple[int, int]:
        width = max(1, round(frame.width * self.pixel_aspect))
        return (frame.height, width) if self.transposed else (width, frame.height)


class Converter:
    """Gives every frame one size, although a browser's recording may change its own as the phone is turned."""

    def __init__(
        self, framing: Framing, size: tuple[int, int], pixel_format: Literal["yuv420p", "rgb24"], folder: Path
    ) -> None:
        self._framing, self.size, self._pixel_format, self._folder = framing, size, pixel_format, folder
        self._graph = av.filter.Graph()
        self._built_for: tuple[object, ...] = ()

    def convert(self, frame: av.VideoFrame) -> av.VideoFrame:
        kind = frame.width, frame.height, frame.format.name, frame.colorspace, frame.color_range, frame.color_trc
        if kind != self._built_for:
            self._graph, self._built_for = self._build(frame), kind
        with refusing():
            self._graph.vpush(frame)
            return self._graph.vpull()

    def _build(self, frame: av.VideoFrame) -> av.filter.Graph:
        graph = av.filter.Graph()
        graph.threads = 1
        # The filter reads a colour table only from a file, and does so at once.
        with tempfile.NamedTemporaryFile("w", suffix=".cube", dir=self._folder) as table:
            mapped = tone_mapping.needs_mapping(frame.color_primaries, frame.color_trc)
            if mapped:
                table.write(f"LUT_3D_SIZE {tone_mapping.TABLE_SIDE}\n")
                np.savetxt(table, tone_mapping.lookup_table(frame.color_primaries, frame.color_trc), "%.5f")
                table.flush()
            with refusing():
                nodes = [graph.add(name, **options) for name, options in self._steps(frame, mapped and table.name)]
                graph.link_nodes(*nodes).configure()
        return graph

    def _steps(self, frame: av.VideoFrame, table: str | Literal[False]) -> list[tuple[str, dict[str, str]]]:
        width, height = self._fitted(frame)
        across, down = (height, width) if self._framing.transposed else (width, height)
        source = {
            "video_size": f"{frame.width}x{frame.height}",
            "pix_fmt": frame.format.name,
            "time_base": "1/1000",
            "colorspace": str(frame.colorspace),
            "range": str(frame.color_range),
        }
        scale = {"w": str(across), "h": str(down), "flags": "bicubic"}
        if frame.colorspace == _UNSPECIFIED:  # guessed as players guess it
            scale["in_color_matrix"] = (
                "bt2020" if table else "bt709" if min(frame.width, frame.height) >= 720 else "bt601"
            )
        to_bt709 = {"out_color_matrix": "bt709", "out_range": "tv"} if self._pixel_format == "yuv420p" else {}
        steps = [("buffer", source), ("sidedata", {"mode": "delete"})]
        if table:
            steps += [("scale", scale), ("format", {"pix_fmts": "gbrp10le"}), ("lut3d", {"file": table})]
            steps += [("scale", to_bt709)]
        else:
            steps += [("scale", scale | to_bt709)]
        steps += [("format", {"pix_fmts": self._pixel_format})]
        if self._framing.transposed:
            steps += [("transpose", {"dir": "cclock_flip"})]
        steps += [(flip, {}) for flip in self._framing.flips]
        if (width, height) != self.size:
            steps += [("pad", {"w": str(self.size[0]), "h": str(self.size[1]), "x": "-1", "y": "-1"})]
        labels = {"color_primaries": "bt709", "color_trc": "bt709", "field_mode": "prog"}
        return [*steps, ("setsar", {"sar": "1"}), ("setparams", labels), ("buffersink", {})]

    def _fitted(self, frame: av.VideoFrame) -> tuple[int, int]:
        """The whole size, unless the frame's shape differs from it by more than rounding explains."""
        shown = self._framing.shown_size(frame)
        scale = min(whole / side for whole, side in zip(self.size, shown, strict=True))
        width, height = (
            whole if side * scale > 0.97 * whole - 2 else max(2, round(side * scale / 2) * 2)
            for whole, side in zip(self.size, shown, strict=True)
        )
        return width, height
