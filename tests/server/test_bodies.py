"""Compressed bodies, and what a refused one costs."""

import asyncio
import contextlib
import gzip
import json
import os
import zlib

import psutil
import pytest

from harness.servers import free_port
from harness.waiting import until
from tests.media.tus import PART, begin
from tests.support.clients import unique
from tests.support.polling import open_polling

GZIP = {"Content-Encoding": "gzip"}
FORM = {"Content-Type": "multipart/form-data; boundary=b"}
FILE_START = b'--b\r\nContent-Disposition: form-data; name="file"; filename="a.txt"\r\n\r\n'
FILE_END = b"\r\n--b--\r\n"
# Under 1 MB that unpacks to 900 MB.
BOMB = gzip.compress(b"\n" * 100_000_000) * 9


async def send(port, method, path, headers, body, length=None):
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    lines = (headers | {"Host": "x", "Content-Length": length or len(body)}).items()
    head = "".join([f"{method} {path} HTTP/1.1\r\n", *(f"{name}: {value}\r\n" for name, value in lines), "\r\n"])
    writer.write(head.encode() + body)
    return reader, writer


async def cost_of(server, port, *request):
    """The status, and the server's seconds of CPU until it has closed the connection."""
    process = psutil.Process(server.process.pid)
    before = sum(process.cpu_times()[:2])
    reader, writer = await send(port, *request)
    try:
        async with asyncio.timeout(40):
            status = int((await reader.read()).split()[1])
    finally:
        writer.close()
    return status, sum(process.cpu_times()[:2]) - before


async def test_a_refused_body_is_not_unpacked_on_any_route_or_port(world, launch):
    metrics_port = free_port()
    server = launch("--metrics-port", metrics_port)
    ann = await world.api(server).new_user()
    own = {"Authorization": f"Bearer {ann.token}"}
    for port, method, path, headers, expected in [
        (server.port, "POST", "/api/v1/auth/login", {}, 413),
        (server.port, "POST", "/api/v1/admin/import", {}, 401),
        (server.port, "POST", "/api/v1/media", FORM, 401),
        (server.port, "POST", "/api/v1/media", FORM | own, 400),
        (server.port, "PATCH", await begin(ann, 2_000_000), PART | own | {"Upload-Offset": "0"}, 413),
        (server.port, "POST", await open_polling(ann), {}, 400),
        (server.port, "POST", "/nowhere", {}, 404),
        (server.port, "POST", "/api/v1/chats", {"Origin": "https://other.example"}, 403),
        (server.port, "POST", "/api/v1/chats", {"Expect": "a miracle"}, 417),
        (server.port, "GET", "/healthz", {}, 200),
        (metrics_port, "GET", "/healthz", {}, 200),
    ]:
        status, seconds = await cost_of(server, port, method, path, headers | GZIP | {"Connection": "close"}, BOMB)
        assert status == expected and seconds < 0.25, (path, status, seconds)


async def test_a_post_is_not_read_on_past_its_first_malformed_packet(world, launch):
    server = launch()
    headers, seconds = GZIP | {"Connection": "close"}, 0
    for _ in range(10):
        request = "POST", await open_polling(world.api(server)), headers, gzip.compress(b"\x1e" * 999_999)
        seconds += (await cost_of(server, server.port, *request))[1]
    assert seconds < 0.5


@pytest.mark.parametrize(
    ("encoding", "pack"),
    [("gzip", gzip.compress), ("deflate", zlib.compress), ("deflate", lambda raw: zlib.compress(raw, wbits=-15))],
    ids=["gzip", "deflate", "bare deflate"],
)
async def test_a_compressed_body_within_the_limits_works_on_every_kind_of_route(ann, encoding, pack):
    packed = {"Content-Encoding": encoding}
    body = b'{"chat_type": "group", "title": "Packed"}'.ljust(1_000_000)
    assert (await ann.raw("POST", "/api/v1/chats", packed, data=pack(body)))[1]["title"] == "Packed"
    assert (await ann.raw("POST", "/api/v1/chats", packed, data=pack(body + b" ")))[0] == 413

    content = b"text " * 600_000 + os.urandom(700_000)
    _, upload = await ann.raw("POST", "/api/v1/media", packed | FORM, data=pack(FILE_START + content + FILE_END))
    resumable = await begin(ann, len(content))
    assert (await ann.raw("PATCH", resumable, packed | PART | {"Upload-Offset": "0"}, data=pack(content)))[0] == 204
    for media_id in (upload["media_id"], resumable.rpartition("/")[2]):
        assert await ann.fetch((await ann.processed(media_id))["media_url"]) == (200, content)

    row = pack(json.dumps({"type": "user", "id": unique(), "username": unique()}).encode())
    _, outcome = await ann.admin.raw("POST", "/api/v1/admin/import", packed, data=row)
    assert outcome["users"]["created"] == 1

    session = await open_polling(ann)
    await ann.raw("POST", session, packed, data=pack(b"40" + json.dumps({"token": ann.token}).encode()))
    assert (await ann.raw("GET", session))[1].startswith('40{"sid"')


async def test_an_encoding_that_cannot_be_unpacked_is_invalid(ann):
    for encoding in ("br", "zstd", "deflate"):
        status, reply = await ann.raw("POST", "/api/v1/chats", {"Content-Encoding": encoding}, data=b"{}")
        assert status == 400 and "badly encoded" in reply["error"]["message"]


async def test_a_compressed_upload_whose_connection_breaks_keeps_what_arrived(world, launch):
    server, content = launch(), os.urandom(300_000)
    ann = await world.api(server).new_user()
    path, packed = await begin(ann, len(content)), gzip.compress(content)
    headers = GZIP | PART | {"Upload-Offset": "0", "Authorization": f"Bearer {ann.token}"}
    _, writer = await send(server.port, "PATCH", path, headers, packed[:100_000], len(packed))
    with contextlib.closing(writer):
        await until(lambda: [file for file in server.log_path.parent.glob("*/scratch/*/0") if file.stat().st_size])

    async def offset():
        await ann.fetch(path, PART, "HEAD")
        return int(ann.headers["Upload-Offset"])

    assert await until(offset) <= 100_000
