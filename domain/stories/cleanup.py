"""The jobs that follow a story's end. Reads hide it whether or not they have run."""

from dataclasses import dataclass
from datetime import timedelta

from msgspec.structs import replace

from domain.core import clock
from domain.core.dispatch import KEY_LIFETIME
from domain.core.jobs import Unfinished, job
from domain.core.notices import Notice
from domain.core.transactions import Write, Writer
from domain.identity.hooks import visibility_changed
from domain.media.attachments import Attachments
from domain.notifications.cleanup import NotificationCleanup
from domain.stories.policy import story_exists
from storage.stories.stories import StoryRow, StoryStore
from storage.stories.views import ViewStore

MAX_LIVE = 1000  # of one author's stories, how many are looked at
_VIEWS_PER_STEP = 1000
_MAX_CLOCK_SKEW = timedelta(minutes=5)  # jobs fall due by the database's clock


@job("story.tidy")
async def clean_up_story(*, story_id: str) -> None:
    """It may have ended."""


@job("story.erase_views")
async def erase_story_views(*, story_id: str) -> None:
    """It has ended."""


def mention_notice(story: StoryRow, user_id: str) -> Notice:
    return Notice(user_id, "mention", "story", story.id, story.author_id, expires_at=story.expires_at)


@dataclass
class StoryCleanup:
    _attachments: Attachments
    _notifications: NotificationCleanup
    _writer: Writer
    _stories: StoryStore
    _story_views: ViewStore

    @clean_up_story.handler
    async def clean_up(self, *, story_id: str) -> None:
        """A stub stays for as long as a late retry could post the story again, or a mention could name it."""

        async def scrub(write: Write) -> StoryRow | None:
            story = await self._stories.get(story_id, write.transaction)
            if story and timedelta(0) < (left := story.expires_at - write.now) < _MAX_CLOCK_SKEW:
                write.queue_job(clean_up_story(story_id=story.id), left + timedelta(seconds=1))
            if story is None or story_exists(story, write.now):
                return None
            stub = replace(story, state="deleted", archived=False, highlight_ids=[], media=None, stickers=[])
            stub.erase_at = max(story.expires_at, write.now + KEY_LIFETIME)
            await self._stories.put_within(write.transaction, stub)
            await self._attachments.release([story.media_id], write)
            write.queue_job(erase_story_views(story_id=story.id))
            return story

        if story := await self._writer.commit(scrub, touching=[story_id]):
            await self._notifications.review([mention_notice(story, user_id) for user_id in story.mention_ids])

    @erase_story_views.handler
    async def erase_views(self, *, story_id: str) -> Unfinished | None:
        return Unfinished() if await self._story_views.erase_some(_VIEWS_PER_STEP, story_id=story_id) else None

    @visibility_changed.handler
    async def review_author(self, *, user_id: str) -> None:
        """Withdraws the mentions that an account's level now hides."""
        live = await self._stories.live([user_id], clock.now(), MAX_LIVE)
        stories = await self._stories.named([story.id for story in live])
        mentions = [mention_notice(story, each) for story in stories.values() for each in story.mention_ids]
        await self._notifications.review(mentions)
