"""Recognises a file from its first bytes. Pure: nothing is decoded here."""

import mimetypes
import re

import filetype

from domain.core.errors import ApiError
from domain.core.text.lengths import cut, label
from domain.media.codecs.formats import PICTURES, PLAYABLES, UNREAD_PICTURES, matching
from storage.media.records import Family

UNKNOWN_TYPE = "application/octet-stream"
_MAX_NAME_BYTES = 255

# Labels that promise media. Others may not: a browser labels TypeScript `video/mp2t`.
_PROMISES = {
    f"{kind}/{name}"
    for kind, names in {
        "image": "jpeg jpg pjpeg png apng gif webp avif heic heif bmp x-ms-bmp tiff",
        "video": "mp4 x-m4v quicktime 3gpp webm x-matroska x-msvideo",
        "audio": "mp4 x-m4a aac mpeg ogg opus webm flac x-flac wav x-wav amr amr-wb aiff x-aiff x-caf",
    }.items()
    for name in names.split()
}
_WRAPPED_PICTURE = re.compile(rb"Exif\0\0|\xff\xd8\xff[\xe0\xe1]|\x89PNG\r\n")
_DRAWING = re.compile(rb"<svg\b|^%!PS.*EPSF")
_NOT_IN_TEXT = re.compile("[\0-\x08\x0e-\x1a\x1c-\x1f\ufffd]")


def _is_text(head: bytes) -> bool:
    return not _NOT_IN_TEXT.search(head.decode(errors="replace")[:-1])  # the last character may be cut in two


def mime_type_of(head: bytes) -> str:
    found = str(filetype.guess_mime(head) or UNKNOWN_TYPE)
    return UNKNOWN_TYPE if found.startswith(("image/", "video/", "audio/")) and _is_text(head) else found


def _family(head: bytes) -> Family:
    if _is_text(head):
        return "other"
    return "picture" if matching(PICTURES, head) else "playable" if matching(PLAYABLES, head) else "other"


def _claimed_type(file_name: str | None, named_type: str | None) -> str:
    if (claimed := clean_type(named_type)) and claimed != UNKNOWN_TYPE:
        return claimed
    extension = (file_name or "").rpartition(".")[2].lower()
    return mimetypes.types_map.get(f".{extension}") or {"webp": "image/webp"}.get(extension, "")


def family_of(head: bytes, file_name: str | None, named_type: str | None) -> Family:
    """A wrong label does not matter, unless it promises media that the content is not."""
    family, claimed = _family(head), _claimed_type(file_name, named_type)
    if family == "other" and claimed in _PROMISES:
        message = f"Invalid file format: it is labelled {claimed}, but holds no picture, video or sound."
        raise ApiError("invalid", f"{message} Send `as_file` to store it as it is.", "file")
    return family


def may_be_picture(head: bytes, file_name: str | None, named_type: str | None) -> bool:
    """In any format, known or not. A document or an archive that holds pictures is not one."""
    if _is_text(head):
        return bool(_DRAWING.search(head))
    if matching(PICTURES, head) or matching(UNREAD_PICTURES, head):
        return True
    if (found := mime_type_of(head)) != UNKNOWN_TYPE:
        return found.startswith("image/")
    return bool(_WRAPPED_PICTURE.search(head)) or _claimed_type(file_name, named_type).startswith("image/")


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
