"""The job queue. Due times and leases use the database's clock, so nodes need not agree on the time."""

from collections.abc import Sequence
from datetime import datetime

import msgspec

from storage.commands import aggregate, find_all, insert_unless_present
from storage.leases import Leases
from storage.mongo import BY_ID, Document, Mongo, Transaction, from_now, to_document


class Job(msgspec.Struct):
    id: str = msgspec.field(name="_id")  # a job with the same id is the same job
    kind: str
    payload: Document
    run_at: datetime  # while it runs, the end of its lease
    state: str = "waiting"  # or "failed", for good
    attempts: int = 0
    lease: str = ""
    error: str = ""


class JobStore:
    def __init__(self, mongo: Mongo) -> None:
        self._jobs = mongo.db.jobs

    async def add(self, jobs: Sequence[Job]) -> None:
        await insert_unless_present(self._jobs, [to_document(job) for job in jobs])

    async def add_all_within(self, transaction: Transaction, jobs: Sequence[Job]) -> None:
        """Store new jobs together with the write that they follow."""
        if jobs:
            await self._jobs.insert_many(map(to_document, jobs), session=transaction)

    async def cancel_within(self, transaction: Transaction, job_id: str) -> None:
        await self._jobs.delete_one({"_id": job_id}, session=transaction)

    def leases(self, kinds: Sequence[str]) -> Leases[Job]:
        waiting = {"state": "waiting", "kind": {"$in": kinds}}
        return Leases(self._jobs, Job, waiting, on_taking={"attempts": {"$add": ["$attempts", 1]}})

    async def postpone(self, job: Job, seconds: float, error: str) -> None:
        """Ends the lease too, so that an extension which is on its way cannot move the next attempt."""
        change = {"run_at": from_now(seconds), "error": {"$literal": error}, "lease": ""}
        await self._jobs.update_one({"_id": job.id, "lease": job.lease}, [{"$set": change}])

    async def finish(self, job: Job) -> None:
        await self._jobs.delete_one({"_id": job.id, "lease": job.lease})

    async def go_on(self, job: Job, payload: Document, after_seconds: float) -> None:
        change = {"payload": {"$literal": payload}, "attempts": 0, "run_at": from_now(after_seconds), "lease": ""}
        await self._jobs.update_one({"_id": job.id, "lease": job.lease}, [{"$set": change}])

    async def give_up(self, job: Job, error: str) -> None:
        change = {"state": "failed", "error": error, "lease": ""}
        await self._jobs.update_one({"_id": job.id, "lease": job.lease}, {"$set": change})

    async def failed(self, after_id: str, limit: int) -> list[Job]:
        query = {"state": "failed", "_id": {"$gt": after_id}}
        return await find_all(self._jobs, query, Job, sort=BY_ID, limit=limit)

    async def revive(self, job_id: str) -> bool:
        change = {"state": "waiting", "attempts": 0, "run_at": "$$NOW"}
        result = await self._jobs.update_one({"_id": job_id, "state": "failed"}, [{"$set": change}])
        return result.matched_count == 1

    async def count_by_state(self) -> dict[str, int]:
        counted = await aggregate(
            self._jobs, [{"$sort": {"state": 1}}, {"$group": {"_id": "$state", "count": {"$sum": 1}}}]
        )
        return {"waiting": 0, "failed": 0} | {row["_id"]: row["count"] for row in counted}
