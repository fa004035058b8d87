import base64
import io
import struct
import tempfile
import typing
import zlib
from pathlib import Path

import numpy as np
import pytest
import thash
from PIL import Image, ImageCms, ImageDraw, ImageSequence, JpegImagePlugin, PngImagePlugin

from domain.media.codecs import quality, refusals
from domain.media.codecs.dispatch import run_order
from domain.media.codecs.orders import Filter, MakePicture, Refused
from harness.media_files import CAMERA, animation, encoded, is_upright, picture, scene, video

FORMATS = ["JPEG", "PNG", "WEBP", "AVIF", "HEIC", "GIF", "BMP", "TIFF"]


@pytest.fixture
def make(tmp_path):
    def make(content, max_pixels=10**8, **fields):
        source = Path(tempfile.mkdtemp(dir=tmp_path)) / "source"
        source.write_bytes(content)
        return run_order(MakePicture(source=str(source), folder=str(source.parent), max_pixels=max_pixels, **fields))

    return make


def files(made):
    return {output.name: Path(output.path).read_bytes() for output in made.outputs}


def images(made):
    return {name: Image.open(io.BytesIO(content)) for name, content in files(made).items()}


def sizes(made):
    return [image.size for image in images(made).values()]


def centre(made):
    full = images(made)["full"]
    return full.getpixel((full.width // 2, full.height // 2))


def flat(colour, mode="RGB"):
    return Image.new(mode, (32, 32), colour)


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "AVIF", "HEIC", "TIFF"])
def test_every_size_is_upright_and_has_no_location(make, format, orientation):
    source = picture(300, 60, format, orientation=orientation, gps=True)
    assert CAMERA.encode() in source
    made = make(source)

    assert (made.type, made.width, made.height) == ("image", 300, 60)
    assert sizes(made) == [(300, 60), (300, 60), (250, 50)]
    for image in images(made).values():
        assert (image.format, is_upright(image), dict(image.getexif())) == ("JPEG", True, {})
    assert not any(CAMERA.encode() in content for content in files(made).values())


@pytest.mark.parametrize(("format", "mode"), [("JPEG", "RGB"), ("WEBP", "RGBA")])
def test_comments_xmp_and_profiles_are_dropped(make, format, mode):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    source = encoded(flat("#1238", mode), format, comment=b"secret", xmp=b"secret", icc_profile=profile)
    full = files(make(source))["full"]
    assert b"secret" in source
    assert b"secret" not in full
    assert b"acsp" not in full


@pytest.mark.parametrize(
    ("size", "expected"),
    [
        ((2000, 1000), [(2000, 1000), (1440, 720), (250, 125)]),
        ((1, 1), [(1, 1)] * 3),
        ((5000, 1), [(5000, 1), (1440, 1), (250, 1)]),
        ((20, 20000), [(20, 20000), (14, 14400), (2, 2500)]),
        ((131000, 2), [(65500, 1), (1440, 1), (250, 1)]),
    ],
)
def test_sizes_only_go_down(make, size, expected):
    made = make(encoded(Image.new("RGB", size, "teal"), "PNG"))
    assert sizes(made) == expected
    assert (made.width, made.height) == expected[0]
    assert len({output.path for output in made.outputs}) == len(set(expected))


def test_transparency_is_kept_within_what_webp_can_hold(make):
    made = make(encoded(Image.new("RGBA", (20000, 10), (200, 0, 0, 100)), "PNG"))
    assert {output.mime_type for output in made.outputs} == {"image/webp"}
    assert made.width == 16383
    assert centre(made) == pytest.approx((200, 0, 0, 100), abs=5)


def test_a_transparent_colour_counts_and_an_unused_alpha_channel_does_not(make):
    assert centre(make(encoded(flat(7, "L"), "PNG", transparency=7)))[3] == 0
    assert centre(make(encoded(flat(700, "I;16"), "PNG", transparency=700)))[3] == 0
    assert make(encoded(flat("red", "RGBA"), "PNG")).outputs[0].mime_type == "image/jpeg"


