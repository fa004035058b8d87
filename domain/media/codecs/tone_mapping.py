"""Wide-gamut and HDR colour, named by its H.273 codes, as a lookup table to sRGB."""

import functools
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageFilter

Colours = NDArray[np.float64]

BT2020, DISPLAY_P3 = 9, 12
PQ, HLG = 16, 18

_TABLE_SIDE = 33
_WHITE_POINT = 0.3127, 0.3290
_BT709_CORNERS = (0.640, 0.330), (0.300, 0.600), (0.150, 0.060)
_WIDE_CORNERS = {
    BT2020: ((0.708, 0.292), (0.170, 0.797), (0.131, 0.046)),
    DISPLAY_P3: ((0.680, 0.320), (0.265, 0.690), (0.150, 0.060)),
}
_WHITE_NITS, _PEAK_NITS = 203, 1000  # BT.2408's diffuse white, and the display that phones grade for
_KNEE = 0.4  # of diffuse white: shadows and faces lie below, and are left as they are


def needs_mapping(primaries: int, transfer: int) -> bool:
    return primaries in _WIDE_CORNERS or transfer in (PQ, HLG)


def colour_filter(primaries: int, transfer: int) -> ImageFilter.Color3DLUT:
    return ImageFilter.Color3DLUT(_TABLE_SIDE, _table(primaries, transfer))


def map_pixels(rgba: NDArray[Any], primaries: int, transfer: int) -> NDArray[np.uint8]:
    """For video: looking each pixel up whole is several times faster than interpolating, as FFmpeg's `lut3d` does."""
    mapped: NDArray[np.uint32] = _every_colour(primaries, transfer).take(rgba.view("<u4") & 0xFFFFFF)
    return mapped.view(np.uint8)


@functools.lru_cache(1)
def _every_colour(primaries: int, transfer: int) -> NDArray[np.uint32]:
    colours = Image.frombytes("RGB", (4096, 4096), np.arange(2**24, dtype="<u4").data, "raw", "RGBX")
    return np.frombuffer(colours.filter(colour_filter(primaries, transfer)).tobytes("raw", "RGBX"), np.uint32)


def _table(primaries: int, transfer: int) -> Colours:
    """Rows of red, green and blue from 0 to 1, with red changing fastest."""
    steps = np.linspace(0, 1, _TABLE_SIDE)
    blue, green, red = np.meshgrid(steps, steps, steps, indexing="ij")
    light = _light(np.stack([red, green, blue], axis=-1).reshape(-1, 3), transfer)
    if corners := _WIDE_CORNERS.get(primaries):
        light = light @ (np.linalg.inv(_to_xyz(_BT709_CORNERS)) @ _to_xyz(corners)).T
    if transfer in (PQ, HLG):
        light = _with_highlights_compressed(light)
    light = light.clip(0, 1)
    return np.where(light <= 0.0031308, light * 12.92, 1.055 * light ** (1 / 2.4) - 0.055)


def _light(signal: Colours, transfer: int) -> Colours:
    """Linear, with diffuse white at 1. The HDR curves are those of BT.2100."""
    if transfer == PQ:
        power = signal ** (1 / 78.84375)
        nits = 10000 * ((power - 0.8359375).clip(0) / (18.8515625 - 18.6875 * power)) ** (1 / 0.1593017578125)
        return np.asarray(nits / _WHITE_NITS)
    if transfer == HLG:
        scene = np.where(signal <= 0.5, signal**2 / 3, (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12)
        nits = _PEAK_NITS * scene * (scene @ [0.2627, 0.6780, 0.0593])[:, None] ** 0.2
        return np.asarray(nits / _WHITE_NITS)
    return np.where(signal <= 0.04045, signal / 12.92, ((signal + 0.055) / 1.055) ** 2.4)


def _with_highlights_compressed(light: Colours) -> Colours:
    """Reinhard's curve above the knee, with the peak landing on white. By channel, so highlights pale as on film."""
    excess, peak = (light - _KNEE).clip(0) / (1 - _KNEE), (_PEAK_NITS / _WHITE_NITS - _KNEE) / (1 - _KNEE)
    return np.asarray(np.minimum(light, _KNEE) + (1 - _KNEE) * excess * (1 + excess / peak**2) / (1 + excess))


def _to_xyz(corners: tuple[tuple[float, float], ...]) -> Colours:
    *columns, white = ([x / y, 1, (1 - x - y) / y] for x, y in (*corners, _WHITE_POINT))
    matrix = np.array(columns).T
    return np.asarray(matrix * np.linalg.solve(matrix, white))
