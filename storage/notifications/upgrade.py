"""Brings the notifications and devices of format 7 up to date."""

from storage.commands import delete_all, find_ids, in_pages, update_all
from storage.mongo import Document, Mongo
from storage.notifications.notifications import UNREAD_MISSED_CALLS

_ROWS_PER_STEP = 1000
_CHAT_IN_META = {"$regexFind": {"input": "$meta", "regex": '"chat_id":"([^"]+)"'}}


async def upgrade(mongo: Mongo) -> None:
    await _name_missed_calls_chats(mongo)
    await _remove_devices_without_logins(mongo)


async def _remove_devices_without_logins(mongo: Mongo) -> None:
    """Those that were registered just as their login, or their account, ended."""
    devices = mongo.db.user_devices
    async for rows in in_pages(devices, {}, Document, projection=("login_id",)):
        login_ids = {row["login_id"] for row in rows}
        if ended := login_ids.difference(await find_ids(mongo.db.logins, {"_id": {"$in": list(login_ids)}})):
            await delete_all(devices, {"_id": {"$in": [row["_id"] for row in rows]}, "login_id": {"$in": list(ended)}})


async def _name_missed_calls_chats(mongo: Mongo) -> None:
    """So that reading a chat finds them."""
    rows = mongo.db.notifications
    chat_id = {"$first": {"$getField": {"field": "captures", "input": _CHAT_IN_META}}}
    unnamed = {**UNREAD_MISSED_CALLS, "chat_id": None}
    while ids := await find_ids(rows, unnamed, hint="missed_calls", limit=_ROWS_PER_STEP):
        await update_all(rows, {"_id": {"$in": ids}}, [{"$set": {"chat_id": {"$ifNull": [chat_id, ""]}}}])
