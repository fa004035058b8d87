"""Recognises a file from its first bytes. Pure: nothing is decoded here."""

import mimetypes
import re

import filetype

from domain.core.errors import ApiError
from domain.core.text.lengths import cut, label
from storage.media.records import Family

HEAD_BYTES = 8192
UNKNOWN_TYPE = "application/octet-stream"
_MAX_NAME_BYTES = 255

_PICTURES = {f"image/{name}" for name in ("jpeg", "jpg", "pjpeg", "png", "apng", "gif", "webp", "avif", "heic", "heif")}
_VIDEOS = "mp4", "x-m4v", "quicktime", "3gpp", "webm", "x-matroska", "x-msvideo"
_SOUNDS = "mp4", "x-m4a", "aac", "mpeg", "ogg", "opus", "webm", "flac", "x-flac", "wav", "x-wav", "amr"
_PLAYABLE = {f"video/{name}" for name in _VIDEOS} | {f"audio/{name}" for name in _SOUNDS}
_PICTURE_BRANDS = {b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx", b"mif1", b"msf1", b"avif", b"avis"}
_FIRST_ATOMS = b"moov", b"mdat", b"wide"  # of QuickTime files from before `ftyp`
_ONLY_LOOKS_LIKE_MEDIA = re.compile(rb"GIF(?!8[79]a)|ID3(?![\x02-\x04])")  # such as text that starts with GIFT
_MPEG_AUDIO_FRAME = re.compile(rb"\xff[\xe2\xe3\xf0-\xf3\xf8-\xfb]")


def mime_type_of(head: bytes) -> str:
    if _ONLY_LOOKS_LIKE_MEDIA.match(head):
        return UNKNOWN_TYPE
    return str(filetype.guess_mime(head) or UNKNOWN_TYPE)


def _family(head: bytes) -> Family:
    if head[4:8] == b"ftyp":
        if head[8:12] == b"crx ":  # a camera's raw file
            return "other"
        return "picture" if head[8:12] in _PICTURE_BRANDS else "playable"
    found = mime_type_of(head)
    if found in _PICTURES:
        return "picture"
    is_bare = head[4:8] in _FIRST_ATOMS and head[0] == 0
    return "playable" if found in _PLAYABLE or is_bare or _MPEG_AUDIO_FRAME.match(head) else "other"


def family_of(head: bytes, file_name: str | None, named_type: str | None) -> Family:
    """A wrong label does not matter, unless it promises media that the content is not."""
    family = _family(head)
    claimed = clean_type(named_type)
    if claimed in (None, UNKNOWN_TYPE):
        extension = (file_name or "").rpartition(".")[2].lower()
        claimed = mimetypes.types_map.get(f".{extension}") or {"webp": "image/webp"}.get(extension, "")
    if family == "other" and claimed in _PICTURES | _PLAYABLE:
        message = f"Invalid file format: it is labelled {claimed}, but holds no picture, video or sound."
        raise ApiError("invalid", f"{message} Send `as_file` to store it as it is.", "file")
    return family


def clean_type(typed: str | None) -> str | None:
    found = re.match(r"\s*([a-z]{1,20}/[a-z0-9.+-]{1,100})", (typed or "").lower())
    return found[1] if found else None


def clean_file_name(typed: str | None) -> str | None:
    """Without its folders, and short enough to save. The extension is kept."""
    name = re.split(r"[/\\]", (typed or "").encode(errors="replace").decode())[-1]
    stem, dot, extension = name.rpartition(".")
    ending = dot + extension if stem and len(extension) <= 16 else ""
    fitting = cut(name.removesuffix(ending), _MAX_NAME_BYTES - len(ending.encode())) + ending
    return label(fitting, _MAX_NAME_BYTES, "file")
