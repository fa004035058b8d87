"""Finds a cut-off file from the lengths its own structure states. Most decoders would just stop early."""

import os
from pathlib import Path
from typing import BinaryIO

from domain.media.codecs.refusals import CUT_OFF, EMPTY, RefusalError

_MOST_PARTS = 2_000_000  # a file of more parts than this is left to its decoder
_ESSENTIAL_BOXES = {b"ftyp", b"meta", b"moov", b"moof", b"mdat"}
_MATROSKA_SEGMENT, _MATROSKA_CLUSTER = 0x18538067, 0x1F43B675


class _Bytes:
    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self.size = os.fstat(file.fileno()).st_size

    def at(self, offset: int, count: int) -> bytes:
        """Raises EOFError if the file does not have them all."""
        if offset + count > self.size:
            raise EOFError
        self._file.seek(offset)
        return self._file.read(count)

    def number(self, offset: int, count: int) -> int:
        return int.from_bytes(self.at(offset, count))

    def up_to(self, offset: int, count: int) -> bytes:
        return self.at(offset, min(count, max(0, self.size - offset)))


def require_complete(path: Path) -> None:
    with path.open("rb") as file:
        data = _Bytes(file)
        if not data.size:
            raise RefusalError(EMPTY)
        try:
            cut_off = _stated_end(data) > data.size
        except EOFError:
            cut_off = True
    if cut_off:
        raise RefusalError(CUT_OFF)


def _stated_end(data: _Bytes) -> int:
    """Zero when the file does not say."""
    head = data.up_to(0, 12)
    if head[4:8] in (b"ftyp", b"moov", b"mdat", b"wide"):
        return _end_of_boxes(data)
    if head.startswith(b"RIFF"):
        length = int.from_bytes(data.at(4, 4), "little")
        # A streaming writer leaves a huge placeholder. Some writers count these eight bytes in, so they are not added.
        return 0 if length >= 0x7FFF0000 else length + (8 if head[8:] == b"WEBP" else 0)
    if head.startswith((b"GIF87a", b"GIF89a")):
        return _end_of_gif(data)
    if head.startswith(b"\x1a\x45\xdf\xa3"):
        return _end_of_matroska(data)
    if head.startswith(b"OggS"):
        return _end_of_ogg(data)
    if head.startswith((b"ID3", b"\xff\xfb", b"\xff\xf3", b"\xff\xe3")):
        return _end_of_mp3(data)
    return 0


def _end_of_boxes(data: _Bytes) -> int:
    """MP4, QuickTime, HEIC and AVIF."""
    offset, indexed, last = 0, False, b""
    for _ in range(_MOST_PARTS):
        if offset + 8 > data.size:
            break
        length, last = data.number(offset, 4), data.at(offset + 4, 4)
        if length == 1:
            length = data.number(offset + 8, 8)
        indexed = indexed or last in (b"moov", b"meta")
        if length < 8 or (offset + length > data.size and last not in _ESSENTIAL_BOXES):
            return 0  # it runs to the end, or is a trailer of the kind that phones append
        offset += length
    if not indexed or last in (b"moof", b"ftyp"):
        raise EOFError
    return offset


def _end_of_gif(data: _Bytes) -> int:
    def palette_length(flags: int) -> int:
        return 6 << (flags & 7) if flags & 0x80 else 0

    offset = 13 + palette_length(data.number(10, 1))
    for _ in range(_MOST_PARTS):
        introducer = data.up_to(offset, 1)
        if introducer == b"!":
            offset += 2
        elif introducer == b",":
            offset += 11 + palette_length(data.number(offset + 9, 1))
        else:
            break
        while length := data.number(offset, 1):
            offset += 1 + length
        offset += 1
    return offset


def _end_of_matroska(data: _Bytes) -> int:
    """A browser's recording states no length for its segment or clusters, only for the blocks inside them."""
    offset = 0
    for _ in range(_MOST_PARTS):
        if offset >= data.size:
            break
        id_width = 9 - data.number(offset, 1).bit_length()
        if id_width > 4 or (length_width := 9 - data.number(offset + id_width, 1).bit_length()) > 8:
            return 0
        element, unknown = data.number(offset, id_width), (1 << 7 * length_width) - 1
        length = data.number(offset + id_width, length_width) & unknown
        offset += id_width + length_width
        if length == unknown and element in (_MATROSKA_SEGMENT, _MATROSKA_CLUSTER):
            continue
        offset += length
        if element == _MATROSKA_SEGMENT:
            break
    return offset


def _end_of_ogg(data: _Bytes) -> int:
    offset = 0
    for _ in range(_MOST_PARTS):
        if data.up_to(offset, 4) != b"OggS":
            break
        segments = data.number(offset + 26, 1)
        offset += 27 + segments + sum(data.at(offset + 27, segments))
    return offset


def _end_of_mp3(data: _Bytes) -> int:
    """Only the optional Xing header, in the first frame, states a length."""
    start = 0
    if data.at(0, 3) == b"ID3":
        start = 10 + sum((byte & 0x7F) << shift for byte, shift in zip(data.at(6, 4), (21, 14, 7, 0), strict=True))
    for header in start + 13, start + 21, start + 36:
        if data.up_to(header, 4) in (b"Xing", b"Info") and data.number(header + 4, 4) & 3 == 3:
            return data.number(header + 12, 4)  # writers differ on whether this counts the tags
    return start
