"""Reads that every feed page and list makes, sent down primary lines: the driver's work was most of their cost."""

import time
from typing import Any, TypeVar

import msgspec
from pymongo.errors import AutoReconnect, OperationFailure

from storage.mongo import WHOLE_RESULT, Collection, Document, Mongo, aggregate, find_all
from storage.primary_line import PrimaryLine

T = TypeVar("T")

_MAX_LINES = 12
_RETRY_WITHIN_SECONDS = 1  # a slower failure is an outage, and is not waited out twice


class QuickReads:
    def __init__(self, mongo: Mongo) -> None:
        self._lines = [PrimaryLine(mongo) for _ in range(_MAX_LINES)]
        self._idle = list(self._lines)

    async def find_all(self, collection: Collection, query: Document, record: type[T], **options: Any) -> list[T]:
        command = {"find": collection.name, "filter": query, "batchSize": WHOLE_RESULT, **options}
        if isinstance(fields := options.get("projection"), tuple):
            command["projection"] = dict.fromkeys(fields, 1)
        for ordered in ("sort", "hint"):
            if isinstance(options.get(ordered), list):
                command[ordered] = dict(options[ordered])
        rows = await self._read(command)
        if rows is None:
            return await find_all(collection, query, record, **options)
        return msgspec.convert(rows, list[record])  # type: ignore[valid-type]

    async def aggregate(self, collection: Collection, pipeline: list[Document]) -> list[Document]:
        command = {"aggregate": collection.name, "pipeline": pipeline, "cursor": {"batchSize": WHOLE_RESULT}}
        rows = await self._read(command)
        return await aggregate(collection, pipeline) if rows is None else rows

    async def _read(self, command: Document) -> list[Document] | None:
        """None leaves it to the driver: when all lines are busy, after a failover, and for a result of over 16 MB."""
        if not self._idle:
            return None
        line, started = self._idle.pop(), time.monotonic()
        try:
            cursor = (await line.read(command))["cursor"]
        except (AutoReconnect, OperationFailure):
            if time.monotonic() - started > _RETRY_WITHIN_SECONDS:
                raise
            return None
        finally:
            self._idle.append(line)
        return None if cursor["id"] else cursor["firstBatch"]

    async def close(self) -> None:
        for line in self._lines:
            await line.close()
