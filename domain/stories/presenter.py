"""Loads stories for a viewer, so that loading and authorising cannot be separated."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from domain.core import clock
from domain.core.errors import ApiError
from domain.graph.access import Access, ViewerRelations
from domain.identity.cards import card_of
from domain.media.wire import attachment_of
from domain.stories.policy import sees_story
from domain.stories.wire import Sticker, Story
from storage.batching import Batcher
from storage.stories.stories import StickerRow, StoryFacts, StoryRow, StoryStore
from storage.stories.views import StoryView, ViewStore


def no_such_story(field: str = "story_id") -> ApiError:
    return ApiError("not_found", "There is no such story that you can see.", field)


def is_visible(story: StoryFacts, viewer_id: str, relations: ViewerRelations, now: datetime) -> bool:
    author = relations.people.get(story.author_id)
    return author is not None and sees_story(
        story, author.visibility, relations.relationship(viewer_id, author.id), now
    )


def _sticker(row: StickerRow, my_vote: int | None, *, is_author: bool) -> Sticker:
    if row.type == "text":
        return Sticker("text", text=row.text, x=row.x, y=row.y)
    votes = row.votes if is_author or my_vote is not None else None
    return Sticker("poll", None, row.text, row.options, votes, my_vote, row.x, row.y)


def _story(row: StoryRow, viewer_id: str, relations: ViewerRelations, view: StoryView | None, view_count: int) -> Story:
    is_author, media = row.author_id == viewer_id, attachment_of(row.media) if row.media else None
    votes = view.votes if view else {}
    return Story(
        story_id=row.id,
        user=card_of(relations.people[row.author_id]),
        status="published" if media else "processing",
        media_id=row.media_id,
        media_type=media.type if media else None,
        media_url=media.url if media else None,
        media=media,
        visibility=row.audience,
        stickers=[_sticker(each, votes.get(str(at)), is_author=is_author) for at, each in enumerate(row.stickers)],
        mentions=relations.cards(viewer_id, row.mention_ids),
        has_viewed=is_author or view is not None,
        view_count=view_count if is_author else None,
        is_archived=row.archived if is_author else None,
        created_at=row.created_at,
        expires_at=row.expires_at,
    )


@dataclass
class StoryPresenter:
    _access: Access
    _stories: StoryStore
    _story_views: ViewStore

    def __post_init__(self) -> None:
        self.rows = Batcher[str, Mapping[str, StoryRow]](self._stories.named)

    async def visible_among(self, viewer_id: str, story_ids: Sequence[str]) -> list[StoryRow]:
        """In order."""
        rows = await self.rows.values(story_ids)
        relations, now = await self._access.relations((viewer_id, row.author_id) for row in rows), clock.now()
        return [row for row in rows if is_visible(row, viewer_id, relations, now)]

    async def visible(self, viewer_id: str, story_id: str) -> StoryRow:
        if found := await self.visible_among(viewer_id, [story_id]):
            return found[0]
        raise no_such_story()

    async def own(self, user_id: str, story_id: str, action: str) -> StoryRow:
        story = await self.visible(user_id, story_id)
        if story.author_id != user_id:
            raise ApiError("forbidden", f"Only its author may {action}.")
        return story

    async def one(self, viewer_id: str, row: StoryRow) -> Story:
        if shown := await self.render(viewer_id, [row]):
            return shown[0]
        raise no_such_story()

    async def render(self, viewer_id: str, rows: Sequence[StoryRow]) -> list[Story]:
        """In order, without those that the viewer may not see."""
        relations, views, counts = await asyncio.gather(
            self._access.relations((viewer_id, id) for row in rows for id in (row.author_id, *row.mention_ids)),
            self._story_views.by_viewer(viewer_id, [row.id for row in rows if row.author_id != viewer_id]),
            self._story_views.counts([row.id for row in rows if row.author_id == viewer_id]),
        )
        now = clock.now()
        visible = [row for row in rows if is_visible(row, viewer_id, relations, now)]
        return [_story(row, viewer_id, relations, views.get(row.id), counts.get(row.id, 0)) for row in visible]
