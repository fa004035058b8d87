"""Reports, and what moderators do about them."""

from datetime import datetime, timedelta
from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from domain import clock
from domain.errors import ApiError
from domain.graph.access import no_such_user
from domain.identity.cards import UserCard, load_cards
from domain.identity.profiles import UserRef
from domain.identity.sessions import Sessions
from domain.limits import Limit
from domain.media.wire import Attachment, attachment_of
from domain.moderation.targets import Targets, no_such_target
from domain.operations import Call, Creation, Empty, Id, Request, operation
from domain.paging import Cursors, Page, PageRequest, within_budget
from domain.text import paragraph
from domain.writing import Write, Writer
from storage.identity.accounts import Account
from storage.moderation.reports import Reason, ReportRow, ReportStatus, TargetType
from storage.social_stores import SocialStores

REPORTS = Limit("reports", 100, 3600)
MAX_DETAILS = 1000
KEPT_AFTER_REVIEW = timedelta(days=30)

Standing = Literal["active", "suspended", "banned"]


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


class SetStanding(UserRef):
    standing: Standing
    until: Annotated[datetime, Meta(tz=True)] | None = None  # of a suspension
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
    text: str | None  # this and `media` are as they were when it was reported
    media: list[Attachment]
    note: str | None
    resolved_by: str | None
    created_at: datetime
    resolved_at: datetime | None


class ReportPage(Page, kw_only=True):
    reports: list[Report]


class UserStanding(msgspec.Struct):
    user_id: str
    standing: Standing
    until: datetime | None


def _standing_of(account: Account) -> UserStanding:
    until = account.suspended_until if account.suspended_until and account.suspended_until > clock.now() else None
    return UserStanding(account.id, "banned" if account.banned else "suspended" if until else "active", until)


