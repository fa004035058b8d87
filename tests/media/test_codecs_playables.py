import io
import re
import struct
import tempfile
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import pytest
from PIL import Image, ImageFilter

from domain.media.codecs import encodings, refusals
from domain.media.codecs.dispatch import run_order
from domain.media.codecs.orders import MakePlayable, MakeRung, Refused
from harness.media_files import CAMERA, MARK, is_upright, picture, scene, sound, video

LIMITS = {"max_pixels": 10**7, "max_video_seconds": 60, "max_audio_seconds": 60, "ladder_kbits": [500, 1000]}


@pytest.fixture
def place(tmp_path):
    def place(content):
        source = Path(tempfile.mkdtemp(dir=tmp_path)) / "source"
        source.write_bytes(content)
        return {"source": str(source), "folder": str(source.parent)}

    return place


@pytest.fixture
def make(place):
    return lambda content, **limits: run_order(MakePlayable(**place(content), **LIMITS | limits))


@pytest.fixture
def make_rung(place):
    return lambda content, kbits=500: run_order(MakeRung(**place(content), max_pixels=10**7, kbits=kbits))


def paths(made):
    return {output.name: Path(output.path) for output in made.outputs}


def frames(path, kind="video"):
    with av.open(path) as container:
        return list(container.decode(**{kind: 0}))


def still(path):
    return Image.open(io.BytesIO(path.read_bytes()))


def film(timed_frames, format="matroska", codec="libx264", pix_fmt="yuv420p", options=None, **colour):
    """From pairs of a time in milliseconds and a frame."""
    file = io.BytesIO()
    with av.open(file, "w", format) as container:
        stream = container.add_stream(codec, 30, options or {"preset": "ultrafast"}, time_base=Fraction(1, 1000))
        stream.width, stream.height, stream.pix_fmt = timed_frames[0][1].width, timed_frames[0][1].height, pix_fmt
        for name, value in colour.items():
            setattr(stream.codec_context, name, value)
        for time, shown in timed_frames:
            frame = av.VideoFrame.from_image(shown) if isinstance(shown, Image.Image) else shown
            frame.pts, frame.time_base = time, Fraction(1, 1000)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return file.getvalue()


def remuxed(sources, format="matroska", shift=lambda packet: 0):
    """The sources' streams in one file, each packet moved by `shift` seconds."""
    file, inputs = io.BytesIO(), [av.open(io.BytesIO(source)) for source in sources]
    with av.open(file, "w", format) as output:
        copies = {stream: output.add_stream_from_template(stream) for each in inputs for stream in each.streams}
        for each in inputs:
            with each:
                for packet in (packet for packet in each.demux() if packet.size):
                    ticks = round(shift(packet) / packet.time_base)
                    packet.pts, packet.dts = packet.pts + ticks, packet.dts + ticks
                    packet.stream = copies[packet.stream]
                    output.mux(packet)
    return file.getvalue()


def test_a_video_becomes_a_faststart_mp4_with_sound_a_poster_and_no_location(make):
    source = video(1, 320, 180, location=True)
    assert b"loci" in source
    made = make(source)

    assert (made.type, made.width, made.height, made.duration_ms, made.rungs) == ("video", 320, 180, 1000, [500])
    assert list(paths(made)) == [
        "full",
        "preview",
        "thumbnail",
        "h264.m3u8",
        "h264.mp4",
        "h264-keyframes.m3u8",
        "h264-keyframes.mp4",
    ]
    assert [still(paths(made)[name]).size for name in ("preview", "thumbnail")] == [(320, 180), (250, 141)]
    assert made.thumbhash
    full = paths(made)["full"].read_bytes()
    assert full.index(b"moov") < full.index(b"mdat")
    for name in "full", "h264.mp4":
        assert not re.search(b"loci|\xa9xyz|" + CAMERA.encode(), paths(made)[name].read_bytes())
        assert max(frame.to_ndarray().max() for frame in frames(paths(made)[name], "audio")) > 0.6
        assert len(frames(paths(made)[name])) == 30


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("rotation", [0, 90, 180, -90])
def test_a_video_and_its_poster_are_upright(make, rotation, mirrored):
    made = make(video(0.2, rotation=rotation, mirrored=mirrored, audio=False))
    first, poster = frames(paths(made)["full"])[0], still(paths(made)["preview"])

    assert (made.width, made.height) == poster.size == ((120, 160) if rotation % 180 else (160, 120))
    assert (first.rotation, is_upright(first.to_image()), is_upright(poster)) == (0, True, True)


