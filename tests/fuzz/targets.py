"""What atheris feeds: a function for each parser that Hubbub wrote. Each may refuse its input, and do nothing worse."""

import asyncio
import contextlib
import ipaddress
import json
import re
import tempfile
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from types import SimpleNamespace
from typing import NamedTuple

import msgspec
from aioice import Candidate
from multidict import CIMultiDict
from yarl import URL

from domain.chat.messages import SendMessage
from domain.core import decoding
from domain.core.context import RequestContext
from domain.core.errors import ApiError, problem_of
from domain.core.operations import Request
from domain.core.paging import Cursors
from domain.core.settings import Settings
from domain.core.signing import Signer
from domain.core.text import entities, lengths
from domain.core.text.hashtags import hashtag
from domain.core.text.search import SearchQuery, terms_of
from domain.identity import identifiers
from domain.media import file_types
from domain.media.codecs.completeness import end_of_stream
from domain.media.codecs.refusals import RefusalError
from domain.media.files import Files
from domain.notifications import quiet_hours
from domain.notifications.subscriptions import PushServices
from domain.posts.uploads import UploadMedia
from gateway.frames import frame, unframe
from server.http import downloads, forms, tus
from server.http.origins import Origins
from signaling.echo.guard import Guard
from storage.notifications.preferences import QuietHours
from tests.fuzz.packets import play_packets
from tests.imports import helpers as imports

TARGETS = {}
HEADER_BYTES = 8190
SIGNER = Signer(Settings(secret="a secret for the fuzzer"))
LOOP = asyncio.new_event_loop()
NOW = datetime(2030, 1, 1, tzinfo=UTC)


class Target(NamedTuple):
    function: Callable
    examples: list[bytes]
    longest: int  # what can reach it, or enough to show time that grows faster than the input


def target(*examples, longest=64_000):
    def register(function):
        encoded = [each if isinstance(each, bytes) else each.encode() for each in examples]
        TARGETS[function.__name__] = Target(function, encoded, longest)
        return function

    return register


@contextlib.contextmanager
def may_refuse():
    try:
        yield
    except ApiError as error:
        msgspec.json.encode(problem_of(error))  # the refusal must itself be fit to send


def header(data):
    """As aiohttp reads one."""
    return data.decode(errors="surrogateescape")


def typed(data):
    """As it is after decoding."""
    return data.decode(errors="ignore").replace("\0", "")


def request_with(headers):
    return SimpleNamespace(headers=CIMultiDict(headers), remote="127.0.0.1")


def _depth(value):
    children = value.values() if isinstance(value, dict) else value if isinstance(value, list) else None
    return 0 if children is None else 1 + max(map(_depth, children), default=0)


@target(
    '40{"token":"good"}\x1e421["echo",{"text":"a"}]\x1e3\x1e42/,2["echo"]\x1e6\x1e41',
    '40/other?a=b,{"token":1}\x1e427["none",null]\x1e423{}\x1e451-["echo",{"_placeholder":true}]\x1e1',
)
def packets(data):
    LOOP.run_until_complete(play_packets(data.split(b"\x1e")))


@target(b"a\x1e" + b"b" * 126)
def frames(data):
    sent = [packet * 600 if packet.startswith(b"x") else packet for packet in data.split(b"\x1e")]
    assert list(unframe(b"".join(map(frame, sent)))) == sent


_SEND = msgspec.json.Decoder(SendMessage)


@target(
    r'{"chat_id":"c","text":"\\u0000 \ud83d\ude00 \"[","mention_ids":["a"],"read_seq":1,"custom":{"a":[1.5e3,null]}}',
    '{"chat_id":"c","custom":{"a":' + "[" * 30 + "]" * 30 + "}}",
)
def bodies(data):
    for decoder in decoding.ANY_OBJECT, _SEND:
        with may_refuse():
            msgspec.json.encode(decoding.decode(data, decoder))
            plain = json.loads(data)
            assert _depth(plain) <= decoding.MAX_NESTING
            assert "\\u0000" not in json.dumps(plain).replace("\\\\", "")


@target("12", "true", "1e3", "2030-01-01T00:00:00Z", longest=HEADER_BYTES)
def url_values(data):
    for kind in str, int, bool, float, datetime, int | None:
        with may_refuse():
            msgspec.json.encode(decoding.from_url("field", header(data), kind))


_CURSORS = Cursors(SIGNER)
_CURSOR = _CURSORS.page("list", (NOW, "id"))["next_cursor"]


