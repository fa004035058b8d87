"""The jobs that follow a story's end. Reads hide it whether or not they have run."""

from datetime import timedelta
from typing import Any

from msgspec.structs import replace

from domain.core import clock
from domain.core.dispatch import KEY_LIFETIME
from domain.core.jobs import Unfinished
from domain.core.transactions import Write, Writer
from domain.graph import policy
from domain.media.attachments import Attachments
from domain.notifications.cleanup import NotificationCleanup
from domain.notifications.notices import Notice
from storage.social_stores import SocialStores
from storage.stories.stories import StoryRow

TIDY_STORY, ERASE_VIEWS = "story.tidy", "story.erase_views"
MAX_LIVE = 1000  # of one author's stories, how many are looked at
_VIEWS_PER_STEP = 1000
_CLOCKS_DIFFER_BY = timedelta(minutes=5)  # at most; jobs fall due by the database's


def mention_notice(story: StoryRow, user_id: str) -> Notice:
    return Notice(user_id, "mention", "story", story.id, story.author_id, expires_at=story.expires_at)


class StoryCleanup:
    def __init__(
        self, stores: SocialStores, attaching: Attachments, notifications: NotificationCleanup, writer: Writer
    ) -> None:
        self._stores = stores
        self._attaching = attaching
        self._notifications = notifications
        self._writer = writer

    async def tidy(self, payload: dict[str, Any]) -> None:
        """A stub stays for as long as a late retry could post the story again, or a mention could name it."""

        async def scrub(write: Write) -> StoryRow | None:
            story = await self._stores.stories.get(payload["story_id"], write.transaction)
            if story and timedelta(0) < (left := story.expires_at - write.now) < _CLOCKS_DIFFER_BY:
                write.queue_job(TIDY_STORY, left + timedelta(seconds=1), story_id=story.id)
            if story is None or policy.story_exists(story, write.now):
                return None
            stub = replace(story, state="deleted", archived=False, highlight_ids=[], media=None, stickers=[])
            stub.erase_at = max(story.expires_at, write.now + KEY_LIFETIME)
            await self._stores.stories.put_within(write.transaction, stub)
            await self._attaching.release([story.media_id], write)
            write.queue_job(ERASE_VIEWS, story_id=story.id)
            return story

        if story := await self._writer.commit(scrub, touching=[payload["story_id"]]):
            await self._notifications.review([mention_notice(story, user_id) for user_id in story.mention_ids])

    async def erase_views(self, payload: dict[str, Any]) -> Unfinished | None:
        has_more = await self._stores.story_views.erase_some(payload["story_id"], _VIEWS_PER_STEP)
        return Unfinished(payload) if has_more else None

    async def review_author(self, payload: dict[str, Any]) -> None:
        """Withdraws the mentions that an account's level now hides."""
        live = await self._stores.stories.live([payload["user_id"]], clock.now(), MAX_LIVE)
        stories = await self._stores.stories.named([story.id for story in live])
        await self._notifications.review(
            [mention_notice(story, user_id) for story in stories.values() for user_id in story.mention_ids]
        )
