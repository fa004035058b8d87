"""What a primary line cannot finish, the driver does, and neither hides a failure."""

import pytest
from pymongo.errors import BulkWriteError, PyMongoError, WriteError

from storage import commands
from storage.errors import is_outage
from storage.mongo import Mongo, new_id
from tests.support import databases

WRITES = ["insert", "update", "delete"]
IN_DOUBT = {"writeConcernError": {"code": 64, "errmsg": "waiting for replication timed out"}}


@pytest.fixture(scope="module")
def replica_set(tmp_path_factory):
    replica_set = databases.ReplicaSet(tmp_path_factory.mktemp("commands"), 1)
    try:
        yield replica_set.start()
    finally:
        replica_set.kill()


@pytest.fixture
async def rows(replica_set):
    mongo = await Mongo.connect(replica_set.url)
    yield mongo.db[new_id()]
    await mongo.client.admin.command("configureFailPoint", "failCommand", mode="off")
    await mongo.close()


async def fail(rows, mode, names, failure):
    data = {"failCommands": names, "namespace": rows.full_name, **failure}
    await rows.database.client.admin.command("configureFailPoint", "failCommand", mode=mode, data=data)


def one_of_each(rows):
    return [
        lambda: commands.insert_unless_present(rows, [{"_id": "a", "n": 0}, {"_id": "b", "n": 0}]),
        lambda: commands.update_all(rows, {}, {"$max": {"n": 1}}),
        lambda: commands.update_rows(rows, [({"_id": "a"}, {"$max": {"n": 2}})]),
        lambda: commands.delete_all(rows, {"n": 1}),
    ]


@pytest.mark.parametrize(
    "failure", [{"closeConnection": True}, {"errorCode": 10107}, IN_DOUBT], ids=["closed", "stepped down", "in doubt"]
)
async def test_one_failure_is_not_seen(rows, failure):
    for write in one_of_each(rows):
        await fail(rows, {"times": 1}, WRITES, failure)
        await write()
    await fail(rows, {"times": 1}, ["find"], failure)
    assert await commands.find_documents(rows, {}) == [{"_id": "a", "n": 2}]


async def test_a_write_that_stays_in_doubt_is_an_outage(rows):
    await fail(rows, "alwaysOn", WRITES, IN_DOUBT)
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
