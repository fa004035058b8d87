"""The commands that stores make most. Each tries a primary line first, since the driver's work was most of its cost.

Whatever a line cannot finish, the driver does from the start. So every write here must be safe to repeat.
"""

import functools
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Sequence
from datetime import datetime
from typing import Any, TypeVar, cast

import msgspec
from pymongo import InsertOne, UpdateOne
from pymongo.errors import BulkWriteError

from storage.mongo import DUPLICATE_KEY, Collection, Document, client_of, earlier_than
from storage.primary_line import READING, WRITING

T = TypeVar("T")

# Without it the first reply stops at 101 rows, and a larger page costs a second command.
WHOLE_RESULT = 100_000
_PAGE_ROWS = 1000


def _run(
    collection: Collection,
    command: Document,
    result_of: Callable[[Document], T | None],
    by_driver: Callable[[], Awaitable[T]],
) -> Awaitable[T]:
    lines = client_of(collection).lines
    return lines.run(command, result_of, by_driver) if lines else by_driver()


def _spelt_out(options: Document) -> Document:
    """The driver's shorthands, as MongoDB takes them."""
    spelt = options | {name: dict(options[name]) for name in ("sort", "hint") if isinstance(options.get(name), list)}
    if isinstance(fields := options.get("projection"), tuple | list):
        spelt["projection"] = dict.fromkeys(fields, 1)
    return {name: value for name, value in spelt.items() if value is not None}


def _read(
    collection: Collection, command: Document, options: Document, by_driver: Callable[[], Awaitable[list[Document]]]
) -> Awaitable[list[Document]]:
    if options.get("session"):
        return by_driver()
    return _run(
        collection, command | _spelt_out(options) | READING, lambda reply: reply["cursor"]["firstBatch"], by_driver
    )


def _names_one_row(query: Document) -> bool:
    id = query.get("_id")
    return isinstance(id, str) or (isinstance(id, dict) and len(id.get("$in", ())) == 1)


async def find_documents(collection: Collection, query: Document, **options: Any) -> list[Document]:
    # MongoDB fetches one row by its id without planning, unless the command has a batch size.
    batch = {} if _names_one_row(query) else {"batchSize": WHOLE_RESULT}
    command = {"find": collection.name, "filter": query, **batch}
    return await _read(
        collection, command, options, lambda: collection.find(query, batch_size=WHOLE_RESULT, **options).to_list()
    )


@functools.cache
def _page_of(record: Any) -> Any:
    """msgspec keeps what it has worked out of a struct's fields, and would work out a `list[record]` each time."""
    return msgspec.defstruct("Page", [("rows", list[record])], array_like=True)


def to_records(documents: list[Document], record: type[T]) -> list[T]:
    return cast("list[T]", msgspec.convert([documents], _page_of(cast(Any, record))).rows)


async def find_all(collection: Collection, query: Document, record: type[T], **options: Any) -> list[T]:
    return to_records(await find_documents(collection, query, **options), record)


async def find_one(collection: Collection, query: Document, record: type[T], **options: Any) -> T | None:
    return next(iter(await find_all(collection, query, record, limit=1, **options)), None)


async def find_named(collection: Collection, ids: Iterable[str], record: type[T], **options: Any) -> dict[str, T]:
    """Those that exist, by id."""
    wanted = list(ids)
    found = await find_documents(collection, {"_id": {"$in": wanted}}, **options) if wanted else []
    return {document["_id"]: row for document, row in zip(found, to_records(found, record), strict=True)}


async def find_ids(collection: Collection, query: Document, **options: Any) -> list[Any]:
    return [row["_id"] for row in await find_documents(collection, query, projection=("_id",), **options)]


async def find_newest(
    collection: Collection,
    query: Document,
    record: type[T],
    before: tuple[datetime, str] | None,
    by: tuple[str, str] = ("created_at", "_id"),
    **options: Any,
) -> list[T]:
    """Newest first. `by` names the time's field and the one that breaks ties, of which `before` holds the values."""
    earlier = earlier_than(by[0], before, by[1]) if before else {}
    return await find_all(collection, query | earlier, record, sort=[(field, -1) for field in by], **options)


