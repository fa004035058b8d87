"""`chat_members`: projected standings, watermarks and each person's own settings for a chat."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

import msgspec
from pymongo import ReturnDocument, UpdateOne

from storage.bulk import is_newer, only_if, update_each
from storage.chat.records import Membership
from storage.mongo import WHOLE_RESULT, Document, Finder, Mongo, aggregate, find_all, write_unless_present

_IS_MEMBER = {"first_seq": {"$gt": 0}}
_BY_USER = [("user_id", 1), ("chat_id", 1)]


class Mark(msgspec.Struct, gc=False):
    seq: int
    user_id: str


class LowestMarks(msgspec.Struct, gc=False):
    """The two lowest of each kind, so that whoever asks, the lowest of the others is among them."""

    chat_id: str = msgspec.field(name="_id")
    read: list[Mark]
    delivered: list[Mark]


class StandingChange(NamedTuple):
    seq: int
    fields: Document


def _two_lowest(field: str) -> Document:
    seq = {"$max": [f"${field}", {"$subtract": ["$first_seq", 1]}]}
    return {"$minN": {"input": {"seq": seq, "user_id": "$user_id"}, "n": 2}}


def _covering(members: list[str]) -> Document:
    chat_ids, user_ids = zip(*(member.split() for member in members), strict=True)
    return {"chat_id": {"$in": list(set(chat_ids))}, "user_id": {"$in": list(set(user_ids))}}


class MemberStore:
    def __init__(self, mongo: Mongo, find: Finder = find_all) -> None:
        self._find = find
        self._members = mongo.db.chat_members

    async def expect(self, chat_id: str, user_ids: Collection[str]) -> None:
        """The intent of a join, stored before its entry so that the chat can be found from the person."""
        rows = [{"chat_id": chat_id, "user_id": user_id} for user_id in user_ids]
        await write_unless_present(self._members, [UpdateOne(row, {"$setOnInsert": row}, upsert=True) for row in rows])

    async def chat_ids_of(self, user_ids: Collection[str], after_id: str = "", limit: int = 0) -> list[str]:
        """Every chat that they may be in. For one user, in order."""
        cursor = self._members.find(
            {"user_id": {"$in": list(user_ids)}, "chat_id": {"$gt": after_id}},
            {"chat_id": 1, "_id": 0},
            sort=_BY_USER,
            limit=limit,
            batch_size=WHOLE_RESULT,
        )
        return [row["chat_id"] for row in await cursor.to_list()]

    async def chats_of(self, user_ids: Collection[str]) -> dict[str, list[str]]:
        """Every chat that each may be in."""
        fields = {"_id": 0, "user_id": 1, "chat_id": 1}
        query = {"user_id": {"$in": list(user_ids)}}
        chats: dict[str, list[str]] = {}
        for row in await self._find(self._members, query, dict[str, str], projection=fields, hint=_BY_USER):
            chats.setdefault(row["user_id"], []).append(row["chat_id"])
        return chats

    async def rows(self, user_ids: Collection[str], chat_ids: Collection[str] | None = None) -> list[Membership]:
        query = {"user_id": {"$in": list(user_ids)}}
        if chat_ids is not None:
            query["chat_id"] = {"$in": list(chat_ids)}
        return await find_all(self._members, query, Membership, hint=_BY_USER, projection={"_id": 0})

    async def members_of(self, chat_ids: Collection[str]) -> list[Membership]:
        query = {"chat_id": {"$in": list(chat_ids)}, **_IS_MEMBER}
        return await find_all(self._members, query, Membership, projection={"_id": 0, "draft": 0})

    async def behind(self, chat_id: str, seq: int, after_id: str, limit: int) -> list[Membership]:
        """The members, in order, who have not read up to this entry."""
        query = {"chat_id": chat_id, "user_id": {"$gt": after_id}, "read_seq": {"$not": {"$gte": seq}}, **_IS_MEMBER}
        order, fields = [("chat_id", 1), ("user_id", 1)], {"_id": 0, "draft": 0}
        return await find_all(self._members, query, Membership, sort=order, limit=limit, projection=fields)

    async def lowest_marks(self, chat_ids: Collection[str]) -> list[LowestMarks]:
        if not chat_ids:
            return []
        pipeline: list[Document] = [
            {"$match": {"chat_id": {"$in": list(chat_ids)}, **_IS_MEMBER}},
            {
                "$group": {
                    "_id": "$chat_id",
                    "read": _two_lowest("read_seq"),
                    "delivered": _two_lowest("delivered_seq"),
                }
            },
        ]
        return msgspec.convert(await aggregate(self._members, pipeline), list[LowestMarks])

    async def readers(self, chat_id: str, seq: int, after_id: str, limit: int) -> list[Membership]:
        """The members, in order, who could see this entry and have read it."""
        query = {
            "chat_id": chat_id,
            "user_id": {"$gt": after_id},
            "first_seq": {"$gt": 0, "$lte": seq},
            "read_seq": {"$gte": seq},
        }
        return await find_all(self._members, query, Membership, sort=[("user_id", 1)], limit=limit)

    async def mark_read(self, chat_id: str, user_id: str, seq: int, read_others: int) -> Membership | None:
        """The row afterwards, or None if the mark was this far already."""
        update = {
            "$set": {"read_seq": seq, "read_others": read_others},
            "$max": {"delivered_seq": seq},
            "$inc": {"state_version": 1},
        }
        return await self._update({"chat_id": chat_id, "user_id": user_id, "read_seq": {"$not": {"$gte": seq}}}, update)

    async def mark_delivered(self, user_id: str, seqs: Mapping[str, int]) -> None:
        writes = [
            UpdateOne({"chat_id": chat_id, "user_id": user_id}, {"$max": {"delivered_seq": seq}})
            for chat_id, seq in seqs.items()
        ]
        if writes:
            await self._members.bulk_write(writes, ordered=False)

    async def set_own(self, chat_id: str, user_id: str, fields: Document) -> None:
        await self._update({"chat_id": chat_id, "user_id": user_id}, {"$set": fields, "$inc": {"state_version": 1}})

    async def project(self, changes: Mapping[tuple[str, str], StandingChange]) -> None:
        await update_each(
            self._members,
            {" ".join(member): {**change.fields, "projected_seq": change.seq} for member, change in changes.items()},
            only_if(is_newer("projected_seq")),
            query=_covering,
            key={"$concat": ["$chat_id", " ", "$user_id"]},
        )

    async def _update(self, query: Document, update: Document) -> Membership | None:
        row = await self._members.find_one_and_update(query, update, return_document=ReturnDocument.AFTER)
        return None if row is None else msgspec.convert(row, Membership)
