"""`pushes`: the queue, and afterwards the record, of one notification's push to one device."""

from collections.abc import Collection
from datetime import datetime
from typing import Literal, NamedTuple

import msgspec
from pymongo import UpdateOne

from storage.leases import Leases, still_held
from storage.mongo import LONG_AGO, Document, Mongo, find_all, from_now, to_document

PushState = Literal["waiting", "sent", "skipped", "expired", "failed"]


def push_id(user_id: str, subject: str, device_id: str) -> str:
    """Starts with the person, so that theirs are one range of `_id`."""
    return f"{user_id} {subject} {device_id}"


class PushRow(msgspec.Struct, gc=False):
    id: str = msgspec.field(name="_id")
    user_id: str
    device_id: str
    lane: str
    version: int  # the notification's
    since_version: int  # the oldest that has been waiting for this push
    expires_at: datetime  # of the row
    notification_id: str | None = None  # None for a push that only corrects the badge
    chat_id: str | None = None  # for such a push, the chat that was read
    state: PushState = "waiting"
    reason: str = ""
    attempts: int = 0
    lease: str = ""


class Settled(NamedTuple):
    """What became of a leased row."""

    row: PushRow
    state: PushState
    reason: str
    version: int  # the newest that this covers
    attempts: int
    wait_seconds: float = 0
    since_version: int | None = None


def _starting(prefix: str) -> Document:
    return {"_id": {"$gte": f"{prefix} ", "$lt": f"{prefix}!"}}


def _queueing(row: PushRow, delay: float | None) -> UpdateOne:
    run_at = LONG_AGO if delay is None else from_now(delay)
    fresh = {"$mergeObjects": [{"$literal": to_document(row)}, {"run_at": run_at}]}
    # A newer version joins a push that is still waiting, and brings it forward unless it is being sent.
    sooner = {"$cond": [{"$eq": ["$lease", ""]}, {"$min": ["$run_at", run_at]}, "$run_at"]}
    joined = {"$mergeObjects": ["$$ROOT", {"version": row.version, "expires_at": row.expires_at, "run_at": sooner}]}
    newer = {"$cond": [{"$eq": ["$state", "waiting"]}, joined, fresh]}
    kept = {"$cond": [{"$gte": ["$version", row.version]}, "$$ROOT", newer]}
    return UpdateOne({"_id": row.id}, [{"$replaceWith": kept}], upsert=True)


def _settling(settled: Settled) -> UpdateOne:
    row = settled.row
    held = {"_id": row.id, "lease": row.lease}
    fields: Document = {"state": settled.state, "attempts": settled.attempts, "lease": ""}
    if settled.state == "waiting":
        fields |= {"run_at": from_now(settled.wait_seconds), "reason": {"$literal": settled.reason}}
        return UpdateOne(held, [{"$set": {**fields, "since_version": settled.since_version or row.since_version}}])
    fields |= {"version": settled.version, "reason": settled.reason}
    return UpdateOne({**held, "version": {"$lte": settled.version}}, {"$set": fields, "$unset": {"run_at": True}})


class PushStore:
    def __init__(self, mongo: Mongo) -> None:
        self._pushes = mongo.db.pushes

    def leases(self, lane: str) -> Leases[PushRow]:
        return Leases(self._pushes, PushRow, {"lane": lane})

    async def queue(self, rows: Collection[tuple[PushRow, float | None]]) -> None:
        """Each after its delay, or with None ahead of all others. A version that was queued before is passed over."""
        if rows:
            await self._pushes.bulk_write([_queueing(row, delay) for row, delay in rows], ordered=False)

    async def settle(self, results: Collection[Settled], overtaken_seconds: float) -> None:
        """A row that a newer version reached meanwhile waits for `overtaken_seconds`, and runs again."""
        outcome = await self._pushes.bulk_write([_settling(settled) for settled in results], ordered=False)
        if outcome.matched_count < len(results):
            again = {"run_at": from_now(overtaken_seconds), "since_version": "$version", "attempts": 0, "lease": ""}
            await self._pushes.update_many(still_held([settled.row for settled in results]), [{"$set": again}])

    async def release_held_back(self, user_id: str, reason: str) -> None:
        query = {**_starting(user_id), "state": "waiting", "reason": reason, "lease": ""}
        await self._pushes.update_many(query, [{"$set": {"run_at": "$$NOW"}}])

    async def of_notification(self, user_id: str, notification_id: str) -> list[PushRow]:
        return await find_all(self._pushes, _starting(f"{user_id} {notification_id}"), PushRow, sort=[("_id", 1)])

    async def count_waiting(self, lane: str) -> int:
        return await self._pushes.count_documents({"lane": lane, "run_at": {"$exists": True}})
