"""What became of someone's pushes, for whoever is asked why one did not arrive."""

from dataclasses import dataclass
from datetime import datetime

import msgspec

from domain.core.context import RequestContext
from domain.core.operations import operation
from domain.core.paging import Cursors, Page, TimeAndId
from domain.core.structs import copied_from
from domain.graph.lists import ListOfUser
from domain.identity.accounts import load_account
from domain.notifications.devices import Devices, RegisteredDevice
from storage.identity.accounts import AccountStore
from storage.mongo import LONG_AGO
from storage.notifications.notifications import NotificationStore
from storage.notifications.pushes import PushState, PushStore


class PushRecord(msgspec.Struct):
    notification_id: str
    notification_type: str | None  # null once the notification has gone
    device_id: str
    provider: str
    status: PushState
    reason: str  # the provider's answer, or why it was held back
    attempts: int
    queued_at: datetime
    sent_at: datetime | None  # of this or an earlier version of the notification


class PushPage(Page, kw_only=True):
    pushes: list[PushRecord]
    devices: list[RegisteredDevice]  # as they are now


@dataclass
class PushAdmin:
    _accounts: AccountStore
    _pushes: PushStore
    _notifications: NotificationStore
    _devices: Devices
    _cursors: Cursors

    @operation("admin.user.push.list", "GET /admin/users/{user_id}/pushes", access="admin", limit=None)
    async def list_pushes(self, ctx: RequestContext, request: ListOfUser) -> PushPage:
        """List the last push of each of someone's notifications to each device, latest first, and their devices."""
        user_id = (await load_account(self._accounts, request.user_id)).id
        pager = self._cursors.open(f"pushes {user_id}", request, TimeAndId)
        rows = pager.take(
            await self._pushes.latest_of(user_id, pager.start, pager.wanted), lambda r: (r.queued_at, r.id)
        )
        notifications = await self._notifications.named(
            [(user_id, row.notification_id or "") for row in rows], LONG_AGO
        )
        types = {each.id: each.notification_type for each in notifications}
        pushes = [
            copied_from(
                row,
                PushRecord,
                notification_type=types.get(row.notification_id or ""),
                provider=row.lane.partition(" ")[0],
                status=row.state,
            )
            for row in rows
        ]
        return PushPage(pushes=pushes, devices=await self._devices.of_user(user_id), **pager.fields())
