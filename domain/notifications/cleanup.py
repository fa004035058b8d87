"""Brings notifications in line with blocks, requests, posts and groups, so that unread counts agree."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, cast

from msgspec.structs import replace

from domain.chat.hooks import entries_projected
from domain.chat.kinds import departures
from domain.core import clock
from domain.core.batches import in_batches
from domain.core.jobs import Unfinished, job
from domain.core.notices import Notice, NotificationType
from domain.core.transactions import Write, Writer
from domain.graph.hooks import access_lost, blocked, requests_closed
from domain.notifications.kinds import KINDS
from domain.notifications.notices import address_of, with_notice
from domain.notifications.updates import NotificationUpdates
from domain.notifications.withdrawals import restate_notifications
from storage.chat.records import Entry
from storage.graph.relationships import RelationshipStore
from storage.jobs import JobStore
from storage.notifications.notifications import NotificationStore

_ROWS_PER_STEP = 200
_ROWS_PER_COMMIT = 20
_MAX_REVIEWED = 2000  # the rest are mended when they are next shown


@job("notification.left_group")
async def review_member_notifications(*, user_id: str) -> None:
    """Whoever leaves a group loses its posts."""


@job("post.review")
async def review_post_notifications(*, post_id: str) -> None:
    """It has been deleted, or its audience has changed."""


@dataclass
class NotificationCleanup:
    _job_store: JobStore
    _writer: Writer
    _store: NotificationStore
    _relationships: RelationshipStore
    _updates: NotificationUpdates

    @entries_projected.handler
    async def follow_departures(self, entries: Sequence[Entry]) -> None:
        kind = review_member_notifications
        await self._job_store.add(
            [
                replace(kind(user_id=user_id), id=f"{kind.name}:{entry.id}:{user_id}")
                for entry, user_id in departures(entries)
            ]
        )

    @restate_notifications.handler
    async def restate(self, *, notices: list[list[Any]]) -> None:
        """Tells people how some notifications stand, after an actor has left them or come back."""
        changed, now = [Notice(*fields) for fields in notices], clock.now()
        rows = await self._store.named([address_of(notice) for notice in changed], now)
        kept = {row.id for row in rows}
        gone = (with_notice(None, notice, now) for notice in changed if address_of(notice)[1] not in kept)
        await self._updates.restate(rows)
        # No row has version 0, so one that has been stored meanwhile is not deleted.
        await self._updates.revise(
            read=[row for row in rows if row.read_at], withdrawn=[replace(row, version=0) for row in gone if row]
        )

    @blocked.handler
    async def part(self, user_id: str, other_id: str) -> None:
        async def undo(notices: Sequence[Notice], write: Write) -> None:
            write.undone += notices

        for told_id, actor_id in ((user_id, other_id), (other_id, user_id)):
            grouped = [
                Notice(told_id, cast(NotificationType, row.notification_type), row.entity_type, row.entity_id, actor_id)
                for row in await self._store.unread_involving(told_id, actor_id, clock.now(), _MAX_REVIEWED)
                if KINDS[row.notification_type].grouped and actor_id in row.actor_ids
            ]
            for some in in_batches(grouped, _ROWS_PER_COMMIT):
                await self._writer.commit(partial(undo, some), touching=[notice.entity_id for notice in some])
            await self._store.drop_actor(told_id, actor_id)
            await self.review_person(user_id=told_id, other_id=actor_id)

    @access_lost.handler
    async def review_person(self, *, user_id: str, other_id: str) -> None:
        """After they have lost some access to the other's posts."""
        rows = await self._store.unread_involving(user_id, other_id, clock.now(), _MAX_REVIEWED)
        for some in in_batches(rows, _ROWS_PER_STEP):
            await self._updates.show(some)

    @review_member_notifications.handler
    async def review_member(self, *, user_id: str) -> None:
        await self.review_person(user_id=user_id, other_id="")

    @requests_closed.handler
    async def close_requests(self, *, user_id: str, other_id: str) -> None:
        """One that has been answered is read, not removed: its row keeps a repeat from notifying again."""
        own = await self._relationships.get(user_id, other_id)
        addresses = []
        for relationship in (own, own.mirrored()):
            pending: dict[NotificationType, object] = {
                "follow_request": relationship.requested,
                "friend_request": relationship.invited,
            }
            notices = (
                Notice(relationship.user_id, kind, "user", relationship.other_id, relationship.other_id)
                for kind in pending
                if not pending[kind]
            )
            addresses += [address_of(notice) for notice in notices]
        await self._updates.revise(
            read=[row for row in await self._store.named(addresses, clock.now()) if not row.read_at]
        )

    async def review(self, notices: list[Notice]) -> None:
        for some in in_batches(notices, _ROWS_PER_STEP):
            await self._updates.show(await self._store.named([address_of(notice) for notice in some], clock.now()))

    async def review_posts(self, post_ids: list[str]) -> None:
        after_id = await self._review_some(post_ids, "")
        while after_id:
            after_id = await self._review_some(post_ids, after_id)

    @review_post_notifications.handler
    async def review_post(self, *, post_id: str, after_id: str = "") -> Unfinished | None:
        last_id = await self._review_some([post_id], after_id)
        return Unfinished(after_id=last_id) if last_id else None

    async def _review_some(self, post_ids: list[str], after_id: str) -> str | None:
        """Gives where to go on, if there may be more."""
        rows = await self._store.about_posts(post_ids, after_id, _ROWS_PER_STEP)
        await self._updates.show(rows)
        return rows[-1].id if len(rows) == _ROWS_PER_STEP else None
