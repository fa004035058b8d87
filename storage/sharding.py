"""Spreads the heavy collections over a cluster's shards. Safe to repeat, and to run beside live nodes.

MongoDB enforces `_id` within a shard only. That is enough here: each `_id` is derived from its row's shard key.
"""

import contextlib

import pymongo
from pymongo.errors import CollectionInvalid

from storage.errors import StartupError
from storage.migrations import MIGRATIONS, STEP_SECONDS
from storage.mongo import Mongo

SHARD_KEYS = {name: field for migration in MIGRATIONS for name, field in migration.shard_keys.items()}
# No migration makes these, as they have no index, and a transaction that spans shards cannot create a collection.
_MADE_ON_FIRST_WRITE = [name for migration in MIGRATIONS for name, indexes in migration.indexes.items() if not indexes]


def require_cluster(mongo: Mongo) -> None:
    if not mongo.client.is_cluster:
        raise StartupError(
            "--shard needs a sharded cluster, and this MongoDB is a replica set. Set HUBBUB_MONGO_URL to the "
            "cluster's mongos routers."
        )


async def shard(mongo: Mongo) -> None:
    """The rows that exist stay where they are until MongoDB's balancer moves them."""
    require_cluster(mongo)
    for name in _MADE_ON_FIRST_WRITE:
        with pymongo.timeout(STEP_SECONDS), contextlib.suppress(CollectionInvalid):
            await mongo.db.create_collection(name)
    await set_keys(mongo)
    await mongo.db.meta.update_one({"_id": "deployment"}, {"$set": {"sharded": True}})


async def set_keys(mongo: Mongo) -> None:
    for name, field in SHARD_KEYS.items():
        with pymongo.timeout(STEP_SECONDS):
            await mongo.db[name].create_index([(field, "hashed")])
            await mongo.client.admin.command("shardCollection", f"{mongo.db.name}.{name}", key={field: "hashed"})
