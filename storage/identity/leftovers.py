"""What a deleted account leaves in collections whose rows nothing else counts."""

from storage.commands import delete_all, find_ids
from storage.mongo import Document, Mongo

_ROWS_PER_STEP = 1000
_NAMED_BY = {
    "notifications": "user_id",
    "pushes": "user_id",
    "codes": "user_id",
    "logins": "user_id",
    "engagements": "user_id",
    "highlights": "owner_id",
    "notification_preferences": "_id",
    "media_usage": "_id",
}
_KEYED_BY_PREFIX = "feed_entries", "affinities", "idempotency_keys"


def keyed_by(user_id: str) -> Document:
    return {"_id": {"$gt": f"{user_id} ", "$lt": f"{user_id}!"}}


class AccountLeftovers:
    def __init__(self, mongo: Mongo) -> None:
        self._db = mongo.db

    async def erase_some(self, user_id: str) -> bool:
        """False once there are none."""
        queries: dict[str, Document] = {name: {field: user_id} for name, field in _NAMED_BY.items()}
        queries |= {name: keyed_by(user_id) for name in _KEYED_BY_PREFIX}
        for name, query in queries.items():
            if ids := await find_ids(self._db[name], query, limit=_ROWS_PER_STEP):
                await delete_all(self._db[name], {"_id": {"$in": ids}})
                return True
        await self._db.chat_members.update_many({"user_id": user_id}, {"$unset": {"draft": True}})
        await self._db.profiles.update_one({"_id": user_id}, {"$set": {"last_seen_at": None}})  # its sockets' closing
        return False
