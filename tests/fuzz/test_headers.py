"""What the OpenAPI document does not describe: headers, URLs and form framing, as raw bytes, on every kind of route."""

import asyncio
import base64
import itertools
import random
import re
from collections import Counter
from urllib.parse import urljoin

from harness.servers import ADMIN_KEY
from tests.fuzz.rounds import SCALE, SEED
from tests.fuzz.scenes import MARKER, third_party
from tests.media.helpers import PHOTO
from tests.support.clients import unique

PIECES = [
    *(b"\xff", b"\xed\xa0\x80", "é²٣".encode(), b"%00", b"%ff", b"%0d%0a", b"%2e%2e%2f", b"9" * 30, b"9" * 5000),
    *(bytes([mark]) for mark in b'"\\,;=-*/&.[:{ \t0'),
    b"",
]
COMMON = {
    "Host": "127.0.0.1",
    "Origin": "http://localhost:1",
    "Accept-Encoding": "br, gzip;q=0.5",
    "If-None-Match": 'W/"a"',
    "If-Unmodified-Since": "21 Oct 2115 07:28:00 GMT",
    "If-Modified-Since": "21 Oct 2015 07:28:00 GMT",
    "X-Forwarded-For": "192.0.2.1",
    "User-Agent": "python",
    "Cookie": "a=b",
}
FORM = (
    b'--x\r\nContent-Disposition: form-data; name="as_file"\r\nContent-Transfer-Encoding: 8bit\r\n\r\ntrue\r\n'
    b'--x\r\nContent-Disposition: form-data; name="file"; filename="a.txt"\r\nContent-Type: text/plain\r\n'
    b"Content-Length: 4\r\n\r\ntext\r\n--x--\r\n"
)


async def good_requests(ann, strangers_upload):
    """Each as a method, a URL, headers and a body."""
    file_url = (await ann.upload(PHOTO))["media_url"]
    access = (await ann.call("auth.file_token"))["token"]
    own, admin = {"Authorization": f"Bearer {ann.token}"}, {"Authorization": f"Bearer {ADMIN_KEY}"}
    tus = own | {"Tus-Resumable": "1.0.0"}
    metadata = ",".join(f"{key} {base64.b64encode(b'a/b').decode()}" for key in ("filename", "filetype", "caption"))
    begin = tus | {"Upload-Length": "100000", "Upload-Metadata": metadata}
    await ann.raw("POST", "/api/v1/uploads", begin)
    resumable, key = urljoin("/api/v1/uploads", ann.headers["Location"]), {"Idempotency-Key": "key"}
    part = {"Content-Type": "application/offset+octet-stream", "Upload-Offset": "0", "X-HTTP-Method-Override": "PATCH"}
    json_type = {"Content-Type": "application/json; charset=utf-8", "Content-Encoding": "identity"}
    upgrade = {"Upgrade": "websocket", "Connection": "Upgrade", "Sec-WebSocket-Version": "13"}
    upgrade |= {"Sec-WebSocket-Key": "A" * 22 + "==", "Sec-WebSocket-Protocol": "a"}
    preflight = {"Access-Control-Request-Method": "GET", "Access-Control-Request-Headers": "authorization"}
    return [
        ("GET", f"{file_url}?access={access}", {"Range": "bytes=1-5", "If-Range": '"a"'}, b""),
        ("GET", file_url, own | {"Range": "bytes=-5"}, b""),
        ("GET", f"/api/v1/files/{strangers_upload}/original", own, b""),
        ("POST", "/api/v1/uploads", begin | key, b""),
        ("POST", resumable, tus | part, b"part"),
        ("HEAD", resumable, tus, b""),
        ("POST", "/api/v1/media?as_file=1", own | {"Content-Type": "multipart/form-data; boundary=x"}, FORM),
        ("POST", "/api/v1/posts", own | json_type | key | {"Expect": "100-continue"}, b'{"caption":"a"}'),
        ("POST", "/api/v1/auth/login", json_type, b'{"login":"%b","password":""}' % unique().encode()),
        ("GET", "/api/v1/feed?limit=2&ranking=latest&cursor=", own, b""),
        ("GET", "/api/v1/hashtags/tag/posts", {}, b""),
        ("POST", "/api/v1/admin/import?dry_run=true", admin, b'{"type":"user","id":"a"}\n'),
        ("GET", "/api/v1/admin/users?login=ann", admin, b""),
        ("OPTIONS", "/api/v1/chats", preflight, b""),
        ("GET", "/socket.io/?EIO=4&transport=polling&t=1", {}, b""),
        ("POST", "/socket.io/?EIO=4&transport=polling&sid=none", {}, b"40"),
        ("GET", "/socket.io/?EIO=4&transport=websocket", upgrade, b""),
        *(("GET", path, {"Range": "bytes=0-1"}, b"") for path in ("/", "/docs/swagger-ui.css", "/assets/a.js")),
        ("GET", "/metrics", admin | {"Accept": "text/plain"}, b""),
    ]


