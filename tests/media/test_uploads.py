import asyncio
import hashlib
import os

import aiohttp
import psutil
import pytest

from domain.media.file_types import clean_file_name
from harness.media_files import is_upright, picture, sound
from harness.waiting import until
from tests.media.helpers import PHOTO, blobs_of, folder_of, let_a_day_pass, opened
from tests.support.clients import code_of, refusal, unique

MEGABYTE = 2**20


async def test_an_upload_is_accepted_processed_and_announced(server, ann, bob):
    socket, others, content = await ann.connect(), await bob.connect(), picture(2000, 1000, orientation=6, gps=True)
    accepted = await ann.send_file(content, name="IMG_home.jpg")
    assert (ann.status, accepted["status"], accepted["estimated_completion_seconds"]) == (202, "processing", 1)
    told = await socket.expect("media.state", 30, media_id=accepted["media_id"])
    assert told == await ann.call("media.status", media_id=accepted["media_id"])
    assert (told["status"], told["width"], told["height"], told["post_id"]) == ("completed", 2000, 1000, None)
    assert told["sha256"] == hashlib.sha256(content).hexdigest() and told["attachment"]["file_name"] is None
    for name, size in (("url", (2000, 1000)), ("preview_url", (1440, 720)), ("thumbnail_url", (250, 125))):
        image = opened((await ann.fetch(told["attachment"][name]))[1])
        assert image.size == size and is_upright(image) and not image.getexif()
    assert await code_of(bob.call("media.status", media_id=told["media_id"])) == "not_found"
    await others.marker(ann)
    assert not others.received("media.state")
    await until(lambda: len(blobs_of(server, folder_of(server, told["media_id"]))) == 3)  # the original has gone


async def test_the_type_comes_from_the_content(ann):
    heic, note = picture(format="HEIC"), sound()
    for content, name, label, wanted in (
        (heic, "a.heic", "image/heic", "image/jpeg"),
        (heic, "a.jpg", "image/jpeg", "image/jpeg"),
        (PHOTO, "a.txt", "text/plain", "image/jpeg"),
        (note, "note.webm", "video/webm", "audio/mp4"),
        (b"%PDF-1.4 text", "a.doc", None, "application/pdf"),
        (b"GIFT,PRICE", "a.csv", "text/csv", "application/octet-stream"),
        (b"ID3,ID4", "a.csv", "text/csv", "application/octet-stream"),
        ("text".encode("utf-16"), "a.txt", "text/plain", "application/octet-stream"),
    ):
        assert (await ann.upload(content, name=name, label=label))["attachment"]["mime_type"] == wanted, name
    voice = (await ann.upload(note))["attachment"]
    assert (voice["type"], len(voice["waveform"])) == ("audio", 100) and 900 < voice["duration_ms"] < 1100
    untouched = await ann.upload(heic, name="a.heic", as_file=True)
    assert (await ann.fetch(untouched["media_url"]))[1] == heic and untouched["attachment"]["file_name"] == "a.heic"


