"""The guarantees on a real cluster. The first shard has one member and the unsharded collections."""

import asyncio
import contextlib
import re
from pathlib import Path

import pytest
from bson import MaxKey, MinKey
from pymongo import MongoClient

import storage
from harness import databases
from harness.cluster import two_shards
from harness.servers import Server
from harness.waiting import until
from storage.sharding import SHARD_KEYS
from tests.conftest import shared_server
from tests.nodes.helpers import group_on, on_cluster
from tests.nodes.model import SEEDS, check_model
from tests.support.clients import code_of
from tests.support.devices import android
from tests.support.load import Sender, audit, progress, projected
from tests.support.profiling import profiled
from tests.support.reference import ReferenceClient
from tests.upkeep.helpers import refused, succeeds

pytestmark = pytest.mark.system


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with two_shards(tmp_path_factory.mktemp("cluster"), members=(1, 3)) as cluster:
        yield cluster


@pytest.fixture(scope="module")
def variables(embedded, cluster):
    """Common to these tests, since sharding a database takes seconds."""
    return on_cluster(embedded, cluster)


@pytest.fixture(scope="module")
def first_node(variables, push_services, tmp_path_factory):
    yield from shared_server(tmp_path_factory.mktemp("first_node"), variables | push_services.variables)


@pytest.fixture(scope="module")
def second_node(first_node, tmp_path_factory):
    yield from shared_server(tmp_path_factory.mktemp("second_node"), first_node.variables)


@pytest.fixture
def nodes(first_node, second_node):
    return first_node, second_node


class Busy:
    """Every node writes to a chat on each shard, so that its batches span both."""

    async def start(self, world, cluster, nodes):
        self.db, self.users = nodes[0].db, await world.api(nodes[0]).new_users(4)
        self.chats = [await group_on(shard, cluster, *self.users) for shard in cluster.shards]
        order, placed = {}, list(zip(self.users, nodes * 2, strict=True))
        self.clients = [await ReferenceClient(user.via(checked=False), order).connect(at) for user, at in placed[:2]]
        self.senders = [Sender(user, chat, [at], pause=0.1) for user, at in placed for chat in self.chats]
        await progress(self.senders)
        return self

    async def verify(self):
        await progress(self.senders)
        await audit(self.db, self.senders)
        for client in self.clients:
            await client.assert_equals_fresh_read()


async def test_the_flag_is_refused_on_a_replica_set_before_anything_changes(cluster):
    url = cluster.shards[0].url
    assert "needs a sharded cluster" in await refused("migrate", "--shard", HUBBUB_MONGO_URL=url)
    with MongoClient(url) as client:
        assert client.hubbub.list_collection_names() == []


def test_every_collection_exists_since_a_transaction_across_shards_cannot_create_one(first_node):
    sources = "".join(path.read_text() for path in Path(storage.__file__).parent.rglob("*.py"))
    used = {name for name in re.findall(r"db\.([a-z_]+)", sources) if name not in dir(first_node.db)}
    names = set(first_node.db.list_collection_names()) - {"system.profile"}
    assert names == used - {"call_nodes"}  # which migration 8 drops


