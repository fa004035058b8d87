import asyncio
import contextlib
from socket import create_server

import pytest
from redis import Redis

from harness import databases
from harness.waiting import until
from tests.calls.helpers import act, ring
from tests.nodes.helpers import group_on, on_cluster
from tests.support.clients import code_of
from tests.support.load import Sender, audit, progress
from tests.support.reference import ReferenceClient


@pytest.fixture
def three_members(tmp_path):
    with databases.replica_set(tmp_path, 3) as replica_set:
        yield replica_set


@pytest.fixture(scope="module")
def sharded_variables(embedded, cluster):
    """Common to several tests, since sharding a database takes seconds."""
    return on_cluster(embedded, cluster)


class Busy:
    """Two nodes, each with senders and a reference client, in a shared group and in chats of their own."""

    async def start(self, world, nodes):
        self.nodes = nodes
        self.users = users = await world.api(nodes[0]).new_users(8)
        self.group = await users[0].group(*users[1:])
        private = await users[0].private(users[1])
        order = {}
        self.clients = [await ReferenceClient(users[at].via(checked=False), order).connect(nodes[at]) for at in (0, 1)]
        chats = [private] * 2 + [self.group] * 6
        self.senders = [Sender(user, chats[at], [nodes[at % 2]], pause=0.05) for at, user in enumerate(users)]
        await progress(self.senders)
        return self

    async def verify(self):
        await progress(self.senders)
        await audit(self.nodes[0].db, self.senders)
        for client in self.clients:
            await client.assert_equals_fresh_read()


async def test_redis_restarted_empty(world, new_deployment, redis, launch):
    variables = new_deployment() | {"HUBBUB_REDIS_URL": f"redis://127.0.0.1:{redis.port}"}
    nodes = [launch(**variables) for _ in range(2)]
    busy = await Busy().start(world, nodes)
    here, there = busy.users[:2]
    redis.kill()

    await progress(busy.senders)
    local = await here.send(busy.group, "same node")
    await busy.clients[0].socket.entry(busy.group, local["seq"])
    unheard = await here.group(there)
    await here.send(unheard, "made during the outage")
    await progress(busy.senders, 24)  # long enough for the nodes to give up publishing it
    assert not any(sender.retries for sender in busy.senders)

    await asyncio.to_thread(redis.start)
    await until(lambda: unheard in busy.clients[1].copies, 10)
    await busy.verify()

    async def is_online_again():
        return (await here.call("presence.get", user_ids=[there.id]))["presence"][0]["status"] == "online"

    await until(is_online_again)


async def test_a_removal_reaches_a_calls_other_nodes_without_redis(world, redis, launch):
    here, there = (launch(HUBBUB_REDIS_URL=f"redis://127.0.0.1:{redis.port}") for _ in range(2))
    ann, bob, eve = await world.api(here).new_users(3)
    chat, bobs = await ann.group(bob, eve), await bob.via(there).connect()
    call = await ring(await ann.connect(), chat)
    for joiner in (bobs, await eve.connect()):
        await act(joiner, "accept", call)
    redis.kill()
    await ann.to(eve, "chat.member.remove", chat_id=chat)
    await bobs.expect("call.state", version=(await act(ann, "get", call))["version"])


@pytest.mark.parametrize("is_demoted", [True, False], ids=["as a replica", "as a primary"])
async def test_redis_fails_over_and_the_old_primary_lives_on(world, redis, launch, tmp_path, is_demoted):
    with contextlib.ExitStack() as stack:
        successor = databases.redis_server(tmp_path).start()
        stack.callback(successor.kill)
        address = stack.enter_context(contextlib.closing(databases.Cable(redis.port)))
        nodes = [launch(HUBBUB_REDIS_URL=f"redis://127.0.0.1:{address.port}") for _ in range(2)]
        busy = await Busy().start(world, nodes)

        if is_demoted:  # first the address takes connections and answers none, as a proxy with no server does
            mute = stack.enter_context(create_server(("127.0.0.1", 0)))
            mute.settimeout(20)
            address.target_port = mute.getsockname()[1]
            for _ in nodes:
                stack.enter_context((await asyncio.to_thread(mute.accept))[0])
        address.target_port = successor.port  # open connections stay where they are
        with Redis(port=redis.port) as old:
            if is_demoted:
                old.replicaof("127.0.0.1", successor.port)
            else:  # only one node loses its link, and so finds the new server
                old.client_kill_filter(_id=old.client_list("pubsub")[0]["id"])
        with Redis(port=successor.port) as new:
            await until(lambda: new.keys() or new.pubsub_channels(), 10)
        await busy.verify()
        for here, there in ((0, 1), (1, 0)):
            sent = await busy.users[here].via(nodes[here]).send(busy.group)
            await busy.clients[there].socket.entry(busy.group, sent["seq"])
        for node in nodes:
            await asyncio.to_thread(node.stop)