@pytest.mark.parametrize("format", ["GIF", "WEBP", "PNG", "AVIF"])
def test_an_animation_moves_except_in_its_thumbnail(make, format):
    made = images(make(animation(1500, 20, format, frames=3)))
    for name, width in ("full", 1500), ("preview", 1440):
        frames = [frame.copy() for frame in ImageSequence.Iterator(made[name])]
        assert [(frame.width, frame.info["duration"]) for frame in frames] == [(width, 80)] * 3
        assert made[name].info["loop"] == 0
    assert (made["thumbnail"].format, made["thumbnail"].width) == ("JPEG", 250)


def test_a_gif_plays_as_a_browser_plays_it(make):
    full = images(make(encoded(flat("red"), "GIF", save_all=True, append_images=[flat("blue")], duration=0)))["full"]
    full.load()
    assert (full.info["loop"], full.info["duration"]) == (1, 100)


def test_the_second_picture_of_an_mpo_is_not_a_frame(make):
    made = make(encoded(flat("red"), "MPO", save_all=True, append_images=[flat("blue")]))
    assert centre(made) == pytest.approx((255, 0, 0), abs=3)
    assert made.outputs[0].mime_type == "image/jpeg"


def profile_with_red_and_blue_swapped():
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    return profile.replace(b"rXYZ", b"----").replace(b"bXYZ", b"rXYZ").replace(b"----", b"bXYZ")


def png_with_codes(colour, primaries, transfer):
    chunks = PngImagePlugin.PngInfo()
    chunks.add(b"cICP", bytes([primaries, transfer, 0, 1]))
    return encoded(flat(colour), "PNG", pnginfo=chunks)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (lambda: encoded(flat((0, 255, 255, 0), "CMYK"), "JPEG"), (255, 0, 0)),
        (lambda: encoded(flat(0x4000, "I;16"), "PNG"), (64, 64, 64)),
        (lambda: encoded(flat(1, "1"), "PNG"), (255, 255, 255)),
        (lambda: encoded(flat((200, 90, 30)), "PNG", icc_profile=profile_with_red_and_blue_swapped()), (30, 90, 200)),
        (lambda: encoded(flat((200, 90, 30)), "JPEG", icc_profile=b"broken"), (200, 90, 30)),
        (lambda: png_with_codes((200, 100, 50), 12, 13), (215, 93, 31)),
        (lambda: encoded(flat((200, 100, 50)), "HEIF", color_primaries=12, transfer_characteristics=13), (215, 93, 31)),
    ],
    ids=["cmyk", "16-bit grey", "1-bit", "profile", "broken profile", "p3 png", "p3 heic"],
)
def test_colours_come_out_as_srgb(make, source, expected):
    assert centre(make(source())) == pytest.approx(expected, abs=4)


@pytest.mark.parametrize("compression", ["raw", "tiff_lzw"])
@pytest.mark.parametrize(
    ("image", "expected"),
    [
        (flat((0, 255, 255, 0), "CMYK"), (255, 0, 0)),
        (flat((200, 90, 30)).convert("LAB"), (200, 90, 30)),
        (flat(0x4000, "I;16"), (64, 64, 64)),
        (Image.frombytes("I;16B", (32, 32), b"\x40\0" * 1024), (64, 64, 64)),
        (flat(0x4000, "I"), (64, 64, 64)),
        (flat(0.25, "F"), (64, 64, 64)),
        (flat(1, "1"), (255, 255, 255)),
    ],
    ids=lambda value: getattr(value, "mode", ""),
)
def test_a_tiff_of_any_depth_gives_its_first_page(make, image, expected, compression):
    source = encoded(image, "TIFF", compression=compression)
    assert centre(make(source)) == pytest.approx(expected, abs=4)


@pytest.mark.parametrize("big_tiff", [False, True])
def test_a_tiff_that_has_lost_its_directory_is_cut_off(make, big_tiff):
    source = encoded(scene(), "TIFF", compression="tiff_lzw", big_tiff=big_tiff)
    assert [make(source[:-lost]) for lost in (2, 60, 900)] == [Refused(refusals.CUT_OFF)] * 3


@pytest.mark.parametrize("format", FORMATS)
def test_a_phones_trailer_is_left_behind(make, format):
    whole = picture(format=format)
    for trailer in video(0.1, location=True), b"\0\0\x01\x0a\x0e\0\0\0Image_UTC_Data1700000000000SEFHSEFT":
        assert files(make(whole + trailer)) == files(make(whole))


def test_a_filter_reaches_every_size(make):
    for image in images(make(picture(1500, 100), filter="mono")).values():
        assert np.ptp(np.asarray(image), axis=2).max() <= 2


