"""Each trap of the Socket.IO libraries gets an error or a closed socket."""

import asyncio
import contextlib
import json

import pytest

from gateway.frames import frame, unframe
from harness.waiting import until
from tests.support.clients import code_of, refusal
from tests.support.polling import open_polling
from tests.support.stalling import stalled_reader


def test_frames_of_every_length_form_round_trip():
    packets = [b"4" * size for size in (1, 125, 126, 65_535, 65_536)]
    assert list(unframe(b"".join(map(frame, packets)))) == packets


@pytest.mark.parametrize(
    ("payload", "code"),
    [
        ('["connect",{"token":"x"}]', "not_found"),
        ('["disconnect"]', "not_found"),
        ('["auth.login",{}]', "not_found"),
        ('["chat.get",{"chat_id":{"$ne":null}}]', "invalid"),
        ('["chat.get","text"]', "invalid"),
        ('["chat.get",{"chat_id":"a"},{"second":1}]', "invalid"),
        ('["chat.get",{"chat_id":', "invalid"),
        ('["chat.get",{"chat_id":"\\ud800"}]', "invalid"),
        ('["chat.read",{"chat_id":"a","seq":' + "9" * 400 + "}]", "invalid"),
        ('["chat.list",' + "[" * 50_000 + "]" * 50_000 + "]", "invalid"),
        ('{"not":"an array"}', "invalid"),
        ("[]", "invalid"),
        ("[7,{}]", "invalid"),
    ],
    ids=lambda value: value[:40],
)
async def test_a_bad_event_is_answered_and_the_socket_lives_on(ann, payload, code):
    socket = await ann.connect()
    assert await code_of(socket.emit("chat.get", payload)) == code
    assert (await socket.call("chat.list"))["chats"] == []


@pytest.mark.parametrize(
    "packet",
    [
        "",
        "x",
        "9",
        "4",
        "49",
        "42",
        "42[",
        "40{}",
        "431[]",
        '451-["a",{"_placeholder":true,"num":0}]',
        b"\x04",
        "4" * 1_000_001,
    ],
    ids=lambda value: repr(value[:20]),
)
async def test_a_malformed_or_oversized_packet_closes_the_socket(ann, packet):
    socket = await ann.connect()
    with contextlib.suppress(ConnectionError):
        await (socket.websocket.send_bytes if isinstance(packet, bytes) else socket.websocket.send_str)(packet)
    await until(lambda: socket.closed)


async def test_a_frame_at_the_limit_is_read(ann):
    payload = '["chat.list",{}' + " " * (1_000_000 - len('421["chat.list",{}]')) + "]"
    assert (await (await ann.connect()).emit("chat.list", payload))["chats"] == []


async def test_every_failed_sign_in_is_answered(ann):
    socket = await ann.open_socket()
    assert await code_of(socket.call("chat.list")) == "unauthenticated"
    for auth, code in [
        ({}, "unauthenticated"),
        ({"token": "x"}, "unauthenticated"),
        ({"token": {"$ne": None}}, "invalid"),
        ([], "invalid"),
    ]:
        assert await code_of(socket.sign_in(auth)) == code
    assert "namespace" in (await refusal(socket.sign_in({"token": ann.token}, "/other,")))["message"]
    await socket.sign_in({"token": ann.token})
    assert (await socket.call("chat.list"))["chats"] == []


async def test_a_socket_that_never_signs_in_is_closed(world, impatient):
    api = world.api(impatient)
    socket, session = await api.open_socket(), await open_polling(api)
    await until(lambda: socket.closed, 8)
    assert await api.raw("GET", session) in [(200, "1"), (400, f'"Invalid session {session.rpartition("=")[2]}"')]


async def test_bad_tokens_one_after_another_buy_no_time(world, impatient):
    socket = await world.api(impatient).open_socket()
    async with asyncio.timeout(8):
        with contextlib.suppress(ConnectionError):
            while True:
                await socket.websocket.send_str('40{"token":"x"}')
                await refusal(socket.sign_in({"token": "x"}))
    await until(lambda: socket.closed)


async def test_compression_is_refused(world, server):
    async with world.http.ws_connect(f"{server.url}/socket.io/?EIO=4&transport=websocket", compress=15) as websocket:
        assert websocket.compress == 0


@pytest.mark.parametrize(
    "query", ["EIO=3&transport=polling", "EIO=4&transport=x", "EIO=4&j=0", "EIO=4&sid=x", "EIO=4&transport=websocket"]
)
async def test_a_bad_handshake_is_a_400(api, query):
    assert (await api.raw("GET", f"/socket.io/?{query}"))[0] == 400


async def test_a_broken_websocket_handshake_is_a_400(api):
    headers = {"Upgrade": "websocket", "Connection": "keep-alive"}
    assert (await api.raw("GET", "/socket.io/?EIO=4&transport=websocket", headers))[0] == 400


async def test_an_oversized_post_or_a_second_poll_ends_a_polling_session(api):
    session = await open_polling(api)
    assert (await api.raw("POST", session, data="4" * 1_000_001))[0] == 400
    assert (await api.raw("GET", session))[0] == 400
    session = await open_polling(api)
    assert sorted(await asyncio.gather(api.raw("GET", session), api.raw("GET", session)))[0] == (200, "1")


async def test_polling_goes_on_after_a_failed_upgrade(ann, world, server):
    session = await open_polling(ann)
    async with world.http.ws_connect(server.url + session.replace("polling", "websocket")) as websocket:
        await websocket.send_str("not a probe")
        assert (await websocket.receive()).type.name == "CLOSE"
    await ann.raw("POST", session, data="40" + json.dumps({"token": ann.token}))
    assert (await ann.raw("GET", session))[1].startswith('40{"sid"')


async def test_a_reader_that_stalls_is_dropped_and_harms_nobody(world, launch):
    server = launch()
    ann, bob, eve = await world.api(server).new_users(3)
    chat, healthy = await ann.group(bob, eve), await eve.connect()
    poller = await open_polling(bob)
    await bob.raw("POST", poller, data="40" + json.dumps({"token": bob.token}))
    with stalled_reader(bob):
        sent = 0
        while await world.metric(server, 'hubbub_sockets_dropped_total{reason="slow reader"}') < 2:
            await ann.send(chat, "😀" * 16_000)
            sent += 1
            assert sent < 400
    await healthy.entry(chat, sent + 1)
    assert healthy.seqs(chat) == list(range(2, sent + 2))
    assert len(await bob.texts(chat)) == sent


async def test_a_client_that_answers_no_ping_is_dropped(world, launch):
    server = launch(HUBBUB_PING_SECONDS=1)
    ann, bob = await world.api(server).new_users(2)
    await bob.private(ann)
    watcher = await ann.connect()
    with stalled_reader(bob):
        await watcher.expect("presence", user_id=bob.id, status="online")
        await watcher.expect("presence", user_id=bob.id, status="offline")
    assert not watcher.closed
