"""The test call."""

import asyncio
import socket

import psutil
import pytest

from harness.waiting import until
from signaling.echo.guard import Guard
from tests.calls.helpers import act, outcome
from tests.support.clients import code_of
from tests.support.webrtc import Peer


def echo_processes(server):
    return psutil.Process(server.process.pid).children()


async def test_it_plays_audio_and_video_back_from_a_process_of_its_own(world, launch):
    node = launch(HUBBUB_TEST_CALL_NETWORKS="127.0.0.0/8")
    ann, bob = await world.api(node).new_users(2)
    peer = await Peer(ann, 440, 60).connect()
    call = await peer.join("call.test")
    await peer.expect_media("echo", peer)
    (process,) = echo_processes(node)
    assert not any(name.startswith("HUBBUB_") for name in process.environ())
    assert await code_of(act(bob, "leave", call)) == "not_found"
    assert outcome(await act(peer.socket, "leave", call)) == ("ended", "hangup")
    await until(lambda: not echo_processes(node))


async def test_test_calls_are_limited_in_number_and_length_and_end_with_their_socket(world, launch):
    node = launch(HUBBUB_TEST_CALL_SECONDS=4)
    first, second, third = [await user.connect() for user in await world.api(node).new_users(3)]
    await first.call("call.test")
    assert await code_of(first.call("call.test")) == "conflict"
    await second.call("call.test", call_type="audio")
    assert await code_of(third.call("call.test")) == "rate_limited"
    await second.close()
    assert outcome(await first.expect("call.state")) == ("ended", "timeout")
    await until(lambda: not echo_processes(node))

    await third.call("call.test")
    (process,) = echo_processes(node)
    node.kill()
    await until(lambda: not process.is_running() or process.status() == psutil.STATUS_ZOMBIE)


async def test_the_log_names_the_setting_when_only_private_addresses_were_offered(server, ann):
    peer = await Peer(ann, 440, 60).connect()
    call = await peer.join("call.test", video=False)
    await peer.socket.expect("call.signal", 30)
    await act(peer.socket, "leave", call)
    await until(lambda: "HUBBUB_TEST_CALL_NETWORKS" in server.output)


async def test_an_offer_that_makes_no_sense_ends_the_test_call(server, ann):
    caller = await ann.connect()
    call = await caller.call("call.test")
    await act(caller, "signal", call, to_user_id="echo", description={"type": "offer", "sdp": "m=nonsense"})
    assert outcome(await caller.expect("call.state", 20)) == ("ended", "disconnected")
    assert "could not be answered" in server.output


@pytest.mark.parametrize("allowed", [False, True])
async def test_it_sends_to_a_private_address_only_if_the_operator_allows(world, launch, allowed):
    # The operator allows 127.0.0.1, which carries the call. The trap is on another address of loopback.
    node = launch(HUBBUB_TEST_CALL_NETWORKS="127.0.0.0/8" if allowed else "127.0.0.1/32")
    with socket.socket(type=socket.SOCK_DGRAM) as trap:
        trap.bind(("127.0.0.2", 0))
        trap.setblocking(False)
        peer = await Peer(await world.api(node).new_user(), 440, 60).connect()
        send = peer.socket.call

        async def naming_the_trap(operation, **fields):
            bait = f"candidate:1 1 udp 2147483647 127.0.0.2 {trap.getsockname()[1]} typ host"
            if "description" in fields:
                fields["description"]["sdp"] = fields["description"]["sdp"].replace(
                    "a=ice-ufrag", f"a={bait}\r\na=ice-ufrag"
                )
            reply = await send(operation, **fields)
            if "description" in fields:
                del fields["description"]
                await send(operation, **fields, candidate={"candidate": bait, "sdpMLineIndex": 0})
            return reply

        peer.socket.call = naming_the_trap
        await peer.join("call.test", video=False)
        await peer.expect_media("echo", peer, video=False)
        (heard,) = await asyncio.gather(
            asyncio.wait_for(asyncio.get_running_loop().sock_recv(trap, 100), 0.2), return_exceptions=True
        )
    assert isinstance(heard, bytes if allowed else TimeoutError)


def test_by_default_only_public_addresses_are_used_or_shown():
    guard = Guard([])
    assert not any(map(guard.allows, ["64:ff9b:1::a00:1", "::ffff:0:a00:1", "192.0.0.8", "2002:a00:1::", "fec0::1"]))
    refused = [
        "127.0.0.1",
        "10.1.2.3",
        "169.254.0.1",
        "::1",
        "fe80::1%eth0",
        "::ffff:10.0.0.1",
        "64:ff9b::a00:1",
        "224.0.0.251",
    ]
    assert not any(map(guard.allows, [*refused, "0.0.0.0", "a.local", "example.com", "2130706433"])) and guard.allows(
        "8.8.8.8"
    )
    host = "a=candidate:1 1 udp 1 10.0.0.1 5 typ host"
    answer = f"c=IN IP4 10.0.0.1\r\n{host}\r\na=candidate:2 1 udp 1 8.8.8.8 6 typ srflx raddr 10.0.0.1 rport 5\r\n"
    wanted = "c=IN IP4 0.0.0.0\r\na=candidate:2 1 udp 1 8.8.8.8 6 typ srflx raddr 0.0.0.0 rport 0\r\n"
    assert guard.without_private_addresses(answer) == wanted


async def test_the_operator_can_turn_test_calls_off(world, launch):
    caller = await (await world.api(launch(HUBBUB_TEST_CALLS=0)).new_user()).connect()
    assert await code_of(caller.call("call.test")) == "forbidden"
