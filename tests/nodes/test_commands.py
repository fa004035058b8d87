"""What a primary line cannot finish, the driver does, and neither hides a failure."""

import asyncio
import contextlib

import pymongo
import pytest
from pymongo.errors import BulkWriteError, PyMongoError, WriteError

from harness import databases
from harness.push.keys import write_certificate
from storage import commands
from storage.chat.members import MemberStore, MovedMarks
from storage.chat.records import Membership
from storage.errors import is_outage
from storage.mongo import Mongo, new_id
from storage.primary_line import PrimaryLine

WRITES = ["insert", "update", "delete"]
CLOSED = {"closeConnection": True}
IN_DOUBT = {"writeConcernError": {"code": 64, "errmsg": "waiting for replication timed out"}}


@pytest.fixture(scope="module")
def replica_set(tmp_path_factory):
    with databases.replica_set(tmp_path_factory.mktemp("commands")) as replica_set:
        yield replica_set


@pytest.fixture
async def mongo(replica_set):
    mongo = await Mongo.connect(replica_set.url)
    yield mongo
    await mongo.client.admin.command("configureFailPoint", "failCommand", mode="off")
    await mongo.close()


@pytest.fixture
def rows(mongo):
    return mongo.db[new_id()]


async def fail(rows, mode, names, failure):
    """Gives how many commands have been failed so far."""
    data = {"failCommands": names, "namespace": rows.full_name, **failure}
    reply = await rows.database.client.admin.command("configureFailPoint", "failCommand", mode=mode, data=data)
    return reply["count"]


@contextlib.asynccontextmanager
async def opened(db):
    line = PrimaryLine(db)
    try:
        await line.run({"ping": 1})
        yield line
    finally:
        await line.close()


def held_for(seconds):
    return {"blockConnection": True, "blockTimeMS": int(seconds * 1000)}


def one_of_each(rows):
    return [
        lambda: commands.insert_unless_present(rows, [{"_id": "a", "n": 0}, {"_id": "b", "n": 0}]),
        lambda: commands.update_all(rows, {}, {"$max": {"n": 1}}),
        lambda: commands.update_rows(rows, [({"_id": "a"}, {"$max": {"n": 2}})]),
        lambda: commands.delete_all(rows, {"n": 1}),
    ]


@pytest.mark.parametrize(
    "failure",
    [CLOSED, {"errorCode": 10107}, IN_DOUBT, held_for(1.2) | CLOSED],
    ids=["closed", "stepped down", "in doubt", "closed late"],
)
async def test_one_failed_write_is_not_seen(rows, failure):
    for write in one_of_each(rows):
        before = await fail(rows, {"times": 1}, WRITES, failure)
        await write()
        assert await fail(rows, "off", WRITES, {}) == before + 1
    assert await commands.find_documents(rows, {}) == [{"_id": "a", "n": 2}]


@pytest.mark.parametrize("failure", [CLOSED, {"errorCode": 10107}], ids=["closed", "stepped down"])
async def test_one_failed_read_is_not_seen(rows, failure):
    await rows.insert_one({"_id": "a"})
    before = await fail(rows, {"times": 1}, ["find"], failure)
    assert await commands.find_ids(rows, {}) == ["a"]
    assert await fail(rows, "off", ["find"], {}) == before + 1


async def test_a_repeat_gets_only_the_time_that_is_left(rows):
    """Each try fits the limit of 4 s, and the two together do not."""
    await rows.create_index("name", unique=True)
    await rows.insert_many([{"_id": "a", "name": "a"}, {"_id": "b", "name": "b"}])
    await fail(rows, "alwaysOn", WRITES, held_for(2.5))
    with pytest.raises(PyMongoError) as raised:
        await commands.update_all(rows, {"_id": "b"}, {"$set": {"name": "a"}})
    assert raised.value.timeout


async def test_a_repeated_read_mark_counts_once(mongo):
    members = mongo.db.chat_members
    await members.insert_one({"chat_id": "chat", "user_id": "ann"})
    stored = await commands.find_one(members, {}, Membership)
    before = await fail(members, {"times": 1}, WRITES, IN_DOUBT)
    await MemberStore(mongo).move_marks([MovedMarks(stored, 5, 5, 3)])
    assert await fail(members, "off", WRITES, {}) == before + 1
    row = await members.find_one()
    assert (row["read_seq"], row["state_version"]) == (5, 1)


async def test_a_cancelled_command_leaves_no_reply_for_the_next(rows):
    await rows.insert_many([{"_id": "a"}, {"_id": "b"}])
    async with opened(rows.database) as line:
        await fail(rows, {"times": 1}, ["find"], held_for(1))
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(line.run({"find": rows.name, "filter": {"_id": "a"}}), 0.3)
        reply = await line.run({"find": rows.name, "filter": {"_id": "b"}})
    assert reply["cursor"]["firstBatch"] == [{"_id": "b"}]


