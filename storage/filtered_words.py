"""The filtered words, in `meta`."""

from storage.commands import find_documents
from storage.mongo import Mongo, new_id

_ID = {"_id": "filtered words"}


class WordStore:
    def __init__(self, mongo: Mongo) -> None:
        self._meta = mongo.db.meta

    async def unless_still(self, version: str) -> tuple[str, list[str]] | None:
        """Their version, and the words."""
        rows = await find_documents(self._meta, {**_ID, "version": {"$ne": version}})
        return (rows[0]["version"], rows[0]["words"]) if rows else None

    async def put(self, words: list[str]) -> None:
        await self._meta.replace_one(_ID, {"version": new_id(), "words": words}, upsert=True)
