"""What the Engine.IO 4 and Socket.IO 5 protocols ask of a server, as bare packets."""

import asyncio
import contextlib
import json

import aiohttp
import pytest

from harness.waiting import until
from tests.support.clients import code_of
from tests.support.polling import POLLING, open_polling


def sign_in_packet(user):
    return "40" + json.dumps({"token": user.token})


async def polling_as(user):
    session = await open_polling(user)
    await user.raw("POST", session, data=sign_in_packet(user))
    assert (await user.raw("GET", session))[1].startswith('40{"sid"')
    return session


class Poll:
    """On a connection of its own."""

    def __init__(self, reader, writer):
        self._reader, self._writer = reader, writer

    async def reply(self, seconds=10):
        head, _, body = (await asyncio.wait_for(self._reader.read(), seconds)).decode().partition("\r\n\r\n")
        return int(head.split()[1]), body

    async def close(self):
        self._writer.close()


async def open_poll(user, session):
    reader, writer = await asyncio.open_connection("127.0.0.1", user.server.port)
    user.world.sockets.append(poll := Poll(reader, writer))
    writer.write(f"GET {session} HTTP/1.1\r\nHost: x\r\nConnection: close\r\n\r\n".encode())
    await user.call("chat.list")  # by when the server has read the poll
    return poll


def websocket_for(api, session):
    return api.world.http.ws_connect(api.server.url + session.replace("polling", "websocket"))


async def watching(ann, bob):
    """Ann's socket, which hears of Bob's presence."""
    chat = await ann.private(bob)
    await ann.send(chat)
    await bob.send(chat)
    return await ann.connect()


async def test_the_open_packet_on_each_transport(api):
    async with websocket_for(api, POLLING) as websocket:
        packets = [(await api.raw("GET", POLLING))[1], await websocket.receive_str()]
    for packet, upgrades in zip(packets, (["websocket"], []), strict=True):
        offer = json.loads(packet.removeprefix("0"))
        assert isinstance(offer.pop("sid"), str)
        assert offer == {"upgrades": upgrades, "pingInterval": 25000, "pingTimeout": 20000, "maxPayload": 1000000}


@pytest.mark.parametrize("query", ["EIO=4", "transport=polling", "EIO=x&transport=websocket", "EIO=4&transport=x"])
async def test_the_version_and_the_transport_are_required(api, query):
    sid = (await open_polling(api)).rpartition("=")[2]
    assert (await api.raw("GET", f"/socket.io/?{query}"))[0] == 400
    assert (await api.raw("POST", f"/socket.io/?{query}&sid={sid}", data="6"))[0] == 400
    with pytest.raises(aiohttp.WSServerHandshakeError):
        await api.world.http.ws_connect(f"{api.server.url}/socket.io/?{query}")


@pytest.mark.parametrize("method", ["POST", "PUT", "DELETE"])
async def test_only_a_get_opens_a_session(api, method):
    assert (await api.raw(method, POLLING))[0] == 400


async def test_a_post_of_several_packets_is_answered_ok_and_each_is_run(ann):
    session = await polling_as(ann)
    assert await ann.raw("POST", session, data='421["none"]\x1e6\x1e422["none"]') == (200, "ok")
    assert [packet[:3] for packet in (await ann.raw("GET", session))[1].split("\x1e")] == ["431", "432"]


async def test_no_reply_to_polling_may_be_cached(ann):
    session = await open_polling(ann)
    for method, path in [("GET", POLLING), ("POST", session), ("GET", session), ("GET", f"{POLLING}&sid=none")]:
        await ann.raw(method, path, data=sign_in_packet(ann) if method == "POST" else None)
        assert ann.headers.get("Cache-Control") == "no-store"


@pytest.mark.parametrize("packet", ["what", "", "4what", "42{}", '42x["chat.list"]'])
async def test_a_malformed_post_is_refused_and_ends_the_session(ann, packet):
    session = await polling_as(ann)
    assert [(await ann.raw("POST", session, data=packet))[0], (await ann.raw("GET", session))[0]] == [400, 400]


