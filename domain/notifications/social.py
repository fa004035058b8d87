"""Brings notifications in line with blocks, answered requests and changed posts, so that unread counts agree."""

from typing import Any

from domain import clock
from domain.batches import in_batches
from domain.jobs import Unfinished
from domain.notifications.kinds import NotificationType
from domain.notifications.notices import Notice
from domain.notifications.upkeep import Upkeep
from storage.graph.ties import TieStore
from storage.notifications.notifications import NotificationStore

_ROWS_PER_STEP = 200
_MAX_REVIEWED = 2000  # the rest are mended when they are next shown


class SocialUpkeep:
    def __init__(self, store: NotificationStore, ties: TieStore, upkeep: Upkeep) -> None:
        self._store = store
        self._ties = ties
        self._upkeep = upkeep

    async def part(self, one_id: str, other_id: str) -> None:
        for user_id, actor_id in ((one_id, other_id), (other_id, one_id)):
            await self._store.drop_actor(user_id, actor_id)
            await self.review_person({"user_id": user_id, "other_id": actor_id})

    async def review_person(self, payload: dict[str, Any]) -> None:
        """After they have lost some access to the other's posts."""
        rows = await self._store.unread_involving(payload["user_id"], payload["other_id"], clock.now(), _MAX_REVIEWED)
        for some in in_batches(rows, _ROWS_PER_STEP):
            await self._upkeep.show(some)

    async def close_requests(self, payload: dict[str, Any]) -> None:
        """Read, not removed: the row is what keeps a repeated request from notifying again."""
        own = await self._ties.get(payload["user_id"], payload["other_id"])
        addresses = []
        for tie in (own, own.mirrored()):
            pending: dict[NotificationType, object] = {"follow_request": tie.requested, "friend_request": tie.invited}
            notices = (
                Notice(tie.user_id, kind, "user", tie.other_id, tie.other_id) for kind in pending if not pending[kind]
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
