"""No picture is served with its position unless it was sent as a file."""

import pytest
from PIL import ExifTags, Image

from harness.media_files import CAMERA, encoded, picture, scene
from tests.media import tus
from tests.media.helpers import opened

TIFF, JPEG = picture(format="TIFF", gps=True), picture(gps=True)
EXIF = opened(JPEG).info["exif"].removeprefix(b"Exif\0\0")
JPEG_XL = b"\0\0\0\x0cJXL \r\n\x87\n\0\0\0\x14ftypjxl \0\0\0\0jxl "


def camera_raw(*, gps):
    """Its first picture is marked as a thumbnail."""
    exif = Image.Exif()
    exif.update({ExifTags.Base.NewSubfileType: 1, ExifTags.Base.DNGVersion: b"\1\4\0\0"})
    if gps:
        exif[ExifTags.IFD.GPSInfo] = {1: "N", 2: (35.0, 39.0, 26.0), 3: "E", 4: (139.0, 44.0, 43.5)}
    return encoded(scene(), "TIFF", exif=exif.tobytes())


UNREAD = {
    "dng": camera_raw(gps=True),
    "orf": b"IIRO" + TIFF[4:],
    "cr3": b"\0\0\0\x10ftypcrx \0\0\0\1" + EXIF,
    "jxl": JPEG_XL + bytes(2**19) + b"Exif\0\0\0\0" + EXIF,
    "compressed jxl": JPEG_XL + b"\0\0\0\x10brobExif\x1b\3\0\0",
    "psd": b"8BPS\0\1" + bytes(40) + b"<exif:GPSLatitude>35,39N</exif:GPSLatitude>",
    "wrapped jpeg": b"\1\2\3" + JPEG,
}


async def in_a_form(user, content):
    return await user.processed((await user.send_file(content))["media_id"])


async def in_parts(user, content):
    url = await tus.begin(user, len(content))
    assert [await tus.patch(user, url, 0, content[:3]), await tus.patch(user, url, 3, content[3:])] == [204, 204]
    return await user.processed(tus.id_in(url))


@pytest.mark.parametrize("send", [in_a_form, in_parts])
async def test_a_tiff_loses_its_position(ann, send):
    attachment = (await send(ann, TIFF))["attachment"]
    for name in "url", "preview_url", "thumbnail_url":
        served = (await ann.fetch(attachment[name]))[1]
        assert not opened(served).getexif() and CAMERA.encode() not in served


@pytest.mark.parametrize("kind", UNREAD)
async def test_a_position_that_cannot_be_removed_is_served_only_on_request(ann, kind):
    kept = await ann.upload(UNREAD[kind], as_file=True)
    assert (await ann.fetch(kept["media_url"]))[1] == UNREAD[kind]
    for send in in_a_form, in_parts:
        failed = await send(ann, UNREAD[kind])
        assert failed["media_url"] is None and "where it was taken" in failed["failure"]


async def test_an_unread_picture_with_no_position_stays_a_file_as_an_archive_of_photos_does(ann):
    for content in camera_raw(gps=False), JPEG_XL + bytes(100), b"PK\3\4" + bytes(26) + JPEG, b"GPSLatitude\n35.6\n":
        assert (await ann.fetch((await ann.upload(content))["media_url"]))[1] == content
    posted = await ann.processed((await ann.send_file(camera_raw(gps=False), caption="Raw"))["media_id"])
    assert "not a picture in a supported format" in posted["failure"]


async def test_a_tiff_that_was_stored_as_a_file_opens_whole_and_is_not_reused(server, ann):
    stored = await ann.upload(TIFF, as_file=True)
    server.db.attachments.update_one({"_id": stored["media_id"]}, {"$set": {"recipe.as_file": False}})
    assert (await ann.upload(TIFF))["attachment"]["type"] == "image"
    assert (await ann.fetch(stored["media_url"]))[1] == TIFF


async def test_a_scan_keeps_its_pages_and_a_drawing_is_searched_too(ann):
    scan = encoded(scene(64, 48), "TIFF", save_all=True, append_images=[scene(64, 48)])
    assert (await ann.fetch((await ann.upload(scan))["media_url"]))[1] == scan
    drawing = await ann.send_file(b"<svg><metadata><exif:GPSLatitude>35,39N</exif:GPSLatitude></metadata></svg>")
    assert "where it was taken" in (await ann.processed(drawing["media_id"]))["failure"]