async def test_a_second_poll_is_refused_and_closes_the_first(ann):
    session = await polling_as(ann)
    first = await open_poll(ann, session)
    assert (await ann.raw("GET", session))[0] == 400
    assert await first.reply() == (200, "1")
    assert (await ann.raw("GET", session))[0] == 400


async def test_a_client_that_closes_has_its_poll_ended_by_a_noop(ann):
    session = await polling_as(ann)
    poll = await open_poll(ann, session)
    assert (await ann.raw("POST", session, data="1"))[0] == 200
    assert await poll.reply() == (200, "6")
    assert (await ann.raw("GET", session))[0] == 400


async def test_a_close_packet_closes_a_websocket(ann):
    socket = await ann.connect()
    await socket.websocket.send_str("1")
    await until(lambda: socket.closed)


async def test_pings_go_on_while_they_are_answered_and_then_the_session_is_gone(world, launch):
    server = launch(HUBBUB_PING_SECONDS=1)
    ann = await world.api(server).new_user()

    async def by_polling():
        session = await polling_as(ann)
        for _ in range(2):
            assert await ann.raw("GET", session) == (200, "2")
            await ann.raw("POST", session, data="3")
        return session

    async def by_websocket():
        async with websocket_for(ann, POLLING) as websocket:
            await websocket.receive_str()
            for _ in range(2):
                assert await websocket.receive_str() == "2"
                await websocket.send_str("3")
            assert [message.data async for message in websocket] == ["2"]

    session, _ = await asyncio.gather(by_polling(), by_websocket())

    async def both_are_dropped():
        return await world.metric(server, 'hubbub_sockets_dropped_total{reason="silent"}') == 2

    await until(both_are_dropped)
    assert (await ann.raw("GET", session))[0] == 400


async def test_an_upgrade_ends_polling_and_allows_no_second_websocket(ann):
    session = await polling_as(ann)
    poll = await open_poll(ann, session)
    async with websocket_for(ann, session) as websocket:
        await websocket.send_str("2probe")
        assert await websocket.receive_str() == "3probe"
        assert [await poll.reply(), await ann.raw("GET", session)] == [(200, "6")] * 2
        await websocket.send_str("5")
        await websocket.send_str('421["chat.list"]')
        assert (await websocket.receive_str()).startswith("431")
        assert [(await ann.raw("GET", session))[0], (await ann.raw("POST", session, data="1"))[0]] == [400, 400]
        with pytest.raises(aiohttp.WSServerHandshakeError):
            await websocket_for(ann, session)
        await websocket.send_str('422["chat.list"]')
        assert (await websocket.receive_str()).startswith("432")


async def test_polling_delivers_while_a_websocket_is_open_but_passes_nothing(ann):
    session = await open_polling(ann)
    async with websocket_for(ann, session):
        await ann.raw("POST", session, data=sign_in_packet(ann))
        assert (await ann.raw("GET", session))[1].startswith('40{"sid"')


async def test_a_tab_that_is_closed_during_a_poll_is_offline_at_once(ann, bob):
    watcher = await watching(ann, bob)
    session = await polling_as(bob)
    await watcher.expect("presence", user_id=bob.id, status="online")
    with contextlib.suppress(TimeoutError):
        while True:  # until a poll finds nothing waiting
            poll = await open_poll(bob, session)
            assert (await poll.reply(1))[0] == 200
    await poll.close()
    await watcher.expect("presence", 5, user_id=bob.id, status="offline")
    assert (await bob.raw("GET", session))[0] == 400


