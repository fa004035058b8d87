"""Brings notifications in line with blocks, requests, posts and groups, so that unread counts agree."""

from collections.abc import Sequence
from functools import partial
from typing import Any, cast

from msgspec.structs import replace

from domain.core import clock
from domain.core.batches import in_batches
from domain.core.jobs import Unfinished
from domain.core.transactions import Write, Writer
from domain.notifications.kinds import KINDS, NotificationType
from domain.notifications.notices import Notice, taking_in
from domain.notifications.updates import NotificationUpdates
from storage.chat.records import Entry
from storage.graph.relationships import RelationshipStore
from storage.jobs import Job, JobStore
from storage.notifications.notifications import NotificationStore

REVIEW_MEMBER = "notification.left_group"
_ROWS_PER_STEP = 200
_ROWS_PER_COMMIT = 20
_MAX_REVIEWED = 2000  # the rest are mended when they are next shown


async def follow_departures(jobs: JobStore, entries: Sequence[Entry]) -> None:
    """Of the chat log: whoever leaves a group loses its posts."""
    await jobs.add(
        [
            Job(f"{REVIEW_MEMBER}:{entry.id}:{user_id}", REVIEW_MEMBER, {"user_id": user_id}, entry.created_at)
            for entry in entries
            for user_id in entry.removed or ()
        ]
    )


class NotificationCleanup:
    def __init__(self, store: NotificationStore, relationships: RelationshipStore, upkeep: NotificationUpdates) -> None:
        self._store = store
        self._relationships = relationships
        self._upkeep = upkeep

    async def restate(self, payload: dict[str, Any]) -> None:
        """Tells people how some notifications stand, after an actor has left them or come back."""
        notices, now = [Notice(*fields) for fields in payload["notices"]], clock.now()
        rows = await self._store.named([notice.address for notice in notices], now)
        kept = {row.id for row in rows}
        gone = (taking_in(None, notice, now) for notice in notices if notice.address[1] not in kept)
        await self._upkeep.restate(rows)
        # No row has version 0, so one that has been stored meanwhile is not deleted.
        await self._upkeep.revise(
            read=[row for row in rows if row.read_at], withdrawn=[replace(row, version=0) for row in gone if row]
        )

    async def part(self, writer: Writer, one_id: str, other_id: str) -> None:
        async def undo(notices: Sequence[Notice], write: Write) -> None:
            write.undone += notices

        for user_id, actor_id in ((one_id, other_id), (other_id, one_id)):
            grouped = [
                Notice(user_id, cast(NotificationType, row.notification_type), row.entity_type, row.entity_id, actor_id)
                for row in await self._store.unread_involving(user_id, actor_id, clock.now(), _MAX_REVIEWED)
                if KINDS[row.notification_type].grouped and actor_id in row.actor_ids
            ]
            for some in in_batches(grouped, _ROWS_PER_COMMIT):
                await writer.commit(partial(undo, some), touching=[notice.entity_id for notice in some])
            await self._store.drop_actor(user_id, actor_id)
            await self.review_person({"user_id": user_id, "other_id": actor_id})

    async def review_person(self, payload: dict[str, Any]) -> None:
        """After they have lost some access to the other's posts."""
        rows = await self._store.unread_involving(payload["user_id"], payload["other_id"], clock.now(), _MAX_REVIEWED)
        for some in in_batches(rows, _ROWS_PER_STEP):
            await self._upkeep.show(some)

    async def review_member(self, payload: dict[str, Any]) -> None:
        await self.review_person({**payload, "other_id": ""})

    async def close_requests(self, payload: dict[str, Any]) -> None:
        """One that has been answered is read, not removed: its row keeps a repeat from notifying again."""
        own = await self._relationships.get(payload["user_id"], payload["other_id"])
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
            addresses += [notice.address for notice in notices]
        await self._upkeep.revise(
            read=[row for row in await self._store.named(addresses, clock.now()) if not row.read_at]
        )

    async def review(self, notices: list[Notice]) -> None:
        for some in in_batches(notices, _ROWS_PER_STEP):
            await self._upkeep.show(await self._store.named([notice.address for notice in some], clock.now()))

    async def review_posts(self, post_ids: list[str]) -> None:
        after_id = await self._review_some(post_ids, "")
        while after_id:
            after_id = await self._review_some(post_ids, after_id)

    async def review_post(self, payload: dict[str, Any]) -> Unfinished | None:
        after_id = await self._review_some([payload["post_id"]], payload.get("after_id", ""))
        return Unfinished({**payload, "after_id": after_id}) if after_id else None

    async def _review_some(self, post_ids: list[str], after_id: str) -> str | None:
        """Gives where to go on, if there may be more."""
        rows = await self._store.about_posts(post_ids, after_id, _ROWS_PER_STEP)
        await self._upkeep.show(rows)
        return rows[-1].id if len(rows) == _ROWS_PER_STEP else None
