"""Issued credentials against a real coturn on loopback, configured as docs/guides/turn.md says."""

import asyncio
import socket
import time
from datetime import datetime

import pytest
from aioice import stun, turn

from harness.databases import retry
from harness.servers import run_hubbub
from harness.waiting import until
from tests.support.webrtc import Peer, all_hear_and_see_each_other

ON_LOOPBACK = "allow-loopback-peers", "allowed-peer-ip=127.0.0.1"


async def relayed_peer(user, hertz, shade):
    servers = (await user.call("call.ice_servers"))["ice_servers"]
    return await Peer(user, hertz, shade, ice_servers=servers, relay_only=True).connect()


async def test_a_call_and_a_test_call_are_forced_through_turn(world, launch, coturn):
    settings = coturn(*ON_LOOPBACK)[1]
    nodes = [launch(**settings, HUBBUB_TEST_CALL_NETWORKS="127.0.0.1") for _ in range(2)]
    ann, bob = await world.api(nodes[0]).new_users(2)
    caller, callee = await relayed_peer(ann, 440, 60), await relayed_peer(bob.via(nodes[1]), 880, 180)
    call = await caller.join("call.start", chat_id=await ann.private(bob), call_type="video")
    await callee.join("call.accept", call_id=call["call_id"])
    await all_hear_and_see_each_other(caller, callee)
    signals = caller.socket.received("call.signal") + callee.socket.received("call.signal")
    assert {signal["candidate"]["candidate"].split()[7] for signal in signals if "candidate" in signal} == {"relay"}
    await asyncio.gather(caller.close(), callee.close())

    tester = await relayed_peer(ann, 660, 100)
    await tester.join("call.test")
    await tester.expect_media("echo", tester)
    await tester.close()  # while coturn is there to take the allocation back


async def allocate(port, server):
    _, client = await asyncio.get_running_loop().create_datagram_endpoint(
        lambda: turn.TurnClientUdpProtocol(("127.0.0.1", port), server["username"], server["credential"], 600, 500),
        remote_addr=("127.0.0.1", port),
    )
    try:
        await client.connect()
    except BaseException:
        client.transport.close()
        raise
    return client


async def test_coturn_refuses_expired_and_altered_credentials_and_private_targets(world, launch, coturn):
    port, settings = coturn()
    ann = await world.api(launch(**settings, HUBBUB_TURN_SECONDS=3)).new_user()
    issued = await ann.call("call.ice_servers")
    (server,), expiry = issued["ice_servers"], datetime.fromisoformat(issued["expires_at"]).timestamp()
    assert server["username"] == f"{expiry:.0f}:{ann.id}"
    client = await allocate(port, server)
    with pytest.raises(stun.TransactionFailed, match="403"):
        await client.channel_bind(0x4000, ("127.0.0.1", port))
    await client.delete()
    with pytest.raises(stun.TransactionFailed, match="401"):
        await allocate(port, server | {"username": f"{expiry + 1000:.0f}:{ann.id}"})
    await until(lambda: time.time() > expiry + 2)
    with pytest.raises(stun.TransactionFailed, match="401"):
        await allocate(port, server)


def test_coturn_knows_every_line_and_gives_a_stranger_the_smallest_reply(coturn, tmp_path):
    port, _ = coturn("simple-log")
    with socket.socket(type=socket.SOCK_DGRAM) as client:
        client.settimeout(1)  # it may listen on TCP before it does on UDP
        request = bytes(stun.Message(stun.Method.BINDING, stun.Class.REQUEST))
        reply = retry(lambda: client.sendto(request, ("127.0.0.1", port)) and client.recv(1500))
        assert set(stun.parse_message(reply).attributes) == {"XOR-MAPPED-ADDRESS", "FINGERPRINT"}
    assert "Bad configuration" not in (tmp_path / "coturn.log").read_text()


async def test_there_is_no_ice_server_by_default(ann):
    assert await ann.call("call.ice_servers") == {"ice_servers": [], "expires_at": None}


async def test_ice_urls_as_people_write_them(world, launch):
    urls = "STUN://Turn.Example:3478, turn:turn.example?transport=tcp turns:[::1]:443"
    ann = await world.api(launch(HUBBUB_ICE_URLS=urls, HUBBUB_TURN_SECRET="s")).new_user()
    stuns, turns = (await ann.call("call.ice_servers"))["ice_servers"]
    assert stuns == {"urls": ["stun:turn.example:3478"]}
    assert turns["urls"] == ["turn:turn.example?transport=tcp", "turns:[::1]:443"]


@pytest.mark.parametrize(
    ("urls", "cause"), [("turn.example", "is not one"), ("turn:turn.example", "HUBBUB_TURN_SECRET")]
)
def test_wrong_ice_settings_stop_the_start(urls, cause):
    assert cause in run_hubbub("serve", HUBBUB_ICE_URLS=urls).stderr
