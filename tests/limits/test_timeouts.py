"""The pauses of docs/reference/limits.md, shortened and side by side.

TEST_WHOLE_HOURS=1 leaves each at its default, and so takes two hours.
"""

import asyncio
import contextlib
import io
import os
import signal
import zipfile

import aiohttp
import pytest

from domain.core.settings import Settings
from harness.media_files import picture, video
from tests.media import tus
from tests.media.helpers import frozen_codec

FORM = {"Content-Type": "multipart/form-data; boundary=b"}
FILE_START = b'--b\r\nContent-Disposition: form-data; name="file"; filename="a.txt"\r\n\r\ntext'
LONG_FILE = b"more than the kernel's buffers hold " * 1_000_000

STATED = {"body": 30, "upload_pause": 30, "download_pause": 120, "picture": 120}
STATED_CLIP_SECONDS = 7200
SHORTENED = {"body": 5, "upload_pause": 10, "download_pause": 15, "picture": 11}
SHORTENED_CLIP_SECONDS = 12
SLACK = 4  # how far from a limit a pause ends, so that a busy machine does not carry it across


@pytest.fixture
def equal_priority(tmp_path):
    """Variables that keep codecs from giving way: on a busy machine, one could take longer to start than its limit."""
    (tmp_path / "sitecustomize.py").write_text("import os\nos.nice = lambda increment: 0\n")
    return {"PYTHONPATH": tmp_path}


def around(seconds):
    return seconds - SLACK, seconds + SLACK


async def status_after(pause, user, method, path, headers, start, rest):
    async def body():
        yield start
        await asyncio.sleep(pause)
        yield rest

    return (await user.via().raw(method, path, headers, data=body()))[0]


async def a_body_may_take_less_than(seconds, ann):
    requests = [status_after(pause, ann, "POST", "/api/v1/sync", {}, b"{", b"}") for pause in around(seconds)]
    assert await asyncio.gather(*requests) == [200, 400]


async def an_upload_may_pause_for_less_than(seconds, ann):
    uploads = {pause: await tus.begin(ann, 20_000) for pause in around(seconds)}
    requests = [
        status_after(pause, ann, *request)
        for pause in uploads
        for request in (
            ("POST", ann.world.contract.routes["media.upload"][1], FORM, FILE_START, b"\r\n--b--\r\n"),
            ("PATCH", uploads[pause], tus.PART | {"Upload-Offset": "0"}, b"x", b"x"),
        )
    ]
    assert await asyncio.gather(*requests) == [202, 204, 400, 400]


async def a_download_may_pause_for_less_than(seconds, ann):
    async def content_after(pause, path):
        """None if it was cut off."""
        options = {"headers": {"Authorization": f"Bearer {ann.token}"}, "timeout": aiohttp.ClientTimeout(total=200)}
        async with ann.world.http.get(ann.server.url + path, **options) as response:
            assert response.status == 200
            await asyncio.sleep(pause)
            with contextlib.suppress(aiohttp.ClientPayloadError):
                return await response.read()

    paths = (await ann.upload(LONG_FILE))["media_url"], "/api/v1/users/me/export"
    downloads = [content_after(pause, path) for pause in around(seconds) for path in paths]
    file, export, *late = await asyncio.gather(*downloads)
    assert (file == LONG_FILE, [content is None for content in late]) == (True, [True, True])
    assert len(LONG_FILE) in [member.file_size for member in zipfile.ZipFile(io.BytesIO(export)).infolist()]


async def processing_may_take_less_than(seconds, api, contents, niceness):
    """`contents` differ, or the server would reuse what it made of the first."""
    ann, bob = await api.new_users(2)
    hung_id = (await bob.send_file(contents[0]))["media_id"]
    hung = await frozen_codec(api.server, niceness)
    await ann.upload(contents[1])  # leaves a process that has started, and so needs little of the slack
    slow = await frozen_codec(api.server, niceness)
    slow_id = (await ann.send_file(contents[2]))["media_id"]
    await asyncio.sleep(seconds - SLACK)
    assert (await ann.call("media.status", media_id=slow_id))["status"] == "processing"
    slow.send_signal(signal.SIGCONT)
    assert (await ann.processed(slow_id))["status"] == "completed"
    assert f"longer than the limit of {seconds} s" in (await bob.processed(hung_id, SLACK + 10))["failure"]
    assert not hung.is_running()


def test_the_defaults_are_the_stated_ones():
    """Whichever test shortens them."""
    others = {"sign_in": 10, "next_poll": 8, "heartbeat": 2, "stop": 40, "node_lease": 4, "queue_lease": 6}
    others |= {"presence_lease": 10, "job_lease": 8}
    assert vars(Settings().timings).items() >= (STATED | others).items()
    assert Settings().codec_seconds == STATED_CLIP_SECONDS


async def test_just_under_and_over_each_pause(world, launch, equal_priority):
    if os.environ.get("TEST_WHOLE_HOURS"):
        seconds, clip_seconds, settings = STATED, STATED_CLIP_SECONDS, {}
    else:
        seconds, clip_seconds = SHORTENED, SHORTENED_CLIP_SECONDS
        timings = ",".join(f"{name}={value}" for name, value in seconds.items())
        settings = {"HUBBUB_TIMINGS": timings, "HUBBUB_CODEC_SECONDS": clip_seconds}
    api = world.api(launch(HUBBUB_AV1_LADDER="off", **settings, **equal_priority))
    clips, pictures = [video(0.2, seed=seed) for seed in range(3)], [picture(seed=seed) for seed in range(3)]
    async with asyncio.TaskGroup() as pauses:
        pauses.create_task(processing_may_take_less_than(clip_seconds, api, clips, niceness=12))
        pauses.create_task(processing_may_take_less_than(seconds["picture"], api, pictures, niceness=10))
        pauses.create_task(a_body_may_take_less_than(seconds["body"], await api.new_user()))
        pauses.create_task(an_upload_may_pause_for_less_than(seconds["upload_pause"], await api.new_user()))
        pauses.create_task(a_download_may_pause_for_less_than(seconds["download_pause"], await api.new_user()))
