"""Finds accounts for the back end, by what only it may search."""

import asyncio
from collections.abc import Collection, Mapping

from storage.commands import find_ids
from storage.filter_keys import has_keys
from storage.mongo import Collection as MongoCollection
from storage.mongo import Document, Mongo, Prefixes, has_prefixes


async def _newest(rows: MongoCollection, query: Document, before_id: str | None, limit: int) -> list[str]:
    earlier = {"_id": {"$lt": before_id}} if before_id else {}
    return await find_ids(rows, query | earlier, sort=[("_id", -1)], limit=limit)


class AccountDirectory:
    """Each method gives ids, newest first."""

    def __init__(self, mongo: Mongo) -> None:
        self._users = mongo.db.users
        self._profiles = mongo.db.profiles

    async def having(self, keys: Collection[int], before_id: str | None, limit: int) -> list[str]:
        return await _newest(self._profiles, {"deleted": {"$ne": True}, **has_keys(keys)}, before_id, limit)

    async def starting(
        self, starts: Mapping[str, str], names: Prefixes, before_id: str | None, limit: int
    ) -> list[str]:
        """Those with a field that starts so, or with those names."""
        ranges = [{field: {"$gte": start, "$lt": start + "\U0010ffff"}} for field, start in starts.items() if start]
        asked = [_newest(self._users, query, before_id, limit) for query in ranges]
        if names:
            asked.append(_newest(self._profiles, has_prefixes("name_terms", names), before_id, limit))
        return sorted(set().union(*await asyncio.gather(*asked)), reverse=True)[:limit]
