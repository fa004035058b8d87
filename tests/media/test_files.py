import asyncio
import os
import re
from datetime import UTC, datetime

import aiohttp
import av
import pytest
from aiohttp import web

from harness.media_files import is_upright, video
from harness.servers import free_port
from harness.waiting import until
from tests.media.helpers import PHOTO, blobs_of, folder_of

DIGITS = b"0123456789"


@pytest.mark.parametrize(
    ("wanted", "status", "content", "content_range"),
    [
        ("bytes=2-4", 206, b"234", "bytes 2-4/10"),
        ("bytes=0-0", 206, b"0", "bytes 0-0/10"),
        ("bytes=7-", 206, b"789", "bytes 7-9/10"),
        ("bytes=-2", 206, b"89", "bytes 8-9/10"),
        ("bytes=-99", 206, DIGITS, "bytes 0-9/10"),
        ("bytes=8-99", 206, b"89", "bytes 8-9/10"),
        ("bytes=10-", 416, b"", "bytes */10"),
        ("bytes=-0", 416, b"", "bytes */10"),
        ("bytes=4-2", 200, DIGITS, None),
        ("bytes=0-1,4-5", 200, DIGITS, None),
    ],
)
async def test_ranges(ann, wanted, status, content, content_range):
    url = (await ann.upload(DIGITS))["media_url"]
    assert await ann.fetch(url, {"Range": wanted}) == (status, content)
    assert ann.headers.get("Content-Range") == content_range


async def test_a_cached_copy_is_revalidated_and_authorised(ann, bob):
    upload = await ann.upload(DIGITS)
    url, etag = upload["media_url"], f'"{upload["attachment"]["sha256"]}"'
    assert await ann.fetch(url, {"Origin": "http://localhost:5173"}, "HEAD") == (200, b"")
    assert [ann.headers[name] for name in ("ETag", "Content-Length", "Cache-Control")] == [
        etag,
        "10",
        "private, no-cache",
    ]
    assert ann.headers["Access-Control-Allow-Origin"] == "http://localhost:5173"
    assert (await ann.fetch(url, {"If-None-Match": etag}))[0] == 304
    assert (await bob.fetch(url, {"If-None-Match": etag}))[0] == 404
    assert await ann.fetch(url, {"Range": "bytes=1-1", "If-Range": etag}) == (206, b"1")
    assert await ann.fetch(url, {"Range": "bytes=1-1", "If-Range": '"older"'}) == (200, DIGITS)
    for name in ("thumbnail", "master.m3u8", "source", "%00", "..%2Fsource"):
        assert not await ann.gets(url.replace("full", name))


@pytest.mark.parametrize("label", ["text/html", "image/svg+xml"])
async def test_a_page_is_only_ever_downloaded(ann, label):
    page = b'<svg xmlns="http://www.w3.org/2000/svg"><script>alert(1)</script></svg>'
    upload = await ann.upload(page, name="Отчёт; x=1.svg", label=label)
    assert await ann.fetch(upload["media_url"]) == (200, page)
    assert (ann.headers["Content-Type"], ann.headers["X-Content-Type-Options"]) == (
        "application/octet-stream",
        "nosniff",
    )
    assert ann.headers["Content-Security-Policy"].startswith("sandbox;")
    assert aiohttp.parse_content_disposition(ann.headers["Content-Disposition"]) == (
        "attachment",
        {"filename": "______ x_1.svg", "filename*": "Отчёт; x=1.svg"},
    )


async def test_a_file_token_opens_its_logins_files_and_nothing_else(api, ann, bob, other_node):
    url, reply = (await ann.upload(PHOTO))["media_url"], await ann.call("auth.file_token")
    token, others = reply["token"], (await bob.call("auth.file_token"))["token"]
    assert 3500 < (datetime.fromisoformat(reply["expires_at"]) - datetime.now(UTC)).total_seconds() <= 4200
    assert await api.via(other_node).gets(f"{url}?access={token}")
    assert not await api.gets(url) and not await api.gets(f"{url}?access={others}")
    for wrong in (ann.token, token[:-2], token + "%0A", "%C3%A9"):
        assert (await api.fetch(f"{url}?access={wrong}"))[0] == 401
    assert (await api.raw("GET", "/api/v1/users/me", {"Authorization": f"Bearer {token}"}))[0] == 401
    await ann.call("auth.logout")
    assert (await api.fetch(f"{url}?access={token}"))[0] == 401


