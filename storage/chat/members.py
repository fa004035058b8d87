"""`chat_members`: projected member states, watermarks and each person's own settings for a chat."""

from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

import msgspec
from pymongo import UpdateOne

from storage.batching import batched
from storage.bulk import is_newer, only_if, update_each
from storage.chat.records import IS_MEMBER, IS_UNWELCOME, Membership, stored_member_fields
from storage.commands import aggregate, find_all, write_unless_present
from storage.mongo import Document, Mongo

_JOINS_PER_COMMAND = 1000  # the largest group's would come near a command's time limit
_CHATS_READ_APART = 50  # a person's rows in so many are worth a command of their own
_BY_USER = [("user_id", 1), ("chat_id", 1)]
_BY_CHAT = [("chat_id", 1), ("user_id", 1)]

Member = tuple[str, str]  # a person and a chat


class Mark(msgspec.Struct, order=True, gc=False):
    seq: int
    user_id: str


class LowestMarks(msgspec.Struct, gc=False):
    """The two lowest of each kind, so that whoever asks, the lowest of the others is among them."""

    chat_id: str = msgspec.field(name="_id")
    read: list[Mark]
    delivered: list[Mark]


class MemberStateChange(NamedTuple):
    seq: int
    fields: Document

    def document(self) -> Document:
        fields = stored_member_fields(self.fields) if "joined_seq" in self.fields else self.fields
        return {**fields, "projected_seq": self.seq}


class MovedMarks(NamedTuple):
    """Where a member's marks are to be, unless they are further. `read_others` goes with `read_seq`."""

    row: Membership
    delivered_seq: int
    read_seq: int = 0
    read_others: int = 0


_DELIVERED = {"delivered_seq": {"$max": ["$delivered_seq", "$$new.delivered_seq"]}}
_READ = {
    "read_seq": "$$new.read_seq",
    "read_others": "$$new.read_others",
    "state_version": {"$add": [{"$ifNull": ["$state_version", 0]}, 1]},
}
_IS_READ_FURTHER = {"$gt": ["$$new.read_seq", {"$ifNull": ["$read_seq", 0]}]}
_MARKED = {"$mergeObjects": ["$$ROOT", _DELIVERED, {"$cond": [_IS_READ_FURTHER, _READ, {}]}]}


def _two_lowest(field: str) -> Document:
    seq = {"$max": [{"$cond": [IS_UNWELCOME, 0, f"${field}"]}, {"$subtract": ["$first_seq", 1]}]}
    return {"$minN": {"input": {"seq": seq, "user_id": "$user_id"}, "n": 2}}


def lowest_marks_of(chat_id: str, rows: Collection[Membership]) -> LowestMarks:
    """As `MemberStore.lowest_marks`, for a caller that has read every member's row."""

    def two_lowest(field: str) -> list[Mark]:
        marks = [
            Mark(max(0 if row.is_unwelcome else getattr(row, field), row.joined_seq - 1), row.user_id)
            for row in rows
            if row.is_member
        ]
        return sorted(marks)[:2]

    return LowestMarks(chat_id, two_lowest("read_seq"), two_lowest("delivered_seq"))


def _among(user_ids: Iterable[str], chat_ids: Iterable[str]) -> Document:
    return {"chat_id": {"$in": list(set(chat_ids))}, "user_id": {"$in": list(set(user_ids))}}


def _covering(members: list[str]) -> Document:
    chat_ids, user_ids = zip(*(member.split() for member in members), strict=True)
    return _among(user_ids, chat_ids)


def _exactly(members: list[str]) -> Document:
    """Dearer to plan than `_covering`, but its count of matches shows whether a moving range was missed."""
    return {"$or": [dict(zip(("chat_id", "user_id"), member.split(), strict=True)) for member in members]}


