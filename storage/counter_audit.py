"""A stored counter beside a fresh count of the same moment, and how it is corrected."""

from typing import NamedTuple

import msgspec

from storage.mongo import Document, Mongo


class Counted(NamedTuple):
    """One row's counters, by their paths. One that is left out is 0."""

    collection: str
    row_id: str
    stored: dict[str, int]
    counted: dict[str, int]
    identity: Document | None = None  # the other fields of a row that exists only to count, and may be missing
    may_be_dropped: bool = False  # the row may lose its counters, and must not get them back


def among(field: str, ids: list[str]) -> Document:
    return {field: {"$in": ids}}


def stored_counters(row: Document, *fields: str) -> dict[str, int]:
    return msgspec.convert({field: row.get(field, 0) for field in fields}, dict[str, int])


async def correct_counter(mongo: Mongo, row: Counted, counter: str, step: int) -> None:
    """By a step, which is still right after whatever the server has counted since."""
    query: Document = {"_id": row.row_id} | ({counter: {"$exists": True}} if row.may_be_dropped else {})
    change = {"$inc": {counter: step}, "$set": row.identity or {}}
    await mongo.db[row.collection].update_one(query, change, upsert=row.identity is not None)
