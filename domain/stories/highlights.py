"""Highlights: named lists of stories that stay on a profile. Each story keeps its own audience."""

from dataclasses import dataclass
from datetime import datetime
from typing import Annotated

import msgspec
from msgspec import UNSET, Meta, UnsetType
from msgspec.structs import replace

from domain.core.content_filter import ContentFilter
from domain.core.context import RequestContext
from domain.core.errors import ApiError
from domain.core.operations import Creation, Empty, Id, Request, operation
from domain.core.paging import Cursor, Cursors, Page, TimeAndId, within_budget
from domain.core.text.lengths import label
from domain.core.transactions import Write, Writer
from domain.graph import policy
from domain.graph.access import Access
from domain.graph.lists import ListOfUser
from domain.media.wire import Attachment, attachment_of
from domain.stories.cleanup import clean_up_story
from domain.stories.policy import story_exists
from domain.stories.presenter import StoryPresenter, no_such_story
from domain.stories.wire import Story
from storage.stories.highlights import HighlightRow, HighlightStore
from storage.stories.stories import StoryRow, StoryStore

MAX_HIGHLIGHTS = 100
MAX_STORIES = 100
MAX_TITLE = 100

StoryIds = Annotated[list[Id], Meta(min_length=1, max_length=MAX_STORIES)]


class CreateHighlight(Creation, kw_only=True):
    title: str
    story_ids: StoryIds


class HighlightRef(Request, kw_only=True):
    highlight_id: Id


class UpdateHighlight(HighlightRef, kw_only=True):
    title: str | UnsetType = UNSET
    story_ids: StoryIds | UnsetType = UNSET


class ReadHighlight(HighlightRef, kw_only=True):
    cursor: Cursor | None = None


class Highlight(msgspec.Struct):
    highlight_id: str
    user_id: str
    title: str
    story_ids: list[str]  # those that the viewer may see
    cover: Attachment | None  # of the first of them
    created_at: datetime


class HighlightPage(Page, kw_only=True):
    highlights: list[Highlight]


class HighlightStories(Page, kw_only=True):
    highlight: Highlight
    stories: list[Story]


def _no_such_highlight() -> ApiError:
    return ApiError("not_found", "There is no such highlight that you can see.", "highlight_id")


def _title(typed: str | None) -> str:
    if title := label(typed, MAX_TITLE, "title"):
        return title
    raise ApiError("invalid", "A highlight needs a `title` that is not blank.", "title")


async def _screened_title(content_filter: ContentFilter, ctx: RequestContext, typed: str) -> str:
    return _title((await content_filter.screen(ctx, "highlight", _title(typed), field="title")).text)


def _shown(row: HighlightRow, visible: dict[str, StoryRow]) -> Highlight:
    story_ids = [story_id for story_id in row.story_ids if story_id in visible]
    first = visible[story_ids[0]].media if story_ids else None
    cover = attachment_of(first) if first else None
    return Highlight(row.id, row.owner_id, row.title, story_ids, cover, row.created_at)


