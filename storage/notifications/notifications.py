"""`notifications`: one row for each person and dedupe key. Queries name the person, who is the shard key."""

import hashlib
from collections.abc import AsyncIterator, Callable, Collection, Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

import msgspec

from storage import clock
from storage.batching import batched
from storage.bulk import MERGED, is_newer, only_if, update_each, upsert_each
from storage.commands import aggregate, find_all, find_documents, find_newest, find_one, to_records, update_all
from storage.leases import Leases
from storage.mongo import BY_ID, Document, Mongo, Transaction, earlier_than, to_document

Address = tuple[str, str]  # a person, and the id of one of their notifications

_ROWS_PER_SCAN = 10_000  # of which few are changed
_NEWEST_FIRST = [("created_at", -1), ("_id", -1)]
_ROWS_PER_STEP = 1000
_MAX_MISSED_CALLS = 2000  # at once; the next read, or a listing, sees to the rest
UNREAD_MISSED_CALLS = {"notification_type": "call_missed", "read_at": None}
UNREAD_INDEX = "unread_with_kinds"
MAX_COUNTED = 100_000  # of a person's unread; older ones are still listed

_IS_UNACKED = {"$lt": ["$acked_version", "$version"]}
# An acknowledgement by id does not say which version it answers, so a renewal notes those that may be on their way:
# one for each version that got none, and, for a minute, those of other logins and of versions that were read.
_IS_RECENT = {"$gt": ["$created_at", {"$subtract": ["$$new.created_at", 60_000]}]}
_IS_AWAITED = {"$and": [_IS_UNACKED, {"$or": [_IS_RECENT, {"$not": "$read_at"}]}]}
# A client that has answered, and then been silent for 3 s, has none left on their way.
_MAY_BE_BEHIND = {"$gt": [{"$ifNull": ["$answered_at", "$$new.created_at"]}, {"$subtract": ["$$new.created_at", 3000]}]}
_LATE_ACKS = {
    "acks_due": {"$cond": [{"$and": [_IS_AWAITED, _MAY_BE_BEHIND]}, {"$add": [{"$ifNull": ["$acks_due", 0]}, 1]}, 0]},
    "acked_by": {"$cond": [{"$and": [_IS_RECENT, _MAY_BE_BEHIND]}, "$acked_by", None]},
    "answered_at": None,
}
_HIGHEST_EXISTING = {"$max": {"$filter": {"input": "$$new.versions", "cond": {"$lte": ["$$this", "$version"]}}}}
_READ_VERSION = {"read_version": {"$cond": ["$read_at", "$version", "$read_version"]}}
_RENEWED = {"$mergeObjects": [MERGED, _READ_VERSION, _LATE_ACKS]}


def notification_id(user_id: str, dedupe_key: str) -> str:
    """The same for every repeat of an event, so `_id` is the unique index that dedupes."""
    return hashlib.blake2s(f"{user_id} {dedupe_key}".encode(), digest_size=12).hexdigest()


def chat_addresses(user_id: str, chat_id: str) -> list[Address]:
    return [(user_id, notification_id(user_id, f"{kind} {chat_id}")) for kind in ("message", "mention")]


class NotificationRow(msgspec.Struct, omit_defaults=True, gc=False):
    id: str = msgspec.field(name="_id")
    user_id: str
    notification_type: str
    entity_type: str
    entity_id: str
    version: int  # rises with each event that the row takes in
    created_at: datetime  # of the latest of them
    expires_at: datetime
    seq: int = 0  # of the message, if it is about a chat's. Text and sender are read from the log
    actor_ids: list[str] = []  # latest first
    actor_count: int = 0
    post_id: str | None = None  # of this server's, which its person must be able to see
    chat_id: str | None = None  # of a call
    comment_id: str | None = None  # that must still exist
    text: str | None = None
    broadcast_id: str | None = None
    title: str | None = None
    url: str | None = None
    category: str | None = None
    meta: str | None = None  # JSON, kept as text so that no key of it means anything to MongoDB
    cause_ids: list[str] = []  # latest first
    read_at: datetime | None = None
    read_version: int = 0  # the last that was read before a later one came
    acked_version: int = 0
    acked_at: datetime | None = None
    acks_due: int = 0  # by id, for earlier versions
    acked_by: str | None = None  # the login whose acknowledgements by id are being counted
    answered_at: datetime | None = None  # of the last by id since this version came, counted or not
    reworded_at: datetime | None = None  # when an actor whom this version names last left it
    route_at: datetime | None = None  # present until it has gone to sockets and has its pushes queued
    lease: str = ""  # of the worker that is routing it