def test_each_filter_has_its_own_look_and_keeps_transparency(make):
    source = encoded(flat((170, 120, 70, 200), "RGBA"), "PNG")
    looks = [centre(make(source, filter=name)) for name in (None, *typing.get_args(Filter))]
    assert len(set(looks)) == 7
    assert {look[3] for look in looks} == {200}


def test_the_thumbhash_decodes_to_the_picture(make):
    thumbhash = list(base64.b64decode(make(encoded(Image.new("RGB", (400, 200), (204, 102, 51)), "PNG")).thumbhash))
    assert thash.thumb_hash_to_average_rgba(thumbhash) == pytest.approx((0.8, 0.4, 0.2, 1), abs=0.03)
    assert thash.thumb_hash_to_approximate_aspect_ratio(thumbhash) == pytest.approx(2, abs=0.3)


def test_a_small_textured_face_raises_the_quality_of_a_smooth_picture():
    smooth = Image.linear_gradient("L").resize((1024, 1024)).convert("RGB")
    portrait = smooth.copy()
    skin = np.random.default_rng(0).normal(0, 4, (64, 64, 1)) + np.array([220, 170, 140])
    portrait.paste(Image.fromarray(skin.astype(np.uint8)), (640, 288))

    assert quality.choose_compression(smooth, "JPEG") == quality.Compression(quality.QUALITIES[0], False)
    assert quality.choose_compression(portrait, "JPEG").quality >= 88


@pytest.mark.parametrize(("ink", "sampling"), [("red", 0), ("black", 2)])
def test_coloured_text_keeps_its_colour_at_full_resolution(make, ink, sampling):
    page = Image.new("RGB", (800, 600), "white")
    ImageDraw.Draw(page).text((500, 410), "One line of small print", ink)
    assert JpegImagePlugin.get_sampling(images(make(encoded(page, "PNG")))["full"]) == sampling


def test_pure_noise_is_written_too(make):
    noise = np.random.default_rng(0).integers(0, 2, (400, 400, 3), np.uint8) * 255
    assert sizes(make(encoded(Image.fromarray(noise), "PNG")))[0] == (400, 400)


@pytest.mark.parametrize("share", [0.02, 0.3, 0.6, 0.95])
@pytest.mark.parametrize("format", [*FORMATS, "animated GIF", "animated WEBP"])
def test_a_cut_off_picture_is_refused(make, format, share):
    source = animation(format=format.split()[1]) if " " in format else picture(200, 150, format)
    assert make(source[: int(len(source) * share)]) in (Refused(refusals.CUT_OFF), Refused(refusals.DAMAGED))


def test_what_is_not_a_supported_picture_is_refused(make):
    assert make(b"") == Refused(refusals.EMPTY)
    others = b"<svg xmlns='http://www.w3.org/2000/svg'/>", video(), encoded(scene(), "EPS")
    assert [make(other) for other in others] == [Refused(refusals.NOT_A_PICTURE)] * 3


def test_a_damaged_picture_is_refused(make):
    source = picture(format="PNG")
    assert make(source[:41] + bytes(200) + source[241:]) == Refused(refusals.DAMAGED)


@pytest.mark.parametrize("format", FORMATS)
def test_the_pixel_limit_is_exact(make, format):
    source = picture(100, 80, format)
    assert make(source, max_pixels=8000).width == 100
    assert make(source, max_pixels=7999) == Refused("The picture is too large: the limit is 7,999 pixels.")


def test_a_huge_picture_is_refused_from_its_header(make):
    source = picture(format="PNG")
    header = b"IHDR" + struct.pack(">II", 60000, 60000) + source[24:29]
    source = source[:12] + header + struct.pack(">I", zlib.crc32(header)) + source[33:]
    assert make(source) == Refused("The picture is too large: the limit is 100 megapixels.")


def test_the_pixel_limit_counts_every_frame(make):
    assert "counting all its frames" in make(animation(100, 80, frames=4), max_pixels=31999).reason


def test_running_out_of_memory_is_not_a_refusal(make, monkeypatch):
    def exhausted(_):
        raise MemoryError

    source = picture()
    monkeypatch.setattr(JpegImagePlugin.JpegImageFile, "load", exhausted)
    with pytest.raises(MemoryError):
        make(source)
