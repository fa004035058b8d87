"""`pushes`: the queue, and afterwards the record, of one notification's push to one device."""

from collections.abc import Collection
from datetime import datetime
from typing import Literal, NamedTuple

import msgspec

from storage.bulk import is_newer, only_if, update_each, upsert_each
from storage.commands import aggregate, find_all, find_ids, to_records, update_all
from storage.leases import Leases
from storage.mongo import BY_ID, LONG_AGO, Document, Mongo, earlier_than, from_now, to_document
from storage.schema import present

PushState = Literal["waiting", "sent", "skipped", "expired", "failed"]

WITHDRAWN = "withdrawn"
_ROWS_PER_STEP = 1000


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
    done_version: int = 0  # the newest that was sent or passed over before
    sent_at: datetime | None = None  # of any version; for a ring, as soon as it is tried
    sent_version: int = 0
    state: PushState = "waiting"
    reason: str = ""
    attempts: int = 0
    lease: str = ""
    queued_at: datetime | None = None  # of its latest run; rows from before format 10 have none


class Settled(NamedTuple):
    """What became of a leased row."""

    row: PushRow
    state: PushState
    reason: str
    version: int  # the newest that this covers
    attempts: int
    wait_seconds: float = 0
    since_version: int | None = None
    sent_version: int | None = None  # the one that it showed


def _starting(prefix: str) -> Document:
    return {"_id": {"$gte": f"{prefix} ", "$lt": f"{prefix}!"}}


# A newer version joins a push that is still waiting. It brings that forward, unless it is being sent or is backing
# off, and it leaves it some attempts.
_IS_UNTRIED = {"$and": [{"$eq": ["$lease", ""]}, {"$eq": ["$attempts", 0]}]}
_DUE_AT = {"$cond": [{"$eq": ["$$new.lease", ""]}, "$$new.run_at", "$$NOW"]}  # a leased one's is its lease's end
_JOINED = {
    "version": "$$new.version",
    "expires_at": "$$new.expires_at",
    "run_at": {"$cond": [_IS_UNTRIED, {"$min": ["$run_at", _DUE_AT]}, "$run_at"]},
    "attempts": {"$min": ["$attempts", 6]},
}
_CARRIED_OVER = {"done_version": "$version", "sent_at": "$sent_at", "sent_version": "$sent_version"}
_RESTARTED = {"$mergeObjects": ["$$new", _CARRIED_OVER]}
_RENEWED = {"$cond": [{"$eq": ["$state", "waiting"]}, {"$mergeObjects": ["$$ROOT", _JOINED]}, _RESTARTED]}
# One that was withdrawn before it went is owed again when its notification comes back.
_IS_BACK = {"$eq": [["$version", "$state", "$reason"], ["$$new.version", "skipped", WITHDRAWN]]}
_REVIVED = {"$mergeObjects": ["$$ROOT", {"state": "waiting", "reason": "", "run_at": _DUE_AT}]}
_QUEUED = {"$cond": [_IS_BACK, _REVIVED, only_if(is_newer("version"), _RENEWED)]}


def _settling(settled: Settled) -> Document:
    fields = {"state": settled.state, "reason": settled.reason, "attempts": settled.attempts, "lease": ""}
    if settled.state == "waiting":
        fields["since_version"] = settled.since_version or settled.row.since_version
    else:
        fields["version"] = settled.version
    wait_ms = int(settled.wait_seconds * 1000)
    return {"lease": settled.row.lease, "wait_ms": wait_ms, "fields": fields, "sent_version": settled.sent_version}


