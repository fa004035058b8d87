"""Reads that every feed page and list makes, sent down primary lines: the driver's work was most of their cost."""

import time
from typing import Any, TypeVar

import msgspec
from pymongo.errors import AutoReconnect, OperationFailure

from storage.mongo import WHOLE_RESULT, Collection, Document, Mongo, find_all
from storage.primary_line import PrimaryLine

T = TypeVar("T")

_MAX_LINES = 12
_RETRY_WITHIN_SECONDS = 1  # a slower failure is an outage, and is not waited out twice


class QuickReads:
    def __init__(self, mongo: Mongo) -> None:
        self._lines = [PrimaryLine(mongo) for _ in range(_MAX_LINES)]
        self._idle = list(self._lines)

    async def find_all(self, collection: Collection, query: Document, record: type[T], **options: Any) -> list[T]:
        """The driver takes over when all lines are busy, after a failover, and for a result of over 16 MB."""
        if self._idle:
            line, started = self._idle.pop(), time.monotonic()
            command = {"find": collection.name, "filter": query, "batchSize": WHOLE_RESULT, **options}
            if isinstance(fields := options.get("projection"), tuple):
                command["projection"] = dict.fromkeys(fields, 1)
            if "sort" in options:
                command["sort"] = dict(options["sort"])
            try:
                cursor = (await line.read(command))["cursor"]
                if not cursor["id"]:
                    return msgspec.convert(cursor["firstBatch"], list[record])  # type: ignore[valid-type]
            except (AutoReconnect, OperationFailure):
                if time.monotonic() - started > _RETRY_WITHIN_SECONDS:
                    raise
            finally:
                self._idle.append(line)
        return await find_all(collection, query, record, **options)

    async def close(self) -> None:
        for line in self._lines:
            await line.close()