def spoilt(chance, value):
    start = chance.choice([0, len(value), chance.randint(0, len(value)), chance.randint(0, len(value))])
    return value[:start] + chance.choice(PIECES) + value[start + chance.choice([0, 0, 1, 5, 1000]) :]


def parts_of(url, headers, body):
    return {name: value.encode() for name, value in (COMMON | headers).items()} | {"url": url.encode(), "body": body}


def spoilt_request(chance, method, url, headers, body):
    parts = parts_of(url, headers, body)
    for name in chance.choices([*parts, *headers, "url", "url", *["body"] * 4 * bool(body)], k=chance.randint(1, 2)):
        parts[name] = spoilt(chance, parts[name])
    return framed(method, parts)


def framed(method, parts):
    url, body = parts.pop("url"), parts.pop("body")
    lines = [b"%b: %b\r\n" % (name.encode(), value) for name, value in parts.items()]
    head = b"%b /%b HTTP/1.1\r\n%b" % (method.encode(), url.removeprefix(b"/"), b"".join(lines))
    return b"%bContent-Length: %d\r\n\r\n%b" % (head, len(body), body)


async def exchange(server, request):
    reader, writer = await asyncio.open_connection("127.0.0.1", server.port)
    try:
        async with asyncio.timeout(10):
            writer.write(request)
            while b" 100 " in (head := await reader.readuntil(b"\r\n\r\n"))[:13]:
                pass
            length = None if request.startswith(b"HEAD") else re.search(rb"(?i)content-length: (\d+)", head)
            return int(head.split()[1]), head + await reader.readexactly(int(length[1]) if length else 0)
    except (TimeoutError, asyncio.IncompleteReadError) as error:
        return 599, repr(error).encode()
    finally:
        writer.close()


async def test_no_spoilt_request_fails_hangs_or_leaks(api, ann, server):
    cast, _ = await third_party(api)
    requests, chance = await good_requests(ann, cast["media_id"]), random.Random(SEED)
    statuses, findings = Counter(), []
    for request in (spoilt_request(chance, *good) for good in requests * 30 * SCALE):
        status, reply = await exchange(server, request)
        statuses[status] += 1
        is_leak = MARKER.encode() in reply and ADMIN_KEY.encode() not in request
        if status >= 500 or is_leak or b"Traceback" in reply:
            findings.append(f"{status} {reply[-100:]} for {re.sub(b'9{30,}', b'9...9', request)}")
    print(statuses.total(), "requests:", dict(statuses))
    assert not findings, "\n".join(findings)
    assert statuses.keys() >= {101, 200, 201, 202, 204, 206, 400, 401, 404}


async def test_any_header_may_start_with_odd_bytes_or_a_huge_number(ann, server):
    good = [*await good_requests(ann, "0" * 24), ("POST", "/no/such/route", {"Expect": "100-continue"}, b"")]
    for method, url, headers, body in good:
        parts = parts_of(url, headers, body)
        for name, odd in itertools.product(COMMON | headers, (b"\xff", "é".encode(), b"9" * 30)):
            status, _ = await exchange(server, framed(method, parts | {name: odd + parts[name]}))
            assert status < 500, (method, url, name, odd)


async def test_a_key_in_latin_1_is_the_same_key(ann, server):
    parts = parts_of("/api/v1/posts", {"Authorization": f"Bearer {ann.token}"}, b'{"caption":"a"}')
    for key in ("é".encode("latin-1"), "è".encode("latin-1"), "é".encode()) * 2:
        assert (await exchange(server, framed("POST", parts | {"Idempotency-Key": key})))[0] == 201
    assert server.db.posts.count_documents({"author_id": ann.id}) == 2
