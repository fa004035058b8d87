"""Spreads the three heavy collections over a cluster's shards. Safe to repeat, and to run beside live nodes.

MongoDB enforces `_id` within a shard only. That is enough here: each `_id` is derived from its row's shard key.
"""

import contextlib

import pymongo
from pymongo.errors import CollectionInvalid

from storage.errors import StartupError
from storage.feed.entries import RECIPIENT
from storage.mongo import Mongo

SHARD_KEYS = {"messages": "chat_id", "notifications": "user_id", "feed_entries": RECIPIENT}
# No migration makes these, as they have no index, and a transaction that spans shards cannot create a collection.
_MADE_ON_FIRST_WRITE = "log_writers", "media_usage", "notification_preferences", "post_vectors", "topic_counts"
_STEP_SECONDS = 24 * 3600


def require_cluster(mongo: Mongo) -> None:
    if not mongo.is_cluster:
        raise StartupError(
            "--shard needs a sharded cluster, and this MongoDB is a replica set. Set HUBBUB_MONGO_URL to the "
            "cluster's mongos routers."
        )


async def shard(mongo: Mongo) -> None:
    """The rows that exist stay where they are until MongoDB's balancer moves them."""
    require_cluster(mongo)
    for name in _MADE_ON_FIRST_WRITE:
        with pymongo.timeout(_STEP_SECONDS), contextlib.suppress(CollectionInvalid):
            await mongo.db.create_collection(name)
    await _name_recipients(mongo)
    for name, field in SHARD_KEYS.items():
        with pymongo.timeout(_STEP_SECONDS):
            await mongo.db[name].create_index([(field, "hashed")])
            await mongo.client.admin.command("shardCollection", f"{mongo.db.name}.{name}", key={field: "hashed"})
    await mongo.db.meta.update_one({"_id": "deployment"}, {"$set": {"sharded": True}})


async def _name_recipients(mongo: Mongo) -> None:
    """Entries of format 4 have their recipient in `_id` alone."""
    recipient = {"$first": {"$split": ["$_id", " "]}}
    with pymongo.timeout(_STEP_SECONDS):
        if await mongo.db.feed_entries.find_one({RECIPIENT: None}):
            await mongo.db.feed_entries.update_many({RECIPIENT: None}, [{"$set": {RECIPIENT: recipient}}])
