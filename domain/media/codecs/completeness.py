"""Tells a cut-off file from a whole one with a stray tail, by the lengths that its own structure states.

Most decoders would just stop early. Each format's function raises EOFError if content is missing. It gives the end of
the stream if what follows would mislead the decoder, and otherwise None.
"""

import os
import re
import struct
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO, Literal

from domain.media.codecs.formats import (
    HEAD_BYTES,
    LONGEST_MPEG_AUDIO_FRAME,
    MPEG_AUDIO_FRAMES,
    PICTURES,
    PLAYABLES,
    matching,
)
from domain.media.codecs.refusals import CUT_OFF, EMPTY, RefusalError

_MOST_PARTS = 2_000_000  # a file of more parts than this is left to its decoder
_TAIL_BYTES = 2**20  # that are searched for the last frame
_PLACEHOLDER = 0x7F000000  # a streaming writer leaves a length at least this huge
_ESSENTIAL_BOXES = {b"meta", b"moov", b"mdat"}
_MATROSKA_SEGMENT, _MATROSKA_CLUSTER = 0x18538067, 0x1F43B675
_MATROSKA_BLOCKS = {_MATROSKA_CLUSTER, 0xA0, 0xA3}
_MATROSKA_HEADERS = {0x1A45DFA3, 0x114D9B74, 0x1549A966, 0x1654AE6B}
# Indexes, tags, chapters, attachments, padding, checksums, and a cluster's time and place.
_MATROSKA_EXTRAS = {0x1C53BB6B, 0x1254C367, 0x1043A770, 0x1941A469, 0xEC, 0xBF, 0xE7, 0xA7, 0xAB}
_BLOCK_HEADER_BYTES = 4
_ASF_FILE_PROPERTIES = bytes.fromhex("a1dcab8c47a9cf118ee400c00c205365")
_TIFF_VALUE_BYTES = {3: 2, 4: 4, 5: 8, 8: 2, 9: 4, 10: 8, 11: 4, 12: 8}  # by type; the others take one
_TIFF_LAYOUT_TAGS = range(256, 340)
# By a frame's first byte: its mode, and the bit that says that it is undamaged. A zero is taken for padding.
_AMR_FRAME_BYTES = {
    start: {
        mode << 3 | bit: size for mode, size in [*enumerate(sizes), (14, 1), (15, 1)] for bit in (0, 4) if mode or bit
    }
    for start, sizes in {
        b"#!AMR\n": (13, 14, 16, 18, 20, 21, 27, 32, 6),
        b"#!AMR-WB\n": (18, 24, 33, 37, 41, 47, 51, 59, 61, 6),
    }.items()
}
_AMR_RUN = 4  # frames in a row, which stray bytes do not make by chance

_ByteOrder = Literal["big", "little"]


class _Bytes:
    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self.size = os.fstat(file.fileno()).st_size

    def require(self, end: int) -> None:
        if end > self.size:
            raise EOFError

    def at(self, offset: int, count: int) -> bytes:
        self.require(offset + count)
        self._file.seek(offset)
        return self._file.read(count)

    def number(self, offset: int, count: int, order: _ByteOrder = "big") -> int:
        return int.from_bytes(self.at(offset, count), order)

    def up_to(self, offset: int, count: int) -> bytes:
        return self.at(offset, min(count, self.size - offset)) if offset < self.size else b""

    def last(self, pattern: bytes) -> int | None:
        """The end of its last match, if that is near the end."""
        start = max(0, self.size - _TAIL_BYTES)
        found = re.match(rb".*" + pattern, self.up_to(start, _TAIL_BYTES), re.DOTALL)
        return start + found.end() if found else None


def end_of_stream(path: Path) -> int:
    """How many of its bytes a decoder should read. Refuses a file that is cut off."""
    with path.open("rb") as file:
        data = _Bytes(file)
        if not data.size:
            raise RefusalError(EMPTY)
        name = next(iter(matching({**PICTURES, **PLAYABLES}, data.up_to(0, HEAD_BYTES))), "")
        try:
            return (_ENDS[name](data) if name in _ENDS else None) or data.size
        except EOFError:
            raise RefusalError(CUT_OFF) from None


