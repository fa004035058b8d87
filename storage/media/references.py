"""Which rows refer to blobs. A backup holds these blobs and no others."""

from collections.abc import AsyncIterator, Callable, Iterator, Mapping
from typing import Any, NamedTuple

from storage.mongo import BY_ID, Document, Mongo

Row = Mapping[str, Any]

_ROWS_PER_PAGE = 200


class Reference(NamedTuple):
    collection: str
    row_id: str
    key: str
    size: int
    sha256: str | None
    # The bytes of an upload as it arrived. They go once it is processed, and a job that misses them gives up cleanly.
    is_source: bool


def _of_attachment(row: Row) -> Iterator[Reference]:
    for file in row.get("files", ()):
        yield Reference("attachments", row["_id"], file["key"], file["size"], file["sha256"], is_source=False)
    for part in row.get("parts", ()):
        yield Reference("attachments", row["_id"], part["key"], part["size"], None, is_source=True)


def _of_job(row: Row) -> Iterator[Reference]:
    if row["kind"].startswith("media."):
        for part in row["payload"].get("parts", ()):
            yield Reference("jobs", row["_id"], part["key"], part["size"], None, is_source=True)


REFERRERS: dict[str, Callable[[Row], Iterator[Reference]]] = {"attachments": _of_attachment, "jobs": _of_job}


def references_in(collection: str, rows: list[Any]) -> list[Reference]:
    """Each blob once, though copies of an upload share theirs."""
    if collection not in REFERRERS:
        return []
    return list({found.key: found for row in rows for found in REFERRERS[collection](row)}.values())


class References:
    def __init__(self, mongo: Mongo) -> None:
        self._db = mongo.db

    async def estimate_rows(self) -> int:
        return sum([await self._db[collection].estimated_document_count() for collection in REFERRERS])

    async def pages(self) -> AsyncIterator[tuple[int, list[Reference]]]:
        """How many rows each page covers, and their blobs. No cursor is kept open: a page may take hours."""
        for collection in REFERRERS:
            query: Document = {}
            while rows := await self._db[collection].find(query, sort=BY_ID, limit=_ROWS_PER_PAGE).to_list():
                yield len(rows), references_in(collection, rows)
                query = {"_id": {"$gt": rows[-1]["_id"]}}

    async def of_rows(self, collection: str, ids: list[str]) -> list[Reference]:
        return references_in(collection, await self._db[collection].find({"_id": {"$in": ids}}).to_list())

    async def still_holds(self, reference: Reference) -> bool:
        """A row goes before its blobs do, so a blob that is missing while this is true has been lost."""
        return reference in await self.of_rows(reference.collection, [reference.row_id])
