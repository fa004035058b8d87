"""Fills an empty database from a backup. Nothing can start on it until it is whole."""

from typing import Any, Literal

import bson
from bson import json_util
from bson.raw_bson import RawBSONDocument
from pymongo.errors import DuplicateKeyError

from storage.admin.backup_source import OWN_COLLECTIONS, RAW
from storage.errors import StartupError
from storage.migrations import is_dropped
from storage.mongo import LONG_AGO, Document, Mongo, new_id

Occupancy = Literal["empty", "has data", "in use", "unfinished"]

# Every Hubbub refuses a format that is newer than its own.
UNFINISHED_FORMAT = 1_000_000
_DEPLOYMENT = {"_id": "deployment"}
_LEFT_BY_A_START = "meta", "log_writers", "call_nodes", "jobs"


class Target:
    def __init__(self, mongo: Mongo) -> None:
        self._db = mongo.db

    async def occupancy(self) -> Occupancy:
        """One that was only migrated, or started and stopped, is empty: platforms do that on their own."""
        if await self._db.meta.find_one({**_DEPLOYMENT, "restoring": True}):
            return "unfinished"
        for name in await self._collections():
            if name not in _LEFT_BY_A_START and await self._db[name].find_one({}, {"_id": 1}):
                return "has data"
        is_leased = await self._db.log_writers.find_one({"$expr": {"$gt": ["$lease_until", "$$NOW"]}})
        return "in use" if is_leased else "empty"

    async def claim(self, *, from_another: bool) -> None:
        fence = {"version": UNFINISHED_FORMAT, "name": "", "epoch": "", "restoring": True}
        unclaimed = _DEPLOYMENT if from_another else {**_DEPLOYMENT, "restoring": {"$ne": True}}
        try:
            await self._db.meta.replace_one(unclaimed, fence, upsert=True)
        except DuplicateKeyError:
            raise StartupError("Another restore into this database has just begun.") from None
        await self._drop_all_but_the_fence()

    async def abandon(self) -> None:
        await self.claim(from_another=True)
        await self._db.meta.drop()

    async def insert(self, collection: str, documents: list[bytes]) -> None:
        await self._insert(collection, [RawBSONDocument(document) for document in documents])

    async def apply(self, collection: str, changes: list[bytes]) -> None:
        rows: list[RawBSONDocument] = []
        for change in changes:
            fields = bson.decode(change, RAW)
            if "row" in fields:
                rows.append(fields["row"])
                continue
            await self._insert(collection, rows)
            rows = []
            spared = {"$ne": _DEPLOYMENT["_id"]} if collection == "meta" else {}
            await self._db[collection].delete_many({"_id": {"$in": fields["forget"], **spared}})
        await self._insert(collection, rows)

    async def index(self, collection: str, indexes: list[Any]) -> None:
        """But for those of the source's shard keys, and those that a migration drops: a cluster may refuse them."""
        unhashed = (index for index in indexes if "hashed" not in index["key"].values())
        if wanted := [index for index in unhashed if not is_dropped(collection, index["name"])]:
            await self._db.command("createIndexes", collection, indexes=wanted)

    async def settle(self) -> None:
        """The processes of the backup's time are gone, and have most likely pushed what was due."""
        await self._db.log_writers.update_many({}, {"$set": {"lease_until": LONG_AGO, "renewed_at": None}})
        await self._db.call_nodes.delete_many({})  # of format 7, which is not migrated while one is held
        await self._db.notifications.update_many({"route_at": {"$exists": True}}, {"$unset": {"route_at": True}})
        await self._skip_pushes({"$or": [{"$expr": {"$lte": ["$run_at", "$$NOW"]}}, {"lease": {"$gt": ""}}]})
        await self._db.codes.delete_many({})  # any of them may have been used, or guessed at

    async def end_access(self) -> None:
        """The backup cannot tell which logins, devices and invites were revoked after it."""
        await self._db.logins.delete_many({})
        await self._db.user_devices.delete_many({})
        await self._skip_pushes({})
        await self._db.chat_invites.update_many({}, {"$set": {"revoked": True}})

    async def open(self, format: int) -> None:
        """A new name leaves behind all that Redis holds, and a new epoch tells clients to reload."""
        await self._db.meta.replace_one(_DEPLOYMENT, {"version": format, "name": new_id(), "epoch": new_id()})

    async def _skip_pushes(self, which: Document) -> None:
        await self._db.pushes.update_many(
            {"state": "waiting", **which},
            {"$set": {"state": "skipped", "reason": "restored", "lease": ""}, "$unset": {"run_at": True}},
        )

    async def _insert(self, collection: str, rows: list[RawBSONDocument]) -> None:
        if collection == "meta":
            rows = [row for row in rows if row["_id"] != _DEPLOYMENT["_id"]]
        if rows:
            await self._db.get_collection(collection, RAW).insert_many(rows, ordered=False)

    async def _collections(self) -> list[str]:
        return await self._db.list_collection_names(filter=OWN_COLLECTIONS)

    async def _drop_all_but_the_fence(self) -> None:
        for name in await self._collections():
            if name != "meta":
                await self._db[name].drop()
        await self._db.meta.delete_many({"_id": {"$ne": _DEPLOYMENT["_id"]}})


def read_indexes(text: bytes) -> dict[str, list[Any]]:
    indexes: dict[str, list[Any]] = json_util.loads(text)
    return indexes
