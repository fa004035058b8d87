"""The chat log, in `messages`. Every query names the chat, which is the shard key."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

import msgspec
from pymongo import UpdateOne

from storage.batching import batched
from storage.chat.records import ANY_ENTRY, Entry, MessageEntry, ReactionEntry, entry_id
from storage.commands import aggregate, find_all, find_newest, find_one, update_rows
from storage.filter_keys import has_keys
from storage.mongo import BY_ID, DUPLICATE_KEY, Document, Mongo
from storage.primary_line import WRITING, PrimaryLine
from storage.shard_order import hashed_key

Place = tuple[str, int]  # chat and seq
RetryKey = tuple[str, str, str]  # chat, sender and client_id
Span = tuple[str, int, int]  # chat, and the seqs after the first number up to the second
Scrub = tuple[Entry, tuple[str, ...]]  # and its stored fields to remove

_END = 16**10 - 1
# What the index `history` holds. With an `$or` here or in its query, MongoDB would read a whole span and sort it.
IN_HISTORY = {"kind": {"$in": ["message", "members", "chat"]}}
_NOT_SILENT = {"$nor": [{"kind": {"$ne": "message"}, "system": {"$exists": False}}]}
# Planning a query costs about as much for each range as looking up 30 ids does.
_RANGES_WITHOUT_PROBE = 4


class GoneCount(NamedTuple):
    chat_id: str
    sender_id: str | None  # None for everyone who was not asked about
    mark: int | None  # the highest of the given marks that these messages lie past
    total: int


class Mentioning(msgspec.Struct, gc=False):
    chat_id: str
    seq: int
    mention_ids: list[str]
    target_seq: int = 0  # of an edit
    mention_seqs: dict[str, int] | None = None  # once edits have changed them


class Appended(NamedTuple):
    """What became of one chat's run of entries."""

    stored: int  # this many, from the start, are durable
    failure: int = 0  # MongoDB's code for the next, if it was tried

    @property
    def collided(self) -> bool:
        return self.failure == DUPLICATE_KEY


def in_span(chat_id: str, after: int = 0, until: int = _END) -> Document:
    return {"chat_id": chat_id, "_id": {"$gt": entry_id(chat_id, after), "$lte": entry_id(chat_id, until)}}


def _by_seq(span: Span) -> Document:
    """For the indexes on `seq`."""
    return {"chat_id": span[0], "seq": {"$gt": span[1], "$lte": span[2]}}


def at_places(places: Collection[Place]) -> Document:
    return {
        "_id": {"$in": [entry_id(*place) for place in places]},
        "chat_id": {"$in": list({chat_id for chat_id, _ in places})},
    }


def set_or_unset(fields: Document) -> Document:
    """An entry leaves out what is None."""
    return {
        "$set": {name: value for name, value in fields.items() if value is not None},
        "$unset": {name: True for name, value in fields.items() if value is None},
    }


class LogWriter:
    """Appends over a connection of its own."""

    def __init__(self, mongo: Mongo) -> None:
        self._line = PrimaryLine(mongo.db)
        self._is_sharded = mongo.is_sharded

    async def append(self, runs: Sequence[Sequence[Entry]], *, contended: bool) -> list[Appended]:
        """Each run is one chat's next entries. None is left with a gap. Raises if unsure.

        An ordered insert stops at its first collision, for all the chats after it too. So where other nodes are
        writing to the same chats, each chat's first entry goes ahead, unordered, and the winners' others follow.
        Lone entries need no order at all, and then a router writes to every shard at once.
        """
        if len(runs) == 1 or not (contended or all(len(run) == 1 for run in runs)):
            return await self._append_in_order(runs)
        failures = await self._insert([run[0] for run in runs], ordered=False)
        rests = {at: run[1:] for at, run in enumerate(runs) if at not in failures and len(run) > 1}
        later = dict(zip(rests, await self._append_in_order(list(rests.values())), strict=True)) if rests else {}
        outcomes = (later.get(at, Appended(0)) for at in range(len(runs)))
        return [
            Appended(0, failures[at]) if at in failures else Appended(rest.stored + 1, rest.failure)
            for at, rest in enumerate(outcomes)
        ]

    async def _append_in_order(self, runs: Sequence[Sequence[Entry]]) -> list[Appended]:
        order = list(range(len(runs)))
        if self._is_sharded:  # a router waits for one shard's journal each time that the next entry is another's
            order.sort(key=lambda at: hashed_key(runs[at][0].chat_id))
        entries = [entry for at in order for entry in runs[at]]
        left, failure = next(iter((await self._insert(entries, ordered=True)).items()), (len(entries), 0))
        outcomes = [Appended(0)] * len(runs)
        for at in order:
            size = len(runs[at])
            outcomes[at] = Appended(max(0, min(left, size)), failure if 0 <= left < size else 0)
            left -= size
        return outcomes

    async def _insert(self, entries: Sequence[Entry], *, ordered: bool) -> dict[int, int]:
        """The codes of the entries that failed, by their index."""
        documents = msgspec.to_builtins(entries, builtin_types=(datetime,))
        reply = await self._line.run({"insert": "messages", "documents": documents, "ordered": ordered, **WRITING})
        return {failure["index"]: failure["code"] for failure in reply.get("writeErrors", ())}

    async def close(self) -> None:
        await self._line.close()


