"""Takes what is undone out of its notification, in the same transaction, and lets a repeat back in quietly."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from msgspec.structs import replace

from domain.core.hooks import Hooks
from domain.core.jobs import job
from domain.core.notices import Notice
from domain.core.transactions import Write, notices_written
from domain.notifications.hooks import has_other_cause, latest_causes
from domain.notifications.kinds import KINDS
from domain.notifications.notices import address_of, restored, with_causes, without_actor
from domain.notifications.notifier import Notifier
from storage.notifications.notifications import NotificationRow, NotificationStore, notification_id
from storage.notifications.withdrawals import Withdrawal, WithdrawalStore


@job("notification.restate")
async def restate_notifications(*, notices: list[list[Any]]) -> None:
    """An actor has left these notifications, or come back."""


def _withdrawal_id(notice: Notice) -> str:
    return notification_id(notice.user_id, f"{address_of(notice)[1]} {notice.actor_id}")


@dataclass
class Withdrawals:
    _notifier: Notifier
    _notifications: NotificationStore
    _withdrawal_store: WithdrawalStore
    _hooks: Hooks

    @notices_written.handler
    async def store_notices(self, write: Write) -> None:
        changed: list[Notice] = []  # announced again after the commit
        await self._withdraw(write, write.undone, changed)
        news = await self._restore_repeats(write, write.notices, changed)
        if changed:
            write.run_before_reply(restate_notifications(notices=[list(notice[:5]) for notice in changed]))
        rows = await self._notifier.store_within(write.transaction, news)
        write.after_commit.append(partial(self._notifier.route_soon, rows))

    async def _withdraw(self, write: Write, undone: Sequence[Notice], changed: list[Notice]) -> None:
        """A notice with no actor takes out the whole notification."""
        earlier = await self._withdrawals(write, undone)
        for notice in undone:
            row = await self._row(write, notice)
            if _withdrawal_id(notice) not in earlier:
                await self._record_withdrawal(write, notice, row)
            if row is None or (left := await self._without_actor(write, row, notice.actor_id)) == row:
                continue
            if left:
                await self._notifications.put_within(write.transaction, left)
            else:
                await self._notifications.remove_within(write.transaction, address_of(notice))
            changed.append(notice)

    async def _restore_repeats(self, write: Write, notices: Sequence[Notice], changed: list[Notice]) -> list[Notice]:
        """Gives the others, which are news."""
        withdrawals = await self._withdrawals(write, notices)
        for notice in notices:
            withdrawal = withdrawals.get(_withdrawal_id(notice))
            if withdrawal and (row := restored(await self._row(write, notice), notice, withdrawal, write.now)):
                await self._notifications.put_within(write.transaction, row)
                if withdrawal.comes_back_unread:  # once, or a loop would keep the badge's pushes coming
                    once = replace(withdrawal, comes_back_unread=False)
                    await self._withdrawal_store.put_within(write.transaction, once)
                changed.append(notice)
        return [notice for notice in notices if _withdrawal_id(notice) not in withdrawals]

    async def _row(self, write: Write, notice: Notice) -> NotificationRow | None:
        row = await self._notifications.get_within(write.transaction, address_of(notice))
        return row if row and row.expires_at > write.now else None

    async def _withdrawals(self, write: Write, notices: Sequence[Notice]) -> dict[str, Withdrawal]:
        ids = [_withdrawal_id(notice) for notice in notices if KINDS[notice.notification_type].repeat_after]
        stored = await self._withdrawal_store.named(ids, write.transaction)
        return {id: row for id, row in stored.items() if row.expires_at > write.now}

    async def _record_withdrawal(self, write: Write, notice: Notice, row: NotificationRow | None) -> None:
        """Every like was announced, also one whose notification a block has removed."""
        kind = KINDS[notice.notification_type]
        until = (row.created_at if row else write.now) + kind.repeat_after
        if notice.actor_id and (row or kind.grouped) and kind.repeat_after and until > write.now:
            is_unread, is_acked = bool(row and not row.read_at), bool(row and row.acked_version >= row.version)
            withdrawal = Withdrawal(_withdrawal_id(notice), row.version if row else 1, is_unread, until, is_acked)
            await self._withdrawal_store.put_within(write.transaction, withdrawal)

    async def _without_actor(self, write: Write, row: NotificationRow, actor_id: str | None) -> NotificationRow | None:
        if actor_id is None or not KINDS[row.notification_type].grouped:
            return None
        if not await self._hooks.ask(has_other_cause, write, row, actor_id):
            row = without_actor(row, actor_id, write.now)
        if not row.actor_ids:
            return None
        causes = await self._hooks.ask(latest_causes, write, row)
        return with_causes(row, causes or [], write.now)
