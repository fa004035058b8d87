"""A person's notifications: listing, confirming and reading them."""

from collections.abc import AsyncIterator, Collection
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated

import msgspec
from msgspec import Meta

from domain.chat.hooks import unread_notifications
from domain.core import clock
from domain.core.announcer import events_to_replay
from domain.core.batches import in_batches
from domain.core.context import RequestContext
from domain.core.errors import ApiError
from domain.core.notices import NotificationType
from domain.core.operations import Empty, Event, Id, Request, operation
from domain.core.paging import Cursors, Page, PageRequest, TimeAndId, within_budget
from domain.core.structs import copied_from
from domain.notifications.badges import Badges, UnreadCounts
from domain.notifications.kinds import LISTED_TYPES
from domain.notifications.updates import NotificationUpdates
from domain.notifications.wire import NOTIFICATION, Notification
from storage.notifications.notifications import NotificationStore
from storage.notifications.pushes import PushState, PushStore

MAX_IDS = 5000
MAX_REPLAYED = 100
_REPLAY_BYTES = 256 * 1024
_NAMED_WHEN_ALL = 200
_ROWS_PER_READ = 300


class ListNotifications(PageRequest, kw_only=True):
    unread: bool | None = None
    notification_type: NotificationType | None = None


class Choice(Request, kw_only=True):
    notification_ids: Annotated[list[Id], Meta(max_length=MAX_IDS)] | None = None
    all: bool = False


class Acknowledge(Choice, kw_only=True):
    # Exact: each is confirmed up to that version. An id alone answers the oldest version that is unconfirmed.
    versions: Annotated[dict[Id, Annotated[int, Meta(ge=0, le=2**53)]], Meta(max_length=MAX_IDS)] = {}


class NotificationRef(Request):
    notification_id: Id


class NotificationPage(Page, kw_only=True):
    notifications: list[Notification]
    unread_count: int
    badge: int


class DevicePush(msgspec.Struct):
    device_id: str
    provider: str
    status: PushState
    attempts: int


class Delivery(msgspec.Struct):
    confirmed: bool  # by an acknowledgement, a read or the chat's delivered mark
    acknowledged_at: datetime | None
    pushes: list[DevicePush]


def _nothing_chosen() -> ApiError:
    return ApiError("invalid", "Give `notification_ids`, or `all: true`.", "notification_ids")


