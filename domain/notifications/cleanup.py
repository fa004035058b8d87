"""Brings notifications in line with blocks, requests, posts and groups, so that unread counts agree."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, cast

from msgspec.structs import replace

from domain.chat.hooks import entries_projected
from domain.chat.kinds import departures
from domain.core import clock
from domain.core.batches import in_batches
from domain.core.jobs import job
from domain.core.notices import Notice, NotificationType
from domain.core.transactions import Write, Writer
from domain.graph.hooks import access_lost, blocked, relationship_changed, requests_closed
from domain.notifications.kinds import KINDS
from domain.notifications.notices import address_of, with_notice
from domain.notifications.updates import NotificationUpdates
from domain.notifications.withdrawals import restate_notifications
from storage.chat.members import MemberStore
from storage.chat.records import Entry
from storage.graph.relationships import Relationship, RelationshipStore
from storage.identity.accounts import Profile
from storage.jobs import JobStore
from storage.notifications.notifications import Address, NotificationStore

_ROWS_PER_STEP = 200
_ROWS_PER_COMMIT = 20
_MAX_REVIEWED = 2000  # the rest are mended when they are next shown
_GRANTS = "following", "friend", "close_to"


@job("notification.left_group")
async def review_member_notifications(*, user_id: str) -> None:
    """Whoever leaves a group loses its posts."""


@dataclass
class NotificationCleanup:
    _job_store: JobStore
    _writer: Writer
    _store: NotificationStore
    _relationships: RelationshipStore
    _members: MemberStore
    _updates: NotificationUpdates

    @entries_projected.handler
    async def queue_member_reviews(self, entries: Sequence[Entry]) -> None:
        kind = review_member_notifications
        await self._job_store.add(
            [
                replace(kind(user_id=user_id), id=f"{kind.name}:{entry.id}:{user_id}")
                for entry, user_id in departures(entries)
            ]
        )

    @restate_notifications.handler
    async def restate(self, *, notices: list[list[Any]]) -> None:
        """Announces some notifications again, after an actor has left them or come back."""
        changed, now = [Notice(*fields) for fields in notices], clock.now()
        rows = await self._store.named([address_of(notice) for notice in changed], now)
        kept = {row.id for row in rows}
        gone = (with_notice(None, notice, now) for notice in changed if address_of(notice)[1] not in kept)
        await self._updates.restate(rows)
        # No row has version 0, so one that has been stored meanwhile is not deleted.
        withdrawn = [replace(row, version=0) for row in gone if row]
        await self._updates.revise(read=[row for row in rows if row.read_at], withdrawn=withdrawn)

    @blocked.handler
    async def withdraw_across_block(self, user_id: str, other_id: str) -> None:
        async def undo(notices: Sequence[Notice], write: Write) -> None:
            write.undone += notices

        chats = await self._members.chats_of([user_id, other_id])
        shared = {*chats.get(user_id, ())} & {*chats.get(other_id, ())}
        for owner_id, actor_id in ((user_id, other_id), (other_id, user_id)):
            rows = await self._store.unread_involving(owner_id, actor_id, shared, clock.now(), _MAX_REVIEWED)
            grouped = [
                Notice(
                    owner_id, cast(NotificationType, row.notification_type), row.entity_type, row.entity_id, actor_id
                )
                for row in rows
                if KINDS[row.notification_type].grouped and actor_id in row.actor_ids
            ]
            for some in in_batches(grouped, _ROWS_PER_COMMIT):
                await self._writer.commit(partial(undo, some), touching=[notice.entity_id for notice in some])
            await self._store.drop_actor(owner_id, actor_id)
            await self._review_named([(owner_id, row.id) for row in rows])

    @relationship_changed.handler
    async def queue_review(self, write: Write, before: Relationship, after: Relationship, other: Profile) -> None:
        """A block has its own review."""
        if after.barred or not any(getattr(before, field) and not getattr(after, field) for field in _GRANTS):
            return
        if await self._store.has_unread_on_content(write.transaction, after.user_id, write.now):
            write.queue_job(access_lost(user_id=after.user_id, other_id=other.id))

    @access_lost.handler
    async def review_user(self, *, user_id: str, other_id: str) -> None:
        """After they have lost some access to the other's posts."""
        await self._review_unread(user_id, other_id, ())

    async def _review_unread(self, user_id: str, other_id: str, chat_ids: Collection[str]) -> None:
        rows = await self._store.unread_involving(user_id, other_id, chat_ids, clock.now(), _MAX_REVIEWED)
        for some in in_batches(rows, _ROWS_PER_STEP):
            await self._updates.show(some)

    @review_member_notifications.handler
    async def review_member(self, *, user_id: str) -> None:
        await self._review_unread(user_id, "", await self._members.chat_ids_of([user_id]))

    @requests_closed.handler
    async def close_requests(self, *, user_id: str, other_id: str) -> None:
        """One that has been answered is read, not removed: its row keeps a repeat from notifying again."""
        own = await self._relationships.get(user_id, other_id)
        closed = []
        for side in (own, own.mirrored()):
            pending: dict[NotificationType, object] = {"follow_request": side.requested, "friend_request": side.invited}
            other = side.other_id
            closed += [Notice(side.user_id, kind, "user", other, other) for kind in pending if not pending[kind]]
        rows = await self._store.named([address_of(notice) for notice in closed], clock.now())
        await self._updates.revise(read=[row for row in rows if not row.read_at])

    async def review(self, notices: list[Notice]) -> None:
        await self._review_named([address_of(notice) for notice in notices])

    async def _review_named(self, addresses: Sequence[Address]) -> None:
        for some in in_batches(addresses, _ROWS_PER_STEP):
            await self._updates.show(await self._store.named(some, clock.now()))

    async def review_posts(self, post_ids: list[str], after_id: str) -> str | None:
        """One step. Gives where to go on, if there may be more."""
        rows = await self._store.about_posts(post_ids, after_id, _ROWS_PER_STEP)
        await self._updates.show(rows)
        return rows[-1].id if len(rows) == _ROWS_PER_STEP else None