async def test_mongodb_down_and_back(world, replica_set, launch):
    nodes = [launch(HUBBUB_MONGO_URL=replica_set.url) for _ in range(2)]
    busy = await Busy().start(world, nodes)
    ann, (member,) = busy.users[0], replica_set.members
    other_chat = await ann.group()
    member.kill()

    writes = [
        ann.send(other_chat, client_id="k"),
        ann.call("user.update", bio="x"),
        ann.connect(),
        ann.call("chat.list"),
    ]
    assert await asyncio.gather(*map(code_of, writes)) == ["unavailable"] * 4
    assert [(await ann.raw("GET", path))[0] for path in ("/healthz", "/readyz")] == [200, 503]

    await asyncio.to_thread(member.start)
    await busy.verify()
    await ann.send(other_chat, client_id="k")
    assert await ann.texts(other_chat) == ["hello"]


@pytest.mark.system
async def test_a_step_down_and_then_a_forced_rollback(world, three_members, launch):
    nodes = [launch(HUBBUB_MONGO_URL=three_members.url) for _ in range(2)]
    busy = await Busy().start(world, nodes)

    first = three_members.primary()
    await asyncio.to_thread(three_members.command, first, "replSetStepDown", 11, secondaryCatchUpPeriodSecs=10)
    await progress(busy.senders)
    old = three_members.primary()
    assert old is not first

    # With replication stopped, the primary takes writes that can never be acknowledged, and then dies.
    secondaries = [member for member in three_members.members if member is not old]
    for member in secondaries:
        three_members.command(member, "configureFailPoint", "stopReplProducer", mode="alwaysOn")

    def count_on(member):
        return three_members.count(member, "messages")

    await until(lambda: count_on(old) > max(map(count_on, secondaries)) and all(s.retries for s in busy.senders), 30)
    visible = (await busy.users[2].chat(busy.group))["head_seq"]
    assert visible <= max(three_members.count(member, "messages", chat_id=busy.group) for member in secondaries)
    rollbacks = three_members.command(old, "replSetGetRBID")["rbid"]
    old.freeze()
    for member in secondaries:
        member.kill()  # a batch that it had fetched and not applied goes with it
    await asyncio.to_thread(databases.start_together, secondaries)
    await asyncio.to_thread(three_members.primary, secondaries)
    await progress(busy.senders)
    old.thaw()

    await asyncio.to_thread(databases.retry, lambda: three_members.command(old, "replSetGetRBID")["rbid"] > rollbacks)
    await busy.verify()


async def keeps_order_through_an_outage(ann, chat, replica_set):
    socket, (member,) = await ann.connect(), replica_set.members
    await socket.send(chat, "0")
    member.kill()

    def send(number):
        return asyncio.create_task(socket.send(chat, str(number), client_id=str(number)))

    sends = [send(1)]
    while not sends[0].done():
        await asyncio.wait(sends[:1], timeout=0.4)
        sends.append(send(len(sends) + 1))  # the last was on its way when the first was refused
    await asyncio.to_thread(member.start)
    assert {await code_of(attempt) for attempt in sends} == {"unavailable"}

    await asyncio.to_thread(replica_set.wait_until_healthy)
    await asyncio.sleep(1)  # `retry_after`
    await asyncio.gather(*(send(number + 1) for number in range(len(sends))))
    assert await ann.texts(chat) == [str(number) for number in range(len(sends) + 1)]


async def test_an_outage_does_not_reorder_a_steady_stream_of_sends(world, replica_set, launch):
    ann = await world.api(launch(HUBBUB_MONGO_URL=replica_set.url)).new_user()
    await keeps_order_through_an_outage(ann, await ann.group(), replica_set)


@pytest.mark.system
@pytest.mark.parametrize("at", [0, 1])
async def test_a_shards_outage_does_not_reorder_a_steady_stream_of_sends(world, cluster, sharded_variables, launch, at):
    ann, shard = await world.api(launch(**sharded_variables)).new_user(), cluster.shards[at]
    await keeps_order_through_an_outage(ann, await group_on(shard, cluster, ann), shard)
