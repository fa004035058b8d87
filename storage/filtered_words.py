"""The filtered words, in `meta`."""

from storage.mongo import Mongo, new_id

_ID = {"_id": "filtered words"}


class WordStore:
    def __init__(self, mongo: Mongo) -> None:
        self._meta = mongo.db.meta

    async def unless_still(self, version: str) -> tuple[str, list[str]] | None:
        """Their version, and the words."""
        row = await self._meta.find_one({**_ID, "version": {"$ne": version}})
        return None if row is None else (row["version"], row["words"])

    async def put(self, words: list[str]) -> None:
        await self._meta.replace_one(_ID, {"version": new_id(), "words": words}, upsert=True)
