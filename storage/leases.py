"""Leasing due rows of a collection in batches. A row waits while it has `run_at`, on the database's clock."""

from collections.abc import Collection as Several
from typing import Generic, Protocol, TypeVar

from storage.commands import find_all, find_ids, update_all
from storage.mongo import Collection, Document, from_now, new_id


class Leased(Protocol):
    id: str
    lease: str


Row = TypeVar("Row", bound=Leased)

_IS_DUE = {"run_at": {"$exists": True}, "$expr": {"$lte": ["$run_at", "$$NOW"]}}


def still_held(rows: Several[Leased]) -> Document:
    return {"_id": {"$in": [row.id for row in rows]}, "lease": {"$in": list({row.lease for row in rows})}}


class Leases(Generic[Row]):
    """Of the rows that match `scope`. `on_taking` is set on each row as it is leased."""

    def __init__(
        self, collection: Collection, record: type[Row], scope: Document, on_taking: Document | None = None
    ) -> None:
        self._collection = collection
        self._record = record
        self._due = scope | _IS_DUE
        self._on_taking = on_taking or {}

    async def take(self, limit: int, seconds: float) -> list[Row]:
        """The longest overdue first. A row's `run_at` becomes the end of its lease."""
        ids = await find_ids(self._collection, self._due, sort=[("run_at", 1)], limit=limit)
        if not ids:
            return []
        named, lease, by_id = {"_id": {"$in": ids}}, new_id(), [("_id", 1)]
        taken = {"lease": lease, "run_at": from_now(seconds), **self._on_taking}
        await update_all(self._collection, named | self._due, [{"$set": taken}], hint=by_id)
        return await find_all(self._collection, {**named, "lease": lease}, self._record)

    async def extend(self, rows: Several[Row], seconds: float) -> None:
        await update_all(self._collection, still_held(rows), [{"$set": {"run_at": from_now(seconds)}}])
