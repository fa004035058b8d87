"""Looking at stories, and answering them."""

from dataclasses import dataclass
from datetime import datetime
from typing import Annotated

import msgspec
from msgspec import Meta

from domain.chat.members import CreateChat, Members
from domain.chat.messages import MESSAGES, Messages, NewMessage, checked_text, client_id_of
from domain.chat.wire import Message
from domain.core import clock
from domain.core.back_end import BackEnd
from domain.core.cards import UserCard
from domain.core.context import RequestContext
from domain.core.errors import ApiError
from domain.core.operations import Empty, Id, Key, Request, operation
from domain.core.paging import Cursor, Cursors, Page, PageRequest, TimeAndId, within_budget
from domain.core.structs import copied_from
from domain.core.transactions import Write, Writer
from domain.graph.access import Access
from domain.graph.interactions import Interactions
from domain.identity.cards import card_of
from domain.stories.cleanup import MAX_LIVE
from domain.stories.policy import sees_story
from domain.stories.presenter import StoryPresenter, no_such_story
from domain.stories.wire import Story, StoryPage, StoryRef
from storage.chat.chats import ChatStore
from storage.mongo import new_id
from storage.stories.stories import StoryRow, StoryStore
from storage.stories.views import ViewStore, view_id

Index = Annotated[int, Meta(ge=0, le=100)]


class ListStories(Request, kw_only=True):
    user_id: Id
    cursor: Cursor | None = None
    limit: Annotated[int, Meta(ge=1, le=100)] = 100


class ListViewers(PageRequest, kw_only=True):
    story_id: Id


class Vote(StoryRef, kw_only=True):
    option: Index
    sticker: Index | None = None  # its place in `stickers`; by default the first poll


class ReplyToStory(StoryRef, kw_only=True):
    text: str
    client_id: Key | None = None
    idempotency_key: Key | None = None  # stands in for a missing `client_id`


class StoryViewer(UserCard, kw_only=True):
    view_count: int
    first_viewed_at: datetime
    last_viewed_at: datetime
    votes: dict[str, int]  # the option chosen, by the sticker's place


class ViewerPage(Page, kw_only=True):
    users: list[StoryViewer]


def _poll_at(story: StoryRow, request: Vote) -> int:
    polls = [at for at, sticker in enumerate(story.stickers) if sticker.options and request.sticker in (None, at)]
    if not polls:
        raise ApiError("invalid", "This story has no such poll.", "sticker")
    if request.option >= len(options := story.stickers[polls[0]].options):
        raise ApiError("invalid", f"`option` is a number from 0 to {len(options) - 1}.", "option")
    return polls[0]


