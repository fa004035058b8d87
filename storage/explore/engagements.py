"""`engagements`: one row for each person and post, with all that they did with it."""

import enum
from collections.abc import AsyncIterator, Collection, Mapping, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

import msgspec
from pymongo import UpdateOne

from storage.commands import aggregate, delete_all, find_documents, find_ids, in_pages
from storage.mongo import LONG_AGO, Document, Mongo
from storage.rows import RowStore


class Signal(enum.IntFlag):
    SHOWN = 1
    LINGERED = 2
    LIKED = 4
    COMMENTED = 8
    SHARED = 16
    SAVED = 32
    DISMISSED = 64


RESPONSE_SIGNALS = {"reaction": Signal.LIKED, "save": Signal.SAVED, "share": Signal.SHARED}
DISMISSED: Document = {"signals": {"$gte": int(Signal.DISMISSED)}}  # it is the highest bit
_NOT_DISMISSED: Document = {"signals": {"$lt": int(Signal.DISMISSED)}}
_ONLY_DISMISSED: Document = {"signals": int(Signal.DISMISSED), "attention": 0}


class Engagement(msgspec.Struct, gc=False):
    post_id: str
    signals: int
    at: datetime  # of the last report or change
    user_id: str
    reacted_at: datetime | None = None  # when it last gained a signal other than being shown
    attention: float = 0  # from 0 to 1

    @property
    def weighed_from(self) -> float:
        return (self.reacted_at or self.at).timestamp()


class History(NamedTuple):
    """One person's records as columns, which decode many times as fast as rows. Times are in epoch seconds."""

    post_ids: Sequence[str] = ()
    signals: Sequence[int] = ()
    at: Sequence[float] = ()
    weighed_from: Sequence[float] = ()

    @classmethod
    def of(cls, rows: Sequence[Engagement]) -> "History":
        return cls(
            *zip(*((row.post_id, row.signals, row.at.timestamp(), row.weighed_from) for row in rows), strict=True)
        )


def _epoch_seconds(time: object) -> Document:
    return {"$divide": [{"$toLong": time}, 1000]}


_HISTORY_COLUMNS = {
    "post_ids": {"$push": "$post_id"},
    "signals": {"$push": "$signals"},
    "at": {"$push": _epoch_seconds("$at")},
    "weighed_from": {"$push": _epoch_seconds({"$ifNull": ["$reacted_at", "$at"]})},
}


class Change(NamedTuple):
    added: int = 0
    removed: int = 0
    attention: float = 0

    def then(self, later: "Change") -> "Change":
        added, removed = self.added & ~later.removed | later.added, self.removed & ~later.added | later.removed
        return Change(added, removed, max(self.attention, later.attention))


def _row_id(user_id: str, post_id: str) -> str:
    return f"{user_id} {post_id}"


