"""Keys that are generated once and that all nodes must then agree on."""

from pymongo import ReturnDocument

from storage.mongo import Mongo


async def shared_key(mongo: Mongo, name: str, offer: str) -> str:
    """The stored key of this name, which is `offer` if there was none."""
    row = await mongo.db.meta.find_one_and_update(
        {"_id": name}, {"$setOnInsert": {"key": offer}}, upsert=True, return_document=ReturnDocument.AFTER
    )
    assert row is not None
    return str(row["key"])