@pytest.mark.parametrize(
    ("content", "options", "field", "cause"),
    [
        (b"", {}, "file", "empty"),
        (b"<html>", {"name": "a.JPG"}, "file", "Invalid file format"),
        (b"<html>", {"label": "video/mp4; codecs=avc1"}, "file", "labelled video/mp4"),
        (b"<html>", {"caption": "A post"}, "file", "a picture or a video"),
        (b"<html>", {"filter": "mono"}, "filter", "pictures only"),
        (PHOTO, {"filter": "shiny"}, "filter", "mono"),
        (PHOTO, {"sha256": "0" * 64}, "sha256", "does not match"),
        (PHOTO, {"captoin": "x"}, "captoin", "unknown field"),
        (PHOTO, {"user_tags": "[{"}, "user_tags", "JSON"),
        (PHOTO, {"hashtags": ["two words"]}, "hashtags", "one word"),
        (PHOTO, {"visibility": "friends"}, "visibility", "for a post"),
        (PHOTO, {"caption": "a\0b"}, "caption", "NUL"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
async def test_bad_input_is_refused_and_leaves_nothing(ann, content, options, field, cause):
    error = await refusal(ann.send_file(content, **options))
    assert (error["code"], error["field"]) == ("invalid", field) and cause in error["message"]
    listed = await ann.call("media.list")
    assert (listed["uploads"], listed["used_bytes"]) == ([], 0)


async def test_a_body_that_is_no_whole_form_is_refused(ann):
    start = b'--b\r\nContent-Disposition: form-data; name="file"; filename="a"\r\n\r\n'
    for kind, body in (
        ("multipart/form-data; boundary=b", start + PHOTO),
        ("multipart/form-data; boundary=b", start + PHOTO + b"\r\n" + start + PHOTO + b"\r\n--b--\r\n"),
        ("multipart/form-data; boundary=b", start.replace(b'"file"', b'"photo"') + PHOTO + b"\r\n--b--\r\n"),
        ("multipart/form-data; boundary=b", b"--b--\r\n"),
        ("multipart/form-data; boundary=b", b"noise"),
        ("multipart/form-data", start),
        ("image/jpeg", PHOTO),
        ("application/octet-stream", PHOTO),
        ("application/json", b"{}"),
    ):
        status, reply = await ann.raw("POST", "/api/v1/media", {"Content-Type": kind}, data=body)
        assert (status, reply["error"]["field"]) == (400, "file"), body[:60]


@pytest.mark.parametrize("content", [picture(400, 300), picture(400, 300, "HEIC"), sound(format="m4a")], ids=len)
async def test_a_cut_off_file_fails_with_a_reason_and_frees_its_room(server, ann, content):
    socket = await ann.connect()
    media_id = (await ann.send_file(content[: len(content) // 2], caption="Never shown"))["media_id"]
    failed = await socket.expect("media.state", 30, media_id=media_id)
    assert (failed["status"], failed["post_id"], failed["media_url"]) == ("failed", None, None) and failed["failure"]
    assert (await ann.call("media.list"))["used_bytes"] == 0 and await ann.feed() == []
    assert await code_of(ann.post(attachment_ids=[media_id])) == "conflict"
    await until(lambda: not blobs_of(server, folder_of(server, media_id)))


async def test_a_retry_gives_the_first_upload_on_any_node(ann, bob, other_node):
    key, copies = {"Idempotency-Key": "k"}, [ann.via(node) for node in (ann.server, other_node) * 3]
    replies = await asyncio.gather(*(copy.send_file(PHOTO, headers=key, caption="Once") for copy in copies))
    (media_id,) = {reply["media_id"] for reply in replies}
    assert sorted(copy.status for copy in copies) == [200] * 5 + [202]
    done = await ann.processed(media_id)
    assert await ann.send_file(PHOTO, headers=key, caption="Once") == done and ann.status == 200
    assert await ann.feed() == [done["post_id"]] and (await ann.call("media.list"))["used_bytes"] == len(PHOTO)
    assert await code_of(ann.send_file(picture(seed=1), headers=key, caption="Once")) == "conflict"
    assert (await bob.send_file(PHOTO, headers=key, caption="Once"))["media_id"] != media_id


async def test_an_upload_with_a_caption_becomes_a_post(ann, bob):
    place, tag = (await ann.call("location.create", name="The pier"))["location_id"], unique("t")
    done = await ann.upload(
        PHOTO,
        caption=f"Evening #{tag}",
        hashtags=f"#{tag.upper()}, sea",
        location_id=place,
        user_tags=[{"user_id": bob.id, "x": 0.5, "y": 0.5}],
        filter="mono",
    )
    post = await bob.call("post.get", post_id=done["post_id"])
    assert (post["post_type"], post["media"], post["hashtags"]) == ("photo", [done["attachment"]], [tag, "sea"])
    assert (post["location"]["name"], post["user_tags"][0]["user"]["user_id"]) == ("The pier", bob.id)
    assert [each["notification_type"] for each in await bob.notifications()] == ["tag"]
    red, green, blue = opened((await bob.fetch(done["thumbnail_url"]))[1]).convert("RGB").getpixel((2, 2))
    assert red == green == blue
    assert (await ann.upload(PHOTO, caption="", location_id=" "))["post_id"] is None  # a form's unfilled fields
    private = await ann.upload(PHOTO, caption="Few", visibility="friends")
    assert not await bob.gets(private["media_url"])
    voice = await ann.processed((await ann.send_file(sound(), caption="Listen"))["media_id"])
    assert voice["status"] == "failed" and "picture or a video" in voice["failure"]


async def test_the_same_bytes_are_stored_once_for_each_owner(server, ann, bob):
    first, second = await ann.upload(PHOTO), await ann.upload(PHOTO)
    ids = [
        each["media_id"] for each in (first, second, await ann.upload(PHOTO, filter="warm"), await bob.upload(PHOTO))
    ]
    folders = [folder_of(server, media_id) for media_id in ids]
    assert folders[0] == folders[1] and len(set(folders)) == 3 and len(set(ids)) == 4
    assert [each["media_id"] for each in await ann.pages("media.list", "uploads", limit=2)] == ids[2::-1]
    assert await code_of(bob.call("media.delete", media_id=ids[0])) == "not_found"
    await ann.call("media.delete", media_id=ids[0])
    await until(lambda: not server.db.jobs.find_one({"payload.folder": folders[0]}))
    assert not await ann.gets(first["media_url"]) and await ann.gets(second["media_url"])
    await ann.call("media.delete", media_id=ids[1])
    await until(lambda: not blobs_of(server, folders[0]))


async def test_an_orphan_is_swept_and_an_attached_upload_is_not(server, ann):
    orphan, sent = await ann.upload(b"orphan"), await ann.upload(b"sent")
    await ann.send(await ann.group(), attachment_ids=[sent["media_id"]])
    folder = folder_of(server, orphan["media_id"])
    for upload in (sent, orphan):
        let_a_day_pass(server, upload["media_id"])
    assert not await ann.gets(orphan["media_url"])
    await until(lambda: not blobs_of(server, folder))
    await until(lambda: server.db.attachments.find_one({"_id": sent["media_id"], "review_at": None}))
    assert await ann.gets(sent["media_url"]) and (await ann.call("media.list"))["used_bytes"] == len(b"sent")
    assert await code_of(ann.call("media.delete", media_id=sent["media_id"])) == "conflict"


async def test_each_limit_holds_at_its_edge(world, launch):
    node = launch(
        HUBBUB_IMAGE_MB=1, HUBBUB_FILE_MB=2, HUBBUB_QUOTA_MB=5, HUBBUB_IMAGE_MEGAPIXELS=1, HUBBUB_RATE_LIMITS="on"
    )
    ann, padded = await world.api(node).new_user(), PHOTO.ljust(MEGABYTE, b"\0")
    for content, cause in ((padded + b"\0", "picture holds at most 1 MB"), (bytes(2 * MEGABYTE + 1), "at most 2 MB")):
        error = await refusal(ann.send_file(content))
        assert error["code"] == "too_large" and cause in error["message"]
    assert (ann.headers["X-RateLimit-Limit"], ann.headers["X-RateLimit-Remaining"]) == ("100", "98")
    await ann.upload(padded, headers={"Idempotency-Key": "k"})
    racing = await asyncio.gather(*(ann.send_file(bytes(2 * MEGABYTE)) for _ in range(4)), return_exceptions=True)
    assert sorted("quota of 5 MB" in str(reply) for reply in racing) == [False, False, True, True]
    assert await code_of(ann.send_file(b"x")) == "too_large"
    assert (await ann.send_file(padded, headers={"Idempotency-Key": "k"}))["status"] == "completed"
    await ann.call("media.delete", media_id=next(reply for reply in racing if isinstance(reply, dict))["media_id"])
    await ann.upload(picture(1000, 1000))
    assert "megapixel" in (await ann.processed((await ann.send_file(picture(1001, 1000)))["media_id"]))["failure"]


async def test_a_large_file_passes_through_with_flat_memory(world, launch):
    node, block, digest = launch(), os.urandom(MEGABYTE), hashlib.sha256()
    ann, process = await world.api(node).new_user(), psutil.Process(node.process.pid)
    await ann.upload(block)
    peak = before = process.memory_info().rss

    async def blocks():
        nonlocal peak
        for _ in range(200):
            peak = max(peak, process.memory_info().rss)
            yield block

    form = aiohttp.FormData()
    form.add_field("file", blocks(), filename="large.bin")
    done = await ann.processed((await ann.raw("POST", "/api/v1/media", data=form))[1]["media_id"])
    async with world.http.get(node.url + done["media_url"], headers={"Authorization": f"Bearer {ann.token}"}) as reply:
        async for chunk in reply.content.iter_chunked(MEGABYTE):
            peak = max(peak, process.memory_info().rss)
            digest.update(chunk)
    assert (digest.hexdigest(), done["size_bytes"]) == (done["sha256"], 200 * MEGABYTE)
    assert peak - before < 40 * MEGABYTE
    await ann.call("media.delete", media_id=done["media_id"])


@pytest.mark.parametrize(
    ("typed", "kept"),
    [
        ("C:\\Users\\ann\\Отчёт 1.pdf", "Отчёт 1.pdf"),
        ("../../etc/x", "x"),
        ("a\r\nb\u202efdp.exe", "a bfdp.exe"),
        ("é" * 300 + ".zip", "é" * 124 + "….zip"),
        ("\udcff.txt", "?.txt"),
        ("", None),
    ],
    ids=range(6),
)
def test_a_file_name_is_made_safe_to_save(typed, kept):
    assert clean_file_name(typed) == kept


@pytest.mark.parametrize(
    ("sent", "kept"),
    [
        ('filename="a;b;c.txt"', "a;b;c.txt"),
        ('filename="say %22hi%22 100%.txt"', 'say "hi" 100%.txt'),
        (r'filename="say \"hi\".txt"', 'say "hi".txt'),
        (r'filename="C:\Users\me\a.txt"', "a.txt"),
        ("filename=a.txt; filename*=utf-8''%C3%A9.txt", "é.txt"),
    ],
)
async def test_forms_are_read_as_browsers_and_libraries_write_them(ann, sent, kept):
    parts = [('name="_charset_"', "UTF-8"), ("name=as_file", "on"), (f'name="file"; {sent}', "text")]
    body = "".join(f"--b\r\nContent-Disposition: form-data; {names}\r\n\r\n{text}\r\n" for names, text in parts)
    headers = {"Content-Type": 'Multipart/Form-Data; boundary="b"'}
    status, reply = await ann.raw("POST", "/api/v1/media", headers, data=f"{body}--b--\r\n".encode())
    assert (status, reply.get("file_name")) == (202, kept)


async def test_a_late_retry_does_not_bring_an_erased_upload_back(ann):
    key = {"Idempotency-Key": "k"}
    await ann.call("media.delete", media_id=(await ann.upload(PHOTO, headers=key))["media_id"])
    assert await code_of(ann.send_file(PHOTO, headers=key)) == "not_found"


async def test_room_can_be_freed_in_a_chat_that_one_has_left_and_in_a_deleted_post(ann, bob):
    chat, sent, posted = await bob.group(ann), await ann.upload(b"notes"), await ann.upload(PHOTO, caption="A post")
    await ann.send(chat, attachment_ids=[sent["media_id"]])
    await bob.call("chat.member.remove", chat_id=chat, user_id=ann.id)
    await ann.call("media.delete", media_id=sent["media_id"])
    await ann.call("post.delete", post_id=posted["post_id"])
    assert "forever" in (await refusal(ann.call("media.delete", media_id=posted["media_id"])))["message"]
    await ann.call("post.delete", post_id=posted["post_id"], forever=True)
    assert await code_of(ann.call("post.restore", post_id=posted["post_id"])) == "not_found"
    await until(lambda: ann.server.db.media_usage.find_one({"_id": ann.id, "bytes": 0}))
