"""Chooses how hard to compress a picture, by trials on a mosaic of the tiles where loss would show first."""

import bisect
import io
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from PIL import Image

Values = NDArray[np.float32]

QUALITIES = range(72, 93, 4)
MEAN_SSIM, WORST_SSIM = 0.97, 0.94

_TILE = 32  # whole coding blocks, so a tile loses in the mosaic what it will lose in the picture
_TILES_OF_A_KIND = 16
_SAMPLES = 8  # along a tile's side, when tiles are ranked
_WINDOW = 8
_COLOUR_BLUR = 7  # of 255: the error that halving the colour's resolution may leave in a tile


@dataclass(frozen=True)
class Compression:
    quality: int
    sharp_colour: bool  # coloured text or line art, which halving the colour's resolution would smear


def choose_compression(image: Image.Image, file_format: Literal["JPEG", "WEBP"]) -> Compression:
    """The lowest quality that meets both targets, or else the highest."""
    mosaic = _mosaic(image)
    original = _luma(mosaic)

    def is_enough(quality: int) -> bool:
        trial = io.BytesIO()
        mosaic.save(trial, file_format, quality=quality, method=2)
        scores = _ssim_by_tile(original, _luma(Image.open(trial, formats=[file_format])))
        return bool(scores.mean() >= MEAN_SSIM and scores.min() >= WORST_SSIM)

    return Compression(QUALITIES[bisect.bisect_left(QUALITIES[:-1], True, key=is_enough)], _has_sharp_colour(mosaic))


def _mosaic(image: Image.Image) -> Image.Image:
    """One row of tiles. Past the edge of a picture smaller than a tile, they are black."""
    columns, rows = max(1, image.width // _TILE), max(1, image.height // _TILE)
    box = 0, 0, min(image.width, columns * _TILE), min(image.height, rows * _TILE)
    samples = image.resize((columns * _SAMPLES, rows * _SAMPLES), Image.Resampling.NEAREST, box)
    chosen = _sensitive_tiles(_flattened(samples))
    mosaic = Image.new(image.mode, (len(chosen) * _TILE, _TILE))
    for place, tile in enumerate(chosen):
        top, left = (_TILE * index for index in divmod(tile, columns))
        mosaic.paste(image.crop((left, top, left + _TILE, top + _TILE)), (place * _TILE, 0))
    return _flattened(mosaic)


def _sensitive_tiles(samples: Image.Image) -> list[int]:
    """The most detailed in brightness, in colour and in skin tones, and some from all over."""
    luma, blue, red = (_tiles(np.asarray(plane), _SAMPLES) for plane in samples.convert("YCbCr").split())
    detail = _detail(luma)
    skin = ((blue >= 77) & (blue <= 127) & (red >= 135) & (red <= 173)).mean(axis=(1, 2)) > 0.75
    chosen = set(np.linspace(0, len(luma) - 1, _TILES_OF_A_KIND).astype(int).tolist())
    for score in detail, _detail(blue) + _detail(red), detail * skin:
        chosen.update(np.argsort(score)[-_TILES_OF_A_KIND:].tolist())
    return sorted(chosen)


def _detail(tiles: NDArray[np.uint8]) -> NDArray[np.int64]:
    values = tiles.astype(np.int16)
    return np.asarray(sum(np.abs(np.diff(values, axis=axis)).sum(axis=(1, 2)) for axis in (1, 2)))


def _tiles(plane: NDArray[np.uint8], side: int) -> NDArray[np.uint8]:
    return plane.reshape(-1, side, plane.shape[1] // side, side).swapaxes(1, 2).reshape(-1, side, side)


def _flattened(image: Image.Image) -> Image.Image:
    if image.mode == "RGB":
        return image
    backdrop = Image.new("RGB", image.size, "grey")
    backdrop.paste(image, mask=image)
    return backdrop


def _luma(mosaic: Image.Image) -> Values:
    """By tile, then by window within it."""
    windows = np.asarray(mosaic.convert("L"), np.float32).reshape(_TILE // _WINDOW, _WINDOW, -1, _WINDOW)
    return windows.transpose(2, 0, 1, 3).reshape(mosaic.width // _TILE, -1, _WINDOW * _WINDOW)


def _ssim_by_tile(first: Values, second: Values) -> Values:
    dark, flat = (0.01 * 255) ** 2, (0.03 * 255) ** 2
    first_mean, second_mean = first.mean(axis=2), second.mean(axis=2)
    brightness = (2 * first_mean * second_mean + dark) / (first_mean**2 + second_mean**2 + dark)
    structure = 1 - (first - second).var(axis=2) / (first.var(axis=2) + second.var(axis=2) + flat)
    return np.asarray((brightness * structure).mean(axis=1))


def _has_sharp_colour(mosaic: Image.Image) -> bool:
    for plane in mosaic.convert("YCbCr").split()[1:]:
        halved = plane.reduce(2).resize(plane.size, Image.Resampling.NEAREST)
        error = _tiles(np.asarray(plane), _TILE).astype(np.float32) - _tiles(np.asarray(halved), _TILE)
        if (error**2).mean(axis=(1, 2)).max() > _COLOUR_BLUR**2:
            return True
    return False