async def test_one_chat_or_person_is_served_by_one_shard(world, cluster, first_node, pushes):
    db, api = first_node.db, world.api(first_node)

    def homes(key):
        names = "messages", "notifications", "feed_entries"
        return {f"{db.name}.{name}": cluster.home(db[name], **{SHARD_KEYS[name]: key}) for name in names}

    # All three keys are in one half, so that the other half's shard sees only what scatters.
    home = homes((ann := await api.new_user()).id)
    while homes((bob := await api.new_user()).id) != home:
        pass
    while homes(chat := await ann.group()) != home:
        await projected(db, chat)
    await ann.call("chat.member.add", chat_id=chat, user_ids=[bob.id])  # his badge reads every chat that he is in
    await projected(db, chat)
    await until(lambda: not db.chat_alerts.find_one())
    token = await android(bob)

    @contextlib.contextmanager
    def on_one_shard(*collections):
        with profiled(first_node.variables) as commands:
            yield
        heavy = [
            row
            for row in commands
            if row["ns"] in home and not is_routing_sweep(row.get("originatingCommand", row["command"]))
        ]
        assert [row["command"] for row in heavy if row["shard"] is not home[row["ns"]]] == []
        assert {row["ns"].split(".")[1] for row in heavy} >= set(collections)

    with on_one_shard("messages", "notifications"):
        for count in (1, 2):  # the second renews the first's notification
            message = await ann.send(chat, client_id=str(count), mention_ids=[bob.id])
            await pushes.expect(token, count)
        assert await ann.send(chat, client_id="2") == message
        await bob.on(message, "message.react", emoji="👍")
        await ann.on(message, "message.edit", text="changed")
        await ann.on(await ann.send(chat, reply_to_id=message["message_id"]), "message.delete")
        await projected(db, chat)
    reads = {"message.list": {"chat_id": chat}, "sync": {"chats": {chat: 0}}, "chat.list": {}}
    for operation, fields in reads.items():
        with on_one_shard("messages"):
            await bob.call(operation, **fields)
    with on_one_shard("notifications"):
        socket = await bob.connect()
        ids = [row["notification_id"] for row in await bob.notifications()]
        assert (await bob.call("notification.count"))["unread_count"] == len(ids) > 0
        await socket.call("notification.ack", notification_ids=ids)
        await socket.call("notification.ack", all=True)
        await bob.call("chat.read", chat_id=chat, seq=message["seq"])
        await bob.call("notification.read", notification_ids=ids)
        await bob.call("notification.read", all=True)
    with on_one_shard("feed_entries", "notifications"):
        copied = await ann.post()
        await bob.to(ann, "user.follow")
        spread = await ann.post()
        await socket.expect("feed.new", post_id=spread)
        await bob.call("post.like", post_id=spread)
    for operation in ("feed.get", "feed.following"):
        with on_one_shard("feed_entries"):
            assert set(await bob.feed(operation)) >= {copied, spread}
    with on_one_shard("feed_entries"):
        await bob.to(ann, "user.unfollow")
        await until(lambda: not db.jobs.find_one({"kind": {"$regex": "^feed"}}))


def is_routing_sweep(command):
    return "route_at" in str(command.get("filter") or command.get("pipeline"))


async def test_a_turn_stays_on_the_shard_of_its_chat(world, cluster, first_node):
    db, (ann, bob) = first_node.db, await world.api(first_node).new_users(2)
    chat = await group_on(far := cluster.shards[1], cluster, ann, bob)
    await ann.send(chat)  # its round is the last that the other new groups share
    await projected(db, chat)
    with profiled(first_node.variables) as commands:
        await ann.call("chat.typing", chat_id=chat)
        seq = (await ann.send(chat))["seq"]
        await bob.call("chat.delivered", chat_id=chat, seq=seq)
        await bob.call("chat.read", chat_id=chat, seq=seq)
        await projected(db, chat)
    of_chats = {f"{db.name}.{name}" for name in ("messages", "chats", "chat_members", "message_terms")}
    assert {row["ns"] for row in commands if row["shard"] is far} >= of_chats
    naming_it = [row for row in commands if row["ns"] in of_chats and chat in str(row["command"])]
    assert [
        row["command"] for row in naming_it if row["shard"] is not far
    ] == []  # work for other chats may be under way too


async def test_a_pair_who_open_their_chat_at_once_get_the_same(world, nodes):
    ann, *others = await world.api(nodes[0]).new_users(9)
    for other in others:
        sides = (ann.via(nodes[0]), other), (other.via(nodes[1]), ann)
        opened = await asyncio.gather(
            *(a.call("chat.create", chat_type="private", member_ids=[b.id]) for a, b in sides)
        )
        assert opened[0]["chat_id"] == opened[1]["chat_id"]


async def test_the_model(world, nodes):
    await check_model(world.api(nodes[0]), list(nodes), SEEDS[0])


async def test_a_killed_node_is_repaired_from_both_shards(world, cluster, first_node, launch, cable):
    doomed = launch(HUBBUB_REDIS_URL=cable.url)
    ann, bob = await world.api(first_node).new_users(2)
    chats = [await group_on(shard, cluster, ann, bob) for shard in cluster.shards]
    client = await ReferenceClient(bob.via(checked=False)).connect()
    cable.plugged = False
    sent = await asyncio.gather(*(ann.via(doomed).send(chat, client_id="k") for chat in chats))
    doomed.kill()
    for chat, message in zip(chats, sent, strict=True):
        await client.socket.entry(chat, message["seq"], 10)
        await projected(first_node.db, chat)
    assert [await ann.send(chat, client_id="k") for chat in chats] == sent
    await client.assert_equals_fresh_read()


