"""The formats that go to a decoder, by the decoder's own names for them, and how a file of each begins.

A decoder left to guess would find a song inside an archive, or follow a playlist. So a file must begin as its format
does, in enough detail that nothing else would.
"""

import re
from collections.abc import Mapping

HEAD_BYTES = 8192  # enough to recognise any of them

LONGEST_MPEG_AUDIO_FRAME = 1730
# The headers of five in a row, since one proves little.
MPEG_AUDIO_FRAMES = rb"(\xff[\xe2\xe3\xf2-\xf5\xfa-\xfd])(?>.{22,%d}?\1[\x10-\xeb]){4}" % LONGEST_MPEG_AUDIO_FRAME

Formats = Mapping[str, re.Pattern[bytes]]


def _compiled(**patterns: bytes) -> Formats:
    return {name: re.compile(pattern, re.DOTALL) for name, pattern in patterns.items()}


PICTURES = _compiled(
    JPEG=rb"\xff\xd8\xff",
    PNG=rb"\x89PNG",
    GIF=rb"GIF8[79]a",
    WEBP=rb"RIFF....WEBP",
    AVIF=rb"....ftyp(avi[fs]|m[is]f1)",
    HEIF=rb"....ftyp(he[iv][cxms]|m[is]f1)",
    BMP=rb"BM.{12}[\x0c\x10\x28\x34\x38\x40\x6c\x7c]\0\0\0",
    TIFF=rb"(II[*+]\0|MM\0[*+])(?!....CR\x02)",
    JPEG2000=rb"\0\0\0\x0cjP  \r\n\x87\n|\xff\x4f\xff\x51",
    ICO=rb"\0\0\x01\0[\x01-\x40]\0...[\0\xff][\0\x01]\0.\0(?!\0{4})...\0.{2}\0\0",
    PPM=rb"P[456](\s+(#[^\n]*\n\s*)*\d+){2}\s",
    TGA=rb"\0(\0[\x02\x03\x0a\x0b]\0{5}|\x01[\x01\x09]\0\0..[\x10\x18\x20])\0{4}((?!\0\0)..){2}[\x08\x10\x18\x20]",
    PCX=rb"\x0a[\0\x02\x03\x05]\x01[\x01\x02\x04\x08]\0{4}.{56}\0[\x01\x03\x04]",
    QOI=rb"qoif.{8}[\x03\x04][\0\x01]",
    SGI=rb"\x01\xda[\0\x01][\x01\x02]\0[\x01-\x03]",
    SUN=rb"\x59\xa6\x6a\x95",
)

# No decoder here reads these, or it would flatten what their sender means to be edited.
UNREAD_PICTURES = _compiled(
    camera_raw=rb"II\*\0....CR\x02|....ftypcrx |IIR[OS]|MMOR|IIU\0|FUJIFILM|FOVb|\0MRM|II....HEAPCCDR",
    jpeg_xl=rb"\0\0\0\x0cJXL |\xff\x0a",
    jpeg_xr=rb"II\xbc",
    layered=rb"8BPS|gimp xcf",
    others=rb"v/1\x01|BPG\xfb|FLIF|\x8aMNG|\x8bJNG",
)

PLAYABLES = _compiled(
    mov=rb"....ftyp(?!crx )|\0...(moov|mdat|wide|free|skip|pnot)",  # QuickTime is older than `ftyp`
    matroska=rb"\x1a\x45\xdf\xa3",
    avi=rb"RIFF....AVI ",
    asf=rb"\x30\x26\xb2\x75\x8e\x66\xcf\x11",
    flv=rb"FLV\x01.\0\0\0",
    mpeg=rb"\0\0\x01\xba",
    mpegts=rb"(G..[\x10-\x3f].{184}){3}|(....G..[\x10-\x3f].{184}){3}",  # a camcorder stamps each packet
    mxf=rb"\x06\x0e\x2b\x34\x02\x05\x01\x01\x0d\x01\x02",
    dv=rb"\x1f\x07\0[\x3f\xbf]",
    ogg=rb"OggS\0",
    wav=rb"(RIF[FX]|RF64|BW64)....WAVE",
    w64=rb"riff\x2e\x91\xcf\x11",
    aiff=rb"FORM....AIF[FC]",
    caf=rb"caff\0\x01",
    au=rb"\.snd\0",
    amr=rb"#!AMR(-WB)?(_MC1\.0)?\n",
    qcp=rb"RIFF....QLCM",
    flac=rb"fLaC[\0\x80]",
    wv=rb"wvpk....[\x02-\x10]\x04",
    ape=rb"MAC .[\x0e\x0f]",
    aac=rb"\xff[\xf0\xf1\xf8\xf9]",
    mp3=rb"ID3[\x02-\x04]|\xff[\xe2\xe3\xf2\xf3\xfa\xfb]|\0*" + MPEG_AUDIO_FRAMES,
    ac3=rb"\x0b\x77...[\x20-\x47].{58,3840}?\x0b\x77",
    eac3=rb"\x0b\x77...[\x80-\x87].{58,4090}?\x0b\x77",
    dts=rb"\x7f\xfe\x80\x01[\xfc-\xff]",
)


def matching(formats: Formats, head: bytes) -> list[str]:
    return [name for name, start in formats.items() if start.match(head)]