@pytest.mark.parametrize(
    ("stored", "settings", "expected"),
    [
        ((161, 121), {}, (160, 120)),
        ((1920, 1080), {}, (1280, 720)),
        ((1440, 1080), {"pixel_aspect": "4/3", "rotation": 90}, (720, 1280)),
        ((4000, 100), {}, (1920, 48)),
        ((2, 2), {}, (2, 2)),
    ],
)
def test_sizes(make, stored, settings, expected):
    made = make(video(0.07, *stored, audio=False, **settings))
    first = frames(paths(made)["full"])[0]
    assert (made.width, made.height) == (first.width, first.height) == expected


def test_renditions_are_cut_at_the_same_moments_and_state_the_truth(make, make_rung):
    source, starts = video(5, rate=15), []
    for made, codec in (make(source), r"avc1\.6400[0-9a-f]{2}"), (make_rung(source), r"av01\.0\.\d\dM\.08"):
        rendition = made.rendition
        playlist, data = paths(made)[f"{rendition.name}.m3u8"].read_text(), paths(made)[f"{rendition.name}.mp4"]
        header = int(re.search(rf'#EXT-X-MAP:URI="{data.name}",BYTERANGE="(\d+)@0"', playlist)[1])
        found = re.findall(rf"#EXTINF:([\d.]+),\n#EXT-X-BYTERANGE:(\d+)@(\d+)\n{data.name}\n", playlist)
        segments, content = [(float(a), int(b), int(c)) for a, b, c in found], data.read_bytes()
        alone = [frames(io.BytesIO(content[:header] + content[at : at + size])) for _, size, at in segments]

        assert [seconds for seconds, _, _ in segments] == [2, 2, 1]
        assert [len(each) for each in alone] == [30, 30, 15]
        assert re.fullmatch(codec + r",mp4a\.40\.2", rendition.codecs)
        assert rendition.average_bits_per_second == pytest.approx(8 * (len(content) - header) / 5, rel=0.01)
        assert rendition.peak_bits_per_second == round(max(8 * size / seconds for seconds, size, _ in segments))
        assert playlist.endswith("#EXT-X-ENDLIST\n")
        starts.append([each[0].time for each in alone])
    assert starts[0] == pytest.approx(starts[1], abs=0.001)


@pytest.mark.parametrize(("stored", "expected"), [((854, 480), (640, 360)), ((64, 48), (64, 48)), ((2, 2), (16, 16))])
def test_a_rung_is_sized_for_its_rate(make_rung, stored, expected):
    made = make_rung(video(0.2, *stored, audio=False))
    assert list(paths(made)) == ["av1-500.m3u8", "av1-500.mp4"]
    assert frames(paths(made)["av1-500.mp4"])[0].to_image().size == expected
    assert "mp4a" not in made.rendition.codecs
    assert "#EXT-X-TARGETDURATION:1\n" in paths(made)["av1-500.m3u8"].read_text()


@pytest.mark.parametrize(
    ("kbits", "short_side", "expected"),
    [(9000, 2160, [500, 1000, 2000, 4000]), (9000, 720, [500, 1000, 2000]), (1500, 1080, [500, 1000]), (90, 90, [500])],
)
def test_rungs_stay_within_the_source(kbits, short_side, expected):
    assert encodings.worthwhile_rungs([4000, 500, 2000, 1000], kbits, short_side) == expected
    assert encodings.worthwhile_rungs([], kbits, short_side) == []


@pytest.mark.parametrize("format", ["webm", "mp4"])
def test_a_browsers_recording_plays_and_is_held_to_the_limit(make, format):
    source = video(2, format=format, live=True)
    assert make(source).duration_ms == pytest.approx(2000, abs=70)
    assert make(source, max_video_seconds=1) == Refused("The video is too long: the limit is 1 second.")


def test_the_frame_rate_is_capped(make):
    made = make(video(0.5, rate=120, audio=False))
    assert (len(frames(paths(made)["full"])), made.duration_ms) == (30, 500)


