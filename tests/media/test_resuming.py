import asyncio
import hashlib
import io
import os
from urllib.parse import urlsplit

from tusclient.client import TusClient

from harness.waiting import until
from tests.media.helpers import PHOTO, blobs_of, folder_of, let_a_day_pass
from tests.media.tus import PART, TUS, UPLOADS, begin, id_in, offset_of, patch
from tests.support.clients import code_of


async def test_the_tus_projects_client_stops_and_resumes_on_another_node(server, other_node, ann):
    def uploader(node, **options):
        client = TusClient(node.url + UPLOADS, {"Authorization": f"Bearer {ann.token}"})
        return client.uploader(file_stream=io.BytesIO(PHOTO), chunk_size=500, **options)

    first = uploader(server, metadata={"filename": "a.jpg", "caption": "In parts", "relativePath": "null"})
    await asyncio.to_thread(first.upload, 500)
    assert (await ann.call("media.status", media_id=id_in(first.url)))["status"] == "uploading"
    second = await asyncio.to_thread(uploader, other_node, url=other_node.url + urlsplit(first.url).path)
    assert second.offset == 500
    await asyncio.to_thread(second.upload)
    done = await ann.processed(id_in(first.url))
    assert done["sha256"] == hashlib.sha256(PHOTO).hexdigest() and await offset_of(
        ann, urlsplit(first.url).path
    ) == len(PHOTO)
    assert (await ann.call("post.get", post_id=done["post_id"]))["caption"] == "In parts"


async def test_what_arrived_survives_a_broken_connection_and_a_crash(world, launch):
    node, content = launch(), os.urandom(300_000)
    ann = await world.api(node).new_user()
    url = await begin(ann, len(content), sha256=hashlib.sha256(content).hexdigest().upper())
    _, writer = await asyncio.open_connection("127.0.0.1", node.port)
    headers = PART | {
        "Host": "x",
        "Authorization": f"Bearer {ann.token}",
        "Upload-Offset": 0,
        "Content-Length": len(content),
    }
    writer.write("\r\n".join([f"PATCH {url} HTTP/1.1", *(f"{k}: {v}" for k, v in headers.items()), "", ""]).encode())
    writer.write(content[:100_000])
    await until(lambda: [path for path in node.log_path.parent.glob("*/scratch/*/0") if path.stat().st_size == 100_000])
    writer.close()
    await until(lambda: offset_of(ann, url))
    node.kill()
    node.start()
    assert await offset_of(ann, url) == 100_000 and await patch(ann, url, 100_000, content[100_000:]) == 204
    assert await ann.fetch((await ann.processed(id_in(url)))["media_url"]) == (200, content)


async def test_the_protocols_refusals(api, ann, bob):
    assert (await api.raw("OPTIONS", UPLOADS))[0] == 204 and "creation" in api.headers["Tus-Extension"]
    assert (await api.raw("POST", UPLOADS, TUS))[0] == 401
    for headers, status in (
        ({"Upload-Length": "5"}, 412),
        (TUS, 400),
        (TUS | {"Upload-Length": "0"}, 400),
        (TUS | {"Upload-Length": "-1"}, 400),
        (TUS | {"Upload-Length": "5", "Upload-Metadata": "filename ***"}, 400),
        (TUS | {"Upload-Length": str(2**31 + 1)}, 413),
    ):
        assert (await ann.raw("POST", UPLOADS, headers))[0] == status, headers
    url = await begin(ann, 5, {"Idempotency-Key": "k"})
    assert await begin(ann, 5, {"Idempotency-Key": "k"}) == url and "GMT" in ann.headers["Upload-Expires"]
    assert (await ann.raw("PATCH", url, TUS | {"Upload-Offset": "0"}, data=b"a"))[0] == 415
    assert [await patch(ann, url, 1, b"a"), await patch(ann, url, 0, b"abcdef"), await patch(bob, url, 0, b"a")] == [
        409,
        413,
        404,
    ]
    assert sorted(await asyncio.gather(*(patch(ann, url, 0, b"ab") for _ in range(3)))) == [204, 409, 409]
    assert len(blobs_of(ann.server, folder_of(ann.server, id_in(url)))) == 1
    assert await offset_of(ann, url) == 2 and await offset_of(bob, url) is None
    assert await code_of(ann.post(attachment_ids=[id_in(url)])) == "conflict"
    assert (await ann.raw("POST", url, TUS | {"X-HTTP-Method-Override": "DELETE"}))[0] == 204
    assert await offset_of(ann, url) is None and (await ann.call("media.list"))["used_bytes"] == 0


async def test_a_wrong_file_is_refused_at_its_start_and_a_wrong_digest_at_its_end(ann):
    too_large, damaged = await begin(ann, 101 * 2**20), await begin(ann, 5, sha256="0" * 64)
    assert await patch(ann, too_large, 0, PHOTO.ljust(10_000)) == 413 and await offset_of(ann, too_large) is None
    assert "at most 100 MB" in (await ann.processed(id_in(too_large)))["failure"]
    assert await patch(ann, damaged, 0, b"abcde") == 204
    assert "SHA-256" in (await ann.processed(id_in(damaged)))["failure"]


async def test_an_unfinished_upload_expires(server, ann):
    url = await begin(ann, 5)
    await patch(ann, url, 0, b"ab")
    folder = folder_of(server, id_in(url))
    assert blobs_of(server, folder)
    let_a_day_pass(server, id_in(url))
    assert await offset_of(ann, url) is None
    await until(lambda: not blobs_of(server, folder))
