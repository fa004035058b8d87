"""Real WebRTC peers, whose decoded sound and picture are checked."""

import asyncio

from tests.calls.helpers import act
from tests.support.webrtc import Peer, all_hear_and_see_each_other


async def test_two_peers_on_different_nodes_talk_and_then_add_video(ann, bob, other_node):
    caller, callee = await Peer(ann, 440, 60).connect(), await Peer(bob.via(other_node), 880, 180).connect()
    call = await caller.join("call.start", chat_id=await ann.private(bob), call_type="audio")
    await callee.join("call.accept", call_id=call["call_id"], video=False)
    await all_hear_and_see_each_other(caller, callee, video=False)
    await caller.offer(bob.id, video=True)
    await all_hear_and_see_each_other(caller, callee)


async def test_after_rebinding_a_peer_offers_new_ice_credentials_and_media_flows_again(ann, bob, other_node):
    caller, callee = await Peer(ann, 440, 60).connect(), await Peer(bob, 880, 180).connect()
    call = await caller.join("call.start", chat_id=await ann.private(bob), call_type="video")
    joined = await callee.join("call.accept", call_id=call["call_id"])
    await all_hear_and_see_each_other(caller, callee)
    await callee.socket.close()
    callee.user, callee.hertz, callee.shade = bob.via(other_node), 660, 100
    await act((await callee.connect()).socket, "accept", call, session_id=joined["session_id"])
    await caller.connections.pop(bob.id).close()
    await callee.start_over(ann.id)
    await all_hear_and_see_each_other(caller, callee)


async def test_three_peers_make_a_mesh_and_two_go_on_when_one_leaves(ann, bob, eve, other_node):
    peers = [Peer(ann, 440, 60), Peer(bob.via(other_node), 880, 180), Peer(eve, 660, 100)]
    first, second, third = [await peer.connect() for peer in peers]
    call = await first.join("call.start", chat_id=await ann.group(bob, eve), call_type="video")
    await asyncio.gather(*(peer.join("call.accept", call_id=call["call_id"]) for peer in (second, third)))
    await all_hear_and_see_each_other(*peers)
    assert (await act(ann, "leave", call))["status"] == "active"
    await first.close()
    await all_hear_and_see_each_other(second, third)
