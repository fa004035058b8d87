"""Where an upload's file lies in an account's export. Pure."""

import mimetypes
import re

from domain.media.file_types import clean_file_name
from domain.media.wire import Attachment

_EXTENSIONS = {"image/webp": ".webp", "audio/mp4": ".m4a"}  # Python's own table lacks these
_MAX_STEM = 150  # Windows unpacks paths of up to 260 characters
_NOT_ON_WINDOWS = re.compile(r'[<>:"/\\|?*\0-\x1f]|[. ]$')
_DEVICE = re.compile(r"(con(in\$|out\$)?|prn|aux|nul|(com|lpt)[0-9¹²³]) *(\.|$)", re.IGNORECASE)


def export_path(file: Attachment, file_name: str | None) -> str:
    """A named file has a folder to itself, so that no two names collide."""
    extension = _EXTENSIONS.get(file.mime_type) or mimetypes.guess_extension(file.mime_type) or ".bin"
    if not file_name:
        return f"files/{file.media_id}{extension}"
    stem = re.sub(r"(?<=.)\.\w{1,16}$", "", file_name)
    ending = file_name.removeprefix(stem) if file.type == "file" else extension  # all others have been converted
    name = stem[:_MAX_STEM] + ending
    name = clean_file_name("_" + name if _DEVICE.match(name) else name) or "_"
    return f"files/{file.media_id}/{_NOT_ON_WINDOWS.sub('_', name)}"