class EngagementStore(RowStore[Engagement]):
    def __init__(self, mongo: Mongo) -> None:
        super().__init__(mongo.db.engagements, Engagement)
        self._db = mongo.db

    async def record(self, changes: Mapping[tuple[str, str], Change], now: datetime) -> None:
        """By person and post. Safe to repeat."""
        writes = []
        for (user_id, post_id), change in changes.items():
            before = {"$ifNull": ["$signals", 0]}
            kept = {"$bitAnd": [before, ~int(change.removed)]}
            gained = {"$bitAnd": [{"$bitNot": before}, int(change.added) & ~int(Signal.SHOWN)]}
            fields = {
                "user_id": {"$literal": user_id},
                "post_id": {"$literal": post_id},
                "signals": {"$bitOr": [kept, int(change.added)]},
                "attention": {"$max": ["$attention", change.attention]},
                "at": now,
                "reacted_at": {"$cond": [gained, now, "$reacted_at"]},
            }
            writes.append(UpdateOne({"_id": _row_id(user_id, post_id)}, [{"$set": fields}], upsert=True))
        if writes:
            await self._rows.bulk_write(writes, ordered=False)

    async def history(self, user_id: str, limit: int) -> History:
        """The newest records, and then as many dismissals, which others must not crowd out. From indexes alone."""
        newest = await self._history({"user_id": user_id}, "of_user", "at", limit)
        if len(newest.post_ids) < limit:
            return newest
        dismissed = await self._history({"user_id": user_id, **DISMISSED}, "dismissed", "post_id", limit)
        rows = {row[0]: row for each in (newest, dismissed) for row in zip(*each, strict=True)}
        return History(*zip(*rows.values(), strict=True))

    async def _history(self, query: Document, index: str, order: str, limit: int) -> History:
        rows: list[Document] = [{"$match": query}, {"$sort": {order: -1}}, {"$limit": limit}]
        found = await aggregate(self._rows, [*rows, {"$group": {"_id": None, **_HISTORY_COLUMNS}}], hint=index)
        return History(*(found[0][column] for column in History._fields)) if found else History()

    async def dismissals(self, asked: Collection[tuple[str, tuple[str, ...]]]) -> dict[str, set[str]]:
        """Each is a person and posts. Gives those among all the posts that each person has dismissed."""
        found: dict[str, set[str]] = {user_id: set() for user_id, _ in asked}
        post_ids = set().union(*(ids for _, ids in asked))
        query = {"user_id": {"$in": list(found)}, "post_id": {"$in": list(post_ids)}, **DISMISSED}
        for row in await find_documents(
            self._rows, query, projection={"_id": 0, "user_id": 1, "post_id": 1}, hint="dismissed"
        ):
            found[row["user_id"]].add(row["post_id"])
        return found

    def all_of(self, user_id: str) -> AsyncIterator[list[Engagement]]:
        return in_pages(self._rows, {"user_id": user_id}, Engagement, hint="of_user")

    async def among(self, user_id: str, post_ids: Collection[str]) -> list[Engagement]:
        return list((await self.named([_row_id(user_id, post_id) for post_id in post_ids])).values())

    def latest(self, since: datetime, limit: int, *, only_reactions: bool) -> AsyncIterator[list[Engagement]]:
        """Newest first. `only_reactions` leaves out what was never more than shown."""
        query: Document = {"at": {"$gt": since}} | ({"reacted_at": {"$exists": True}} if only_reactions else {})
        hint = "reactions" if only_reactions else "by_time"
        return in_pages(self._rows, query, Engagement, projection={"_id": 0}, hint=hint, sort=[("at", -1)], limit=limit)

    async def erase_some_undismissed(self, user_id: str, limit: int) -> bool:
        return await self.erase_some(limit, user_id=user_id, **_NOT_DISMISSED)

    async def reduce_to_dismissals(self, user_id: str) -> None:
        dismissed = {"user_id": user_id, "signals": {"$gt": int(Signal.DISMISSED)}}
        await self._rows.update_many(dismissed, {"$set": _ONLY_DISMISSED})

    async def erase_some_older(self, age: timedelta, now: datetime, limit: int) -> bool:
        """A dismissal is a choice, so it stays. It is dated long ago, where later sweeps do not meet it."""
        ids = await find_ids(self._rows, {"at": {"$gt": LONG_AGO, "$lt": now - age}}, limit=limit)
        if ids:
            old = {"_id": {"$in": ids}}
            await self._rows.update_many(old | DISMISSED, {"$set": {**_ONLY_DISMISSED, "at": LONG_AGO}})
            await delete_all(self._rows, old | _NOT_DISMISSED)
        return bool(ids)

    async def derive_from_responses(self) -> None:
        """For likes, saves, shares and comments that were stored without their engagement."""
        branches = [
            {"case": {"$eq": ["$kind", kind]}, "then": int(signal)} for kind, signal in RESPONSE_SIGNALS.items()
        ]
        to_posts = {"$expr": {"$eq": ["$target_id", "$post_id"]}}
        sources = (
            (self._db.responses, to_posts, "$user_id", {"$switch": {"branches": branches}}),
            (self._db.comments, {"deleted_at": None}, "$author_id", {"$literal": int(Signal.COMMENTED)}),
        )
        latest = {field: {"$max": [f"${field}", f"$$new.{field}"]} for field in ("at", "reacted_at")}
        both = {"signals": {"$bitOr": ["$signals", "$$new.signals"]}, **latest}
        merge = {"into": self._rows.name, "whenMatched": [{"$set": both}]}
        for collection, query, user_id, signals in sources:
            row = {"_id": {"$concat": [user_id, " ", "$post_id"]}, "user_id": user_id, "post_id": 1, "signals": signals}
            times = {"at": "$created_at", "reacted_at": "$created_at"}
            await collection.aggregate([{"$match": query}, {"$project": row | times}, {"$merge": merge}])
