"""Takes what is undone out of its notification, in the same transaction, and lets a repeat back in quietly."""

from collections.abc import Collection, Sequence
from datetime import datetime

from msgspec.structs import replace

from domain.notifications.kinds import KINDS
from domain.notifications.notices import REMEMBERED_ACTORS, Cause, Notice, coming_back, resting_on, without
from storage.mongo import Transaction
from storage.notifications.notifications import NotificationRow, notification_id
from storage.notifications.withdrawals import Withdrawal
from storage.posts.responses import response_id
from storage.social_stores import SocialStores

RESTATE = "notification.restate"


def _withdrawal_id(notice: Notice) -> str:
    return notification_id(notice.user_id, f"{notice.address[1]} {notice.actor_id}")


class Withdrawals:
    """For one attempt at a transaction."""

    def __init__(self, stores: SocialStores, transaction: Transaction, now: datetime) -> None:
        self.changed: list[Notice] = []  # whose people must be told, after the commit
        self._stores = stores
        self._transaction = transaction
        self._now = now

    async def withdraw(self, undone: Sequence[Notice]) -> None:
        """A notice with no actor takes out the whole notification."""
        earlier = await self._withdrawals(undone)
        for notice in undone:
            row = await self._row(notice)
            if _withdrawal_id(notice) not in earlier:
                await self._remember(notice, row)
            if row is None or (left := await self._what_is_left(row, notice.actor_id)) == row:
                continue
            if left:
                await self._stores.notifications.put_within(self._transaction, left)
            else:
                await self._stores.notifications.remove_within(self._transaction, notice.address)
            self.changed.append(notice)

    async def readmit(self, notices: Sequence[Notice]) -> list[Notice]:
        """Gives the others, which are news."""
        withdrawals = await self._withdrawals(notices)
        for notice in notices:
            withdrawal = withdrawals.get(_withdrawal_id(notice))
            if withdrawal and (row := coming_back(await self._row(notice), notice, withdrawal, self._now)):
                await self._stores.notifications.put_within(self._transaction, row)
                if withdrawal.comes_back_unread:  # once, or a loop would keep the badge's pushes coming
                    once = replace(withdrawal, comes_back_unread=False)
                    await self._stores.withdrawals.put_within(self._transaction, once)
                self.changed.append(notice)
        return [notice for notice in notices if _withdrawal_id(notice) not in withdrawals]

    async def _row(self, notice: Notice) -> NotificationRow | None:
        row = await self._stores.notifications.get_within(self._transaction, notice.address)
        return row if row and row.expires_at > self._now else None

    async def _withdrawals(self, notices: Sequence[Notice]) -> dict[str, Withdrawal]:
        ids = [_withdrawal_id(notice) for notice in notices if KINDS[notice.notification_type].repeat_after]
        return await self._stores.withdrawals.named_within(self._transaction, ids, self._now)

    async def _remember(self, notice: Notice, row: NotificationRow | None) -> None:
        """Every like was told, also one whose notification a block has removed."""
        kind = KINDS[notice.notification_type]
        until = (row.created_at if row else self._now) + kind.repeat_after
        if notice.actor_id and (row or kind.grouped) and kind.repeat_after and until > self._now:
            is_unread, is_acked = bool(row and not row.read_at), bool(row and row.acked_version >= row.version)
            withdrawal = Withdrawal(_withdrawal_id(notice), row.version if row else 1, is_unread, until, is_acked)
            await self._stores.withdrawals.put_within(self._transaction, withdrawal)

    async def _what_is_left(self, row: NotificationRow, actor_id: str | None) -> NotificationRow | None:
        if actor_id is None or not KINDS[row.notification_type].grouped:
            return None
        has_another = (
            row.notification_type == "comment"
            and await self._comments(row, [actor_id])
            and not await self._is_barred(row, actor_id)
        )
        row = row if has_another else without(row, actor_id, self._now)
        if not row.actor_ids:
            return None
        latest = self._comments(row, row.actor_ids) if row.notification_type == "comment" else self._last_like(row)
        return resting_on(row, await latest, self._now)

    async def _is_barred(self, row: NotificationRow, actor_id: str) -> bool:
        """By the row's person or by the post's author, either of whom hides the actor's comments from it."""
        posts = await self._stores.posts.facts([row.post_id or ""])
        return bool(
            await self._stores.relationships.barred_among(
                actor_id, [row.user_id, *(post.author_id for post in posts.values())]
            )
        )

    async def _last_like(self, row: NotificationRow) -> list[Cause]:
        id = response_id(row.actor_ids[0], "reaction", row.entity_id)
        like = await self._stores.responses.get_within(self._transaction, id)
        return [Cause(like.user_id, like.created_at, row.comment_id)] if like else []

    async def _comments(self, row: NotificationRow, actor_ids: Collection[str]) -> list[Cause]:
        """The latest that the row stands for. A reply to its person belongs to the row of the comment replied to."""
        store, is_about_post = self._stores.comments, row.entity_type == "post"
        found = await store.by_commenters_within(
            self._transaction, row.post_id or "", actor_ids, None if is_about_post else row.entity_id, REMEMBERED_ACTORS
        )
        parents = await store.named({each.parent_id for each in found if each.parent_id and is_about_post})
        own = {parent.id for parent in parents.values() if parent.author_id == row.user_id}
        return [Cause(each.author_id, each.created_at, each.id) for each in found if each.parent_id not in own]