@dataclass
class Inbox:
    _updates: NotificationUpdates
    _badges: Badges
    _cursors: Cursors
    _notifications: NotificationStore
    _pushes: PushStore

    @operation("notification.list", "GET /notifications")
    async def list_notifications(self, ctx: RequestContext, request: ListNotifications) -> NotificationPage:
        """List one's notifications, latest first. The counts cover all, whatever the filter."""
        scope = f"notifications {ctx.user_id} {request.unread} {request.notification_type}"
        pager = self._cursors.open(scope, request, TimeAndId)
        types = [kind for kind in LISTED_TYPES if request.notification_type in (None, kind)]
        found = await self._notifications.page(
            ctx.user_id, clock.now(), types, pager.start, pager.wanted, unread=request.unread
        )
        rows = pager.take(found, lambda row: (row.created_at, row.id))
        shown = [item.notification for item in await self._updates.show(rows)]
        wanted = [item for item in shown if request.unread in (None, item.read_at is None)]
        fitting = pager.fit(wanted, lambda item: (item.created_at, item.notification_id))
        listed = {item.notification_id for item in fitting}
        await self._notifications.note_shown([row for row in rows if row.id in listed])
        counts = await self.count(ctx, Request())
        return copied_from(counts, NotificationPage, notifications=fitting, **pager.fields())

    @operation("notification.count", "GET /notifications/count", lane="marks")
    async def count(self, ctx: RequestContext, request: Request) -> UnreadCounts:
        """Count one's unread notifications, and give the badge that pushes carry."""
        return await self._badges.counts(ctx.user_id)

    @operation("notification.ack", "POST /notifications/ack", lane="acks")
    async def acknowledge(self, ctx: RequestContext, request: Acknowledge) -> Empty:
        """Confirm that notifications have reached a client, so that they are neither pushed nor replayed."""
        if request.notification_ids is None and not request.all and not request.versions:
            raise _nothing_chosen()
        now, ids = clock.now(), set(request.notification_ids or ()) - request.versions.keys()
        if request.all or ids:
            await self._notifications.acknowledge(ctx.user_id, None if request.all else ids, ctx.session.login_id, now)
        versions = {(ctx.user_id, id): version for id, version in request.versions.items()}
        await self._notifications.acknowledge_versions(versions)
        return Empty()

    @operation("notification.read", "POST /notifications/read")
    async def read(self, ctx: RequestContext, request: Choice) -> UnreadCounts:
        """Mark notifications as read, on all one's devices. This does not move a chat's read mark."""
        user_id, now = ctx.user_id, clock.now()
        if request.all:
            newest = await self._notifications.page(user_id, now, LISTED_TYPES, None, _NAMED_WHEN_ALL, unread=True)
            await self._updates.mark_all_read(user_id, [row.id for row in newest])
        elif request.notification_ids is not None:
            rows = await self._notifications.named([(user_id, id) for id in request.notification_ids], now)
            await self._updates.revise(read=rows)
        else:
            raise _nothing_chosen()
        return await self.count(ctx, Request())

    @operation("notification.delivery", "GET /notifications/{notification_id}/delivery")
    async def delivery(self, ctx: RequestContext, request: NotificationRef) -> Delivery:
        """Say whether a client has confirmed a notification, and what became of its push to each device."""
        rows = await self._notifications.named([(ctx.user_id, request.notification_id)], clock.now())
        shown = next(iter(await self._updates.show(rows)), None)
        if shown is None:
            raise ApiError("not_found", "You have no such notification.", "notification_id")
        pushes = await self._pushes.of_notification(ctx.user_id, shown.row.id)
        return Delivery(
            shown.is_confirmed or shown.notification.read_at is not None,
            shown.row.acked_at,
            [DevicePush(push.device_id, push.lane.partition(" ")[0], push.state, push.attempts) for push in pushes],
        )

    async def all_of(self, user_id: str) -> AsyncIterator[list[Notification]]:
        """For an export. A page of the list would also count the badge, over all of their chats."""
        before, now = None, clock.now()
        while rows := await self._notifications.page(user_id, now, LISTED_TYPES, before, _ROWS_PER_READ, unread=None):
            before = rows[-1].created_at, rows[-1].id
            yield [item.notification for item in await self._updates.show(rows)]

    @unread_notifications.handler
    async def unread_count(self, user_id: str) -> int:
        return (await self._notifications.unread_totals([user_id]))[user_id]

    @events_to_replay.handler
    async def unconfirmed(self, user_ids: Collection[str]) -> tuple[Event, dict[str, list[Notification]]]:
        """What to replay to each of these people as they connect, oldest first."""
        now = clock.now()
        replays: dict[str, list[Notification]] = {}
        for rows in in_batches(await self._notifications.unacknowledged(user_ids, now, MAX_REPLAYED), _ROWS_PER_READ):
            confirmed, replayed = {}, []
            for item in await self._updates.show(rows):
                if item.is_confirmed:
                    confirmed[item.row.user_id, item.row.id] = item.row.version
                elif not item.notification.read_at:
                    replays.setdefault(item.row.user_id, []).append(item.notification)
                    replayed.append(item.row)
            await self._notifications.note_shown(replayed)
            await self._notifications.acknowledge_versions(confirmed)  # by a delivered mark; not to be read again
        return NOTIFICATION, {
            user_id: within_budget(newest, _REPLAY_BYTES)[::-1] for user_id, newest in replays.items()
        }