async def test_a_tab_that_is_closed_between_polls_is_offline_within_seconds_and_a_waiting_one_is_not(world, impatient):
    ann, bob, eve = await world.api(impatient).new_users(3)
    watcher, waiting = await watching(ann, bob), await polling_as(eve)
    poll = await open_poll(eve, waiting)
    await polling_as(bob)
    await watcher.expect("presence", user_id=bob.id, status="online")
    await watcher.expect("presence", 7, user_id=bob.id, status="offline")
    await eve.raw("POST", waiting, data='421["chat.list"]')
    assert (await poll.reply())[1].startswith("431")


@pytest.mark.parametrize("packet", ["41", "41/,"])
async def test_leaving_the_namespace_keeps_the_connection_for_another_login(ann, bob, eve, packet):
    watcher = await watching(ann, bob)
    socket = await bob.connect()
    await watcher.expect("presence", user_id=bob.id, status="online")
    await socket.websocket.send_str(packet)
    await watcher.expect("presence", user_id=bob.id, status="offline")
    assert await code_of(socket.call("chat.list")) == "unauthenticated"
    socket.events.clear()
    await ann.send(await ann.private(bob), "for Bob alone")
    await socket.sign_in({"token": eve.token})
    await ann.send(await ann.private(bob), "for Bob alone")
    await eve.notify(text="marker")
    await socket.expect("notification")
    assert "Bob alone" not in json.dumps(socket.events) and (await socket.call("chat.list"))["chats"] == []


@pytest.mark.parametrize(("packets", "status"), [(10_000, 200), (10_001, 400)])
async def test_packets_in_a_post(api, packets, status):
    session = await open_polling(api)
    assert (await api.raw("POST", session, data="\x1e".join(["6"] * packets)))[0] == status


async def test_an_account_may_leave_a_hundred_connections_open(ann):
    async def leave():
        socket = await ann.connect()
        await socket.websocket.send_str("41")
        return socket

    async def stays(socket):
        return await code_of(socket.call("chat.list")) == "unauthenticated"

    kept = []
    while len(kept) < 100:
        kept.append(await leave())
        assert await stays(kept[-1])
    extra = await leave()
    await until(lambda: extra.websocket.closed)
    await kept[0].sign_in({"token": ann.token})
    assert await stays(await leave())


async def test_what_waited_for_a_login_that_has_left_is_not_sent_to_the_next(ann, bob):
    await ann.notify(text="for Ann alone")
    await bob.notify(text="marker")
    async with websocket_for(ann, POLLING) as websocket:
        for packet in (sign_in_packet(ann), "41", '421["chat.list"]', sign_in_packet(bob)):
            await websocket.send_str(packet)
        heard = ""
        while "marker" not in heard:
            heard += await websocket.receive_str(timeout=10)
    assert "431" in heard and "Ann alone" not in heard.partition("431")[2]


async def test_sends_are_answered_before_the_next_login_is(ann):
    chat = await ann.group()
    send = "427" + json.dumps(["message.send", {"chat_id": chat, "client_id": "a", "text": "Last words"}])
    session = await polling_as(ann)
    await ann.raw("POST", session, data="\x1e".join([send, "41", sign_in_packet(ann)]))
    heard = ""
    while '40{"sid"' not in heard:
        status, packets = await ann.raw("GET", session)
        assert status == 200
        heard += packets
    assert "Last words" in heard.partition('40{"sid"')[0].partition("437[")[2]


async def test_only_a_connection_that_has_left_may_stay_with_nobody_signed_in(world, impatient):
    ann = await world.api(impatient).new_user()
    left, turned_away = await ann.connect(), await ann.connect()
    never_in = await ann.open_socket()
    for socket in (left, turned_away, never_in):
        await socket.websocket.send_str("41")
    assert await code_of(turned_away.sign_in({"token": "wrong"})) == "unauthenticated"
    await until(lambda: turned_away.closed and never_in.closed, 8)
    await left.sign_in({"token": ann.token})


async def test_leaving_another_namespace_changes_nothing(ann):
    socket = await ann.connect()
    await socket.websocket.send_str("41/other,")
    assert (await socket.call("chat.list"))["chats"] == []
