"""Leasing due rows of a collection in batches, on the database's clock."""

from collections.abc import Collection as Several
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, Protocol, TypeVar

from storage import clock
from storage.commands import aggregate, find_all, find_documents, update_all
from storage.mongo import BY_ID, Collection, Document, from_now, new_id
from storage.schema import present


class Leased(Protocol):
    id: str
    lease: str


Row = TypeVar("Row", bound=Leased)


def still_held(rows: Several[Leased]) -> Document:
    return {"_id": {"$in": [row.id for row in rows]}, "lease": {"$in": list({row.lease for row in rows})}}


@dataclass
class Leases(Generic[Row]):
    """Of the rows that match `scope`, and have a due time.

    As a rule a lease moves the due time to its own end. Where others read or set that time too, the end is kept
    in a field of its own, so that a lease neither changes their time nor loses it.
    """

    collection: Collection
    _record: type[Row]
    scope: Document
    due_field: str = "run_at"
    end_field: str = "run_at"
    on_taking: Document = field(default_factory=dict)  # is set on each row as it is leased
    shard_key: str = "_id"

    def due(self) -> Document:
        if self.end_field == self.due_field:
            return {**self.scope, **present(self.due_field), "$expr": {"$lte": [f"${self.due_field}", "$$NOW"]}}
        now = clock.now()  # with `$expr`, MongoDB would scan the collection rather than use a sparse index
        is_due = {**self.scope.get(self.due_field, {}), "$lte": now}
        return {**self.scope, self.due_field: is_due, self.end_field: {"$not": {"$gt": now}}}

    async def take(self, limit: int, seconds: float) -> tuple[list[Row], bool]:
        """The longest overdue first. Also says whether more may be due, even if another node has won some of these."""
        due, keys = self.due(), tuple({"_id", self.shard_key})
        found = await find_documents(self.collection, due, projection=keys, sort=[(self.due_field, 1)], limit=limit)
        if not found:
            return [], False
        named, lease = {key: {"$in": [row[key] for row in found]} for key in keys}, new_id()
        taken = {"lease": lease, self.end_field: from_now(seconds), **self.on_taking}
        await update_all(self.collection, named | due, [{"$set": taken}], hint=BY_ID)
        return await find_all(self.collection, {**named, "lease": lease}, self._record), len(found) == limit

    async def extend(self, rows: Several[Row], seconds: float) -> None:
        await update_all(self.collection, self._held(rows), [{"$set": {self.end_field: from_now(seconds)}}])

    async def end(self, rows: Several[Row]) -> None:
        """For leases with an end of their own. A row that has come due again meanwhile can then be taken at once."""
        await update_all(self.collection, self._held(rows), [{"$unset": ["lease", self.end_field]}])

    def _held(self, rows: Several[Row]) -> Document:
        if self.shard_key == "_id":
            return still_held(rows)
        return still_held(rows) | {self.shard_key: {"$in": [getattr(row, self.shard_key) for row in rows]}}


async def have_rows_due(queues: Sequence[Leases[Any]]) -> list[bool]:
    """For each, in one command."""

    def first_due(at: int) -> list[Document]:
        return [{"$match": queues[at].due()}, {"$limit": 1}, {"$project": {"_id": {"$literal": at}}}]

    others = [
        {"$unionWith": {"coll": each.collection.name, "pipeline": first_due(at)}} for at, each in enumerate(queues)
    ]
    due = {row["_id"] for row in await aggregate(queues[0].collection, first_due(0) + others[1:])}
    return [at in due for at in range(len(queues))]