def test_a_pause_in_a_variable_rate_keeps_its_length(make):
    black, white = (Image.new("RGB", (64, 48), colour) for colour in ("black", "white"))
    made = make(film([*((time, black) for time in range(0, 400, 40)), (3000, white), (3040, white)]))
    lit = [frame.time for frame in frames(paths(made)["full"]) if frame.to_image().getpixel((9, 9))[0] > 128]
    assert lit == pytest.approx([3, 3.04])


def test_an_interlaced_video_loses_its_combing_and_no_frame(make):
    def fields(at):
        pixels = np.zeros((96, 256, 3), np.uint8)
        pixels[0::2, at : at + 40] = pixels[1::2, at + 8 : at + 48] = 255  # a bar, which moves between the two
        return Image.fromarray(pixels)

    options = {"preset": "ultrafast", "crf": "10", "flags": "+ildct+ilme"}
    made = make(film([(40 * index, fields(16 * index)) for index in range(10)], options=options))
    shown = [np.asarray(frame.to_image().convert("L"), float) for frame in frames(paths(made)["full"])]
    assert len(shown) == 10 and max(np.abs(np.diff(each[8:-8], axis=0)).mean() for each in shown[1:-1]) < 3


@pytest.mark.parametrize("rate", [25, 50])
def test_the_lowest_h264_fits_a_cellular_link_whatever_it_shows(place, rate):
    noise = np.random.default_rng(0).integers(0, 255, (3 * rate, 120, 160, 3), np.uint8)
    source = film([(1000 // rate * index, Image.fromarray(pixels)) for index, pixels in enumerate(noise)])
    made = run_order(MakeRung(**place(remuxed([source, sound(3, "flac")])), max_pixels=10**7, kbits=100, codec="h264"))
    assert 100_000 < made.rendition.peak_bits_per_second <= 192_000


def test_a_change_of_size_midway_is_letterboxed(make):
    parts = [video(0.5, *size, format="mpegts", audio=False) for size in ((160, 120), (120, 160))]
    later = remuxed(parts[1:], "mpegts", lambda packet: 0.5)
    last = frames(paths(make(parts[0] + later))["full"])[-1].to_image()
    assert last.size == (160, 120)
    assert last.getpixel((10, 60)) == pytest.approx((0, 0, 0), abs=8)
    assert last.getpixel((42, 10)) == pytest.approx(MARK, abs=30)


def test_sound_that_starts_late_and_outlasts_the_picture_stays_in_step(make):
    made = make(remuxed([video(1, audio=False), sound(1, "flac")], shift=lambda packet: packet.stream.type == "audio"))
    heard = [frame.time for frame in frames(paths(made)["full"], "audio") if frame.to_ndarray().max() > 0.4]
    assert heard[0] == pytest.approx(1.5, abs=0.05)
    assert made.duration_ms == 2000


@pytest.mark.parametrize(("transfer", "grey", "white"), [(18, 0.38, 0.75), (16, 0.38, 0.58)], ids=["hlg", "pq"])
def test_hdr_is_mapped_to_bt709(make, transfer, grey, white):
    """BT.2408 gives the signals of an 18% grey card and of diffuse white."""
    planes = np.full((72, 128), 512, np.uint16)
    planes[:48] = np.repeat([64 + 876 * signal for signal in (0, grey, white, 1)], 32)
    frame = av.VideoFrame.from_ndarray(planes, "yuv420p10le")
    made = make(film([(0, frame)], pix_fmt="yuv420p10le", color_trc=transfer, color_primaries=9, colorspace=9))
    first = frames(paths(made)["full"])[0]

    assert (first.format.name, first.color_trc, first.color_primaries, first.colorspace) == ("yuv420p", 1, 1, 1)
    for image in first.to_image(), still(paths(made)["preview"]):
        for x, level in (16, 0), (48, 100), (80, 219), (112, 255):
            assert image.getpixel((x, 24)) == pytest.approx((level,) * 3, abs=6)


def test_the_poster_is_the_sharp_well_exposed_keyframe(make):
    sharp = scene(160, 120)
    dark, washed_out = sharp.point(lambda value: value // 6), sharp.point(lambda value: value + 150)
    shots = [Image.new("RGB", sharp.size), dark, sharp.filter(ImageFilter.GaussianBlur(3)), sharp, washed_out]
    timed = [(100 * index, shots[index // 4]) for index in range(20)]
    poster = still(paths(make(film(timed, options={"g": "2", "crf": "10"})))["preview"])
    assert np.argmin([np.abs(np.asarray(poster, int) - np.asarray(shot)).mean() for shot in shots]) == 3


@pytest.mark.parametrize(
    ("format", "live"),
    [
        *((format, False) for format in ("webm", "ogg", "mp3", "m4a", "aac", "wav", "flac")),
        ("webm", True),
        ("wav", True),
    ],
)
def test_a_recording_becomes_m4a_with_a_waveform(make, format, live):
    made = make(sound(2, format, live=live))
    full = paths(made)["full"].read_bytes()

    assert (made.type, [(output.name, output.mime_type) for output in made.outputs]) == (
        "audio",
        [("full", "audio/mp4")],
    )
    assert made.duration_ms == pytest.approx(2000, abs=50)
    assert made.waveform[:97] == pytest.approx(range(1, 98), abs=5)
    assert (len(made.waveform), max(made.waveform)) == (100, 100)
    assert full.index(b"moov") < full.index(b"mdat")
    assert CAMERA.encode() not in full
    assert sum(frame.samples for frame in frames(io.BytesIO(full), "audio")) == pytest.approx(96000, abs=3000)


def wav(samples, rate=8000):
    data, channels = samples.astype("<f4").tobytes(), samples.shape[1]
    layout = struct.pack("<IHHIIHH", 16, 3, channels, rate, 4 * channels * rate, 4 * channels, 32)
    return (
        b"RIFF"
        + struct.pack("<I", 36 + len(data))
        + b"WAVEfmt "
        + layout
        + b"data"
        + struct.pack("<I", len(data))
        + data
    )


@pytest.mark.parametrize(
    ("source", "duration_ms", "level"),
    [
        (wav(np.zeros((8000, 1))), 1000, 0),
        (wav(np.full((8000, 2), np.nan)), 1000, 0),
        (wav(np.full((1920, 6), 0.3), 96000), 20, 100),
        (b"#!AMR\n" + (b"\x3c" + bytes(31)) * 50, 1000, None),
    ],
    ids=["silence", "not numbers", "brief surround", "amr"],
)
def test_unusual_recordings(make, source, duration_ms, level):
    made = make(source)
    assert (made.duration_ms, len(made.waveform)) == (duration_ms, 100)
    assert level is None or made.waveform[50] == pytest.approx(level, abs=3)


def test_cover_art_does_not_make_a_video(make):
    frame = b"\0image/jpeg\0\3\0" + picture()
    tag = b"APIC" + struct.pack(">IH", len(frame), 0) + frame
    source = b"ID3\3\0\0" + bytes(len(tag) >> shift & 0x7F for shift in (21, 14, 7, 0)) + tag + sound(1, "mp3")
    with av.open(io.BytesIO(source)) as container:
        assert container.streams.video
    assert make(source).type == "audio"


@pytest.mark.parametrize(
    "source",
    [
        video,
        lambda: video(live=True),
        lambda: video(format="webm"),
        lambda: video(format="webm", live=True),
        *(lambda format=format: sound(2, format) for format in ("ogg", "mp3", "m4a", "wav", "flac")),
    ],
    ids=["mp4", "live mp4", "webm", "live webm", "ogg", "mp3", "m4a", "wav", "flac"],
)
def test_a_cut_off_file_is_refused(make, source):
    whole = source()
    assert [make(whole[: int(len(whole) * share)]) for share in (0.3, 0.9)] == [Refused(refusals.CUT_OFF)] * 2


@pytest.mark.parametrize("format", ["caf", "alac.caf", "aiff", "w64", "au", "wma", "wv"])
def test_a_cut_off_recording_of_any_format_that_states_its_length_is_refused(make, format):
    whole = sound(3, format)
    assert [make(whole[: int(len(whole) * share)]) for share in (0.3, 0.9)] == [Refused(refusals.CUT_OFF)] * 2


PADDING, ID3V1, NOISE = bytes(4096), b"TAG" + b"A title".ljust(125, b"\0"), np.random.default_rng(0).bytes(60000)


@pytest.mark.parametrize(
    "format", ["webm", "ogg", "mp3", "mp2", "m4a", "aac", "wav", "flac", "caf", "aiff", "au", "wma", "wv", "ts", "amr"]
)
def test_a_whole_recording_plays_whatever_follows_it(make, format):
    whole = b"#!AMR\n" + (b"\x3c" + bytes(31)) * 50 if format == "amr" else sound(1, format, live=format == "webm")
    for tail in b"\n", whole[:5], PADDING, ID3V1, NOISE:
        assert make(whole + tail).duration_ms == pytest.approx(1000, abs=80), tail[:8]


def with_clusters_of_no_length(webm):
    """As browsers write them. FFmpeg holds each back until it knows."""

    def unknown(found):
        width = 9 - found[1][0].bit_length()
        return found[0][:4] + b"\x01" + b"\xff" * 7 + found[1][width:]

    return re.sub(rb"\x1f\x43\xb6\x75(.{8})", unknown, webm, flags=re.DOTALL)


@pytest.mark.parametrize("record", [sound, video])
def test_a_browsers_webm_may_end_with_the_start_of_a_block_but_not_within_its_content(make, record):
    whole = with_clusters_of_no_length(record(format="webm", live=True))
    block, cluster = b"\xa3\x41\x20\x81\x03\xe8\x80", b"\x1f\x43\xb6\x75\x01" + b"\xff" * 7 + b"\xe7\x82\x03\xe8"
    expected = make(whole).duration_ms
    for tail in (
        *(block[:end] for end in (1, 2, 3, 7)),
        *(cluster[:end] for end in (1, 4, 6, 12, 15)),
        cluster + b"\xa3",
    ):
        assert make(whole + tail).duration_ms == expected, tail
    assert make(whole + block + bytes(100)) == make(whole[:-5]) == Refused(refusals.CUT_OFF)


def test_a_browsers_mp4_may_end_with_the_start_of_a_fragment_but_not_without_its_content(make):
    source = video(2, live=True, audio=False)
    fragment, content = source.rindex(b"moof") - 4, source.rindex(b"mdat") - 4
    assert {make(source[: fragment + extra]).duration_ms for extra in (0, 3, 8, 40)} == {1000}
    assert make(source[:content]) == make(source[: content + 20]) == Refused(refusals.CUT_OFF)


def test_a_damaged_video_is_refused(make):
    source = video()
    start, end = source.index(b"mdat") + 4, source.index(b"moov") - 4
    assert make(source[:start] + b"\xff" * (end - start) + source[end:]) == Refused(refusals.DAMAGED)


def test_what_is_not_playable_is_refused(make):
    assert make(b"") == Refused(refusals.EMPTY)
    assert make(b"Dear diary" * 50) == make(picture()) == Refused(refusals.NOT_PLAYABLE)
    assert "not supported" in make(film([(0, scene())], "avi", "cljr", "yuv411p", {"g": "1"})).reason


@pytest.mark.parametrize(
    "playlist",
    ["ffconcat version 1.0\nfile other.mp4\n", "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{}\n#EXT-X-ENDLIST\n"],
    ids=["concat", "hls"],
)
def test_a_playlist_cannot_bring_in_another_file(tmp_path, playlist):
    other, source = tmp_path / "other.mp4", tmp_path / "source.m3u8"
    other.write_bytes(video())
    source.write_text(playlist.format(other))
    assert frames(source)  # left to itself, FFmpeg follows it
    assert run_order(MakePlayable(source=str(source), folder=str(tmp_path), **LIMITS)) == Refused(refusals.NOT_PLAYABLE)


def test_limits(make):
    assert make(video(2), max_video_seconds=2, max_audio_seconds=1, max_pixels=160 * 120).duration_ms == 2000
    assert make(video(2), max_video_seconds=1) == Refused("The video is too long: the limit is 1 second.")
    assert make(sound(3), max_audio_seconds=2) == Refused("The recording is too long: the limit is 2 seconds.")
    assert "too large" in make(video(), max_pixels=160 * 120 - 1).reason
    assert "too large" in make(video(0.1, 1280, 720), max_pixels=1000).reason


def test_limits_hold_when_the_header_lies(make):
    source = video(3, format="webm")
    duration = source.index(b"\x44\x89\x88") + 3
    lying = source[:duration] + struct.pack(">d", 500) + source[duration + 8 :]
    assert "too long" in make(lying, max_video_seconds=1).reason

    small, large = (video(1, *size, format="mpegts", audio=False) for size in ((64, 48), (160, 120)))
    assert "too large" in make(small + remuxed([large], "mpegts", lambda packet: 1), max_pixels=10000).reason