async def test_a_tls_handshake_that_hangs_is_an_outage(tmp_path):
    write_certificate(tmp_path)
    certificate, with_key = tmp_path / "tls.crt", tmp_path / "tls.pem"
    with_key.write_text(certificate.read_text() + (tmp_path / "tls.key").read_text())
    tls = "--tlsMode", "requireTLS", "--tlsCertificateKeyFile", with_key, "--tlsCAFile", certificate
    server = databases.mongod(tmp_path, *tls, "--tlsAllowConnectionsWithoutCertificates").start()
    mongo = Mongo(f"mongodb://127.0.0.1:{server.port}/?tls=true&tlsCAFile={certificate}")
    try:
        async with opened(mongo.db) as line:
            await line.close()
            server.freeze()
            with pytest.raises(PyMongoError) as raised:
                await asyncio.wait_for(line.run({"ping": 1}), 30)  # the handshake's own limit is 60 s
            assert is_outage(raised.value)
            assert not any(each.pool._pending for each in mongo.client._topology._servers.values())  # nor left going
            server.thaw()
            assert (await line.run({"ping": 1}))["ok"]
    finally:
        server.kill()
        await mongo.close()


@pytest.mark.parametrize("pool_size", [2, 8, 100])
async def test_a_burst_gets_its_own_replies_and_leaves_the_driver_its_pool(replica_set, pool_size):
    mongo = await Mongo.connect(f"{replica_set.url}&maxPoolSize={pool_size}")
    try:
        rows = mongo.db[new_id()]
        await rows.insert_many([{"_id": number} for number in range(60)])
        async with opened(mongo.db):  # as the log's is
            found = await asyncio.gather(*(commands.find_ids(rows, {"_id": number}) for number in range(60)))
            assert found == [[number] for number in range(60)]
            assert await rows.count_documents({}) == 60
    finally:
        await mongo.close()


async def test_a_transaction_and_a_deadline_of_the_caller_are_kept(mongo, rows):
    await rows.insert_one({"_id": "a"})
    async with mongo.client.start_session() as session, await session.start_transaction():
        await rows.insert_one({"_id": "b"}, session=session)
        assert await commands.find_ids(rows, {}, session=session) == ["a", "b"]
    await fail(rows, {"times": 1}, ["find"], held_for(4.5))
    with pymongo.timeout(30):
        assert await commands.find_ids(rows, {}) == ["a", "b"]


async def test_lines_read_at_majority_and_write_to_the_journal_of_a_majority(mongo, rows):
    await mongo.db.command("profile", 2)
    await commands.insert_unless_present(rows, [{"_id": "a"}])
    await commands.find_ids(rows, {})
    await mongo.db.command("profile", 0)
    insert, find = [row["command"] async for row in mongo.db["system.profile"].find({"ns": rows.full_name})]
    assert "lsid" not in insert | find  # which the driver would have added
    assert (insert["writeConcern"], find["readConcern"]) == ({"w": "majority", "j": True}, {"level": "majority"})


@pytest.mark.parametrize("failure", [IN_DOUBT, {"errorCode": 211}], ids=["in doubt", "just started"])
async def test_a_write_that_keeps_failing_so_is_an_outage(rows, failure):
    await fail(rows, "alwaysOn", WRITES, failure)
    for write in one_of_each(rows):
        with pytest.raises(PyMongoError) as raised:
            await write()
        assert is_outage(raised.value)


async def test_only_an_insert_passes_over_a_duplicate(rows):
    await rows.create_index("name", unique=True)
    assert await commands.insert_unless_present(rows, [{"_id": "a", "name": "a"}]) == 1
    assert await commands.insert_unless_present(rows, [{"_id": "a", "name": "x"}, {"_id": "b", "name": "b"}]) == 1
    with pytest.raises(WriteError):
        await commands.update_all(rows, {"_id": "b"}, {"$set": {"name": "a"}})
    with pytest.raises(BulkWriteError):
        await commands.update_rows(rows, [({"_id": "b"}, {"$set": {"name": "a"}})])
    with pytest.raises(BulkWriteError):
        await commands.insert_unless_present(rows, [{"_id": ["an array is no id"]}])


async def test_more_than_one_command_holds_is_written_and_read_whole(rows):
    documents = [{"_id": number, "text": "x" * 2**20} for number in range(20)]
    assert await commands.insert_unless_present(rows, documents) == 20
    assert await commands.find_documents(rows, {}, sort=[("_id", 1)]) == documents
    assert await commands.aggregate(rows, [{"$sort": {"_id": 1}}]) == documents
    status = await rows.database.command("serverStatus")
    assert status["metrics"]["cursor"]["open"]["total"] == 0


async def test_a_transaction_gets_past_many_conflicts_and_is_unavailable_behind_a_row_that_is_held(mongo, rows):
    await rows.insert_one({"_id": "row", "n": 0})
    losses = iter(range(40))

    async def add_one(transaction):
        await rows.update_one({"_id": "row"}, {"$inc": {"n": 1}}, session=transaction)

    async def lose_often(transaction):
        if next(losses, None) is not None:
            raise conflict.value
        await add_one(transaction)

    async with mongo.client.start_session() as holder, mongo.client.start_session() as loser:
        for session in holder, loser:
            await session.start_transaction()
        await add_one(holder)
        with pytest.raises(PyMongoError) as conflict:
            await add_one(loser)
        with pytest.raises(PyMongoError) as timed_out:
            await mongo.transact(add_one, patience=0.2)
    await mongo.transact(lose_often, patience=4)
    assert is_outage(timed_out.value) and (await rows.find_one())["n"] == 1
