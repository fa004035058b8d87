"""`broadcasts`: what the back end has asked to be sent. Once it has been, only enough is kept to withdraw it."""

from collections.abc import Collection
from datetime import datetime

import msgspec

from storage.commands import delete_all, find_ids, find_one, update_all
from storage.mongo import Mongo
from storage.rows import RowStore


class Translation(msgspec.Struct, forbid_unknown_fields=True, kw_only=True):
    title: str | None = None
    text: str


class Content(msgspec.Struct, kw_only=True, omit_defaults=True):
    text: str
    title: str | None = None
    translations: list[tuple[str, Translation]] = []
    url: str | None = None
    category: str | None = None
    actor_id: str | None = None
    entity: tuple[str, str] | None = None
    meta: str | None = None  # JSON


class Broadcast(msgspec.Struct, omit_defaults=True):
    id: str = msgspec.field(name="_id")
    expires_at: datetime  # of its notifications too
    withdrawn: bool = False
    # Until it has been sent or withdrawn.
    content: Content | None = None
    chat_id: str | None = None
    user_ids: list[str] = []  # in order


_UNSENT = {"$unset": {"content": True, "chat_id": True, "user_ids": True}}


class BroadcastStore(RowStore[Broadcast]):
    def __init__(self, mongo: Mongo) -> None:
        super().__init__(mongo.db.broadcasts, Broadcast)

    async def with_next_people(self, id: str, after_id: str, limit: int) -> Broadcast | None:
        later = {"input": {"$ifNull": ["$user_ids", []]}, "cond": {"$gt": ["$$this", {"$literal": after_id}]}}
        fields = {
            **dict.fromkeys(Broadcast.__struct_encode_fields__, 1),
            "user_ids": {"$slice": [{"$filter": later}, limit]},
        }
        return await find_one(self._rows, {"_id": id}, Broadcast, projection=fields)

    async def note_sent(self, id: str) -> None:
        await update_all(self._rows, {"_id": id}, _UNSENT)

    async def withdrawn_among(self, ids: Collection[str]) -> set[str]:
        return set(await find_ids(self._rows, {"_id": {"$in": list(ids)}, "withdrawn": True}))

    async def leave_out(self, user_id: str) -> None:
        """One that was for them alone may be about them."""
        await delete_all(self._rows, {"user_ids": {"$all": [user_id], "$size": 1}})
        await update_all(self._rows, {"user_ids": user_id}, {"$pull": {"user_ids": user_id}})