async def test_a_download_ends_when_its_right_does(world, ann, bob):
    upload, chat = await ann.upload(os.urandom(2**20) * 48), await ann.private(bob)
    message = await ann.send(chat, attachment_ids=[upload["media_id"]])
    await ann.call(
        "message.forward",
        chat_id=await ann.group(),
        client_id="kept",
        from_chat_id=chat,
        message_id=message["message_id"],
    )
    headers = {"Authorization": f"Bearer {bob.token}"}
    async with world.http.get(bob.server.url + upload["media_url"], headers=headers) as response:
        await ann.on(message, "message.delete")
        with pytest.raises(aiohttp.ClientPayloadError):
            while await response.content.read(2**17):
                await asyncio.sleep(0.01)  # a slow reader, who needs several seconds for it all


def _first_frame(url):
    with av.open(url) as container:
        return next(container.decode(video=0)).to_image(), len(container.streams.audio)


async def test_a_video_plays_at_once_and_then_gains_av1(server, api, ann, bob, eve):
    upload = await ann.upload(video(rotation=90, location=True))
    message = await ann.send(await ann.private(bob), None, attachment_ids=[upload["media_id"]])
    (clip,) = message["attachments"]
    assert (message["message_type"], clip["codec"], upload["renditions"][0]) == ("video", "h264", "h264")
    await until(lambda: not server.db.jobs.find_one({"payload.folder": folder_of(server, clip["media_id"])}), 60)
    assert (await ann.call("media.status", media_id=clip["media_id"]))["renditions"] == ["h264", "h264-100", "av1-500"]
    assert not [path for path in blobs_of(server, folder_of(server, clip["media_id"])) if "source" in path.parts]

    query, folder = "?access=" + (await bob.call("auth.file_token"))["token"], clip["url"].removesuffix("full")
    master = (await api.fetch(clip["manifest_url"] + query))[1].decode()
    assert re.findall(r'X-STREAM-INF.*CODECS="(\w+)', master) == ["avc1", "avc1", "av01"]
    for name in ("full" + query, "master.m3u8" + query, *re.findall(r"^[^#].*", master, re.MULTILINE)):
        frame, sounds = await asyncio.to_thread(_first_frame, server.url + folder + name)
        assert frame.size == (clip["width"], clip["height"]) and is_upright(frame) and sounds
    for name in ("master.m3u8", "h264.m3u8", "h264.mp4", "av1-500.m3u8", "av1-500.mp4", "preview", "thumbnail"):
        assert [await viewer.gets(folder + name) for viewer in (bob, eve, api)] == [True, False, False]


async def test_a_cdn_is_named_warmed_and_allowed_to_cache_only_what_is_public(world, launch, aiohttp_server):
    fetched, cdn = [], web.Application()

    async def through(request):
        fetched.append(request.path)
        return web.Response()

    cdn.router.add_get("/{path:.*}", through)
    base = f"http://127.0.0.1:{(await aiohttp_server(cdn, port=free_port())).port}"
    visitor = world.api(launch(HUBBUB_CDN_URL=base + "/", HUBBUB_CDN_SECONDS=60))
    ann = await visitor.new_user()
    few, public = await ann.upload(PHOTO, caption="Few", visibility="friends"), await ann.upload(PHOTO, caption="All")

    async def url_in(upload):
        return (await ann.call("post.get", post_id=upload["post_id"]))["media"][0]["url"]

    assert (await url_in(public), await url_in(few)) == (base + public["media_url"], few["media_url"])
    await until(lambda: len(fetched) == 3)
    assert set(fetched) == {public["attachment"][name] for name in ("url", "preview_url", "thumbnail_url")}
    assert await visitor.gets(public["media_url"]) and visitor.headers["Cache-Control"] == "public, max-age=60"
    assert await ann.gets(few["media_url"]) and ann.headers["Cache-Control"] == "private, no-cache"
    await ann.call("user.update", visibility="private")
    assert await url_in(public) == public["media_url"] and not await visitor.gets(public["media_url"])
    assert await ann.gets(public["media_url"]) and ann.headers["Cache-Control"] == "private, no-cache"