@target(_CURSOR, '["2030-01-01T00:00:00Z","id"]')
def cursors(data):
    with may_refuse():
        assert _CURSORS.read("list", typed(data), tuple[datetime, str]) in (None, (NOW, "id"))
    with may_refuse():
        assert _CURSORS.read("another list", typed(data), tuple[datetime, str]) is None
    assert _CURSORS.read(typed(data), _CURSORS.page(typed(data), typed(data))["next_cursor"], str) == typed(data)
    with may_refuse():  # sealed by a version whose positions had another shape
        _CURSORS.read("list", _CURSORS.page("list", typed(data))["next_cursor"], tuple[datetime, str])


async def _hash_itself(token_hash):
    return token_hash


_FILES = Files(SimpleNamespace(named=None), None, None, SimpleNamespace(by_hash=_hash_itself), SIGNER)
_LOGIN = SimpleNamespace(token_hash="ab" * 32)


@target(
    LOOP.run_until_complete(_FILES.new_token(RequestContext(_LOGIN, ""), Request())).token,
    _CURSOR,
    longest=HEADER_BYTES,
)
def file_tokens(data):
    with may_refuse():
        assert LOOP.run_until_complete(_FILES.session_of(header(data))) == _LOGIN.token_hash
        assert re.fullmatch(rb"[\w+/=-]+", data)  # a playlist repeats it


@target("bytes=0-10", "bytes=-5", "bytes=99-", longest=HEADER_BYTES)
def ranges(data):
    for size in 0, 1, 100:
        wanted = downloads._wanted_range(request_with({"Range": header(data)}), size, '"tag"')
        assert not wanted or 0 <= wanted.start < wanted.stop <= size


_UPLOAD_FIELDS = {field.name: field.type for field in msgspec.structs.fields(UploadMedia)}


@target("filename YS5qcGc=,as_file dHJ1ZQ==,empty", "1024", longest=HEADER_BYTES)
def tus_headers(data):
    request = request_with({"Upload-Metadata": header(data), "Upload-Length": header(data)})
    with may_refuse():
        assert 0 <= tus._number(request, "Upload-Length") < 2**63
    with may_refuse():
        msgspec.json.encode([*tus._metadata(request).values()])


@target('user_tags=[{"user_id":"a","x":0.5}]&hashtags=a,b&hashtags=["c"]&as_file=on&caption=d&visibility=public')
def form_fields(data):
    texts = {}
    for name, _, value in (pair.partition("=") for pair in data.decode(errors="ignore").split("&")):
        texts.setdefault(name, []).append(value)
    with may_refuse():
        upload = decoding.convert(forms.typed_fields(texts, _UPLOAD_FIELDS), UploadMedia)
        assert b"\\u0000" not in msgspec.json.encode(upload).replace(b"\\\\", b"")


@target(
    'form-data; name="file"; filename="a\\"b%22.jpg"',
    "form-data; name=file; filename*=UTF-8''%E8%AA%9E.txt",
    longest=HEADER_BYTES,
)
def file_names(data):
    with may_refuse():
        name = file_types.clean_file_name(forms._names(header(data))[1]) or ""
        assert len(name.encode()) <= 255 and not re.search(r"[/\\\0-\x1f]", name)
        assert re.fullmatch(r"[ -~]+", downloads._disposition(name))


@target(
    b"\0\0\0\x10ftypmp42\0\0\0\0\0\0\0\x08moov\0\0\0\1mdat\0\0\0\0\0\0\0\x10",
    b"GIF89a\1\0\1\0\0\0\0!\xf9\1\0\0,\0\0\0\0\1\0\1\0\0\2\1a\0;",
    b"\x1a\x45\xdf\xa3\x81\0\x18\x53\x80\x67\xff\x1f\x43\xb6\x75\xff\xa3\x81\0",
    b"OggS" + bytes(22) + b"\1\1a",
    b"ID3\3\0\0\0\0\0\0" + bytes(13) + b"Xing\0\0\0\3" + bytes(8),
    b"RIFF\4\0\0\0WEBP",
    b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR",
    b"PK\3\4",
)
def file_heads(data):
    if not data:
        return
    with may_refuse():
        assert file_types.family_of(data, "a.jpg", None) in ("picture", "playable")
    file_types.mime_type_of(data)
    with tempfile.NamedTemporaryFile(buffering=0) as file, contextlib.suppress(RefusalError):
        file.write(data)
        assert 0 <= end_of_stream(Path(file.name)) <= len(data)


