"""Notes which rows change while a backup is taken, on disk, since hours of them would not fit in memory."""

import asyncio
import contextlib
import sqlite3
from collections.abc import AsyncIterator, Iterator
from typing import Any

import bson
from pymongo.errors import OperationFailure

from storage.admin.backup_source import Moment
from storage.errors import StartupError
from storage.mongo import Mongo

_ROW_CHANGES = "insert", "update", "replace", "delete"
_HISTORY_LOST = 136, 286
_IDS_PER_BATCH = 500


def _number(moment: Moment) -> int:
    return moment.time << 31 | moment.inc


class ChangedRows:
    def __init__(self, notes: sqlite3.Connection, mongo: Mongo, since: Moment) -> None:
        self._notes = notes
        notes.execute("CREATE TABLE changed (collection TEXT, id BLOB, moment INTEGER, UNIQUE (collection, id))")
        self._reached = since
        self._moved = asyncio.Event()
        self._last_note = 0
        self.watcher = asyncio.create_task(self._watch(mongo, since))
        self.watcher.add_done_callback(lambda _: self._moved.set())

    def require_watching(self) -> None:
        if self.watcher.done():
            self.watcher.result()

    async def wait_past(self, moment: Moment) -> int:
        """Waits for a change later than the moment. Gives how many rows `batches` then has."""
        while self._reached <= moment:
            self.require_watching()
            self._moved.clear()
            await self._moved.wait()
        count, self._last_note = self._notes.execute("SELECT count(*), max(rowid) FROM changed").fetchone()
        return int(count)

    def batches(self) -> Iterator[tuple[str, list[Any]]]:
        page = "SELECT id FROM changed WHERE collection = ? AND id > ? AND +rowid <= ? ORDER BY id LIMIT ?"
        for (collection,) in self._notes.execute("SELECT DISTINCT collection FROM changed ORDER BY 1").fetchall():
            after = b""
            while found := self._notes.execute(page, (collection, after, self._last_note, _IDS_PER_BATCH)).fetchall():
                yield collection, [bson.decode(id)["_id"] for (id,) in found]
                (after,) = found[-1]

    def forget_until(self, moment: Moment) -> None:
        self._notes.execute("DELETE FROM changed WHERE moment <= ?", (_number(moment),))

    async def _watch(self, mongo: Mongo, since: Moment) -> None:
        """All along, so that the oplog need not last as long as the backup does."""
        note = (
            "INSERT INTO changed VALUES (?, ?, ?) ON CONFLICT (collection, id) DO UPDATE SET moment = excluded.moment"
        )
        fields = {"$project": {"operationType": 1, "ns.coll": 1, "documentKey._id": 1, "clusterTime": 1}}
        try:
            async with await mongo.db.watch([fields], start_at_operation_time=since, batch_size=5000) as changes:
                async for change in changes:
                    if change["operationType"] not in _ROW_CHANGES:
                        break
                    self._reached = change["clusterTime"]
                    self._notes.execute(
                        note, (change["ns"]["coll"], bson.encode(change["documentKey"]), _number(self._reached))
                    )
                    self._moved.set()
        except OperationFailure as error:
            if error.code in _HISTORY_LOST:
                raise StartupError("MongoDB's oplog moved faster than the backup could follow. Enlarge it.") from None
            raise
        raise StartupError("A collection was dropped or renamed during the backup. Take it again.")


@contextlib.asynccontextmanager
async def changed_rows(mongo: Mongo, since: Moment) -> AsyncIterator[ChangedRows]:
    try:
        with contextlib.closing(sqlite3.connect("")) as notes:  # a temporary file
            changed = ChangedRows(notes, mongo, since)
            try:
                yield changed
            finally:
                changed.watcher.cancel()
                await asyncio.gather(changed.watcher, return_exceptions=True)
    except sqlite3.OperationalError as error:
        raise StartupError(f"Cannot use a temporary file: {error}. Set TMPDIR to a folder with room.") from None
