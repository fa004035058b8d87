"""Erases and exports a person's notifications, devices and preferences."""

from dataclasses import dataclass

from domain.core.jobs import Unfinished
from domain.identity.hooks import ExportFiles, erase_account, export_account
from domain.identity.personal_data import PersonalData, json_file, jsonl_file
from domain.identity.run_as_user import RunAsUser
from domain.notifications.inbox import Inbox
from storage.notifications.account_data import NOTIFICATIONS, PREFERENCES, PUSHES
from storage.notifications.broadcasts import BroadcastStore


@dataclass
class NotificationAccountData:
    _data: PersonalData
    _run_as: RunAsUser
    _inbox: Inbox
    _broadcasts: BroadcastStore

    @erase_account.handler
    async def erase_rows(self, *, user_id: str) -> Unfinished | None:
        """Their devices have gone with their logins."""
        await self._broadcasts.leave_out(user_id)
        return await self._data.erase(user_id, NOTIFICATIONS, PUSHES, PREFERENCES)

    @export_account.handler
    async def export(self, user_id: str) -> ExportFiles:
        yield json_file("devices", await self._run_as.run(user_id, "device.list"))
        yield json_file("preferences", await self._run_as.run(user_id, "notification.preferences.get"))
        yield jsonl_file("notifications", self._inbox.all_of(user_id))
