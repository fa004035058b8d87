"""Keys that are generated once and that all nodes must then agree on."""

from storage.mongo import Mongo, update_and_read


async def shared_key(mongo: Mongo, name: str, offer: str) -> str:
    """The stored key of this name, which is `offer` if there was none."""
    row = await update_and_read(mongo.db.meta, {"_id": name}, {"$setOnInsert": {"key": offer}}, upsert=True)
    assert row is not None
    return str(row["key"])