def _settled(overtaken_seconds: float) -> Document:
    waiting = {"$mergeObjects": ["$$ROOT", "$$new.fields", {"run_at": {"$add": ["$$NOW", "$$new.wait_ms"]}}]}
    sent = {
        "sent_at": {"$cond": [{"$eq": ["$$new.fields.state", "sent"]}, "$$NOW", "$sent_at"]},
        "sent_version": {"$ifNull": ["$$new.sent_version", "$sent_version"]},
    }
    again = {"since_version": "$version", "done_version": "$$new.fields.version", "attempts": 0, "lease": "", **sent}
    again["run_at"] = from_now(overtaken_seconds)
    ended = {"$unsetField": {"field": "run_at", "input": {"$mergeObjects": ["$$ROOT", "$$new.fields", sent]}}}
    branches = [
        {"case": {"$ne": ["$lease", "$$new.lease"]}, "then": "$$ROOT"},
        {"case": {"$eq": ["$$new.fields.state", "waiting"]}, "then": waiting},
        {"case": {"$gt": ["$version", "$$new.fields.version"]}, "then": {"$mergeObjects": ["$$ROOT", again]}},
    ]
    return {"$switch": {"branches": branches, "default": ended}}


class PushStore:
    def __init__(self, mongo: Mongo) -> None:
        self._pushes = mongo.db.pushes

    def leases(self, lane: str) -> Leases[PushRow]:
        return Leases(self._pushes, PushRow, {"lane": lane})

    async def queue(self, rows: Collection[tuple[PushRow, datetime]]) -> list[PushRow]:
        """Each for its time. A version that was queued before is passed over.

        A row may come with a lease, whose end is then its time. Gives those that kept it: all but any that were
        passed over, or joined a push that is waiting.
        """
        documents = {row.id: {**to_document(row), "run_at": run_at} for row, run_at in rows}
        leases = {row.lease for row, _ in rows if row.lease}
        stored = await upsert_each(self._pushes, documents, _QUEUED, read_back=bool(leases))
        return to_records([document for document in stored if document["lease"] in leases], PushRow)

    async def settle(self, results: Collection[Settled], overtaken_seconds: float) -> None:
        """A row that a newer version reached meanwhile waits for `overtaken_seconds`, and runs again."""
        changes = {settled.row.id: _settling(settled) for settled in results}
        await update_each(self._pushes, changes, _settled(overtaken_seconds))

    async def release_held_back(self, user_id: str, reason: str) -> None:
        theirs = _starting(user_id)
        while ids := await find_ids(self._pushes, theirs, sort=BY_ID, limit=_ROWS_PER_STEP):
            held = {"_id": {"$in": ids}, "state": "waiting", "reason": reason, "lease": ""}
            await update_all(self._pushes, held, [{"$set": {"run_at": "$$NOW"}}])
            theirs["_id"]["$gt"] = ids[-1]

    async def note_ringing(self, ids: Collection[str]) -> None:
        if ids:
            await update_all(self._pushes, {"_id": {"$in": list(ids)}}, [{"$set": {"sent_at": "$$NOW"}}])

    async def named(self, ids: Collection[str]) -> list[PushRow]:
        return await find_all(self._pushes, {"_id": {"$in": list(ids)}}, PushRow) if ids else []

    async def of_notification(self, user_id: str, notification_id: str) -> list[PushRow]:
        return await find_all(self._pushes, _starting(f"{user_id} {notification_id}"), PushRow, sort=BY_ID)

    async def latest_of(self, user_id: str, before: tuple[datetime, str] | None, limit: int) -> list[PushRow]:
        """Of notifications. Each has a `queued_at`."""
        pipeline: list[Document] = [
            {"$match": {**_starting(user_id), "notification_id": {"$ne": None}}},
            {"$set": {"queued_at": {"$ifNull": ["$queued_at", "$sent_at", LONG_AGO]}}},
            {"$match": earlier_than("queued_at", before) if before else {}},
            {"$sort": {"queued_at": -1, "_id": -1}},
            {"$limit": limit},
        ]
        return to_records(await aggregate(self._pushes, pipeline), PushRow)

    async def count_waiting(self, lane: str) -> int:
        return await self._pushes.count_documents({"lane": lane, **present("run_at")})
