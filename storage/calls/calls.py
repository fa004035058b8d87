"""`calls`. Unique indexes on `live` allow a chat one live call, and a person one call that they have joined."""

from collections.abc import Collection, Mapping
from datetime import datetime

from pymongo.errors import DuplicateKeyError

from storage.batching import batched
from storage.calls.records import CallRecord
from storage.commands import find_all, find_named, find_newest, find_one
from storage.errors import TakenError
from storage.mongo import Document, Mongo, to_document

_RECENT_CALLS = 20


def _participant_ids(call: CallRecord) -> list[str]:
    return [person.user_id for person in call.participants if person.left_reason != "removed"]


def _document(call: CallRecord, due_at: datetime) -> Document:
    document = to_document(call)
    del document["told"]  # `note_settled` alone writes it
    document |= {"due_at": due_at, "user_ids": [person.user_id for person in call.participants]}
    if call.is_live:
        document["live"] = {
            "chat_id": call.chat_id,
            "user_ids": _participant_ids(call),
            "joined_ids": call.joined_ids,
            "nodes": call.nodes,
        }
    return document


def _live(field: str, values: Collection[str]) -> Document:
    return {f"live.{field}": {"$in": list(values)}}


class CallStore:
    def __init__(self, mongo: Mongo) -> None:
        self._calls = mongo.db.calls
        self._live = batched(self._read_live)

    async def add(self, call: CallRecord, due_at: datetime) -> bool:
        """False if its id, its chat or its caller is taken. From `due_at`, any node looks at it."""
        try:
            await self._calls.insert_one(_document(call, due_at))
        except DuplicateKeyError:
            return False
        return True

    async def advance(self, call: CallRecord, due_at: datetime) -> bool:
        """Store the next version. False if another change came first."""
        update = {"$set": _document(call, due_at)} | ({} if call.is_live else {"$unset": {"live": True}})
        try:
            result = await self._calls.update_one({"_id": call.id, "version": call.version - 1}, update)
        except DuplicateKeyError:
            raise TakenError("joined_ids") from None
        return result.matched_count == 1

    async def note_settled(self, call: CallRecord, notified: Mapping[str, int], due_at: datetime | None) -> None:
        """A later version stays due."""
        update: Document = {"$set": {"told": notified, "due_at": due_at}}
        if due_at is None:
            update = {"$set": {"told": notified}, "$unset": {"due_at": 1}}
        await self._calls.update_one({"_id": call.id, "version": call.version}, update)

    async def get(self, call_id: str) -> CallRecord | None:
        return await find_one(self._calls, {"_id": call_id}, CallRecord)

    async def named(self, call_ids: Collection[str]) -> dict[str, CallRecord]:
        return await find_named(self._calls, call_ids, CallRecord)

    async def live(
        self, chat_ids: Collection[str] = (), *, joined_by: Collection[str] = (), including: Collection[str] = ()
    ) -> list[CallRecord]:
        """Those of any of these chats or people."""
        fields = {"chat_id": chat_ids, "joined_ids": joined_by, "user_ids": including}
        branches = [_live(field, values) for field, values in fields.items() if values]
        return await find_all(self._calls, {"$or": branches}, CallRecord) if branches else []

    async def live_for(self, user_id: str, chat_ids: Collection[str]) -> list[CallRecord]:
        """Those that they take part in, or that are in these chats."""
        found = await self._live.values([user_id, *chat_ids])
        return list({call.id: call for calls in found for call in calls}.values())

    async def _read_live(self, ids: Collection[str]) -> dict[str, list[CallRecord]]:
        """By the id of each call's chat, and of each person in it."""
        found: dict[str, list[CallRecord]] = {}
        for call in await self.live(ids, including=ids):
            for id in (call.chat_id, *_participant_ids(call)):
                found.setdefault(id, []).append(call)
        return found

    async def all_live(self, after_chat_id: str, limit: int) -> list[CallRecord]:
        query = {"live.chat_id": {"$gt": after_chat_id}}
        return await find_all(self._calls, query, CallRecord, sort=[("live.chat_id", 1)], limit=limit)

    async def live_or_recent(self, user_ids: Collection[str], since: datetime) -> list[CallRecord]:
        recent = {"user_ids": {"$in": list(user_ids)}, "started_at": {"$gte": since}}
        return await find_all(self._calls, {"$or": [_live("user_ids", user_ids), recent]}, CallRecord)

    async def with_session(self, chat_id: str, user_id: str, session_id: str) -> CallRecord | None:
        """Among the chat's latest calls."""
        for call in await self.history(user_id, chat_id, None, _RECENT_CALLS):
            if (person := call.participant(user_id)) and session_id in (person.session_id, *person.earlier_session_ids):
                return call
        return None

    async def history(
        self, user_id: str, chat_id: str | None, before: tuple[datetime, str] | None, limit: int
    ) -> list[CallRecord]:
        query: Document = {"user_ids": user_id} | ({"chat_id": chat_id} if chat_id else {})
        index = "of_chat" if chat_id else "of_user"
        return await find_newest(self._calls, query, CallRecord, before, ("started_at", "_id"), hint=index, limit=limit)

    async def due(self, now: datetime, limit: int) -> list[CallRecord]:
        return await find_all(self._calls, {"due_at": {"$lte": now}}, CallRecord, sort=[("due_at", 1)], limit=limit)

    async def nodes(self) -> list[str]:
        """Those that hold a socket of a live call."""
        return await self._calls.distinct("live.nodes", {"live.nodes": {"$gt": ""}})

    async def on_node(self, node: str) -> list[CallRecord]:
        return await find_all(self._calls, _live("nodes", [node]), CallRecord)

    async def mismatched_on(self, node: str, open_sockets: Collection[str]) -> list[CallRecord]:
        """Those with a participant on this node who is taken for connected and is not, or the reverse."""
        closed = {"socket": {"$gt": node, "$lt": f"{node}!", "$nin": list(open_sockets)}, "grace_until": None}
        still_open = {"socket": {"$in": list(open_sockets)}, "grace_until": {"$ne": None}}
        query = {**_live("nodes", [node]), "seats": {"$elemMatch": {"$or": [closed, still_open]}}}
        return await find_all(self._calls, query, CallRecord)
