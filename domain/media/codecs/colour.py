"""Brings a picture's frames to 8-bit sRGB, filtered, and without their metadata."""

import io
import itertools
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from PIL import Image, ImageCms

from domain.media.codecs import tone_mapping
from domain.media.codecs.orders import Filter
from domain.media.codecs.picture_source import Picture

Conversion = Callable[[Image.Image], Image.Image]

_STRIP_PIXELS = 500_000
_THREADS = 4
_PROFILE_MODES = {"RGB ": "RGB", "GRAY": "L", "CMYK": "CMYK"}
_LUMA = 0.299, 0.587, 0.114


def _matrix(
    saturation: float = 1, gains: tuple[float, float, float] = (1, 1, 1), contrast: float = 1, lift: float = 0
) -> tuple[float, ...]:
    matrix: list[float] = []
    for row, gain in enumerate(gains):
        for column, weight in enumerate(_LUMA):
            matrix.append(contrast * gain * ((1 - saturation) * weight + (saturation if row == column else 0)))
        matrix.append(128 * (1 - contrast) + lift)
    return tuple(matrix)


# The looks that an uploader may choose. Each is one colour matrix.
_FILTERS: dict[Filter, tuple[float, ...]] = {
    "mono": _matrix(saturation=0),
    "sepia": _matrix(saturation=0, gains=(1.14, 0.98, 0.76)),
    "warm": _matrix(gains=(1.08, 1.01, 0.88)),
    "cool": _matrix(gains=(0.9, 1, 1.1)),
    "vivid": _matrix(saturation=1.35, contrast=1.08),
    "fade": _matrix(saturation=0.75, contrast=0.8, lift=10),
}


def convert_colours(picture: Picture, filter_name: Filter | None) -> None:
    """Leaves every frame RGB, or RGBA if something shows through it."""
    to_srgb = _profile_conversion(picture) or _coded_conversion(picture)
    with ThreadPoolExecutor(_THREADS) as threads:
        for index, frame in enumerate(picture.frames):
            if frame.mode != "RGB" or frame.has_transparency_data or to_srgb or filter_name:
                frame = _converted(frame, to_srgb, filter_name, threads)
            if frame.mode == "RGBA" and frame.getchannel("A").getextrema() == (255, 255):
                frame = frame.convert("RGB")
            frame.info = {}
            picture.frames[index] = frame


def _converted(
    frame: Image.Image, to_srgb: Conversion | None, filter_name: Filter | None, threads: ThreadPoolExecutor
) -> Image.Image:
    """Strip by strip, and in place where it can be: that spares memory, and uses more than one core."""
    mode = "RGBA" if frame.has_transparency_data else "RGB"
    result = frame if frame.mode == mode and not frame.readonly else Image.new(mode, frame.size)
    rows, white = max(1, _STRIP_PIXELS // frame.width), _white_of(frame)

    def convert_strip(top: int) -> None:
        strip = _eight_bit(frame.crop((0, top, frame.width, min(top + rows, frame.height))), white)
        if mode == "RGBA":
            strip = strip.convert("RGBA")
        colours = to_srgb(strip) if to_srgb else strip.convert("RGB")
        if filter_name:
            colours = colours.convert("RGB", _FILTERS[filter_name])
        if mode == "RGBA":
            colours.putalpha(strip.getchannel("A"))
        result.paste(colours, (0, top))

    list(threads.map(convert_strip, range(0, frame.height, rows)))
    return result


def _white_of(frame: Image.Image) -> float | None:
    """Of deep grey, which Pillow would clip. It scales deep colour as it reads."""
    if frame.mode not in ("I", "F"):
        return 65535 if frame.mode.startswith("I;16") else None
    # Samples of 32 bits state no range, so it is the first usual one that holds them.
    brightest = float(np.nanmax(np.asarray(frame)))
    return next((white for white in (1, 255, 65535) if brightest < white + 1), brightest)


def _eight_bit(strip: Image.Image, white: float | None) -> Image.Image:
    if white is None:
        return strip
    values = np.asarray(strip)
    grey = Image.fromarray(np.nan_to_num(values * np.float32(255 / white)).clip(0, 255).round().astype(np.uint8))
    if "transparency" in strip.info:
        grey.putalpha(Image.fromarray(values != strip.info["transparency"]))
    return grey


def _profile_conversion(picture: Picture) -> Conversion | None:
    """A profile that is broken, or for another kind of picture, is passed over, as browsers do."""
    if not picture.icc_profile:
        return None
    first = picture.frames[0].mode
    mode = "CMYK" if first == "CMYK" else "L" if first[0] in "1LIF" else "RGB"
    try:
        profile = ImageCms.ImageCmsProfile(io.BytesIO(picture.icc_profile))
        if _PROFILE_MODES.get(profile.profile.xcolor_space) != mode:
            return None
        # Without its one-pixel cache, a transform may be shared between threads.
        transform = ImageCms.buildTransform(
            profile, ImageCms.createProfile("sRGB"), mode, "RGB", flags=ImageCms.Flags.NOCACHE
        )
    except (OSError, ValueError, ImageCms.PyCMSError):
        return None

    def convert(strip: Image.Image) -> Image.Image:
        return transform.apply(strip if strip.mode == mode else strip.convert(mode))

    return None if mode == "RGB" and _changes_nothing(convert) else convert


def _changes_nothing(convert: Conversion) -> bool:
    """Most profiles are sRGB under one name or another."""
    probe = np.array([list(itertools.product(range(0, 256, 51), repeat=3))], np.uint8)
    return bool(np.abs(np.asarray(convert(Image.fromarray(probe))).astype(int) - probe).max() <= 1)


def _coded_conversion(picture: Picture) -> Conversion | None:
    if picture.icc_profile or not picture.colour_codes or not tone_mapping.needs_mapping(*picture.colour_codes):
        return None
    table = tone_mapping.colour_filter(*picture.colour_codes)
    return lambda strip: strip.convert("RGB").filter(table)
