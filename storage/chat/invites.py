"""Invite links to groups."""

from collections.abc import Collection
from datetime import datetime

import msgspec

from storage import clock
from storage.batching import batched
from storage.commands import find_all
from storage.mongo import Document, Mongo, to_document


class Invite(msgspec.Struct):
    id: str = msgspec.field(name="_id")
    chat_id: str
    code: str
    creator_id: str
    created_at: datetime
    expires_at: datetime
    seq: int = 0  # the chat's head when it was made
    revoked: bool = False  # the row stays until it expires, so that a late retry cannot make it again


def _usable(now: datetime) -> Document:
    return {"revoked": False, "expires_at": {"$gt": now}}


class InviteStore:
    def __init__(self, mongo: Mongo) -> None:
        self._invites = mongo.db.chat_invites
        self._by_code = batched(self._read_usable)

    async def add(self, invite: Invite) -> Invite:
        """The stored invite with this id, which is an earlier attempt's if there was one."""
        insert = {"$setOnInsert": to_document(invite)}
        stored = await self._invites.find_one_and_update({"_id": invite.id}, insert, upsert=True)
        return invite if stored is None else msgspec.convert(stored, Invite)

    async def usable(self, code: str) -> Invite | None:
        return (await self._by_code.get([code])).get(code)

    async def _read_usable(self, codes: Collection[str]) -> dict[str, Invite]:
        found = await find_all(self._invites, {"code": {"$in": list(codes)}, **_usable(clock.now())}, Invite)
        return {invite.code: invite for invite in found}

    async def of_chat(self, chat_id: str, now: datetime, before_id: str | None, limit: int) -> list[Invite]:
        query = {"chat_id": chat_id, **_usable(now), **({"_id": {"$lt": before_id}} if before_id else {})}
        return await find_all(self._invites, query, Invite, sort=[("_id", -1)], limit=limit)

    async def revoke(self, chat_id: str, invite_id: str) -> bool:
        result = await self._invites.update_one({"_id": invite_id, "chat_id": chat_id}, {"$set": {"revoked": True}})
        return result.matched_count == 1