_MESSAGE_ROW = '{"type":"message","chat":"c","sender":1,"text":"hi","created_at":%s}'


@target(
    '{"type":"user","id":1,"password_hash":"$argon2id$v=19$m=8,t=1,p=1$c2FsdHNhbHQ$aGFzaGhhc2g"}\n',
    '{"type":"chat","id":"c","members":[1,"b"],"Chat Type":"Private"},\r\n' + _MESSAGE_ROW % 1700000000,
    (_MESSAGE_ROW % '"31/01/2024"').encode("utf-16"),
)
def import_rows(data):
    try:
        read = imports.read(data)
    except ApiError as refused:
        assert "cut short or damaged" in refused.problem.message
        return
    msgspec.json.encode(read)


@target("2024-01-31T12:00:00+01:00", "Wed Jan 31 2024 12:00:00 GMT+0100 (CET)", "31.01.24 1:05 pm EST", "1700000000.5")
def import_times(data):
    rows, faults = imports.read((_MESSAGE_ROW % json.dumps(typed(data))).encode())
    assert faults or 0 <= rows[0].created_at.timestamp() < imports.NOW.timestamp() + 300


@target("@Ann.B", "Ann <mailto:a@b.example>", "tel:+44 (0)20 7946-0958", "0014155550123", "ǅİßﬁ\u200b", longest=1000)
def logins(data):
    for region in None, "GB":
        with may_refuse():
            kind, spelt = identifiers.login(typed(data), region)
            try:
                again = identifiers.login(spelt, None)
            except ApiError as error:
                again = error
            assert again == (kind, spelt), "what an account shows must sign it in"


@target("#Tag#two @ann. https://a.example/#no 語言 e\u0301 👨‍👩‍👧 🇩🇪🇫🇷 \u202e＃ｘ ǅİß")
def texts(data):
    given = typed(data)
    tags = entities.hashtags_at(entities.parse(given, 30).spans)
    assert all(hashtag(spelling).key == key for key, spelling in tags.items()), "a post's tag must find it"
    assert len(lengths.cut(given, 20).encode()) <= 20
    indexed = terms_of(given)
    for prefix in (prefix for prefixes in SearchQuery(given).prefixes for prefix in prefixes):
        assert any(term.startswith(prefix) for term in indexed), "a text must find itself"
    with may_refuse():
        assert "\n" not in (lengths.label(given, 10, "field") or "")


@target("22:30|europe/berlin", "7.05 p.m.|America/New York", "24h00|UTC")
def quiet_times(data):
    start, _, zone = typed(data).partition("|")
    with may_refuse():
        until = quiet_hours.quiet_until(quiet_hours.canonical(QuietHours(start, "06:00", zone or "UTC")), NOW)
        assert until is None or until > NOW


@target("https://fcm.googleapis.com:443/a?b", "https://a.push.apple.com/x@y", longest=2048)
def push_endpoints(data):
    """Only read, never requested."""
    if endpoint := PushServices([]).find(typed(data)):
        assert URL(endpoint.url).host.endswith(endpoint.service.lstrip("*")) and URL(endpoint.url).port == 443


_ORIGINS = Origins(None, [ipaddress.ip_network("127.0.0.0/8")])


@target("192.0.2.1:80, [2001:db8::1%eth0]:443, ::ffff:127.0.0.1", longest=HEADER_BYTES)
def forwarded_addresses(data):
    ipaddress.ip_network(_ORIGINS.client_address(request_with({"X-Forwarded-For": header(data)})))


_GUARD = Guard([])


@target(
    "10.0.0.1",
    "::ffff:127.0.0.1",
    "2001:db8::1%1",
    "2002:7f00:1::",
    "64:ff9b::a00:1",
    "a.local",
    "192.0.2.1",
    longest=2048,
)
def ice_hosts(data):
    """Only judged: the guard is not installed, and nothing is sent."""
    host = "".join(typed(data).split()) or "-"
    line = Candidate("1", 1, "udp", 1, host, 9, "srflx", "10.9.9.9", 9).to_sdp()
    shown = _GUARD.without_private_addresses(f"c=IN IP4 10.9.9.9\r\na=candidate:{line}\r\n")
    assert "10.9.9.9" not in shown.replace(host, "") and ("a=candidate" in shown) == _GUARD.allows(host)
    if _GUARD.allows(host):
        address = ipaddress.ip_address(host)
        assert address.is_global and not address.is_multicast and not getattr(address, "ipv4_mapped", None)
