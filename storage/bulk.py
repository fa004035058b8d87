"""Changes many rows, each in its own way, with one statement.

MongoDB plans each statement of a bulk write by itself: about 165 µs of CPU a row that has a condition, against 60 µs
for one `update_many` that looks each row's change up.
"""

import itertools
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from storage.commands import find_documents, insert_unless_present, update_all
from storage.mongo import BY_ID, Collection, Document, client_of

_ROWS_PER_STATEMENT = 1000  # a statement cannot be split, and may hold 16 MB

MERGED = {"$mergeObjects": ["$$ROOT", "$$new"]}


def only_if(condition: Document, row: Document = MERGED) -> Document:
    return {"$cond": [condition, row, "$$ROOT"]}


def is_newer(field: str) -> Document:
    """Also true if the stored row lacks the field."""
    return {"$gt": [f"$$new.{field}", f"${field}"]}


def _by_id(ids: list[str]) -> Document:
    return {"_id": {"$in": ids}}


async def update_each(
    collection: Collection,
    changes: Mapping[Any, Document],
    row: Document,
    *,
    query: Callable[[list[str]], Document] = _by_id,
    key: Document | str = "$_id",
    hint: list[tuple[str, int]] = BY_ID,
) -> int:
    """Replace each row by the expression `row`, in which `$$new` is its change. Gives how many were found.

    `row` must be safe to repeat. By default the changes are keyed by `_id`. Otherwise `query`
    must match the keys' rows by the index `hint`, and may match others.
    """
    found, remaining = 0, iter(changes)
    while keys := list(itertools.islice(remaining, _ROWS_PER_STATEMENT)):
        # A key that is not there gives -1, which picks the last element.
        values = {"$literal": [*(changes[each] for each in keys), None]}
        own = {"$arrayElemAt": [values, {"$indexOfArray": [{"$literal": keys}, key]}]}
        replacement = {"$let": {"vars": {"new": own}, "in": {"$cond": ["$$new", row, "$$ROOT"]}}}
        update = partial(update_all, collection, query(keys), [{"$replaceWith": replacement}], hint=hint)
        matched = await update()
        # An update that spans shards can miss the rows of a range that moves at that instant.
        found += await update() if matched < len(keys) and client_of(collection).is_cluster else matched
    return found


async def upsert_each(
    collection: Collection,
    rows: Mapping[str, Document],
    row: Document,
    *,
    query: Callable[[list[str]], Document] = _by_id,
    read_back: bool = False,
) -> list[Document]:
    """Insert the rows that are missing, and treat the rest as `update_each` does.

    Gives them as they then stand if `read_back`, and otherwise nothing.
    """
    read = partial(find_documents, collection, query(list(rows)), hint=BY_ID)
    while (updated := await update_each(collection, rows, row, query=query)) < len(rows):
        stored = await read(projection=None if read_back else ("_id",)) if updated else []
        present = {document["_id"] for document in stored}
        missing = [document for id, document in rows.items() if id not in present]
        if updated + await insert_unless_present(collection, missing) == len(rows):
            return stored + missing if read_back else []
    return await read() if read_back and rows else []