async def test_the_router_and_then_the_first_shard_are_killed(world, cluster, nodes):
    busy = await Busy().start(world, cluster, nodes)
    ann, bob = busy.users[:2]
    cluster.router.kill()
    await asyncio.to_thread(cluster.router.start)
    await progress(busy.senders)

    (member,) = cluster.shards[0].members
    member.kill()
    calls = ann.send(busy.chats[0], "refused"), ann.to(bob, "user.follow"), ann.call("chat.list")
    ready = asyncio.ensure_future(ann.raw("GET", "/readyz"))
    assert await asyncio.gather(*map(code_of, calls)) == ["unavailable"] * 3
    assert (await ready)[0] == 503
    await asyncio.to_thread(member.start)
    await busy.verify()


async def test_the_second_shard_steps_down_and_then_rolls_back(world, cluster, nodes):
    """Batches then fail part way, with their entries on the first shard stored."""
    busy, shard = await Busy().start(world, cluster, nodes), cluster.shards[1]
    first = shard.primary()
    await asyncio.to_thread(shard.command, first, "replSetStepDown", 11, secondaryCatchUpPeriodSecs=10)
    await progress(busy.senders)
    old = shard.primary()
    assert old is not first

    secondaries = [member for member in shard.members if member is not old]
    for member in secondaries:
        shard.command(member, "configureFailPoint", "stopReplProducer", mode="alwaysOn")

    def count_on(member):
        return shard.count(member, "messages", busy.db.name)

    stalled = {sender: sender.retries for sender in busy.senders if sender.chat == busy.chats[1]}
    await until(lambda: all(sender.retries > before for sender, before in stalled.items()), 30)
    assert count_on(old) > max(map(count_on, secondaries))
    rollbacks = shard.command(old, "replSetGetRBID")["rbid"]
    for member in (old, *secondaries):
        member.kill()
    await asyncio.to_thread(databases.start_together, secondaries)
    await progress(busy.senders)
    await asyncio.to_thread(old.start)
    await asyncio.to_thread(databases.retry, lambda: shard.command(old, "replSetGetRBID")["rbid"] > rollbacks)
    await busy.verify()


async def test_a_live_database_is_sharded_moved_and_restored(world, embedded, cluster, tmp_path):
    variables = on_cluster(embedded, cluster) | {"HUBBUB_DATA_DIR": tmp_path / "data"}
    with contextlib.ExitStack() as stopping:
        stopping.callback((node := Server(tmp_path, variables).start()).stop)
        db, (ann, bob) = node.db, await world.api(node).new_users(2)
        post = await ann.post()
        await bob.to(ann, "user.follow")
        chat = await ann.group(bob)
        senders = [Sender(user, chat, [node], pause=0.1) for user in (ann, bob)]
        await progress(senders)
        assert "Run `hubbub migrate --shard`" in await succeeds("doctor", **variables)
        await succeeds("backup", tmp_path / "unsharded", **variables)

        assert "messages by chat_id" in await succeeds("migrate", "--shard", **variables)
        for name, field in SHARD_KEYS.items():
            whole = {"min": {field: MinKey()}, "max": {field: MaxKey()}, "toShard": cluster.shards[1].name}
            await asyncio.to_thread(db.client.admin.command, "moveRange", f"{db.name}.{name}", **whole)
        await succeeds("migrate", "--shard", **variables)
        assert cluster.home(db.messages, chat_id=chat) is cluster.shards[1]
        await progress(senders)
        await audit(db, senders)
        assert (await ann.send(chat, client_id="m0"))["seq"] == senders[0].acknowledged[0]["seq"]
        for operation in ("user.unfollow", "user.follow"):  # on a node that does not know of the shards
            await bob.to(ann, operation)
        assert await bob.feed("feed.following") == [post] and len(await ann.notifications()) > 0
        assert db.feed_entries.count_documents({SHARD_KEYS["feed_entries"]: ann.id}) == 1
        assert "No faults" in await succeeds("check", **variables)
        assert node.errors == []

        restored = on_cluster(embedded, cluster) | {"HUBBUB_DATA_DIR": tmp_path / "restored"}
        await succeeds("restore", tmp_path / "unsharded", "--keep-logins", **restored)
        stopping.callback((node := Server(tmp_path, restored).start()).stop)
        assert await bob.via(node).feed("feed.following") == [post]
        assert (await bob.via(node).texts(chat))[0] == "m0"
        assert node.db.meta.find_one("deployment")["sharded"] and node.errors == []
