"""A picture's sizes and its placeholder."""

import base64
import dataclasses
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

import msgspec
import thash
from PIL import Image

from domain.media.codecs.colour import convert_colours
from domain.media.codecs.orders import Made, MakePicture, Output
from domain.media.codecs.picture_files import largest_scale, write_picture
from domain.media.codecs.picture_source import Picture, read_picture

PREVIEW_WIDTH, THUMBNAIL_WIDTH = 1440, 250
_TALLEST = 10  # times the width above: a long screenshot's thumbnail must still be small
_THUMBHASH_SIDE = 100


def make_picture(order: MakePicture) -> Made:
    picture = read_picture(Path(order.source), order.max_pixels)
    convert_colours(picture, order.filter)
    picture = _scaled(picture, largest_scale(picture))
    outputs, thumbhash = write_sizes(picture, Path(order.folder), with_full=True)
    width, height = picture.frames[0].size
    return Made("image", outputs, width, height, thumbhash=thumbhash)


def write_sizes(full: Picture, folder: Path, *, with_full: bool) -> tuple[list[Output], str]:
    """Gives the outputs and the ThumbHash."""
    written: dict[str, Future[Output]] = {}
    with ThreadPoolExecutor(2) as threads:  # a size is written while the next is made
        if with_full:
            written["full"] = threads.submit(write_picture, full, folder, "full")
        preview = _narrowed(full, PREVIEW_WIDTH)
        shared = written.get("full") if preview is full else None
        written["preview"] = shared or threads.submit(write_picture, preview, folder, "preview")
        # A copy, because saving an animation and saving its first frame would both keep their settings on that frame.
        still = Picture([preview.frames[0].copy()]) if len(preview.frames) > 1 else preview
        thumbnail = _narrowed(still, THUMBNAIL_WIDTH)
        shared = written["preview"] if thumbnail is preview else None
        written["thumbnail"] = shared or threads.submit(write_picture, thumbnail, folder, "thumbnail")
        thumbhash = _thumbhash(thumbnail)
    return [msgspec.structs.replace(output.result(), name=name) for name, output in written.items()], thumbhash


def _narrowed(picture: Picture, width: int) -> Picture:
    first = picture.frames[0]
    return _scaled(picture, min(width / first.width, _TALLEST * width / first.height))


def _scaled(picture: Picture, scale: float) -> Picture:
    """The same object, unless it shrinks."""
    if scale >= 1:
        return picture
    width, height = (max(1, round(side * scale)) for side in picture.frames[0].size)
    frames = [frame.resize((width, height), Image.Resampling.LANCZOS, reducing_gap=1.3) for frame in picture.frames]
    return dataclasses.replace(picture, frames=frames)


def _thumbhash(picture: Picture) -> str:
    tiny = _scaled(picture, _THUMBHASH_SIDE / max(picture.frames[0].size)).frames[0].convert("RGBA")
    return base64.b64encode(bytes(thash.rgba_to_thumb_hash(*tiny.size, list(tiny.tobytes())))).decode()
