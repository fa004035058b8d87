"""Reports, and what moderators do about them."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

import msgspec

from domain.admin.moderation.sanctions import require_rank_over
from domain.admin.moderation.targets import ReportTargets, no_such_target
from domain.core import clock
from domain.core.cards import UserCard
from domain.core.context import RequestContext
from domain.core.custom import Custom, shown_custom
from domain.core.errors import ApiError
from domain.core.limits import Limit
from domain.core.operations import Creation, Empty, Id, Request, operation
from domain.core.paging import Cursors, Page, PageRequest
from domain.core.structs import copied_from
from domain.core.text.lengths import paragraph
from domain.core.transactions import Write, Writer
from domain.identity.cards import load_cards
from domain.media.wire import Attachment, attachment_of
from storage.admin.reports import KEPT_AFTER_REVIEW, Reason, ReportRow, ReportStatus, ReportStore, TargetType
from storage.identity.accounts import AccountStore

REPORTS = Limit("reports", 100, 3600)
MAX_DETAILS = 1000
_OUTCOMES: dict[str, ReportStatus] = {"dismiss": "dismissed", "remove": "removed", "handled": "handled"}


class CreateReport(Creation, kw_only=True):
    target_type: TargetType
    target_id: Id
    reason: Reason
    details: str | None = None


class ListReports(PageRequest, kw_only=True):
    status: ReportStatus = "open"


class ResolveReport(Request):
    report_id: Id
    action: Literal["dismiss", "remove", "handled"]  # the last: something else was done, such as a ban
    note: str | None = None


class Remove(Request):
    target_type: TargetType
    target_id: Id
    note: str | None = None


class Receipt(msgspec.Struct):
    report_id: str


class Report(msgspec.Struct):
    report_id: str
    status: ReportStatus
    reporter: UserCard
    subject: UserCard
    target_type: TargetType
    target_id: str
    reason: Reason
    details: str | None
    text: str | None  # this, `custom` and `media` are as they were when it was reported
    custom: Custom | None
    media: list[Attachment]
    note: str | None
    resolved_by: str | None
    created_at: datetime
    resolved_at: datetime | None


class ReportPage(Page, kw_only=True):
    reports: list[Report]


@dataclass
class Reports:
    _targets: ReportTargets
    _writer: Writer
    _cursors: Cursors
    _reports: ReportStore
    _accounts: AccountStore

    @operation("report.create", "POST /reports", status=201, limit=REPORTS)
    async def report(self, ctx: RequestContext, request: CreateReport) -> Receipt:
        """Report a person, or a message, post, comment or story that one can see. Only moderators learn who did."""
        if earlier := await self._reports.get(ctx.new_id):
            return Receipt(earlier.id)
        target = await self._targets.seen_by(ctx.user_id, request.target_type, request.target_id)
        if target.subject_id == ctx.user_id:
            raise ApiError("invalid", "One cannot report oneself.", "target_id")
        row = ReportRow(
            id=ctx.new_id,
            reporter_id=ctx.user_id,
            target_type=request.target_type,
            target_id=request.target_id,
            subject_id=target.subject_id,
            reason=request.reason,
            details=paragraph(request.details, MAX_DETAILS, "details"),
            text=target.text,
            custom=target.custom,
            media=list(target.media),
            created_at=clock.now(),
        )

        async def writes(write: Write) -> ReportRow:
            if (stored := await self._reports.add_within(write.transaction, row)) is row:
                about = {"target_type": row.target_type, "target_id": row.target_id, "reason": row.reason}
                write.queue_webhook("report.created", report_id=row.id, **about)
            return stored

        return Receipt((await self._writer.commit(writes, touching=[f"reports {ctx.user_id}"])).id)

    @operation("moderation.report.list", "GET /moderation/reports", access="moderator")
    async def list_reports(self, ctx: RequestContext, request: ListReports) -> ReportPage:
        """List the open reports, oldest first, or those with another `status`, newest first."""
        pager = self._cursors.open(f"reports {request.status}", request, str)
        page = pager.take(await self._reports.page(request.status, pager.start, pager.wanted), lambda row: row.id)
        reports = pager.fit(await self._shown(page), lambda report: report.report_id)
        about_others = [report for report in reports if report.subject.user_id != ctx.viewer_id]
        return ReportPage(reports=about_others, **pager.fields())

    @operation("moderation.report.resolve", "POST /moderation/reports/{report_id}/resolve", access="moderator")
    async def resolve(self, ctx: RequestContext, request: ResolveReport) -> Report:
        """Close a report, and all other open ones on the same thing. `remove` also removes it.

        On a report that was closed in another way, `remove` still does so, and the other actions are a `conflict`.
        """
        note, row = paragraph(request.note, MAX_DETAILS, "note"), await self._reports.get(request.report_id)
        if row is None or row.subject_id == ctx.viewer_id:
            raise ApiError("not_found", "There is no such report.", "report_id")
        await require_rank_over(self._accounts, ctx, row.subject_id)
        status = _OUTCOMES[request.action]
        if status == "removed" and row.status != "removed":
            if target := await self._targets.find(row.target_type, row.target_id):
                await self._targets.remove(row.target_type, target)
            await self._close(ctx, row.target_id, status, note, overruled_id=row.id)
        elif row.status == "open":
            await self._close(ctx, row.target_id, status, note)
        if (row := await self._reports.get(row.id) or row).status != status:
            raise ApiError("conflict", f"This report has already been closed as {row.status}.", "action")
        return (await self._shown([row]))[0]

    @operation("moderation.remove", "POST /moderation/removals", access="moderator")
    async def remove(self, ctx: RequestContext, request: Remove) -> Empty:
        """Erase a message, post, comment or story for good, or a profile's picture and texts."""
        note = paragraph(request.note, MAX_DETAILS, "note")
        if (target := await self._targets.find(request.target_type, request.target_id)) is None:
            raise no_such_target()
        await require_rank_over(self._accounts, ctx, target.subject_id)
        await self._targets.remove(request.target_type, target)
        await self._close(ctx, request.target_id, "removed", note)
        return Empty()

    async def _close(
        self,
        ctx: RequestContext,
        target_id: str,
        status: ReportStatus,
        note: str | None,
        overruled_id: str | None = None,
    ) -> None:
        now = clock.now()
        outcome = {"status": status, "note": note, "resolved_by": ctx.viewer_id or None, "resolved_at": now}
        await self._reports.resolve(target_id, outcome | {"expires_at": now + KEPT_AFTER_REVIEW}, overruled_id)

    async def _shown(self, rows: list[ReportRow]) -> list[Report]:
        cards = await load_cards(self._accounts, {id for row in rows for id in (row.reporter_id, row.subject_id)})
        return [
            copied_from(
                row,
                Report,
                report_id=row.id,
                custom=shown_custom(row.custom),
                reporter=cards[row.reporter_id],
                subject=cards[row.subject_id],
                media=[attachment_of(each) for each in row.media],
            )
            for row in rows
        ]
