"""Daily figures."""

from dataclasses import dataclass
from datetime import date, timedelta
from typing import Annotated

import msgspec
from msgspec import Meta

from domain.core import clock
from domain.core.context import RequestContext
from domain.core.daily_counts import DailyCounts
from domain.core.lifecycle import every
from domain.core.operations import Request, operation
from domain.core.structs import copied_from
from storage.daily_counts import DailyCountStore, DayRow
from storage.media.attachments import AttachmentStore

_MEASURE_SECONDS = 3600


class AskStats(Request):
    days: Annotated[int, Meta(ge=1, le=366)] = 30


class DayStats(msgspec.Struct):
    date: date  # in UTC
    active_users: int  # who called any operation themselves
    messages: int
    calls: int
    pushes: int  # that a provider accepted
    failed_pushes: int
    # As last measured on that day, if they were.
    database_bytes: int | None
    file_bytes: int | None  # as uploaded, without the other sizes that are made of them


class Stats(msgspec.Struct):
    days: list[DayStats]  # today first


@dataclass
class DailyStats:
    _counts: DailyCounts
    _store: DailyCountStore
    _uploads: AttachmentStore

    @operation("admin.stats", "GET /admin/stats", access="admin", limit=None)
    async def stats(self, ctx: RequestContext, request: AskStats) -> Stats:
        """Give each day's active people, messages, calls, pushes and storage."""
        await self._counts.store()
        await self.measure()
        days = [clock.now().date() - timedelta(days=back) for back in range(request.days)]
        rows = await self._store.since(days[-1])
        return Stats([copied_from(rows.get(str(day)) or DayRow(""), DayStats, date=day) for day in days])

    @every(_MEASURE_SECONDS, workers_only=True)
    async def measure(self) -> None:
        await self._store.set_sizes(
            clock.now().date(), await self._store.database_bytes(), await self._uploads.bytes_of_all()
        )
