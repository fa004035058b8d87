"""`plays`: who has lately been counted as playing a post."""

from datetime import datetime

from storage.mongo import Mongo, Transaction


class PlayStore:
    def __init__(self, mongo: Mongo) -> None:
        self._plays = mongo.db.plays

    async def claim_within(
        self, transaction: Transaction, post_id: str, user_id: str, now: datetime, until: datetime
    ) -> bool:
        """False if an earlier play still counts."""
        own = {"_id": f"{post_id} {user_id}"}
        if await self._plays.find_one({**own, "expires_at": {"$gt": now}}, session=transaction):
            return False
        await self._plays.update_one(own, {"$set": {"expires_at": until}}, upsert=True, session=transaction)
        return True
