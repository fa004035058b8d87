"""Idempotency keys: each names the id under which its request creates something."""

from datetime import datetime

import msgspec

from storage.mongo import Mongo, update_and_read


class Claim(msgspec.Struct):
    fingerprint: str | None  # None if it could not be carried over by a migration: then the key alone counts
    resource_id: str


class IdempotencyStore:
    def __init__(self, mongo: Mongo) -> None:
        self._keys = mongo.db.idempotency_keys

    async def claim(self, key: str, offer: Claim, now: datetime, expires_at: datetime) -> Claim:
        """Store `offer` unless the key has a live claim, and return the claim that holds."""
        fresh = {"_id": key, **msgspec.structs.asdict(offer), "expires_at": expires_at}
        kept = {"$cond": [{"$gt": ["$expires_at", now]}, "$$ROOT", {"$literal": fresh}]}
        document = await update_and_read(self._keys, {"_id": key}, [{"$replaceWith": kept}], upsert=True)
        return msgspec.convert(document, Claim)

    async def has(self, key: str) -> bool:
        return await self._keys.find_one({"_id": key}, {"_id": 1}) is not None

    async def release(self, key: str, claim: Claim) -> None:
        await self._keys.delete_one({"_id": key, "resource_id": claim.resource_id})
