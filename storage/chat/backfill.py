"""Gives chats from before format 5 the `recent_days` that folding their logs would give."""

import asyncio

from storage.chat.records import entry_id
from storage.mongo import Document, Mongo

_MESSAGES = 10  # as that format keeps
_CHATS_AT_ONCE = 50


async def fill_recent_days(mongo: Mongo) -> None:
    async def fill(chat: Document) -> None:
        chat_id, seq = chat["_id"], chat["projected_seq"]
        span = {"$gt": entry_id(chat_id, 0), "$lte": entry_id(chat_id, seq)}
        query = {"chat_id": chat_id, "_id": span, "kind": "message"}
        latest = mongo.db.messages.find(query, {"created_at": 1}, hint="_id_", sort=[("_id", -1)], limit=_MESSAGES)
        days = [row["created_at"].toordinal() for row in reversed(await latest.to_list())]
        await mongo.db.chats.update_one({"_id": chat_id, "projected_seq": seq}, {"$set": {"recent_days": days}})

    lacking = {"direct_key": {"$gt": ""}, "recent_days": {"$exists": False}}
    async with mongo.db.chats.find(lacking, {"projected_seq": 1}) as chats:
        while some := await chats.to_list(_CHATS_AT_ONCE):
            await asyncio.gather(*map(fill, some))
