"""Reads a picture: every frame decoded and upright, or a refusal."""

import contextlib
import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import pillow_heif
from PIL import ExifTags, Image, ImageSequence, UnidentifiedImageError

from domain.media.codecs.formats import PICTURES, matching
from domain.media.codecs.refusals import CUT_OFF, DAMAGED, NOT_A_PICTURE, RefusalError, too_many_pixels

pillow_heif.register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)

_ANIMATED_FORMATS = {"GIF", "PNG", "WEBP", "AVIF"}  # the further frames of MPO and HEIF are other pictures
_MOST_FRAMES = 5000
_TIFF_PAGES_SEEN, _THUMBNAIL_OR_MASK = 16, 0b101
_LONGEST_SIDE = 250_000  # a row costs memory however narrow it is
_HEAD_BYTES = 65536
_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


@dataclass
class Picture:
    frames: list[Image.Image]
    durations_ms: list[int] = field(default_factory=list)  # of an animation's frames
    plays: int = 0  # zero is for ever
    icc_profile: bytes | None = None
    colour_codes: tuple[int, int] | None = None  # primaries and transfer, as H.273 numbers them


def read_picture(path: Path, max_pixels: int) -> Picture:
    with path.open("rb") as file, _refusing(head := file.read(_HEAD_BYTES), max_pixels):
        image = Image.open(file, formats=matching(PICTURES, head))
        if image.format == "TIFF" and not _is_one_picture(image):
            raise RefusalError(NOT_A_PICTURE)
        _require_within(image, 1, max_pixels)
        count = getattr(image, "n_frames", 1) if image.format in _ANIMATED_FORMATS else 1
        picture = _animation(image, count, max_pixels) if count > 1 else _still(image, max_pixels)
        picture.icc_profile = image.info.get("icc_profile")
        picture.colour_codes = _colour_codes(image, head)
        if (turn := _turn(image)) is not None:
            for index, frame in enumerate(picture.frames):
                picture.frames[index] = frame.transpose(turn)
        return picture


def _is_one_picture(tiff: Image.Image) -> bool:
    """Not a scan of several pages, nor a camera's raw file, of which Pillow sees only the thumbnail."""
    pages = itertools.islice(ImageSequence.Iterator(tiff), _TIFF_PAGES_SEEN)
    first, *later = (page.getexif().get(ExifTags.Base.NewSubfileType, 0) & _THUMBNAIL_OR_MASK for page in pages)
    tiff.seek(0)
    return not first and all(later)


@contextlib.contextmanager
def _refusing(head: bytes, max_pixels: int) -> Iterator[None]:
    """Pillow's readers raise nearly anything at a bad file."""
    Image.MAX_IMAGE_PIXELS = max_pixels  # for the sizes that a reader meets, and allocates, on its own
    try:
        yield
    except (RefusalError, MemoryError):
        raise
    except (Image.DecompressionBombError, Image.DecompressionBombWarning):
        raise too_many_pixels("picture", max_pixels) from None
    except UnidentifiedImageError:
        known = matching(PICTURES, head) not in ([], ["TIFF"])  # a sound TIFF may hold samples of any kind
        raise RefusalError(DAMAGED if known else NOT_A_PICTURE) from None
    except Exception as error:
        message = str(error).lower()
        if getattr(error, "errno", None) or "out of memory" in message or "bad_alloc" in message:
            raise
        cut_off = "truncated" in message or "end of file" in message
        raise RefusalError(CUT_OFF if cut_off else DAMAGED) from error
    finally:
        Image.MAX_IMAGE_PIXELS = None


def _require_within(image: Image.Image, frames: int, max_pixels: int) -> None:
    if image.width * image.height * frames > max_pixels:
        raise too_many_pixels("animation, counting all its frames," if frames > 1 else "picture", max_pixels)
    if max(image.size) > _LONGEST_SIDE:
        raise RefusalError(f"The picture is too large: the limit is {_LONGEST_SIDE:,} pixels a side.")
    if frames > _MOST_FRAMES:
        raise RefusalError(f"The animation is too long: the limit is {_MOST_FRAMES:,} frames.")


def _still(image: Image.Image, max_pixels: int) -> Picture:
    image.load()
    _require_within(image, 1, max_pixels)
    # These two readers keep their own buffers, each as large as the picture, for as long as the image lives.
    return Picture([image.copy() if image.format in ("WEBP", "AVIF") else image])


def _animation(image: Image.Image, count: int, max_pixels: int) -> Picture:
    _require_within(image, count, max_pixels)
    plays = image.info.get("loop", 1 if image.format == "GIF" else 0)
    if image.format == "GIF" and image.info.get("loop"):
        plays += 1  # a GIF counts repeats
    picture = Picture([], plays=min(plays, 0xFFFF))
    for index in range(1 if image.info.get("default_image") else 0, count):
        image.seek(index)
        _require_within(image, count, max_pixels)  # a GIF's frame may enlarge the canvas
        picture.frames.append(image.copy())
        duration = round(image.info.get("duration", 0))
        picture.durations_ms.append(min(duration, 655_350) if duration > 10 else 100)  # as browsers play it
    for index, frame in enumerate(picture.frames):
        if frame.size != image.size:
            picture.frames[index] = frame.crop((0, 0, *image.size))
    return picture


def _turn(image: Image.Image) -> Image.Transpose | None:
    try:
        return _TURNS.get(image.getexif().get(ExifTags.Base.Orientation, 1))
    except MemoryError:
        raise
    except Exception:
        return None  # broken metadata does not spoil the pixels


def _colour_codes(image: Image.Image, head: bytes) -> tuple[int, int] | None:
    if nclx := image.info.get("nclx_profile"):
        return nclx["color_primaries"], nclx["transfer_characteristics"]
    # Pillow does not pass these two on.
    if image.format == "AVIF" and len(box := head.partition(b"colrnclx")[2]) >= 4:
        return int.from_bytes(box[:2]), int.from_bytes(box[2:4])
    if image.format == "PNG" and len(chunk := head.partition(b"IDAT")[0].partition(b"\0\0\0\4cICP")[2]) >= 2:
        return chunk[0], chunk[1]
    return None