async def in_pages(collection: Collection, query: Document, record: type[T], **options: Any) -> AsyncIterator[list[T]]:
    """For a long result: each page is decoded in a few milliseconds, and has a time limit of its own."""
    async with collection.find(query, batch_size=_PAGE_ROWS, **options) as cursor:
        while documents := await cursor.to_list(_PAGE_ROWS):
            yield to_records(documents, record)


async def aggregate(collection: Collection, pipeline: list[Document], **options: Any) -> list[Document]:
    options = {"allowDiskUse": False} | options  # preparing to spill takes most of a `$group`'s time

    async def by_driver() -> list[Document]:
        return await (await collection.aggregate(pipeline, batchSize=WHOLE_RESULT, **options)).to_list()

    command = {"aggregate": collection.name, "pipeline": pipeline, "cursor": {"batchSize": WHOLE_RESULT}}
    return await _read(collection, command, options, by_driver)


def _write(
    collection: Collection, command: Document, by_driver: Callable[[], Awaitable[int]], harmless_code: int | None = None
) -> Awaitable[int]:
    """How many rows it reached. A row's failure is left for the driver to meet again, and to report in its own way."""

    def reached(reply: Document) -> int | None:
        is_done = all(failure["code"] == harmless_code for failure in reply.get("writeErrors", ()))
        return reply["n"] if is_done else None

    return _run(collection, command | {"ordered": False} | WRITING, reached, by_driver)


async def update_all(collection: Collection, query: Document, change: Document | list[Document], **options: Any) -> int:
    """Gives how many matched."""

    async def by_driver() -> int:
        return (await collection.update_many(query, change, **options)).matched_count

    statement = {"q": query, "u": change, "multi": True, **_spelt_out(options)}
    return await _write(collection, {"update": collection.name, "updates": [statement]}, by_driver)


async def update_rows(collection: Collection, changes: Sequence[tuple[Document, Document]]) -> None:
    """For each query and its change, one row, in any order."""

    async def by_driver() -> int:
        return (await collection.bulk_write([UpdateOne(*change) for change in changes], ordered=False)).matched_count

    if statements := [{"q": query, "u": change} for query, change in changes]:
        await _write(collection, {"update": collection.name, "updates": statements}, by_driver)


async def delete_all(collection: Collection, query: Document) -> int:
    """Gives how many went, or fewer if it had to be repeated."""

    async def by_driver() -> int:
        return (await collection.delete_many(query)).deleted_count

    return await _write(collection, {"delete": collection.name, "deletes": [{"q": query, "limit": 0}]}, by_driver)


async def delete_some(collection: Collection, query: Document, limit: int) -> bool:
    """One bounded step of a long deletion. False once nothing matches."""
    if ids := await find_ids(collection, query, limit=limit):
        await delete_all(collection, {"_id": {"$in": ids}})
    return bool(ids)


async def insert_unless_present(collection: Collection, documents: Sequence[Document]) -> int:
    """Each has its `_id`. Gives how many were new, or fewer if it had to be repeated."""

    async def by_driver() -> int:
        return await write_unless_present(collection, list(map(InsertOne, documents)))

    command = {"insert": collection.name, "documents": documents}
    return await _write(collection, command, by_driver, DUPLICATE_KEY) if documents else 0


async def write_unless_present(collection: Collection, writes: Sequence[UpdateOne | Any]) -> int:
    """Unordered writes for which a duplicate key means that the work is done already. Gives how many met none."""
    if not writes:
        return 0
    try:
        await collection.bulk_write(writes, ordered=False)
    except BulkWriteError as error:
        only_duplicates = all(failure["code"] == DUPLICATE_KEY for failure in error.details["writeErrors"])
        if error.details["writeConcernErrors"] or not only_duplicates:
            raise
        return len(writes) - len(error.details["writeErrors"])
    return len(writes)