class MemberStore:
    def __init__(self, mongo: Mongo) -> None:
        self._members = mongo.db.chat_members
        self._is_cluster = mongo.client.is_cluster
        self._chat_ids = batched(self.chats_of)
        self._own_rows = batched(self._read_own_rows)
        self._lowest_marks = batched(self._read_lowest_marks)

    async def prepare_rows(self, chat_id: str, user_ids: Collection[str]) -> None:
        """Before the entry that adds them, so that the chat can be found from the person."""
        rows = [{"chat_id": chat_id, "user_id": user_id} for user_id in user_ids]
        writes = [UpdateOne(row, {"$setOnInsert": row}, upsert=True) for row in rows]
        for start in range(0, len(writes), _JOINS_PER_COMMAND):
            await write_unless_present(self._members, writes[start : start + _JOINS_PER_COMMAND])

    async def chat_ids_of(self, user_ids: Collection[str], after_id: str = "", limit: int = 0) -> list[str]:
        """Every chat that they may be in. For one user, in order."""
        if not after_id:
            chat_ids = [chat_id for some in await self._chat_ids.values(user_ids) for chat_id in some]
            return chat_ids[: limit or None]
        query, fields = {"user_id": {"$in": list(user_ids)}, "chat_id": {"$gt": after_id}}, {"chat_id": 1, "_id": 0}
        rows = await find_all(self._members, query, dict[str, str], projection=fields, sort=_BY_USER, limit=limit)
        return [row["chat_id"] for row in rows]

    async def chats_of(self, user_ids: Collection[str]) -> dict[str, list[str]]:
        """Every chat that each may be in, in order."""
        fields = {"_id": 0, "user_id": 1, "chat_id": 1}
        query = {"user_id": {"$in": list(user_ids)}}
        chats: dict[str, list[str]] = {}
        for row in await find_all(self._members, query, dict[str, str], projection=fields, sort=_BY_USER):
            chats.setdefault(row["user_id"], []).append(row["chat_id"])
        return chats

    async def rows(self, user_ids: Collection[str], chat_ids: Collection[str] | None = None) -> list[Membership]:
        """Copy one before changing it."""
        if len(user_ids) == 1 and chat_ids is not None and len(chat_ids) < _CHATS_READ_APART:
            return await self._own_rows.values({(user_id, chat_id) for user_id in user_ids for chat_id in chat_ids})
        query = {"user_id": {"$in": list(user_ids)}}
        if chat_ids is not None:
            query["chat_id"] = {"$in": list(chat_ids)}
        return await find_all(self._members, query, Membership, hint=_BY_USER)

    async def _read_own_rows(self, members: Collection[Member]) -> dict[Member, Membership]:
        return {(row.user_id, row.chat_id): row for row in await self.named(members)}

    async def named(self, members: Collection[Member], small_chats: Collection[str] = ()) -> list[Membership]:
        """And perhaps others' rows in the `small_chats`.

        Those are read in one range, since planning a branch costs as much as ten rows. Elsewhere, all these people
        in all these chats could be far more rows than are wanted.
        """
        by_chat: dict[str, list[str]] = {}
        by_user: dict[str, list[str]] = {}
        in_small = [member for member in members if member[1] in small_chats]
        for user_id, chat_id in members:
            if chat_id not in small_chats:
                by_chat.setdefault(chat_id, []).append(user_id)
                by_user.setdefault(user_id, []).append(chat_id)
        if len(by_chat) <= len(by_user):
            branches = [_among(user_ids, [chat_id]) for chat_id, user_ids in by_chat.items()]
        else:
            branches = [_among([user_id], chat_ids) for user_id, chat_ids in by_user.items()]
        branches += [_among(*zip(*in_small, strict=True))] if in_small else []
        return await find_all(self._members, {"$or": branches}, Membership, hint=_BY_CHAT) if branches else []

    async def members_of(self, chat_ids: Collection[str]) -> list[Membership]:
        query = {"chat_id": {"$in": list(chat_ids)}, **IS_MEMBER}
        return await find_all(self._members, query, Membership, projection={"_id": 0, "draft": 0})

    async def ids_in(self, chat_id: str, after_id: str, limit: int) -> list[str]:
        """In order, of the members whom the chat may notify."""
        query = {"chat_id": chat_id, "user_id": {"$gt": after_id}, **IS_MEMBER, "$expr": {"$not": IS_UNWELCOME}}
        rows = await find_all(self._members, query, Document, sort=_BY_CHAT, limit=limit, projection=("user_id",))
        return [row["user_id"] for row in rows]

    async def not_read_up_to(self, chat_id: str, seq: int, after_id: str, limit: int) -> list[Membership]:
        """The members, in order, who have not read up to this entry."""
        query = {"chat_id": chat_id, "user_id": {"$gt": after_id}, "read_seq": {"$not": {"$gte": seq}}, **IS_MEMBER}
        fields = {"_id": 0, "draft": 0}
        return await find_all(self._members, query, Membership, sort=_BY_CHAT, limit=limit, projection=fields)

    async def lowest_marks(self, chat_ids: Collection[str]) -> list[LowestMarks]:
        return await self._lowest_marks.values(chat_ids)

    async def _read_lowest_marks(self, chat_ids: Collection[str]) -> dict[str, LowestMarks]:
        lowest = {"_id": "$chat_id", "read": _two_lowest("read_seq"), "delivered": _two_lowest("delivered_seq")}
        pipeline: list[Document] = [{"$match": {"chat_id": {"$in": list(chat_ids)}, **IS_MEMBER}}, {"$group": lowest}]
        found = msgspec.convert(await aggregate(self._members, pipeline), list[LowestMarks])
        return {marks.chat_id: marks for marks in found}

    async def readers(self, chat_id: str, seq: int, after_id: str, limit: int) -> list[Membership]:
        """The members, in order, who had joined by this entry and have read it."""
        query = {
            "chat_id": chat_id,
            "user_id": {"$gt": after_id},
            "first_seq": {"$gt": 0, "$lte": seq},
            "read_seq": {"$gte": seq},
            "$expr": {"$not": IS_UNWELCOME},
        }
        return await find_all(self._members, query, Membership, sort=[("user_id", 1)], limit=limit)

    async def move_marks(self, moves: Collection[MovedMarks]) -> None:
        """One for each member."""
        changes = {
            row.id: {"delivered_seq": delivered_seq, "read_seq": read_seq, "read_others": read_others}
            for row, delivered_seq, read_seq, read_others in moves
        }
        # The shard key spares the other shards. Without shards it would only cost a choice between indexes.
        chats = {"chat_id": {"$in": list({move.row.chat_id for move in moves})}} if self._is_cluster else {}
        await update_each(self._members, changes, _MARKED, query=lambda ids: {"_id": {"$in": ids}} | chats)

    async def set_own(self, chat_id: str, user_id: str, fields: Document) -> None:
        change = {"$set": fields, "$inc": {"state_version": 1}}
        await self._members.update_one({"chat_id": chat_id, "user_id": user_id}, change)

    async def set_unwelcome(self, row: Membership, is_unwelcome: bool) -> None:
        member = {"chat_id": row.chat_id, "user_id": row.user_id}
        await self._members.update_one(member, {"$set": {"unwelcome_seq": row.joined_seq * is_unwelcome}})

    async def clear_own(self, chat_id: str) -> None:
        """Of a chat that is gone, so that it starts anew if it is opened again."""
        own = "draft", "pinned", "archived", "muted_until"
        query = {"chat_id": chat_id, "$or": [{name: {"$nin": [None, False]}} for name in own]}
        await self._members.update_many(query, {"$unset": dict.fromkeys(own, True), "$inc": {"state_version": 1}})

    async def project(self, changes: Mapping[tuple[str, str], MemberStateChange]) -> None:
        await update_each(
            self._members,
            {" ".join(member): change.document() for member, change in changes.items()},
            only_if(is_newer("projected_seq")),
            query=_exactly if self._is_cluster else _covering,
            key={"$concat": ["$chat_id", " ", "$user_id"]},
            hint=_BY_CHAT,
        )