@dataclass
class Highlights:
    _access: Access
    _presenter: StoryPresenter
    _writer: Writer
    _cursors: Cursors
    _content_filter: ContentFilter
    _highlights: HighlightStore
    _stories: StoryStore

    @operation("highlight.create", "POST /highlights", status=201)
    async def create(self, ctx: RequestContext, request: CreateHighlight) -> Highlight:
        """Keep some of one's live, archived or highlighted stories on one's profile."""
        title = await _screened_title(self._content_filter, ctx, request.title)

        async def writes(write: Write) -> HighlightRow:
            owned = await self._highlights.owned_by(ctx.user_id, write.transaction)
            if earlier := next((row for row in owned if row.id == ctx.new_id), None):
                return earlier
            if len(owned) >= MAX_HIGHLIGHTS:
                raise ApiError("conflict", f"A profile holds at most {MAX_HIGHLIGHTS} highlights.")
            empty = HighlightRow(ctx.new_id, ctx.user_id, title, [], write.now)
            return await self._store(write, empty, request.story_ids)

        return await self._one(ctx.user_id, await self._writer.commit(writes, touching=[ctx.user_id]))

    @operation("highlight.update", "PATCH /highlights/{highlight_id}")
    async def update(self, ctx: RequestContext, request: UpdateHighlight) -> Highlight:
        """Rename one's highlight, or set its stories and their order. An expired story that nothing keeps is erased."""
        title = None if request.title is UNSET else await _screened_title(self._content_filter, ctx, request.title)

        async def writes(write: Write) -> HighlightRow:
            row = await self._own(write, ctx.user_id, request.highlight_id)
            row.title = title or row.title
            return await self._store(write, row, row.story_ids if request.story_ids is UNSET else request.story_ids)

        return await self._one(ctx.user_id, await self._writer.commit(writes, touching=[ctx.user_id]))

    @operation("highlight.delete", "DELETE /highlights/{highlight_id}")
    async def delete(self, ctx: RequestContext, request: HighlightRef) -> Empty:
        """Remove one's highlight. Its expired stories are erased, unless they are archived or in another."""

        async def writes(write: Write) -> None:
            await self._store(write, await self._own(write, ctx.user_id, request.highlight_id), [])
            await self._highlights.remove_within(write.transaction, request.highlight_id)

        await self._writer.commit(writes, touching=[ctx.user_id])
        return Empty()

    @operation("highlight.list", "GET /users/{user_id}/highlights")
    async def list_of(self, ctx: RequestContext, request: ListOfUser) -> HighlightPage:
        """List someone's highlights that hold a story which one may see, newest first."""
        owner, relationship = await self._access.author(ctx.user_id, ctx.resolve(request.user_id), "stories")
        pager = self._cursors.open(f"highlights {ctx.user_id} {owner.id}", request, TimeAndId)
        owned = await self._highlights.owned_by(owner.id)
        found = [row for row in owned if not pager.start or (row.created_at, row.id) < pager.start]
        page = pager.take(found, lambda row: (row.created_at, row.id))
        visible = await self._visible(ctx.user_id, page)
        shown = [each for row in page if (each := _shown(row, visible)).story_ids or policy.is_own(relationship)]
        return HighlightPage(highlights=shown, **pager.fields())

    @operation("highlight.get", "GET /highlights/{highlight_id}")
    async def get(self, ctx: RequestContext, request: ReadHighlight) -> HighlightStories:
        """Read those of a highlight's stories that one may see, in its order."""
        row = await self._highlights.get(request.highlight_id)
        visible = await self._visible(ctx.user_id, [row] if row else [])
        if row is None or not (visible or row.owner_id == ctx.user_id):
            raise _no_such_highlight()
        scope = f"highlight {ctx.user_id} {row.id}"
        start = self._cursors.read(scope, request.cursor, int) or 0
        rest = [visible[id] for id in row.story_ids[start:] if id in visible]
        stories = await self._presenter.render(ctx.user_id, rest)
        page = within_budget(stories)
        position = row.story_ids.index(stories[len(page)].story_id) if len(page) < len(stories) else None
        return HighlightStories(highlight=_shown(row, visible), stories=page, **self._cursors.page(scope, position))

    async def _visible(self, viewer_id: str, rows: list[HighlightRow]) -> dict[str, StoryRow]:
        story_ids = list({story_id for row in rows for story_id in row.story_ids})
        return {story.id: story for story in await self._presenter.visible_among(viewer_id, story_ids)}

    async def _one(self, owner_id: str, row: HighlightRow) -> Highlight:
        return _shown(row, await self._visible(owner_id, [row]))

    async def _own(self, write: Write, user_id: str, highlight_id: str) -> HighlightRow:
        row = await self._highlights.get(highlight_id, write.transaction)
        if row is None or row.owner_id != user_id:
            raise _no_such_highlight()
        return row

    async def _store(self, write: Write, before: HighlightRow, story_ids: list[str]) -> HighlightRow:
        added, removed = set(story_ids) - set(before.story_ids), set(before.story_ids) - set(story_ids)
        stored = await self._stories.named(added, write.transaction)
        for story in map(stored.get, added):
            if story is None or story.author_id != before.owner_id or not story_exists(story, write.now):
                raise no_such_story("story_ids")
        await self._stories.highlight_within(write.transaction, added, before.id, included=True)
        await self._stories.highlight_within(write.transaction, removed, before.id, included=False)
        for story_id in removed:
            write.queue_job(clean_up_story(story_id=story_id))
        after = replace(before, story_ids=list(dict.fromkeys(story_ids)))
        await self._highlights.put_within(write.transaction, after)
        return after