def _end_of_boxes(data: _Bytes) -> int | None:
    """MP4, QuickTime, HEIC and AVIF."""
    offset, indexed, last, kind = 0, False, b"", b""
    for _ in range(_MOST_PARTS):
        if len(header := data.up_to(offset, 16)) < 8:
            break
        length, kind = int.from_bytes(header[:4]), header[4:8]
        if length == 1:
            length = int.from_bytes(header[8:].ljust(8, b"\xff"))
        if length < 8:
            return None  # it runs to the end
        if offset + length > data.size and kind not in _ESSENTIAL_BOXES:
            break  # a trailer of the kind that phones append, or the first bytes of a fragment
        indexed, last = indexed or kind in (b"moov", b"meta"), kind
        data.require(offset := offset + length)
    else:
        return None
    if not indexed or last == b"moof":
        raise EOFError
    return offset if kind == b"moof" else None


def _end_of_chunks(data: _Bytes) -> None:
    """RIFF and its relatives, which state the length of the whole."""
    kind = data.at(0, 4)
    if kind in (b"RF64", b"BW64", b"riff"):
        length = data.number(16 if kind == b"riff" else 20, 8, "little")
        data.require(length if length < 2**62 else 0)
    elif (length := data.number(4, 4, "little" if kind == b"RIFF" else "big")) < _PLACEHOLDER:
        # Some writers count these eight bytes in, so they are not added.
        data.require(length + (8 if data.at(8, 4) == b"WEBP" else 0))


def _end_of_caf(data: _Bytes) -> None:
    offset = 8
    missing = {b"data"} if data.number(36, 4) else {b"data", b"pakt"}  # packets of no fixed size have a table
    for _ in range(_MOST_PARTS):
        kind, length = struct.unpack(">4sq", data.at(offset, 12))
        if length < 0:
            return  # a recorder's sound, which runs to the end
        data.require(offset := offset + 12 + length)
        if not (missing := missing - {kind}):
            return


def _end_of_au(data: _Bytes) -> int | None:
    if not 0 < (length := data.number(8, 4)) < _PLACEHOLDER:
        return None
    data.require(end := data.number(4, 4) + length)
    return end


def _end_of_asf(data: _Bytes) -> None:
    found = data.up_to(0, _TAIL_BYTES).find(_ASF_FILE_PROPERTIES)
    if found >= 0 and not data.number(found + 88, 1) & 1:  # or else it was broadcast, and has no size
        data.require(data.number(found + 40, 8, "little"))


def _end_of_flv(data: _Bytes) -> None:
    stated = data.up_to(0, HEAD_BYTES).partition(b"\0\x08filesize\0")[2][:8]
    if len(stated) == 8 and struct.unpack(">d", stated)[0] > data.size:
        raise EOFError


def _end_of_mxf(data: _Bytes) -> None:
    """Its first partition says where its last begins."""
    width = data.number(16, 1)
    data.require(data.number(17 + (width & 0x7F if width & 0x80 else 0) + 24, 8))


def _end_of_tiff(data: _Bytes) -> None:
    """Its first directory, which many writers put last. Pillow notices when pixels are missing."""
    order: _ByteOrder = "little" if data.at(0, 2) == b"II" else "big"
    is_big = data.number(2, 2, order) == 43
    word, counter = (8, 8) if is_big else (4, 2)
    directory, entry_bytes = data.number(word, word, order), 4 + 2 * word
    for index in range(min(data.number(directory, counter, order), 2**16)):
        entry = directory + counter + index * entry_bytes
        tag, kind = data.number(entry, 2, order), data.number(entry + 2, 2, order)
        count, place = data.number(entry + 4, word, order), data.number(entry + 4 + word, word, order)
        if tag in _TIFF_LAYOUT_TAGS and (length := count * _TIFF_VALUE_BYTES.get(kind, 1)) > word:
            data.require(place + length)


def _end_of_gif(data: _Bytes) -> None:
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
    data.require(offset)


def _end_of_matroska(data: _Bytes) -> None:
    """A browser's recording states no length for its segment or clusters, only for the blocks inside them.

    Its recorder hands over bytes as they come, so the last may be the start of a block, with none of its content.
    """
    offset, has_blocks = 0, False
    for _ in range(_MOST_PARTS):
        header = data.up_to(offset, 12).ljust(12, b"\x80")
        id_width = 9 - header[0].bit_length()
        if id_width > 4 or (length_width := 9 - header[id_width].bit_length()) > 8:
            return
        element, unknown = int.from_bytes(header[:id_width]), (1 << 7 * length_width) - 1
        length = int.from_bytes(header[id_width : id_width + length_width]) & unknown
        offset += id_width + length_width
        if length == unknown and element in (_MATROSKA_SEGMENT, _MATROSKA_CLUSTER):
            continue
        if element in _MATROSKA_BLOCKS:
            if not has_blocks or data.size - offset > _BLOCK_HEADER_BYTES:
                data.require(offset + length)
            has_blocks = True
        elif element == _MATROSKA_SEGMENT:
            data.require(offset + length)
            return
        elif element not in _MATROSKA_HEADERS and element not in _MATROSKA_EXTRAS:
            return
        elif not has_blocks:
            data.require(offset + length)
        offset += length


