"""Each person's reaction to a message, projected into `reactions`."""

from collections.abc import Collection

import msgspec
from pymongo import UpdateOne

from storage.chat.log import at_places
from storage.chat.records import ReactionEntry, entry_id
from storage.commands import find_all, write_unless_present
from storage.mongo import Document, Mongo


class Reaction(msgspec.Struct):
    target_id: str
    user_id: str
    reaction_type: str | None  # None once taken back: the row stays, so that a late projection cannot revive it
    seq: int


def reaction_upsert(entry: ReactionEntry, stored_seq: int | Document) -> UpdateOne:
    """Meets a duplicate key if the person's row exists, and its seq does not match `stored_seq`."""
    row = {"target_id": entry_id(entry.chat_id, entry.target_seq), "target_type": "message", "user_id": entry.sender_id}
    fields = {"reaction_type": entry.emoji, "seq": entry.seq, "created_at": entry.created_at}
    return UpdateOne({**row, "seq": stored_seq}, {"$set": fields}, upsert=True)


class ReactionStore:
    def __init__(self, mongo: Mongo) -> None:
        self._reactions = mongo.db.reactions
        self._log = mongo.db.messages

    async def project(self, entries: Collection[ReactionEntry]) -> None:
        writes = [reaction_upsert(entry, {"$lt": entry.seq}) for entry in entries]
        await write_unless_present(self._reactions, writes)
        # An upsert that lost a race to insert its row looks the same as a late one; a second pass settles it.
        await write_unless_present(self._reactions, writes)
        # Another projector may have erased them already; it marks the message as deleted first.
        await self.erase(await self._deleted_targets(entries))

    async def _deleted_targets(self, entries: Collection[ReactionEntry]) -> list[str]:
        query = {**at_places({(entry.chat_id, entry.target_seq) for entry in entries}), "deleted_at": {"$ne": None}}
        return await self._log.distinct("_id", query) if entries else []

    async def erase(self, message_ids: Collection[str]) -> None:
        if message_ids:
            await self._reactions.delete_many({"target_id": {"$in": list(message_ids)}, "target_type": "message"})

    async def of_user(self, user_id: str, message_ids: Collection[str]) -> list[Reaction]:
        query = {"target_id": {"$in": list(message_ids)}, "target_type": "message", "user_id": user_id}
        return await find_all(self._reactions, query, Reaction) if message_ids else []

    async def of_message(self, message_id: str, after_id: str, limit: int) -> list[Reaction]:
        query = {
            "target_id": message_id,
            "target_type": "message",
            "user_id": {"$gt": after_id},
            "reaction_type": {"$ne": None},
        }
        return await find_all(self._reactions, query, Reaction, sort=[("user_id", 1)], limit=limit)
