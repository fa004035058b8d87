"""Resumable uploads, by hand."""

import base64
import io
from urllib.parse import urljoin

UPLOADS = "/api/v1/uploads"
TUS = {"Tus-Resumable": "1.0.0"}
PART = TUS | {"Content-Type": "application/offset+octet-stream"}


async def begin(user, size, headers=None, **metadata):
    encoded = ",".join(f"{key} {base64.b64encode(text.encode()).decode()}" for key, text in metadata.items())
    status, reply = await user.raw(
        "POST", UPLOADS, TUS | {"Upload-Length": str(size), "Upload-Metadata": encoded} | (headers or {})
    )
    assert status == 201, reply
    return urljoin(UPLOADS, user.headers["Location"])


async def patch(user, url, offset, content):
    return (await user.raw("PATCH", url, PART | {"Upload-Offset": str(offset)}, data=io.BytesIO(content)))[0]


async def offset_of(user, url):
    status, _ = await user.fetch(url, TUS, "HEAD")
    return int(user.headers["Upload-Offset"]) if status == 200 else None


def id_in(url):
    return url.rpartition("/")[2]
