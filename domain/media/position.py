"""Looks for a position in a picture that nothing here decodes, by the bytes that state one in any format."""

import re
from pathlib import Path

_CHUNK_BYTES = 2**18  # other threads wait while one is searched
_OVERLAP_BYTES = 32
_MARKS = [
    re.compile(mark)
    for mark in (
        # Exif's entry for the latitude, which is three fractions, in each byte order and in BigTIFF.
        rb"\x02\0[\x05\x0a]\0\x03\0\0\0",
        rb"\x02\0[\x05\x0a]\0\0\0(\0{4})?\x03",
        rb"GPSLatitude",  # XMP
        rb"latitude\0float",  # OpenEXR
        rb"brob(Exif|xml )",  # JPEG XL's compressed metadata, which may hold one
    )
]


def may_hold_position(path: Path) -> bool:
    with path.open("rb") as file:
        window = b""
        while chunk := file.read(_CHUNK_BYTES):
            window = window[-_OVERLAP_BYTES:] + chunk
            if any(mark.search(window) for mark in _MARKS):
                return True
    return False
