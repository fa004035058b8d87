"""What the check of chats reads, and how it mends. A mend that a projection has overtaken does nothing."""

from collections.abc import Collection
from typing import NamedTuple

import msgspec
from pymongo import ReplaceOne, UpdateOne

from storage.chat.log import in_span, set_or_unset
from storage.chat.reactions import Reaction, reaction_upsert
from storage.chat.records import ANY_ENTRY, Entry, Head, Membership, MessageEntry, ReactionEntry, stored_member_fields
from storage.chat.search import MessageTerms
from storage.chat.writers import first_stamp, writer_of
from storage.commands import find_all, write_unless_present
from storage.mongo import BY_ID, Document, Mongo, to_document
from storage.node_leases import Lease, NodeLeaseStore
from storage.snapshot_reads import DerivedKeys, Keys, snapshot

_IN_ORDER: Document = {"hint": BY_ID, "sort": BY_ID}
_LAST: Document = {"hint": BY_ID, "sort": [("_id", -1)], "limit": 1}


class MemberRow(Membership, kw_only=True):
    projected_seq: int = 0


class ChatSnapshot(NamedTuple):
    """A chat at one moment."""

    head: Head | None
    members: list[MemberRow]
    last: Entry | None
    is_leased: bool  # a writer's lease covers the last entry, so that it will be projected


class LogPage(NamedTuple):
    """Some of a log, and what is projected from its messages, at one moment."""

    entries: list[Entry]
    terms: dict[str, MessageTerms]
    reactions: dict[str, dict[str, Reaction]]  # by message and user
    last_seq: int


def _same(value: int) -> Document:
    return {"$in": [value] if value else [0, None]}


class ChatAudit:
    def __init__(self, mongo: Mongo) -> None:
        self._mongo = mongo
        self._db = mongo.db
        in_the_log: list[Document] = [{"$sort": {"chat_id": 1}}, {"$group": {"_id": "$chat_id"}}]
        headless = [{"$lookup": {"from": "chats", "localField": "_id", "foreignField": "_id", "as": "head"}}]
        self.chat_ids = Keys(mongo, "chats")
        self.headless_ids = DerivedKeys(mongo, "messages", [*in_the_log, *headless, {"$match": {"head": []}}])

    async def projected(self, chat_id: str) -> ChatSnapshot:
        async with snapshot(self._mongo) as now:
            heads = await now.named("chats", [chat_id], Head)
            members = await now.find("chat_members", {"chat_id": chat_id}, MemberRow, projection={"draft": 0})
            last = await now.find("messages", in_span(chat_id), ANY_ENTRY, **_LAST)
            is_leased = bool(heads and last and heads[0].seq < last[0].seq) and any(
                writer.checkpoint < last[0].stamp
                for writer in await now.find("log_writers", {"_id": writer_of(last[0].stamp)}, Lease)
            )
        return ChatSnapshot(next(iter(heads), None), members, next(iter(last), None), is_leased)

    async def entries(self, chat_id: str, after: int, until: int, limit: int) -> list[Entry]:
        return await find_all(self._db.messages, in_span(chat_id, after, until), ANY_ENTRY, **_IN_ORDER, limit=limit)

    async def page(self, chat_id: str, after: int, until: int) -> LogPage:
        ids = in_span(chat_id, after, until)["_id"]
        reactions: dict[str, dict[str, Reaction]] = {}
        async with snapshot(self._mongo) as now:
            entries = await now.find("messages", in_span(chat_id, after, until), ANY_ENTRY, **_IN_ORDER)
            terms = await now.find("message_terms", {"_id": ids}, MessageTerms)
            for row in await now.find("reactions", {"target_id": ids, "target_type": "message"}, Reaction):
                reactions.setdefault(row.target_id, {})[row.user_id] = row
            (last,) = await now.find("messages", in_span(chat_id), ANY_ENTRY, **_LAST)
        return LogPage(entries, {row.id: row for row in terms}, reactions, last.seq)

    async def set_head(self, head: Head, fields: Collection[str]) -> None:
        document = to_document(head)
        change = {"$set": {name: document[name] for name in fields}}
        await self._db.chats.update_one({"_id": head.id, "projected_seq": _same(head.seq)}, change)

    async def set_member(self, seen: MemberRow, fields: Document) -> None:
        query = {"chat_id": seen.chat_id, "user_id": seen.user_id, "projected_seq": _same(seen.projected_seq)}
        await self._db.chat_members.update_one(query, {"$set": stored_member_fields(fields)})

    async def add_member(self, chat_id: str, user_id: str, fields: Document) -> None:
        row = {"chat_id": chat_id, "user_id": user_id}
        insert = UpdateOne(row, {"$setOnInsert": stored_member_fields(fields)}, upsert=True)
        await write_unless_present(self._db.chat_members, [insert])

    async def set_marks(self, seen: MemberRow, fields: Document) -> None:
        query = {"chat_id": seen.chat_id, "user_id": seen.user_id, "read_seq": _same(seen.read_seq)}
        await self._db.chat_members.update_one(query, {"$set": fields, "$inc": {"state_version": 1}})

    async def set_entry(self, seen: Entry, fields: Document) -> None:
        updated_seq = seen.updated_seq if isinstance(seen, MessageEntry) else 0
        query = {"_id": seen.id, "chat_id": seen.chat_id, "updated_seq": _same(updated_seq)}
        await self._db.messages.update_one(query, set_or_unset(fields))

    async def set_terms(self, seen: MessageTerms | None, row: MessageTerms) -> None:
        query = {"_id": row.id, "chat_id": row.chat_id, "version": seen.version if seen else {"$exists": False}}
        await write_unless_present(self._db.message_terms, [ReplaceOne(query, to_document(row), upsert=True)])

    async def set_reaction(self, seen: Reaction | None, change: ReactionEntry) -> None:
        upsert = reaction_upsert(change, seen.seq if seen else {"$exists": False})
        await write_unless_present(self._db.reactions, [upsert])

    async def remove_reaction(self, seen: Reaction) -> None:
        await self._db.reactions.delete_one({**msgspec.structs.asdict(seen), "target_type": "message"})

    async def hand_to_repair(self, last: Entry) -> None:
        """As the work of a writer that has just died. Any node then projects and announces the chat up to it."""
        leases = NodeLeaseStore(self._mongo)
        number = await leases.next_number()
        await leases.renew(Lease(number), 0)
        restamp = {"$set": {"stamp": first_stamp(number) + 1}}
        await self._db.messages.update_one({"_id": last.id, "chat_id": last.chat_id}, restamp)
