"""Erases and exports a person's stories, highlights, views and votes."""

from dataclasses import dataclass
from functools import partial

from domain.core.jobs import Unfinished
from domain.core.transactions import Write, Writer
from domain.identity.hooks import ExportFiles, erase_account, export_account
from domain.identity.personal_data import ERASED_PER_STEP, PersonalData, jsonl_file
from domain.stories.cleanup import clean_up_story
from storage.stories.account_data import HIGHLIGHTED_STORIES, HIGHLIGHTS, VIEWS, VOTES
from storage.stories.stories import StoryStore
from storage.stories.views import StoryView, ViewStore, view_id


@dataclass
class StoryAccountData:
    _data: PersonalData
    _writer: Writer
    _stories: StoryStore
    _views: ViewStore

    @erase_account.handler
    async def erase_stories(self, *, user_id: str) -> Unfinished | None:
        async def delete(story_id: str, write: Write) -> None:
            if story := await self._stories.get(story_id, write.transaction):
                story.state = "deleted"
                await self._stories.put_within(write.transaction, story)
                write.run_before_reply(clean_up_story(story_id=story_id))

        for row in (rows := await self._stories.some_by(user_id, ERASED_PER_STEP)):
            await self._writer.commit(partial(delete, row.id), touching=[row.id])
        return Unfinished() if rows else await self._data.erase(user_id, HIGHLIGHTS)

    @erase_account.handler
    async def erase_views(self, *, user_id: str) -> Unfinished | None:
        async def remove(view: StoryView, write: Write) -> None:
            was_there = await self._views.remove_within(write.transaction, view_id(view.story_id, user_id))
            story = await self._stories.get(view.story_id, write.transaction)
            if was_there and view.votes and story and story.stickers:
                for sticker, option in view.votes.items():
                    story.stickers[int(sticker)].votes[option] -= 1
                await self._stories.put_within(write.transaction, story)

        for view in (views := await self._views.some_by(user_id, ERASED_PER_STEP)):
            await self._writer.commit(partial(remove, view), touching=[view.story_id])
        return Unfinished() if views else None

    @export_account.handler
    async def export(self, user_id: str) -> ExportFiles:
        yield jsonl_file("stories", self._data.listed(user_id, "story.list", "stories", user_id="me"))
        yield jsonl_file("story_archive", self._data.listed(user_id, "story.archive.list", "stories"))
        yield jsonl_file("highlights", self._data.listed(user_id, "highlight.list", "highlights", user_id="me"))
        yield jsonl_file("highlighted_stories", self._data.stored(user_id, HIGHLIGHTED_STORIES))
        yield jsonl_file("story_views", self._data.stored(user_id, VIEWS))
        yield jsonl_file("votes", self._data.stored(user_id, VOTES))
