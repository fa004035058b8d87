"""The pauses of docs/limits.md, in real time and side by side."""

import asyncio

from tests.limits.test_counts import PART, begin_upload

FORM = {"Content-Type": "multipart/form-data; boundary=b"}
FILE_START = b'--b\r\nContent-Disposition: form-data; name="file"; filename="a.txt"\r\n\r\ntext'


async def test_a_body_may_pause_for_less_than_30_seconds(ann):
    async def status_after(pause, method, path, headers, start, rest):
        async def body():
            yield start
            await asyncio.sleep(pause)
            yield rest

        return (await ann.via().raw(method, path, headers, data=body()))[0]

    uploads = {pause: await begin_upload(ann) for pause in (25, 50)}
    requests = [
        status_after(pause, *request)
        for pause in uploads
        for request in (
            ("POST", "/api/v1/sync", {}, b"{", b"}"),
            ("POST", ann.world.contract.routes["media.upload"][1], FORM, FILE_START, b"\r\n--b--\r\n"),
            ("PATCH", uploads[pause], PART | {"Upload-Offset": "0"}, b"x", b"x"),
        )
    ]
    assert await asyncio.gather(*requests) == [200, 202, 204, 400, 400, 400]
