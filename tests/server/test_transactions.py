"""Writes that share a transaction, in the orders that a crowd brings about only by chance."""

import asyncio
import subprocess
import sys

import pytest
from pymongo.errors import OperationFailure

from domain.core.background import Background
from domain.core.errors import ApiError
from domain.core.settings import Settings
from domain.core.transactions import Writer
from server.wiring import Container
from storage.mongo import Mongo


class Tally:
    """Each write adds its name to one row."""

    def __init__(self, mongo, writer):
        self.rows, self.writer, self.announced = mongo.db.tallies, writer, []

    def add(self, name, check=lambda names: True, touching=("tally",)):
        async def writes(write):
            row = await self.rows.find_one_and_update({}, {"$push": {"names": name}}, session=write.transaction)
            if not check(row["names"]):
                raise ApiError("conflict", name)
            write.after_commit.append(lambda: self.announced.append(name))
            return len(row["names"])

        return asyncio.ensure_future(self.writer.commit(writes, touching=touching))

    async def stored(self):
        return (await self.rows.find_one())["names"]


@pytest.fixture
async def tally(variables):
    mongo = await Mongo.connect(variables["HUBBUB_MONGO_URL"])
    await mongo.db.tallies.insert_one({"names": []})
    container = Container({Settings: Settings(), Mongo: mongo})
    yield Tally(mongo, container.get(Writer))
    await container.get(Background).stop()
    await mongo.close()


async def test_a_refusal_undoes_only_its_own_write(tally):
    writes = [tally.add(name, lambda names, name=name: name not in names) for name in "abacbd"]
    outcomes = await asyncio.gather(*writes, return_exceptions=True)
    assert [each.problem.message if isinstance(each, ApiError) else each for each in outcomes] == [0, 1, "a", 2, "b", 3]
    assert await tally.stored() == tally.announced == list("abcd")


async def test_a_caller_that_leaves_holds_up_nobody(tally):
    first, second, third = (tally.add(name) for name in "abc")
    await asyncio.sleep(0)
    first.cancel()
    await asyncio.gather(second, third)
    assert await tally.stored() == tally.announced and tally.announced[-2:] == ["b", "c"]


async def test_lines_that_cross_do_not_deadlock(tally):
    pairs = [("x", "y"), ("z", "y"), ("z", "x"), ("w", "z"), ("y", "w")] * 10
    places = await asyncio.gather(*(tally.add("a", touching=pair) for pair in pairs))
    assert sorted(places) == list(range(len(pairs)))


async def test_a_write_that_has_waited_too_long_is_refused_and_not_stored(tally, monkeypatch):
    def end_patience(names):
        monkeypatch.setattr("domain.core.transactions._MAX_WAIT_SECONDS", 0)
        return True

    monkeypatch.setattr("domain.core.transactions._MAX_SHARING", 1)
    first, late = await asyncio.gather(tally.add("a", end_patience), tally.add("b"), return_exceptions=True)
    assert (first, late.problem.code, await tally.stored()) == (0, "unavailable", ["a"])


_HOLDING = """
import sys, pymongo
client = pymongo.MongoClient(sys.argv[1], appname="hubbub")
session = client.start_session()
session.start_transaction()
client.get_default_database().rows.update_one({"_id": 1}, {"$set": {"by": "other"}}, session=session)
print(flush=True)
input()
"""


async def test_a_transaction_holds_its_rows_only_while_its_process_lives(variables):
    mongo = await Mongo.connect(url := variables["HUBBUB_MONGO_URL"])

    async def write(transaction):
        await mongo.db.rows.update_one({"_id": 1}, {"$set": {"by": "this"}}, session=transaction)

    try:
        await mongo.db.rows.insert_one({"_id": 1})
        with subprocess.Popen(
            [sys.executable, "-c", _HOLDING, url], stdin=subprocess.PIPE, stdout=subprocess.PIPE
        ) as other:
            await asyncio.to_thread(other.stdout.readline)
            with pytest.raises(OperationFailure, match="Write conflict"):
                await mongo.transact(write, patience=1.5)
            other.kill()
        await mongo.transact(write)
        assert await mongo.db.rows.find_one() == {"_id": 1, "by": "this"}
    finally:
        await mongo.close()