@dataclass
class StoryViews:
    _access: Access
    _presenter: StoryPresenter
    _members: Members
    _back_end: BackEnd
    _messages: Messages
    _interactions: Interactions
    _writer: Writer
    _cursors: Cursors
    _stories: StoryStore
    _story_views: ViewStore
    _chats: ChatStore

    @operation("story.list", "GET /stories/{user_id}")
    async def list_of(self, ctx: RequestContext, request: ListStories) -> StoryPage:
        """List those of someone's live stories that one may see, oldest first."""
        author, relationship = await self._access.author(ctx.user_id, ctx.resolve(request.user_id), "stories")
        scope, now = f"stories {ctx.user_id} {author.id}", clock.now()
        after = self._cursors.read(scope, request.cursor, TimeAndId)
        live = await self._stories.live([author.id], now, MAX_LIVE)
        visible = [(row.created_at, row.id) for row in live if sees_story(row, author.visibility, relationship, now)]
        wanted = [id for at, id in sorted(visible) if after is None or (at, id) > after]
        rows = await self._presenter.visible_among(ctx.user_id, wanted[: request.limit])
        page = within_budget(await self._presenter.render(ctx.user_id, rows))
        position = (page[-1].created_at, page[-1].story_id) if page and page[-1].story_id != wanted[-1] else None
        return StoryPage(user=card_of(author), stories=page, **self._cursors.page(scope, position))

    @operation("story.get", "GET /story/{story_id}")
    async def get(self, ctx: RequestContext, request: StoryRef) -> Story:
        """Read one story. Only `story.view` tells its author."""
        return await self._presenter.one(ctx.user_id, await self._presenter.visible(ctx.user_id, request.story_id))

    @operation("story.view", "PUT /story/{story_id}/view")
    async def view(self, ctx: RequestContext, request: StoryRef) -> Empty:
        """Record that one has seen a story. Its author can list who has."""
        await self._record_view(ctx.user_id, await self._presenter.visible(ctx.user_id, request.story_id))
        return Empty()

    @operation("story.viewer.list", "GET /story/{story_id}/viewers")
    async def list_viewers(self, ctx: RequestContext, request: ListViewers) -> ViewerPage:
        """List who has seen one's story, and how they voted, latest first."""
        story = await self._presenter.own(ctx.user_id, request.story_id, "see who has viewed a story")
        pager = self._cursors.open(f"story viewers {story.id}", request, TimeAndId)
        found = await self._story_views.of_story(story.id, pager.start, pager.wanted)
        page = pager.take(found, lambda view: (view.first_viewed_at, view.viewer_id))
        relations = await self._access.relations((ctx.user_id, view.viewer_id) for view in page)
        users = [
            copied_from(view, StoryViewer, **msgspec.structs.asdict(card))
            for view in page
            if (card := relations.card(ctx.user_id, view.viewer_id))
        ]
        return ViewerPage(users=users, **pager.fields())

    @operation("story.vote", "PUT /story/{story_id}/vote")
    async def vote(self, ctx: RequestContext, request: Vote) -> Story:
        """Vote in a live story's poll, once. The author sees who chose what."""
        story = await self._presenter.visible(ctx.user_id, request.story_id)
        at = _poll_at(story, request)
        if story.author_id == ctx.user_id:
            raise ApiError("forbidden", "One cannot vote in one's own poll.")
        own_view_id = view_id(story.id, ctx.user_id)
        if not await self._story_views.get(own_view_id):
            await self._record_view(ctx.user_id, story)

        async def writes(write: Write) -> StoryRow:
            stored = await self._stories.get(story.id, write.transaction)
            view = await self._story_views.get(own_view_id, write.transaction)
            if stored is None or stored.state == "deleted" or view is None:
                raise no_such_story()
            if view.votes.get(str(at)) == request.option:
                return stored
            if str(at) in view.votes:
                raise ApiError("conflict", "You have voted already.")
            if stored.expires_at <= write.now:
                raise ApiError("conflict", "This poll has closed.")
            stored.stickers[at].votes[request.option] += 1
            await self._stories.put_within(write.transaction, stored)
            await self._story_views.vote_within(write.transaction, own_view_id, at, request.option)
            return stored

        return await self._presenter.one(ctx.user_id, await self._writer.commit(writes, touching=[story.id]))

    @operation("story.reply", "POST /story/{story_id}/replies", status=201, limit=MESSAGES, form_of="message.send")
    async def reply(self, ctx: RequestContext, request: ReplyToStory) -> Message:
        """Answer a story with a message in the private chat with its author, which is opened if need be."""
        text, client_id = checked_text(request.text, optional=False), client_id_of(request)
        story = (await self._presenter.rows.get([request.story_id])).get(request.story_id)
        if story is None:
            raise no_such_story()
        can_see = bool(await self._presenter.visible_among(ctx.user_id, [story.id]))
        if can_see and story.author_id == ctx.user_id:
            raise ApiError("invalid", "One cannot reply to one's own story.", "story_id")
        head = await self._chats.private_between(ctx.user_id, story.author_id)
        if head and head.member_count:
            chat_id = head.id
        elif can_see:
            await self._back_end.require_open("chat.create", ctx)
            ctx.new_id = new_id()
            opening = CreateChat(chat_type="private", member_ids=[story.author_id])
            chat_id = (await self._members.create(ctx, opening)).chat_id
        else:
            raise no_such_story()
        message = NewMessage(chat_id=chat_id, client_id=client_id)
        return await self._messages.reply_to_story(ctx, message, text, story.id, None if can_see else no_such_story())

    async def _record_view(self, viewer_id: str, story: StoryRow) -> None:
        if viewer_id != story.author_id and await self._story_views.record(story, viewer_id, clock.now()):
            self._interactions.note(viewer_id, story.author_id, "story_views")
