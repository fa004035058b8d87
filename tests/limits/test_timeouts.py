"""The pauses of docs/reference/limits.md, in real time and side by side.

TEST_WHOLE_HOURS=1 leaves the time for a clip at its default, and so takes two hours.
"""

import asyncio
import contextlib
import io
import os
import signal
import zipfile

import aiohttp

from harness.media_files import video
from tests.media import tus
from tests.media.helpers import PHOTO, frozen_codec

FORM = {"Content-Type": "multipart/form-data; boundary=b"}
FILE_START = b'--b\r\nContent-Disposition: form-data; name="file"; filename="a.txt"\r\n\r\ntext'
LONG_FILE = b"more than the kernel's buffers hold " * 1_000_000


async def a_body_may_pause_for_less_than_30_seconds(ann):
    async def status_after(pause, method, path, headers, start, rest):
        async def body():
            yield start
            await asyncio.sleep(pause)
            yield rest

        return (await ann.via().raw(method, path, headers, data=body()))[0]

    uploads = {pause: await tus.begin(ann, 20_000) for pause in (25, 50)}
    requests = [
        status_after(pause, *request)
        for pause in uploads
        for request in (
            ("POST", "/api/v1/sync", {}, b"{", b"}"),
            ("POST", ann.world.contract.routes["media.upload"][1], FORM, FILE_START, b"\r\n--b--\r\n"),
            ("PATCH", uploads[pause], tus.PART | {"Upload-Offset": "0"}, b"x", b"x"),
        )
    ]
    assert await asyncio.gather(*requests) == [200, 202, 204, 400, 400, 400]


async def a_download_may_pause_for_less_than_120_seconds(ann):
    async def content_after(pause, path):
        """None if it was cut off."""
        options = {"headers": {"Authorization": f"Bearer {ann.token}"}, "timeout": aiohttp.ClientTimeout(total=200)}
        async with ann.world.http.get(ann.server.url + path, **options) as response:
            assert response.status == 200
            await asyncio.sleep(pause)
            with contextlib.suppress(aiohttp.ClientPayloadError):
                return await response.read()

    paths = (await ann.upload(LONG_FILE))["media_url"], "/api/v1/users/me/export"
    file, export, *late = await asyncio.gather(*(content_after(pause, path) for pause in (110, 135) for path in paths))
    assert (file == LONG_FILE, [content is None for content in late]) == (True, [True, True])
    assert len(LONG_FILE) in [member.file_size for member in zipfile.ZipFile(io.BytesIO(export)).infolist()]


async def processing_may_take_less_than(seconds, api, content, niceness):
    async def held(user):
        media_id = (await user.send_file(content))["media_id"]
        return media_id, await frozen_codec(api.server, niceness)

    ann, bob = await api.new_users(2)
    (slow_id, slow), (hung_id, hung) = await held(ann), await held(bob)
    await asyncio.sleep(seconds - 20)
    slow.send_signal(signal.SIGCONT)
    assert (await ann.processed(slow_id))["status"] == "completed"
    assert f"longer than the limit of {seconds} s" in (await bob.processed(hung_id, 30))["failure"]
    assert not hung.is_running()


async def test_just_under_and_over_each_pause(world, launch):
    clip_seconds = None if os.environ.get("TEST_WHOLE_HOURS") else 130
    api = world.api(launch(HUBBUB_CODEC_SECONDS=clip_seconds, HUBBUB_AV1_LADDER="off"))
    async with asyncio.TaskGroup() as pauses:
        pauses.create_task(processing_may_take_less_than(clip_seconds or 7200, api, video(), niceness=12))
        pauses.create_task(processing_may_take_less_than(120, api, PHOTO, niceness=10))
        pauses.create_task(a_body_may_pause_for_less_than_30_seconds(await api.new_user()))
        pauses.create_task(a_download_may_pause_for_less_than_120_seconds(await api.new_user()))