class Reviewing:
    def __init__(
        self, stores: SocialStores, targets: Targets, sessions: Sessions, writer: Writer, cursors: Cursors
    ) -> None:
        self._reports = stores.reports
        self._accounts = stores.accounts
        self._targets = targets
        self._sessions = sessions
        self._writer = writer
        self._cursors = cursors

    @operation("report.create", "POST /reports", status=201, limit=REPORTS)
    async def report(self, call: Call, request: CreateReport) -> Receipt:
        """Report a person, or a message, post, comment or story that one can see. Only moderators learn who did."""
        if earlier := await self._reports.get(call.new_id):
            return Receipt(earlier.id)
        target = await self._targets.seen_by(call.user_id, request.target_type, request.target_id)
        if target.subject_id == call.user_id:
            raise ApiError("invalid", "One cannot report oneself.", "target_id")
        row = ReportRow(
            id=call.new_id,
            reporter_id=call.user_id,
            target_type=request.target_type,
            target_id=request.target_id,
            subject_id=target.subject_id,
            reason=request.reason,
            details=paragraph(request.details, MAX_DETAILS, "details"),
            text=target.text,
            media=list(target.media),
            created_at=clock.now(),
        )

        async def writes(write: Write) -> ReportRow:
            if (stored := await self._reports.add_within(write.transaction, row)) is row:
                write.tell(
                    "report.created",
                    report_id=row.id,
                    target_type=row.target_type,
                    target_id=row.target_id,
                    reason=row.reason,
                )
            return stored

        return Receipt((await self._writer.commit(writes, touching=[f"reports {call.user_id}"])).id)

    @operation("moderation.report.list", "GET /moderation/reports", access="moderator")
    async def list_reports(self, call: Call, request: ListReports) -> ReportPage:
        """List the open reports, oldest first, or those with another `status`, newest first."""
        scope = f"reports {request.status}"
        found = await self._reports.page(
            request.status, self._cursors.read(scope, request.cursor, str), request.limit + 1
        )
        reports = within_budget(await self._shown(found[: request.limit]))
        return ReportPage(
            reports=reports, **self._cursors.page(scope, reports[-1].report_id if len(found) > len(reports) else None)
        )

    @operation("moderation.report.resolve", "POST /moderation/reports/{report_id}/resolve", access="moderator")
    async def resolve(self, call: Call, request: ResolveReport) -> Report:
        """Close a report, and all other open ones on the same thing. `remove` also removes it."""
        note, row = paragraph(request.note, MAX_DETAILS, "note"), await self._reports.get(request.report_id)
        if row is None:
            raise ApiError("not_found", "There is no such report.", "report_id")
        await self._require_rank_over(call, row.subject_id)
        if row.status == "open":
            if request.action == "remove" and (target := await self._targets.find(row.target_type, row.target_id)):
                await self._targets.remove(row.target_type, target)
            await self._close(
                call, row.target_id, {"dismiss": "dismissed", "remove": "removed"}.get(request.action, "handled"), note
            )
        return (await self._shown([await self._reports.get(row.id) or row]))[0]

    @operation("moderation.remove", "POST /moderation/removals", access="moderator")
    async def remove(self, call: Call, request: Remove) -> Empty:
        """Erase a message, post, comment or story for good, or a profile's picture and texts."""
        note, target = (
            paragraph(request.note, MAX_DETAILS, "note"),
            await self._targets.find(request.target_type, request.target_id),
        )
        if target is None:
            raise no_such_target()
        await self._require_rank_over(call, target.subject_id)
        await self._targets.remove(request.target_type, target)
        await self._close(call, request.target_id, "removed", note)
        return Empty()

    @operation("moderation.standing.get", "GET /moderation/users/{user_id}/standing", access="moderator")
    async def get_standing(self, call: Call, request: UserRef) -> UserStanding:
        """See whether an account is suspended or banned."""
        return _standing_of(await self._account(request.user_id))

    @operation("moderation.standing.put", "PUT /moderation/users/{user_id}/standing", access="moderator")
    async def set_standing(self, call: Call, request: SetStanding) -> UserStanding:
        """Suspend an account `until` a time, ban it, or lift either. Its logins end and its sockets close at once."""
        until, now = request.until, clock.now()
        if (request.standing == "suspended") != (until is not None) or (
            until and not now < until < now + timedelta(days=36_500)
        ):
            raise ApiError(
                "invalid", "A suspension needs an `until` in the next 100 years, and nothing else takes one.", "until"
            )
        await self._require_rank_over(call, request.user_id)
        banned = request.standing == "banned"
        if request.standing == "active":
            await self._accounts.update_account(request.user_id, {"banned": False, "suspended_until": None})
        else:
            while not await self._accounts.end_logins(
                await self._account(request.user_id), banned=banned, suspended_until=until
            ):
                pass  # its logins changed meanwhile
            await self._sessions.recheck([request.user_id])
        return await self.get_standing(call, request)

    async def may_inspect(self, viewer_id: str, owner_id: str, media_id: str) -> bool:
        """A moderator may fetch the files of what is in the queue."""
        if not (viewer_id and await self._reports.is_open_on(owner_id, media_id)):
            return False
        account = await self._accounts.find("_id", viewer_id)
        return account is not None and account.role is not None

    async def _account(self, user_id: str) -> Account:
        if account := await self._accounts.find("_id", user_id):
            return account
        raise no_such_user()

    async def _require_rank_over(self, call: Call, user_id: str) -> None:
        subject = await self._accounts.find("_id", user_id)
        if subject and subject.role and call.viewer and (await self._account(call.user_id)).role != "admin":
            raise ApiError("forbidden", "Only an admin may act on a moderator or an admin.")

    async def _close(self, call: Call, target_id: str, status: str, note: str | None) -> None:
        now = clock.now()
        outcome = {"status": status, "note": note, "resolved_by": call.viewer_id or None, "resolved_at": now}
        await self._reports.resolve(target_id, outcome | {"expires_at": now + KEPT_AFTER_REVIEW})

    async def _shown(self, rows: list[ReportRow]) -> list[Report]:
        cards = await load_cards(self._accounts, {id for row in rows for id in (row.reporter_id, row.subject_id)})
        return [
            Report(
                row.id,
                row.status,
                cards[row.reporter_id],
                cards[row.subject_id],
                row.target_type,
                row.target_id,
                row.reason,
                row.details,
                row.text,
                [attachment_of(each) for each in row.media],
                row.note,
                row.resolved_by,
                row.created_at,
                row.resolved_at,
            )
            for row in rows
        ]
