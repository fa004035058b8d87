import asyncio

import pytest

from harness.servers import Server
from harness.waiting import until
from tests.conftest import shared_server
from tests.nodes.helpers import on_cluster
from tests.support.clients import code_of
from tests.support.load import Sender, audit, progress, projected
from tests.support.reference import ReferenceClient


@pytest.fixture(scope="module")
def survivor(new_deployment, tmp_path_factory):
    yield from shared_server(tmp_path_factory.mktemp("survivor"), new_deployment())


@pytest.fixture
def victim(survivor, cable, launch):
    """A second node, which reaches Redis through `cable`."""
    return launch(**survivor.variables | {"HUBBUB_REDIS_URL": cable.url})


async def kill_twice_under_50_clients(world, server, database):
    users = await world.api(server).new_users(50)
    group = await users[0].group(*users[1:10])
    pairs = [await users[at].private(users[at + 1]) for at in range(10, 50, 2)]
    chats = [group] * 10 + [chat for chat in pairs for _ in range(2)]
    senders = [Sender(user, chat, [server]) for user, chat in zip(users, chats, strict=True)]
    for _ in range(2):
        await progress(senders, 10)
        server.kill()
        await asyncio.to_thread(server.start)
    await progress(senders)

    await audit(database(), senders)
    assert all(sender.retries for sender in senders)
    for sender in senders:
        everything = [message for other in senders if other.chat == sender.chat for message in other.acknowledged]
        listed = await sender.api.call("chat.list")
        (chat,) = listed["chats"]
        assert listed["unread_total"] == chat["unread_count"] == len(everything) - len(sender.acknowledged)
        assert chat["last_message"] == max(everything, key=lambda message: message["seq"])


async def test_sigkill_while_50_clients_send_and_retry(world, tmp_path, variables):
    """On the embedded databases, which go down with the server and come back with it."""
    own = {name: value for name, value in variables.items() if not name.endswith("_URL")}
    server = Server(tmp_path, own, ["--data-dir", tmp_path / "data"]).start()

    def database():
        login = f"hubbub:{(tmp_path / 'data' / 'database-password').read_text().strip()}"
        address = f"127.0.0.1:{(tmp_path / 'data' / 'run' / 'mongod.port').read_text()}"
        url = f"mongodb://{login}@{address}/hubbub?authSource=admin&directConnection=true"
        server.variables = {"HUBBUB_MONGO_URL": url}
        return server.db

    try:
        await kill_twice_under_50_clients(world, server, database)
        assert server.errors == []
    finally:
        server.stop()


@pytest.mark.system
async def test_sigkill_while_50_clients_send_and_retry_on_shards(world, embedded, cluster, launch):
    node = launch(**on_cluster(embedded, cluster))
    await kill_twice_under_50_clients(world, node, lambda: node.db)
    assert all(shard.count(shard.members[0], "messages", node.db.name) for shard in cluster.shards)


async def test_a_node_killed_between_commit_and_publish_is_repaired(world, survivor, victim, cable):
    ann, bob, *others = await world.api(survivor).new_users(8)
    quiet, busy = await ann.private(bob), await ann.group(bob, *others)
    client = await ReferenceClient(bob.via(checked=False)).connect()
    senders = [Sender(user, busy, [victim, survivor]) for user in others]
    await progress(senders)

    cable.plugged = False
    new_chat = await ann.via(victim).group(bob)
    last = await ann.via(victim).send(quiet, "the last word")
    victim.kill()
    assert client.socket.seqs(quiet) == client.socket.seqs(new_chat) == []
    assert (await bob.chat(quiet))["last_message"] == last

    # Nothing follows in these two chats, so only repair can announce them.
    await asyncio.gather(client.socket.entry(quiet, last["seq"], 10), client.socket.entry(new_chat, 1, 10))
    await projected(survivor.db, quiet)
    assert (await bob.call("message.search", query="last word"))["messages"] == [last]
    await progress(senders)
    await audit(survivor.db, senders)
    await client.assert_equals_fresh_read()


async def test_a_node_cut_off_from_redis_neither_leaks_nor_loses(world, survivor, victim, cable):
    ann, bob, eve = await world.api(survivor).new_users(3)
    chat = await ann.group(bob, eve)
    removed, staying = await bob.via(victim).connect(), await ReferenceClient(eve).connect(victim)
    await removed.send(chat, "cached on the deaf node")

    cable.plugged = False
    harmless = await ann.send(chat, "harmless")
    for _ in range(60):  # a gap far larger than a socket's backlog
        await ann.send(chat, "😀" * 16_000)
    await ann.call("chat.member.remove", chat_id=chat, user_id=bob.id)
    await ann.on(harmless, "message.edit", text="written after the removal")
    assert await code_of(removed.send(chat)) == "not_found"
    await eve.via(victim).call("chat.typing", chat_id=chat)
    after = await eve.via(victim).send(chat, "after")
    await staying.socket.entry(chat, after["seq"])
    await removed.marker(eve.via(victim))
    assert removed.seqs(chat) == list(range(2, 65)) and removed.received("chat.typing") == []
    assert "after" not in str(removed.events)

    await bob.call("auth.logout")
    await until(lambda: removed.closed, 2)
    await ann.send(chat, "unheard for now")
    await ann.group(eve)
    cable.plugged = True
    await staying.socket.expect("resync", 15)
    await staying.assert_equals_fresh_read()


async def test_a_stopping_node_drains_and_its_clients_lose_nothing(world, new_deployment, launch):
    staying = launch(**new_deployment())  # with no other test's writers
    stopping = launch(**staying.variables)
    users = await world.api(staying).new_users(10)
    chat = await users[0].group(*users[1:])
    client = await ReferenceClient(users[0].via(checked=False)).connect(stopping)
    senders = [Sender(user, chat, [stopping, staying]) for user in users]
    await progress(senders)
    assert await asyncio.to_thread(stopping.stop) == 0
    assert client.socket.closed and not client.socket.told_to_leave
    assert staying.db.log_writers.count_documents({}) == 1  # it left nothing to repair
    await client.connect(staying)
    await progress(senders)
    await audit(staying.db, senders)
    await client.assert_equals_fresh_read()


async def test_catching_up_on_many_long_gaps_does_not_overflow_a_socket(world, survivor, victim, cable):
    ann, bob = await world.api(survivor).new_users(2)
    chats = [await ann.group(bob) for _ in range(60)]
    reader = await bob.via(victim, checked=False).connect()
    cable.plugged = False
    for chat in chats * 3:
        await ann.send(chat, "😀" * 16_000)
    await ann.via(victim).send(chats[0], "x" * 16_000)
    await projected(victim.db, chats[0])
    cable.plugged = True
    await until(lambda: len(reader.received("chat.entry")) == 181 or reader.closed, 20)
    assert [reader.seqs(chat) for chat in chats] == [[2, 3, 4, 5]] + [[2, 3, 4]] * 59