class LogStore:
    def __init__(self, mongo: Mongo) -> None:
        self._log = mongo.db.messages
        self._entries = batched(self._read_entries)
        self._taken = batched(self._read_taken)

    async def tails(self, heads: Mapping[str, int], *, expected: bool = False) -> list[Entry]:
        """Every entry past each head, in order. Unless some are `expected`, it first looks which chats have any."""
        if not expected or len(heads) > _RANGES_WITHOUT_PROBE:
            heads = {chat_id: heads[chat_id] for chat_id in await self.moved_past(heads)}
        if not heads:
            return []
        query = {"$or": [in_span(chat_id, seq) for chat_id, seq in heads.items()]}
        return sorted(await find_all(self._log, query, ANY_ENTRY, hint=BY_ID), key=lambda entry: entry.id)

    async def moved_past(self, heads: Mapping[str, int]) -> list[str]:
        """The log has no gaps, so a chat has moved exactly if the next seq exists."""
        return await self._taken.values([(chat_id, seq + 1) for chat_id, seq in heads.items()])

    async def at(self, places: Collection[Place]) -> list[Entry]:
        """In order. Copy one before changing it."""
        return await self._entries.values(sorted(set(places)))

    async def messages_at(self, places: Collection[Place]) -> list[MessageEntry]:
        return [entry for entry in await self.at(places) if isinstance(entry, MessageEntry)]

    async def _read_taken(self, places: Collection[Place]) -> dict[Place, str]:
        rows = await find_all(self._log, at_places(places), Document, projection=("chat_id", "seq"), hint=BY_ID)
        return {(row["chat_id"], row["seq"]): row["chat_id"] for row in rows}

    async def _read_entries(self, places: Collection[Place]) -> dict[Place, Entry]:
        rows = await find_all(self._log, at_places(places), ANY_ENTRY, hint=BY_ID)
        return {(row.chat_id, row.seq): row for row in rows}

    async def by_retry_key(self, keys: Iterable[RetryKey]) -> list[Entry]:
        grouped: dict[tuple[str, str], list[str]] = {}
        for chat_id, sender_id, client_id in keys:
            grouped.setdefault((chat_id, sender_id), []).append(client_id)
        branches = [
            {"chat_id": chat_id, "sender_id": sender_id, "client_id": {"$in": client_ids}}
            for (chat_id, sender_id), client_ids in grouped.items()
        ]
        return await find_all(self._log, {"$or": branches}, ANY_ENTRY, hint="retry_key") if branches else []

    async def history(self, span: Span, limit: int, *, newest_first: bool, keys: Collection[int] = ()) -> list[Entry]:
        query = _by_seq(span) | (has_keys(keys) or {**IN_HISTORY, **_NOT_SILENT})
        index, order = "filtered" if keys else "history", [("seq", -1 if newest_first else 1)]
        return await find_all(self._log, query, ANY_ENTRY, hint=index, sort=order, limit=limit)

    async def with_attachments(self, span: Span, media_type: str | None, limit: int) -> list[MessageEntry]:
        """Newest first."""
        query = {**_by_seq(span), "attachments": {"$exists": True}}
        query |= {"attachments.type": media_type} if media_type else {}
        return await find_all(self._log, query, MessageEntry, hint="media", sort=[("seq", -1)], limit=limit)

    async def nearest_sent(self, span: Span, sender_id: str, *, newest: bool) -> MessageEntry | None:
        query = {**_by_seq(span), "kind": "message", "sender_id": sender_id}
        return await find_one(self._log, query, MessageEntry, hint="history", sort=[("seq", -1 if newest else 1)])

    async def newest_by_others(self, span: Span, user_ids: Collection[str]) -> MessageEntry | None:
        query = {**_by_seq(span), "kind": "message", "sender_id": {"$nin": list(user_ids)}, "deleted_at": None}
        return await find_one(self._log, query, MessageEntry, hint="history", sort=[("seq", -1)])

    async def sent_by(self, sender_id: str, before: tuple[datetime, str] | None, limit: int) -> list[MessageEntry]:
        query = {"sender_id": sender_id, "kind": "message", "deleted_at": None}
        return await find_newest(self._log, query, MessageEntry, before, hint="sent", limit=limit)

    async def forwards_of(self, author_id: str, limit: int) -> list[MessageEntry]:
        return await find_all(self._log, {"forwarded_from_id": author_id}, MessageEntry, limit=limit)

    async def reactions_by(self, user_id: str, before: tuple[datetime, str] | None, limit: int) -> list[ReactionEntry]:
        query = {"sender_id": user_id, "kind": "reaction"}
        return await find_newest(self._log, query, ReactionEntry, before, hint="sent", limit=limit)

    async def count_gone(
        self,
        spans: Collection[Span],
        marks: list[int],
        skipped: Mapping[str, list[int]],
        user_ids: list[str],
        now: datetime,
    ) -> list[GoneCount]:
        """Counts the deleted and expired messages in the spans, but for those `skipped`, from the index alone."""
        if not spans:
            return []
        branches = [
            {
                "chat_id": chat_id,
                "seq": {"$gt": after, "$lte": until, "$nin": skipped[chat_id]},
                "gone_at": {"$lte": now},
            }
            for chat_id, after, until in spans
        ]
        group = {
            "chat_id": "$chat_id",
            "sender_id": {"$cond": [{"$in": ["$sender_id", {"$literal": user_ids}]}, "$sender_id", None]},
            "mark": {"$max": {"$filter": {"input": marks, "cond": {"$lt": ["$$this", "$seq"]}}}},
        }
        pipeline: list[Document] = [{"$match": {"$or": branches}}, {"$group": {"_id": group, "total": {"$sum": 1}}}]
        rows = await aggregate(self._log, pipeline, hint="gone")
        return [GoneCount(**row["_id"], total=row["total"]) for row in rows]

    async def mentions(self, spans: Collection[Span], user_ids: list[str], now: datetime) -> list[Mentioning]:
        """The existing messages in the spans that mention any of the users, and the edits that added any."""
        if not spans:
            return []
        mentioning = {"mention_ids": {"$in": user_ids, "$exists": True}}
        query = {"$or": [mentioning | _by_seq(span) for span in spans], "gone_at": {"$not": {"$lte": now}}}
        return await find_all(self._log, query, Mentioning, projection=Mentioning.__struct_fields__, hint="mentions")

    async def scrub(self, scrubs: Iterable[Scrub]) -> None:
        """Row by row: an update that spans shards can miss a row that is moving between them."""
        rows = [({"_id": entry.id, "chat_id": entry.chat_id}, fields) for entry, fields in scrubs]
        await update_rows(self._log, [(row, {"$unset": dict.fromkeys(fields, True)}) for row, fields in rows])

    async def revise(self, revisions: Mapping[Place, Document]) -> None:
        """Sets the fields of each message, unless it is that far already."""
        writes = []
        for (chat_id, seq), fields in revisions.items():
            behind = {"$not": {"$gte": fields["updated_seq"]}}
            query = {"_id": entry_id(chat_id, seq), "chat_id": chat_id, "updated_seq": behind}
            writes.append(UpdateOne(query, set_or_unset(fields)))
        if writes:
            await self._log.bulk_write(writes, ordered=False)