def _end_of_ogg(data: _Bytes) -> int | None:
    offset = 0
    for _ in range(_MOST_PARTS):
        header = data.up_to(offset, 27)
        if len(header) < 27 or not header.startswith(b"OggS") or (body := offset + 27 + header[26]) >= data.size:
            break
        data.require(offset := body + sum(data.at(offset + 27, header[26])))
    last_page = data.last(b"OggS")
    return offset if last_page and last_page < offset else None  # or else it goes on after a glitch


def _end_of_mpeg_audio(data: _Bytes) -> int | None:
    """MP3 or raw AAC, either of which may lie between tags. Only MP3's optional Xing header states a length."""
    start = 0
    if data.up_to(0, 3) == b"ID3":
        start = 10 + sum((byte & 0x7F) << shift for byte, shift in zip(data.at(6, 4), (21, 14, 7, 0), strict=True))
    data.require(start)
    if PLAYABLES["aac"].match(sync := data.up_to(start, 3)):
        return _end_of_last_frame(data, sync, lambda header: int.from_bytes(header[3:6]) >> 5 & 0x1FFF)
    for header in start + 13, start + 21, start + 36:
        if data.up_to(header, 4) in (b"Xing", b"Info") and data.number(header + 4, 4) & 3 == 3:
            data.require(data.number(header + 12, 4))  # writers differ on whether this counts the tags
    is_mp3 = data.up_to(start, HEAD_BYTES).lstrip(b"\0").startswith(b"\xff")  # FLAC and WAV get such tags too
    last_frame = data.last(MPEG_AUDIO_FRAMES) if is_mp3 else None
    return min(data.size, last_frame + LONGEST_MPEG_AUDIO_FRAME) if last_frame else None


def _end_of_wavpack(data: _Bytes) -> int | None:
    return _end_of_last_frame(data, b"wvpk", lambda header: 8 + int.from_bytes(header[4:], "little"))


def _end_of_last_frame(data: _Bytes, sync: bytes, length_of: Callable[[bytes], int]) -> int | None:
    """Of the last whole one, in a format whose frames all begin alike."""
    if (after_sync := data.last(re.escape(sync))) is None:
        return None
    start = after_sync - len(sync)
    end = start + length_of(data.up_to(start, 8).ljust(8, b"\xff"))
    return end if end <= data.size else start


def _end_of_transport_stream(data: _Bytes) -> int | None:
    stamp = 0 if data.at(0, 1) == data.at(188, 1) == data.at(376, 1) == b"G" else 4
    size = 188 + stamp
    whole = data.size - data.size % size
    for end in range(whole, max(2 * size, whole - _TAIL_BYTES), -size):
        if data.at(end - 3 * size, 3 * size)[stamp::size] == b"GGG":
            return end
    return None


def _end_of_amr(data: _Bytes) -> int | None:
    """It has no mark between frames, so a decoder plays whatever follows them."""
    start = data.up_to(0, 16).partition(b"\n")[0] + b"\n"
    sizes, offset, run, end = _AMR_FRAME_BYTES.get(start, {}), len(start), 0, None
    for _ in range(_MOST_PARTS):
        if offset >= data.size:
            return end
        first = data.number(offset, 1)
        offset, run = offset + sizes.get(first & 0x78 | 4, 1), run + 1 if first in sizes else 0
        if run >= _AMR_RUN and offset <= data.size:
            end = offset
    return None


_ENDS: dict[str, Callable[[_Bytes], int | None]] = {
    **dict.fromkeys(("mov", "AVIF", "HEIF"), _end_of_boxes),
    **dict.fromkeys(("wav", "w64", "aiff", "avi", "qcp", "WEBP"), _end_of_chunks),
    **dict.fromkeys(("mp3", "aac"), _end_of_mpeg_audio),
    "GIF": _end_of_gif,
    "TIFF": _end_of_tiff,
    "amr": _end_of_amr,
    "asf": _end_of_asf,
    "au": _end_of_au,
    "caf": _end_of_caf,
    "flv": _end_of_flv,
    "matroska": _end_of_matroska,
    "mpegts": _end_of_transport_stream,
    "mxf": _end_of_mxf,
    "ogg": _end_of_ogg,
    "wv": _end_of_wavpack,
}
