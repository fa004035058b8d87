"""The baseline is the first release's format, and nothing earlier is opened."""

from pymongo import MongoClient

from harness.servers import run_hubbub
from storage import migrations
from storage.mongo import Mongo
from tests.compatibility.snapshots import Snapshot


def by_name(indexes):
    """A key is compared as a list, because the order of its fields counts."""
    return {each["name"]: {**each, "key": list(each["key"].items())} for each in indexes if each["name"] != "_id_"}


async def test_the_baseline_makes_the_indexes_of_the_first_release(variables, monkeypatch):
    monkeypatch.setattr(migrations, "LATEST", migrations.BASELINE)
    mongo = await Mongo.connect(variables["HUBBUB_MONGO_URL"])
    try:
        assert await migrations.migrate(mongo) == [7]
        names = set(await mongo.db.list_collection_names()) - {"meta"}
        made = {name: by_name(await (await mongo.db[name].list_indexes()).to_list()) for name in names}
    finally:
        await mongo.close()
    assert made == {name: by_name(indexes) for name, indexes in Snapshot("format-7").read("indexes").items() if indexes}


def test_every_collection_of_the_first_release_is_declared():
    """Or a cluster would lack it, where a transaction cannot make it."""
    declared = {name for migration in migrations.MIGRATIONS for name in migration.indexes}
    assert set(Snapshot("format-7").read("rows")) - declared == {"meta"}


def test_a_database_from_before_the_first_release_is_refused(variables):
    with MongoClient(variables["HUBBUB_MONGO_URL"]) as client:
        db = client.get_default_database()
        db.meta.insert_one({"_id": "deployment", "version": 6, "name": "old", "epoch": "old"})
        result = run_hubbub("migrate", **variables)
        assert result.returncode != 0 and "at format 6, from before Hubbub's first release" in result.stderr
        assert db.list_collection_names() == ["meta"]