class UnreadCount(NamedTuple):
    notification_type: str
    of_chat: bool  # about a chat's messages
    total: int


def _unread(user_ids: Collection[str], now: datetime) -> Document:
    return {"user_id": {"$in": list(user_ids)}, "read_at": None, "expires_at": {"$gt": now}}


def _counted(user_ids: Collection[str], now: datetime) -> list[Document]:
    """The stages that give as many of their unread as one command may look at: of one person's, the newest."""
    order: list[Document] = [{"$sort": dict(_NEWEST_FIRST)}] if len(user_ids) == 1 else []
    return [{"$match": _unread(user_ids, now)}, *order, {"$limit": MAX_COUNTED}]


def _named(addresses: Collection[Address]) -> Document:
    return {"_id": {"$in": [id for _, id in addresses]}, "user_id": {"$in": list({user for user, _ in addresses})}}


def _among(addresses: Collection[Address]) -> Callable[[list[str]], Document]:
    owners = {id: user_id for user_id, id in addresses}
    return lambda ids: _named([(owners[id], id) for id in ids])


def _by_owner_and_id(keys: list[str]) -> Document:
    return _named([(user_id, id) for user_id, _, id in (key.partition(" ") for key in keys)])


def _unchanged(row: NotificationRow) -> Document:
    return {"_id": row.id, "user_id": row.user_id, "version": row.version}


