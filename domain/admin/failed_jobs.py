"""Jobs that have failed for good, through the admin API."""

from dataclasses import dataclass
from typing import Annotated

import msgspec

from domain.core.context import RequestContext
from domain.core.errors import ApiError
from domain.core.operations import Empty, Request, operation
from domain.core.paging import Cursors, Page, PageRequest
from domain.core.structs import copied_from
from storage.jobs import JobStore


class FailedJob(msgspec.Struct):
    job_id: str
    kind: str
    attempts: int
    error: str


class FailedJobs(Page, kw_only=True):
    jobs: list[FailedJob]


class JobRef(Request):
    job_id: Annotated[str, msgspec.Meta(max_length=200)]


@dataclass
class JobAdmin:
    _job_store: JobStore
    _cursors: Cursors

    @operation("admin.job.list_failed", "GET /admin/jobs/failed", access="admin", limit=None)
    async def list_failed(self, ctx: RequestContext, request: PageRequest) -> FailedJobs:
        """List the jobs that used up their attempts."""
        pager = self._cursors.open("failed jobs", request, str)
        page = pager.take(await self._job_store.failed(pager.start or "", pager.wanted), lambda job: job.id)
        return FailedJobs(jobs=[copied_from(job, FailedJob, job_id=job.id) for job in page], **pager.fields())

    @operation("admin.job.retry", "POST /admin/jobs/{job_id}/retry", access="admin", limit=None)
    async def retry(self, ctx: RequestContext, request: JobRef) -> Empty:
        """Give a failed job a fresh set of attempts."""
        if not await self._job_store.revive(request.job_id):
            raise ApiError("not_found", "There is no failed job with this id.", "job_id")
        return Empty()
