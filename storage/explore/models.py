"""The ranking model that is live, in `meta`."""

from datetime import datetime

import msgspec
from pymongo.errors import DuplicateKeyError

from storage.commands import find_one
from storage.mongo import Mongo, to_document

_ID = "ranking model"


class StoredModel(msgspec.Struct):
    version: int = 0  # 0 is the priors
    weights: dict[str, dict[str, float]] = {}
    trained_at: datetime | None = None


class ModelStore:
    def __init__(self, mongo: Mongo) -> None:
        self._meta = mongo.db.meta

    async def live(self) -> StoredModel:
        return await find_one(self._meta, {"_id": _ID}, StoredModel) or StoredModel()

    async def remove(self) -> None:
        await self._meta.delete_one({"_id": _ID})

    async def promote(self, model: StoredModel) -> bool:
        """False if the one that it has beaten is no longer live."""
        try:
            await self._meta.replace_one({"_id": _ID, "version": model.version - 1}, to_document(model), upsert=True)
        except DuplicateKeyError:
            return False
        return True
