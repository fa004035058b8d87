import asyncio

import psutil

from harness.waiting import until
from tests.support.clients import code_of
from tests.support.load import Sender, audit, progress
from tests.support.reference import ReferenceClient
from tests.support.stalling import stalled_reader


async def test_a_member_removed_on_one_node_is_out_on_the_other_at_once(ann, bob, eve, other_node):
    sockets = [await bob.via(other_node).connect() for _ in range(2)]
    for _ in range(10):
        chat = await ann.group(bob, eve)
        await sockets[0].send(chat)
        noise = Sender(eve, chat, [other_node], pause=0)
        await progress([noise], 2)
        await ann.call("chat.member.remove", chat_id=chat, user_id=bob.id)
        assert (
            await asyncio.gather(code_of(sockets[0].send(chat)), code_of(sockets[1].history(chat))) == ["not_found"] * 2
        )
        await progress([noise], 2)
        await noise.finish()
        for socket in sockets:
            await socket.marker(eve.via(other_node))
            assert socket.received("chat.entry", chat_id=chat)[-1]["removed"][0]["user_id"] == bob.id


async def test_connecting_while_being_removed_or_added_neither_leaks_nor_misses(ann, bob, eve, other_node):
    for _ in range(15):
        left, joined = await ann.group(bob, eve), await ann.group(eve)
        socket, bystander, *_ = await asyncio.gather(
            bob.via(other_node).connect(),
            eve.via(other_node).connect(),
            ann.call("chat.member.remove", chat_id=left, user_id=bob.id),
            ann.call("chat.member.add", chat_id=joined, user_ids=[bob.id]),
        )
        await bystander.entry(left, (await ann.send(left, "secret"))["seq"])
        await socket.entry(joined, (await ann.send(joined))["seq"])
        assert "secret" not in str(socket.events)
        await asyncio.gather(socket.close(), bystander.close())


async def test_a_revoked_login_ends_on_the_other_node(ann, other_node):
    there = ann.via(other_node)
    socket = await there.connect()
    await ann.call("auth.logout")
    await until(lambda: socket.closed, 2)
    assert await code_of(there.call("chat.list")) == "unauthenticated"


async def test_a_node_gets_its_turns_in_a_chat_that_another_saturates(ann, bob, other_node):
    chat = await ann.group(bob)
    flooder, other = await ann.via(checked=False).connect(), await bob.via(other_node, checked=False).connect()
    flooding, collisions = True, "hubbub_log_collisions_total"

    async def flood():
        while flooding:
            await flooder.send(chat)

    floods = asyncio.gather(*(flood() for _ in range(100)))
    before = await ann.world.metric(other_node, collisions)
    for _ in range(40):
        await other.send(chat)
    flooding = False
    await floods
    assert 0 < await ann.world.metric(other_node, collisions) - before <= 40 * 5


async def test_a_stalled_reader_on_one_node_holds_up_nobody_under_load(world, server, other_node):
    nodes, dropped = (server, other_node), 'hubbub_sockets_dropped_total{reason="slow reader"}'
    dropped_before = await world.metric(other_node, dropped)
    ann, bob, *others = await world.api(nodes[0]).new_users(6)
    chat = await ann.group(bob, *others)
    healthy = await ReferenceClient(others[0].via(checked=False)).connect(nodes[1])
    stalled = await ReferenceClient(bob.via(checked=False)).connect()
    await stalled.assert_equals_fresh_read()
    await stalled.disconnect()
    senders = [Sender(user, chat, [nodes[at % 2]]) for at, user in enumerate(others)]
    with stalled_reader(bob.via(nodes[1])):
        for _ in range(400):
            await ann.send(chat, "😀" * 16_000)
            if await world.metric(other_node, dropped) > dropped_before:
                break
        else:
            raise AssertionError("the stalled reader was never dropped")
    await audit(nodes[0].db, senders)
    assert not any(sender.retries for sender in senders)
    await healthy.assert_equals_fresh_read()
    await (await stalled.connect()).assert_equals_fresh_read()


async def test_several_processes_on_one_port_act_as_one_server(world, launch):
    server = launch("--processes", 2)
    users = await world.api(server).new_users(24)
    chat = await users[0].group(*users[1:])
    sockets = [await user.connect() for user in users]
    processes = [child for child in psutil.Process(server.process.pid).children() if child.net_connections()]
    assert len(processes) == 2
    await asyncio.gather(*(socket.send(chat) for socket in sockets))
    for socket in sockets:
        await socket.entry(chat, 25)
        assert socket.seqs(chat) == list(range(2, 26))
    status, reply = await users[0].raw("GET", "/socket.io/?EIO=4&transport=polling")
    assert status == 400 and "websocket" in reply["error"]["message"]

    processes[0].kill()
    await until(lambda: server.db.meta.find_one({"_id": "log_writers"})["count"] == 3, 30)
    assert server.stop() == 0 and not processes[1].is_running()
    assert len(server.errors) == 1 and "started again" in server.errors[0]
    server.log_path.unlink()
