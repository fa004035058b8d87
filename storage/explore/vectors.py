"""`post_vectors`: what a text model made of each caption."""

from collections.abc import Collection, Sequence

import msgspec
from pymongo import ReplaceOne

from storage.commands import find_all
from storage.mongo import Mongo


class PostVector(msgspec.Struct, gc=False):
    id: str = msgspec.field(name="_id")
    model: str
    caption_digest: str
    vector: bytes  # of 16-bit floats
    keyword: str | None


class VectorStore:
    def __init__(self, mongo: Mongo) -> None:
        self._vectors = mongo.db.post_vectors

    async def named(self, post_ids: Collection[str], model: str) -> dict[str, PostVector]:
        found = await find_all(self._vectors, {"_id": {"$in": list(post_ids)}, "model": model}, PostVector)
        return {row.id: row for row in found}

    async def put(self, rows: Sequence[PostVector]) -> None:
        documents = msgspec.to_builtins(rows, builtin_types=(bytes,))
        await self._vectors.bulk_write([ReplaceOne({"_id": row["_id"]}, row, upsert=True) for row in documents])

    async def erase(self, post_id: str) -> None:
        await self._vectors.delete_one({"_id": post_id})
