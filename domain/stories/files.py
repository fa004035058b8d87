"""Answers the questions of media about a story's upload."""

from dataclasses import dataclass

from domain.core import clock
from domain.media.hooks import Reach, file_reach, is_upload_held
from domain.stories.policy import story_exists
from domain.stories.presenter import StoryPresenter
from storage.media.records import AttachmentRow


@dataclass
class StoryFiles:
    _presenter: StoryPresenter

    @file_reach.handler
    async def reach(self, viewer_id: str, upload: AttachmentRow) -> Reach | None:
        if upload.scope and upload.scope.type == "story":
            return "private" if await self._presenter.visible_among(viewer_id, [upload.scope.id]) else None
        return None

    @is_upload_held.handler
    async def is_held(self, upload: AttachmentRow) -> bool | None:
        if upload.scope and upload.scope.type == "story":
            story = (await self._presenter.rows.get([upload.scope.id])).get(upload.scope.id)
            return story is not None and story_exists(story, clock.now())
        return None
