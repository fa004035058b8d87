"""Writes sRGB frames: as JPEG, or as WebP when they are transparent or move."""

import os
from pathlib import Path

from PIL import Image

from domain.media.codecs.orders import Output
from domain.media.codecs.picture_source import Picture
from domain.media.codecs.quality import choose_compression

_JPEG_LONGEST_SIDE, _WEBP_LONGEST_SIDE = 65500, 16383
_WEBP_MOST_PIXELS = 50_000_000  # beyond this its encoder takes gigabytes
_SMALL_PIXELS = 4_000_000  # up to here, the slower ways to save bytes cost little time
_OPTIMISED_PIXELS = 64_000_000  # fitting Huffman tables holds a second copy of the picture
_FLAT_COLOURS = 4096
_JPEG_END = b"\xff\xd9"


def largest_scale(picture: Picture) -> float:
    """At most 1: what the picture's file format can hold."""
    width, height = picture.frames[0].size
    if not _needs_webp(picture):
        return min(1, _JPEG_LONGEST_SIDE / max(width, height))
    return min(1, _WEBP_LONGEST_SIDE / max(width, height), float((_WEBP_MOST_PIXELS / (width * height)) ** 0.5))


def write_picture(picture: Picture, folder: Path, name: str) -> Output:
    if not _needs_webp(picture):
        _write_jpeg(picture.frames[0], path := folder / f"{name}.jpg")
        return Output(name, str(path), "image/jpeg")
    path = folder / f"{name}.webp"
    if len(picture.frames) > 1:
        _write_animation(picture, path)
    else:
        _write_webp(picture.frames[0], path)
    return Output(name, str(path), "image/webp")


def _needs_webp(picture: Picture) -> bool:
    return len(picture.frames) > 1 or picture.frames[0].mode == "RGBA"


def _write_jpeg(image: Image.Image, path: Path) -> None:
    chosen, pixels = choose_compression(image, "JPEG"), image.width * image.height
    settings = {"quality": chosen.quality, "subsampling": "4:4:4" if chosen.sharp_colour else "4:2:0"}
    try:
        image.save(path, "JPEG", **settings, optimize=pixels <= _OPTIMISED_PIXELS, progressive=pixels <= _SMALL_PIXELS)
    except OSError as error:
        if error.errno:
            raise
        image.save(path, "JPEG", **settings)  # Pillow gives those two modes a byte a pixel, and noise takes more
    with path.open("rb") as file:  # Pillow takes a short last write, on a full disk, for a whole one
        file.seek(-len(_JPEG_END), os.SEEK_END)
        if file.read() != _JPEG_END:
            raise OSError(f"{path.name} was not written in full")


def _write_webp(image: Image.Image, path: Path) -> None:
    chosen, small = choose_compression(image, "WEBP"), image.width * image.height <= _SMALL_PIXELS
    # Lossy WebP always halves the colour's resolution.
    if chosen.sharp_colour and image.getcolors(_FLAT_COLOURS):
        image.save(path, "WEBP", lossless=True, quality=25, method=2)
        return
    try:
        image.save(path, "WEBP", quality=chosen.quality, method=3 if small else 1)
    except ValueError:  # the quick method overflowed a partition; the slower one keeps within it
        image.save(path, "WEBP", quality=chosen.quality, method=3)


def _write_animation(picture: Picture, path: Path) -> None:
    first, *others = frames = picture.frames
    quality = max(choose_compression(frame, "WEBP").quality for frame in (first, frames[len(frames) // 2]))
    first.save(
        path,
        "WEBP",
        save_all=True,
        append_images=others,
        duration=picture.durations_ms,
        loop=picture.plays,
        quality=quality,
        method=1,
        kmax=0,  # no keyframes: nobody seeks, and each candidate is encoded twice
    )
