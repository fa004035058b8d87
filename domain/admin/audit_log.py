"""The audit log: what moderators and admins have changed, and what the back end has done as someone."""

import contextlib
from collections.abc import AsyncIterator
from dataclasses import dataclass
from datetime import datetime, timedelta

import msgspec

from domain.core import clock
from domain.core.context import RequestContext
from domain.core.errors import ApiError
from domain.core.operations import Request, operation
from domain.core.paging import Cursors, Page, PageRequest
from domain.core.request_ids import current_request_id
from domain.core.structs import copied_from
from storage.admin.audit_log import AuditRow, AuditStore
from storage.mongo import new_id

RETENTION = timedelta(days=730)
# Of any other field only its name is kept, so that the log holds no password and nothing of a deleted account.
_KEPT = {"action", "is_verified", "note", "reason", "role", "standing", "target_type", "until"}
_THE_CALLERS_OWN = "external_id", "client_id"


class AuditEntry(msgspec.Struct):
    audit_id: str
    actor_id: str | None  # null for the admin key
    as_user_id: str | None  # whom `Hubbub-As` named
    address: str
    operation: str
    fields: dict[str, str]
    outcome: str  # `done`, an error's code, or `unknown` if the process stopped in the middle
    at: datetime
    request_id: str | None


class AuditPage(Page, kw_only=True):
    entries: list[AuditEntry]


def _fields(request: Request) -> dict[str, str]:
    given = {name: value for name, value in msgspec.to_builtins(request).items() if value is not None or name == "role"}
    return {
        name: str(value)[:1000]
        if name in _KEPT or (name.endswith(("_id", "_ids")) and name not in _THE_CALLERS_OWN)
        else "…"
        for name, value in given.items()
    }


@dataclass
class AuditLog:
    _store: AuditStore
    _cursors: Cursors

    @contextlib.asynccontextmanager
    async def recording(self, name: str, ctx: RequestContext, request: Request) -> AsyncIterator[None]:
        """The entry comes first, so that nothing is done without one."""
        now = clock.now()
        actor_id, as_user_id = (ctx.admin_id, ctx.user_id) if ctx.is_acted_for else (ctx.viewer_id, None)
        row = AuditRow(new_id(), actor_id or None, ctx.address, name, _fields(request), "unknown", now, now + RETENTION)
        row.as_user_id, row.request_id = as_user_id, current_request_id()
        await self._store.add(row)
        try:
            yield
        except ApiError as error:
            await self._store.conclude(row.id, error.problem.code)
            raise
        await self._store.conclude(row.id, "done")

    @operation("admin.audit.list", "GET /admin/audit", access="admin", limit=None)
    async def list_entries(self, ctx: RequestContext, request: PageRequest) -> AuditPage:
        """List what staff have changed, the histories that they have read and all done as someone, newest first."""
        pager = self._cursors.open("audit", request, str)
        page = pager.take(await self._store.newest(pager.start, pager.wanted), lambda row: row.id)
        return AuditPage(entries=[copied_from(row, AuditEntry, audit_id=row.id) for row in page], **pager.fields())