class NotificationStore:
    def __init__(self, mongo: Mongo) -> None:
        self._rows = mongo.db.notifications
        self.unrouted = Leases(self._rows, NotificationRow, {}, "route_at", "leased_until", shard_key="user_id")
        self._unread_totals = batched(self._read_unread_totals)
        self._acknowledgements = batched(self._write_acknowledgements)

    async def advance(self, rows: Sequence[NotificationRow]) -> list[NotificationRow]:
        """Store each row, unless its id has reached that version already. Gives what is stored."""
        stored = await upsert_each(
            self._rows,
            {row.id: {"read_at": None, **to_document(row)} for row in rows},
            only_if(is_newer("version"), _RENEWED),
            query=_among([(row.user_id, row.id) for row in rows]),
            read_back=True,
        )
        return to_records(stored, NotificationRow)

    async def get_within(self, transaction: Transaction, address: Address) -> NotificationRow | None:
        return await find_one(self._rows, _named([address]), NotificationRow, session=transaction)

    async def put_within(self, transaction: Transaction, row: NotificationRow) -> None:
        key = {"_id": row.id, "user_id": row.user_id}
        renewed = {"$cond": [is_newer("version"), {"$mergeObjects": ["$$new", _LATE_ACKS]}, "$$new"]}
        change = [{"$replaceWith": {"$let": {"vars": {"new": {"$literal": to_document(row)}}, "in": renewed}}}]
        await self._rows.update_one(key, change, upsert=True, session=transaction)

    async def remove_within(self, transaction: Transaction, address: Address) -> None:
        await self._rows.delete_one({"_id": address[1], "user_id": address[0]}, session=transaction)

    async def named(self, addresses: Collection[Address], now: datetime) -> list[NotificationRow]:
        query = {**_named(addresses), "expires_at": {"$gt": now}}
        return await find_all(self._rows, query, NotificationRow, hint=BY_ID) if addresses else []

    async def about_posts(self, post_ids: list[str], after_id: str, limit: int) -> list[NotificationRow]:
        query = {"post_id": {"$in": post_ids}, "_id": {"$gt": after_id}}
        return await find_all(self._rows, query, NotificationRow, hint="post_id_1", sort=BY_ID, limit=limit)

    async def of_broadcast(self, broadcast_id: str, limit: int) -> list[NotificationRow]:
        return await find_all(self._rows, {"broadcast_id": broadcast_id}, NotificationRow, limit=limit)

    async def drop_actor(self, user_id: str, actor_id: str) -> None:
        """From those that have other actors too."""
        shared = {"actor_ids": actor_id, "actor_ids.1": {"$exists": True}}
        without = {"$pull": {"actor_ids": actor_id}, "$inc": {"actor_count": -1}}
        options = {"projection": ("created_at",), "hint": "listed", "sort": _NEWEST_FIRST, "skip": _ROWS_PER_SCAN}
        rest: Document = {"user_id": user_id}
        while ends := await find_documents(self._rows, rest, limit=1, **options):
            step = {"$and": [rest, {"created_at": {"$gte": ends[0]["created_at"]}}]}
            await update_all(self._rows, step | shared, without, hint="listed")
            rest = {"user_id": user_id, "created_at": {"$lt": ends[0]["created_at"]}}
        await update_all(self._rows, rest | shared, without, hint="listed")

    async def has_unread_on_content(self, transaction: Transaction, user_id: str, now: datetime) -> bool:
        """Whether any depends on what they may see."""
        on_content: list[Document] = [{"post_id": {"$gt": ""}}, {"entity_type": "story"}]
        return bool(await self._unread_with_any(user_id, now, on_content, 1, transaction))

    async def unread_involving(
        self, user_id: str, actor_id: str, chat_ids: Collection[str], now: datetime, limit: int
    ) -> list[NotificationRow]:
        """And all about these chats and about posts, whose rows do not name the sender or author."""
        in_chats = {"seq": {"$gt": 0}, "entity_id": {"$in": list(chat_ids)}}
        involving: list[Document] = [{"actor_ids": actor_id}, in_chats, {"post_id": {"$gt": ""}}]
        return await self._unread_with_any(user_id, now, involving, limit, None)

    async def _unread_with_any(
        self, user_id: str, now: datetime, traits: list[Document], limit: int, session: Transaction | None
    ) -> list[NotificationRow]:
        pipeline = [*_counted([user_id], now), {"$match": {"$or": traits}}, {"$limit": limit}]
        found = await aggregate(self._rows, pipeline, hint=UNREAD_INDEX, session=session)
        return msgspec.convert(found, list[NotificationRow])

    async def missed_calls(self, chat_ids: Collection[str], user_ids: Collection[str]) -> list[NotificationRow]:
        """Those people's unread ones, in those chats."""
        return await self._missed_calls(chat_ids, {"user_id": {"$in": list(user_ids)}})

    async def missed_calls_involving(self, chat_ids: Collection[str], ids: Collection[str]) -> list[NotificationRow]:
        """The same, and those that they made."""
        involving = {"$or": [{key: {"$in": list(ids)}} for key in ("user_id", "actor_ids")]}
        return await self._missed_calls(chat_ids, involving)

    async def _missed_calls(self, chat_ids: Collection[str], whose: Document) -> list[NotificationRow]:
        query = {**UNREAD_MISSED_CALLS, "chat_id": {"$in": list(chat_ids)}, **whose}
        return await find_all(self._rows, query, NotificationRow, hint="missed_calls", limit=_MAX_MISSED_CALLS)

    async def page(
        self,
        user_id: str,
        now: datetime,
        types: Collection[str],
        before: tuple[datetime, str] | None,
        limit: int,
        *,
        unread: bool | None,
    ) -> list[NotificationRow]:
        query: Document = {"user_id": user_id, "expires_at": {"$gt": now}, "notification_type": {"$in": list(types)}}
        if unread is not None:
            query["read_at"] = None if unread else {"$ne": None}
        index = UNREAD_INDEX if unread else "listed"
        return await find_newest(self._rows, query, NotificationRow, before, hint=index, limit=limit)

    async def unacknowledged(self, user_ids: Collection[str], now: datetime, each: int) -> list[NotificationRow]:
        """Each person's newest."""
        order, row = {"unacked": -1, **dict(_NEWEST_FIRST)}, {"$cond": ["$unacked", "$$ROOT", None]}
        newest = {"rows": {"$topN": {"n": each, "sortBy": order, "output": row}}}
        groups = await self._sum_up_unread(user_ids, now, newest, {"$set": {"unacked": _IS_UNACKED}})
        return msgspec.convert([row for group in groups for row in group["rows"] if row], list[NotificationRow])

    async def unread_totals(self, user_ids: Collection[str]) -> Mapping[str, int]:
        """It may hold others' too."""
        return await self._unread_totals.get(user_ids)

    async def _read_unread_totals(self, user_ids: Collection[str]) -> dict[str, int]:
        counts = await self.count_unread(user_ids, clock.now())
        return {user_id: sum(kind.total for kind in kinds) for user_id, kinds in counts.items()}

    async def count_unread(self, user_ids: Collection[str], now: datetime) -> dict[str, list[UnreadCount]]:
        """From the index alone."""
        kind = {"user_id": "$user_id", "notification_type": "$notification_type", "of_chat": {"$gt": ["$seq", 0]}}
        counts: dict[str, list[UnreadCount]] = {user_id: [] for user_id in user_ids}
        for group in await self._sum_up_unread(user_ids, now, {"_id": kind}):
            counts[group["_id"].pop("user_id")].append(UnreadCount(**group["_id"], total=group["looked_at"]))
        return counts

    async def _sum_up_unread(
        self, user_ids: Collection[str], now: datetime, sums: Document, *stages: Document
    ) -> list[Document]:
        """A group for each person, of their newest `MAX_COUNTED`. People who have more between them are split up."""
        ids = list(user_ids)
        pipeline = [*_counted(ids, now), *stages, {"$group": {"_id": "$user_id", "looked_at": {"$sum": 1}, **sums}}]
        groups = await aggregate(self._rows, pipeline, hint=UNREAD_INDEX)
        if len(ids) == 1 or sum(group["looked_at"] for group in groups) < MAX_COUNTED:
            return groups
        halves = ids[: len(ids) // 2], ids[len(ids) // 2 :]
        return [group for half in halves for group in await self._sum_up_unread(half, now, sums, *stages)]

    async def acknowledge(self, user_id: str, ids: Collection[str] | None, login_id: str, now: datetime) -> None:
        """The named ones, or all. Each is taken for the oldest version that is owed an acknowledgement."""
        is_counted = {"$eq": [{"$ifNull": ["$acked_by", {"$literal": login_id}]}, {"$literal": login_id}]}
        earlier, latest = {"acks_due": {"$subtract": ["$acks_due", 1]}}, {"acked_version": "$version", "acked_at": now}
        counted = {"$mergeObjects": [{"acked_by": {"$literal": login_id}}, {"$cond": ["$acks_due", earlier, latest]}]}
        answered = ["$$ROOT", {"answered_at": now}, {"$cond": [is_counted, counted, {}]}]
        unacked, change = {"$expr": _IS_UNACKED}, [{"$replaceWith": {"$mergeObjects": answered}}]
        if ids is not None:
            await self._rows.update_many(_named([(user_id, id) for id in ids]) | unacked, change, hint=BY_ID)
            return
        async for step in self._unread_in_steps(user_id, now):
            await self._rows.update_many(step | unacked, change, hint=BY_ID)

    async def note_shown(self, rows: Collection[NotificationRow]) -> None:
        """A list or a new socket gives just the latest version, so the next acknowledgement is of that."""
        unacked = (row for row in rows if row.acked_version < row.version and not row.read_at)
        owed = [row for row in unacked if row.acks_due or row.acked_by is not None]
        await self._change_unless_renewed(owed, {row.id: {"acks_due": 0, "acked_by": None} for row in owed}, MERGED)

    async def acknowledge_versions(self, versions: Mapping[Address, int]) -> None:
        await self._acknowledgements.values(list(versions.items()))

    async def _write_acknowledgements(self, given: Collection[tuple[Address, int]]) -> dict[tuple[Address, int], None]:
        """Each row takes the highest version that exists, of those that its own person has named."""
        changes: dict[str, Document] = {}
        for (user_id, id), version in given:
            changes.setdefault(f"{user_id} {id}", {"versions": []})["versions"].append(version)
        acked = {"acked_version": _HIGHEST_EXISTING, "acked_at": clock.now(), "acked_by": ""}
        row = only_if(
            {"$gt": [_HIGHEST_EXISTING, {"$ifNull": ["$acked_version", 0]}]}, {"$mergeObjects": ["$$ROOT", acked]}
        )
        await update_each(self._rows, changes, row, query=_by_owner_and_id, key={"$concat": ["$user_id", " ", "$_id"]})
        return {}

    async def mark_all_read(self, user_id: str, now: datetime) -> None:
        async for step in self._unread_in_steps(user_id, now):
            await update_all(self._rows, step, {"$set": {"read_at": now}}, hint=BY_ID)

    async def _unread_in_steps(self, user_id: str, now: datetime) -> AsyncIterator[Document]:
        """Queries that between them match a person's unread, each few enough for one command's time limit."""
        whole = {**_unread([user_id], now), "created_at": {"$lte": now}}
        options = {"projection": ("created_at",), "hint": UNREAD_INDEX, "sort": _NEWEST_FIRST, "limit": _ROWS_PER_STEP}
        rest = whole
        while rows := await find_documents(self._rows, rest, **options):
            yield {**whole, "_id": {"$in": [row["_id"] for row in rows]}}
            if len(rows) < _ROWS_PER_STEP:
                return
            rest = whole | earlier_than("created_at", (rows[-1]["created_at"], rows[-1]["_id"]))

    async def revise(
        self,
        now: datetime,
        read: Collection[NotificationRow],
        withdrawn: Collection[NotificationRow],
        moved: Collection[NotificationRow],
    ) -> None:
        """Each only if no later event has reached the row. `moved` now point at another message."""
        still_unread = {"$mergeObjects": ["$$ROOT", {"read_at": {"$ifNull": ["$read_at", now]}}]}
        # In this order: whoever met a read row that still points at a deleted message would withdraw it.
        await self._change_unless_renewed(moved, {row.id: {"seq": row.seq} for row in moved}, MERGED)
        await self._change_unless_renewed(read, {}, still_unread)
        if withdrawn:
            await self._rows.delete_many({"$or": [_unchanged(row) for row in withdrawn]}, hint=BY_ID)

    async def note_routed(self, rows: Collection[NotificationRow]) -> None:
        await self._change_unless_renewed(rows, {}, {"$unsetField": {"field": "route_at", "input": "$$ROOT"}})

    async def _change_unless_renewed(
        self, rows: Collection[NotificationRow], fields: Mapping[str, Document], changed: Document
    ) -> None:
        changes = {row.id: {"version": row.version, **fields.get(row.id, {})} for row in rows}
        same = only_if({"$eq": ["$version", "$$new.version"]}, changed)
        await update_each(self._rows, changes, same, query=_among([(row.user_id, row.id) for row in rows]))
