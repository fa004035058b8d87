"""What phones, browsers and desktop programs write is recognised, and nothing else is taken for it."""

import io
import struct

import av
import pytest

from harness.media_files import encoded, is_upright, scene, sound, video
from tests.media.helpers import opened


def apple_caf(format, code, packet_samples):
    """FFmpeg reads AAC and Opus in CAF, but does not write them."""
    with av.open(io.BytesIO(sound(1, format))) as source:
        packets = [bytes(packet) for packet in source.demux() if packet.size]
    sizes = b"".join(bytes([0x80 | len(packet) >> 7, len(packet) & 0x7F]) for packet in packets)
    # An MPEG-4 descriptor, with the settings for AAC at 48 kHz in mono.
    cookie = bytes.fromhex("0380808022 000000 0480808014 4015" + "00" * 11 + "0580808002 1188 0680808001 02")
    chunks = {
        b"desc": struct.pack(">d4s5I", 48000, code, 0, 0, packet_samples, 1, 0),
        **({b"kuki": cookie} if code == b"aac " else {}),
        b"pakt": struct.pack(">qqii", len(packets), len(packets) * packet_samples, 0, 0) + sizes,
        b"data": bytes(4) + b"".join(packets),
    }
    return b"caff\0\1\0\0" + b"".join(kind + len(body).to_bytes(8) + body for kind, body in chunks.items())


MUXED = "caf alac.caf ima4.caf aiff aifc adpcm.wav w64 au wma 3gp wv mp2 ac3 ts"
RECORDINGS = {
    **{format: lambda format=format: sound(1, format) for format in MUXED.split()},
    "aac.caf": lambda: apple_caf("m4a", b"aac ", 1024),
    "opus.caf": lambda: apple_caf("ogg", b"opus", 960),
    "webm": lambda: sound(live=True) + b"\xa3",
}


@pytest.mark.parametrize("format", RECORDINGS)
async def test_a_recording_becomes_one_that_browsers_play(ann, format):
    voice = (await ann.upload(RECORDINGS[format]()))["attachment"]
    assert (voice["type"], voice["mime_type"]) == ("audio", "audio/mp4")
    assert voice["duration_ms"] == pytest.approx(1000, abs=80)
    assert voice["waveform"][10] < voice["waveform"][50] < voice["waveform"][85]


@pytest.mark.parametrize("label", [None, "audio/amr", "audio/amr-wb"])
async def test_wideband_amr_is_a_recording(ann, label):
    content = b"#!AMR-WB\n" + (b"\4" + bytes(17)) * 50
    voice = (await ann.upload(content, name="note.amr", label=label))["attachment"]
    assert (voice["type"], voice["duration_ms"]) == ("audio", 1000)


@pytest.mark.parametrize(
    ("format", "codecs"),
    [
        ("3gp", ("h263", "aac")),
        ("avi", ("mpeg4", "libmp3lame")),
        ("asf", ("wmv2", "wmav2")),
        ("flv", ("libx264", "aac")),
        ("mpegts", ("libx264", "ac3")),
        ("mpeg", ("mpeg1video", "mp2")),
        ("mxf", ("mpeg2video", "pcm_s16le")),
    ],
)
async def test_a_video_becomes_one_that_browsers_play(ann, format, codecs):
    film = (await ann.upload(video(1, 176, 144, format=format, codecs=codecs, rate=25)))["attachment"]
    assert (film["type"], film["mime_type"], film["height"]) == ("video", "video/mp4", 144)
    assert film["duration_ms"] == pytest.approx(1000, abs=100)


@pytest.mark.parametrize("format", ["BMP", "TIFF", "JPEG2000", "ICO", "PPM", "TGA", "PCX", "QOI", "SGI"])
async def test_a_picture_can_be_posted(ann, bob, format):
    done = await ann.upload(encoded(scene(64, 64), format), caption="A scan")
    (posted,) = (await bob.call("post.get", post_id=done["post_id"]))["media"]
    image = opened((await bob.fetch(posted["url"]))[1])
    assert (image.format, image.size, is_upright(image)) == ("JPEG", (64, 64), True)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-16-le", "utf-16-be", "cp1252"])
async def test_text_is_never_taken_for_media(ann, encoding):
    starts = (
        "BMW ",
        "P1 2 2 ",
        "FORM",
        "caffè ",
        ".snd ",
        "OggS ",
        "fLaC ",
        "FLV ",
        "MAC ",
        "II* ",
        "#EXTM3U\n",
        "<svg>",
    )
    for text in *(start + "and so on, café\n" * 60 for start in starts), ("G" + "o" * 186 + "\n") * 9:
        upload = await ann.upload(text.encode(encoding), name="notes.ts", label="video/mp2t")
        assert upload["attachment"]["type"] == "file", text[:10]
