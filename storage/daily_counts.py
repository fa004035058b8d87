"""`daily_counts` has a row of figures for each day. `active_days` has who was active lately, to count each once."""

from collections.abc import Collection, Mapping
from datetime import UTC, date, datetime, time, timedelta

import msgspec

from storage.commands import find_all, insert_unless_present
from storage.mongo import Mongo
from storage.own_rows import KEY_PREFIX, OwnRows

ACTIVE_DAYS = OwnRows("active_days", KEY_PREFIX)
_ACTIVE_KEPT = timedelta(days=2)


class DayRow(msgspec.Struct):
    id: str = msgspec.field(name="_id")  # the date, in UTC
    active_users: int = 0
    messages: int = 0
    calls: int = 0
    pushes: int = 0
    failed_pushes: int = 0
    # As last measured on that day.
    database_bytes: int | None = None
    file_bytes: int | None = None


class DailyCountStore:
    def __init__(self, mongo: Mongo) -> None:
        self._db = mongo.db

    async def note_active(self, day: date, user_ids: Collection[str]) -> int:
        """Gives how many no node had noted."""
        expires_at = datetime.combine(day, time(), UTC) + _ACTIVE_KEPT
        rows = [{"_id": f"{user_id} {day}", "expires_at": expires_at} for user_id in user_ids]
        return await insert_unless_present(self._db.active_days, rows)

    async def add(self, day: date, steps: Mapping[str, int]) -> None:
        await self._db.daily_counts.update_one({"_id": str(day)}, {"$inc": steps}, upsert=True)

    async def set_sizes(self, day: date, database_bytes: int, file_bytes: int) -> None:
        sizes = {"database_bytes": database_bytes, "file_bytes": file_bytes}
        await self._db.daily_counts.update_one({"_id": str(day)}, {"$set": sizes}, upsert=True)

    async def database_bytes(self) -> int:
        """On disk, with indexes."""
        stats = await self._db.command("dbStats")
        return int(stats["storageSize"] + stats["indexSize"])

    async def since(self, first: date) -> dict[str, DayRow]:
        return {row.id: row for row in await find_all(self._db.daily_counts, {"_id": {"$gte": str(first)}}, DayRow)}
