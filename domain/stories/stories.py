"""Posting, archiving and deleting one's stories."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from itertools import islice
from typing import Annotated, Literal

from msgspec import Meta
from msgspec.structs import replace

from domain.core import clock
from domain.core.content_filter import ContentFilter
from domain.core.context import RequestContext, SentFile
from domain.core.errors import ApiError
from domain.core.limits import Limit
from domain.core.operations import Empty, Id, Request, operation
from domain.core.paging import Cursors, PageRequest, TimeAndId, within_budget
from domain.core.settings import Settings
from domain.core.text.lengths import label, paragraph
from domain.core.transactions import Write, Writer
from domain.graph.access import Access
from domain.media.attachments import VISUAL, Attachments
from domain.media.hooks import upload_finished
from domain.media.receiver import FileOptions, UploadReceiver
from domain.posts.requests import MAX_TAGGED, Fraction, TypedAudience, audience_of
from domain.stories.announcing import announce_story
from domain.stories.cleanup import clean_up_story, mention_notice
from domain.stories.policy import story_exists
from domain.stories.presenter import StoryPresenter, is_visible, no_such_story
from domain.stories.wire import Story, StoryPage, StoryRef
from storage.media.records import AttachmentRow, MediaFacts, Recipe, Scope
from storage.stories.stories import StickerRow, StoryRow, StoryStore

STORIES = Limit("stories", 100, 86400)
MAX_STICKERS = 10
MAX_STICKER_TEXT = 500
MAX_OPTIONS = 6
MAX_OPTION_TEXT = 100


class AddSticker(Request):
    type: Literal["poll", "text"]
    text: str | None = None
    question: str | None = None
    options: Annotated[list[str], Meta(max_length=MAX_OPTIONS)] = []
    x: Fraction | None = None
    y: Fraction | None = None


class CreateStory(FileOptions, kw_only=True):
    media_id: Id | None = None  # a completed upload, in place of `file`
    visibility: TypedAudience = "public"
    stickers: Annotated[list[AddSticker], Meta(max_length=MAX_STICKERS)] = []
    mentions: Annotated[list[Id], Meta(max_length=MAX_TAGGED)] = []
    archive: bool = False


def _checked(sticker: AddSticker) -> StickerRow:
    is_poll = sticker.type == "poll"
    text = paragraph(sticker.question if is_poll else sticker.text, MAX_STICKER_TEXT, "stickers")
    options = [option for typed in sticker.options if (option := label(typed, MAX_OPTION_TEXT, "stickers"))]
    if is_poll and (not text or sticker.text or not 2 <= len(options) == len(sticker.options)):
        raise ApiError("invalid", f"A poll has a `question` and 2 to {MAX_OPTIONS} `options`, none blank.", "stickers")
    if not text or (not is_poll and (sticker.question or sticker.options)):
        raise ApiError("invalid", "A text sticker has a `text`, and no question or options.", "stickers")
    return StickerRow(sticker.type, text, options, [0] * len(options), sticker.x, sticker.y)


def _with_lines(stickers: list[StickerRow], lines: list[str]) -> list[StickerRow]:
    """Each text and option takes as many of the lines as it has."""
    if len(lines) != sum(1 + each.text.count("\n") + len(each.options) for each in stickers):
        raise ApiError("forbidden", "The app has refused this.", "stickers")
    rest, changed = iter(lines), []
    for each in stickers:
        text, options = "\n".join(islice(rest, 1 + each.text.count("\n"))), list(islice(rest, len(each.options)))
        typed = AddSticker("poll", None, text, options) if options else AddSticker("text", text)
        changed.append(replace(_checked(typed), x=each.x, y=each.y))
    return changed


@dataclass
class Stories:
    _settings: Settings
    _access: Access
    _presenter: StoryPresenter
    _receiver: UploadReceiver
    _attachments: Attachments
    _writer: Writer
    _cursors: Cursors
    _content_filter: ContentFilter
    _stories: StoryStore

    @operation("story.create", "POST /stories", status=201, limit=STORIES, takes_file=True)
    async def create(self, ctx: RequestContext, request: CreateStory) -> Story:
        """Post a story from a `file`, or from a completed upload. Others see it once its media is ready."""
        if bool(ctx.file) == bool(request.media_id):
            raise ApiError("invalid", "A story takes either a multipart `file` or a `media_id`.", "file")
        if request.media_id and (request.filter or request.sha256):
            raise ApiError("invalid", "`filter` and `sha256` go with a `file`, when it is uploaded.", "filter")
        story = await self._stories.get(ctx.new_id)
        if story is None:
            story = await self._draft(ctx, request)
            await self._screen(ctx, story)
            await (self._with_file(story, request, ctx.file) if ctx.file else self._with_upload(story))
            story = await self._stories.get(story.id) or story
        if story.state == "deleted" and story.media is None and ctx.file:
            failed = await self._receiver.own(ctx.user_id, story.media_id)
            raise ApiError("invalid", failed.failure or "This story has been deleted.", "file")
        return await self._presenter.one(ctx.user_id, story)

    @operation("story.delete", "DELETE /story/{story_id}")
    async def delete(self, ctx: RequestContext, request: StoryRef) -> Empty:
        """Erase one's story, also from the archive and highlights. It cannot be restored."""
        await self._change(ctx, request.story_id, lambda story: replace(story, state="deleted"))
        return Empty()

    @operation("story.archive", "PUT /story/{story_id}/archive")
    async def archive(self, ctx: RequestContext, request: StoryRef) -> Story:
        """Keep one's story past its time, for oneself alone."""
        story = await self._change(ctx, request.story_id, lambda story: replace(story, archived=True))
        return await self._presenter.one(ctx.user_id, story)

    @operation("story.unarchive", "DELETE /story/{story_id}/archive")
    async def unarchive(self, ctx: RequestContext, request: StoryRef) -> Empty:
        """Stop keeping a story. One that is past its time, and in no highlight, is erased."""
        await self._change(ctx, request.story_id, lambda story: replace(story, archived=False))
        return Empty()

    @operation("story.archive.list", "GET /users/me/story-archive")
    async def list_archive(self, ctx: RequestContext, request: PageRequest) -> StoryPage:
        """List one's archived stories, newest first."""
        scope = f"story archive {ctx.user_id}"
        before = self._cursors.read(scope, request.cursor, TimeAndId)
        found = await self._stories.archived(ctx.user_id, before, request.limit + 1)
        page = within_budget(await self._presenter.render(ctx.user_id, found[: request.limit]))
        position = (page[-1].created_at, page[-1].story_id) if 0 < len(page) < len(found) else None
        return StoryPage(user=ctx.session.card, stories=page, **self._cursors.page(scope, position))

    @upload_finished.handler
    async def finish_processing(self, write: Write, upload: AttachmentRow) -> None:
        """When a story's own file has been processed, or has failed."""
        if not (upload.scope and upload.scope.type == "story"):
            return
        story = await self._stories.get(upload.scope.id, write.transaction)
        if story and story.state == "processing" and upload.facts:
            await self._publish(write, story, upload.facts)
        elif story and story.state == "processing":  # its upload stays for a day, to say why it failed
            await self._stories.put_within(write.transaction, replace(story, state="deleted", archived=False))

    async def _draft(self, ctx: RequestContext, request: CreateStory) -> StoryRow:
        mention_ids, now = list(dict.fromkeys(map(ctx.resolve, request.mentions))), clock.now()
        await self._access.require_users(ctx.user_id, mention_ids, "mentions")
        return StoryRow(
            id=ctx.new_id,
            author_id=ctx.user_id,
            audience=audience_of(request.visibility),
            created_at=now,
            expires_at=now + timedelta(seconds=self._settings.story_seconds),
            state="processing",
            archived=request.archive,
            media_id=request.media_id or ctx.new_id,
            stickers=[_checked(sticker) for sticker in request.stickers],
            mention_ids=mention_ids,
        )

    async def _screen(self, ctx: RequestContext, story: StoryRow) -> None:
        """The app sees its stickers' texts and options as the lines of one text."""
        text = "\n".join(part for sticker in story.stickers for part in (sticker.text, *sticker.options)) or None
        about = {"story_id": story.id, "attachment_ids": [story.media_id]}
        masked = (await self._content_filter.screen(ctx, "story", text, **about)).text
        if text and masked != text:
            story.stickers = _with_lines(story.stickers, (masked or "").split("\n"))

    async def _with_file(self, story: StoryRow, request: CreateStory, file: SentFile) -> None:
        recipe = Recipe(request.filter)
        row = self._receiver.new_row(story.media_id, story.author_id, file.size, file.name, file.label, recipe)
        row.scope, row.sha256 = Scope("story", story.id), request.sha256 and request.sha256.lower()

        async def also(write: Write) -> None:
            await self._stories.put_within(write.transaction, story)
            write.queue_job(clean_up_story(story_id=story.id), timedelta(seconds=self._settings.story_seconds))

        await self._receiver.take_whole(row, file, also)

    async def _with_upload(self, story: StoryRow) -> None:
        async def writes(write: Write) -> None:
            if await self._stories.get(story.id, write.transaction) is None:
                scope = Scope("story", story.id)
                (media,) = await self._attachments.within(
                    write, story.author_id, [story.media_id], scope, VISUAL, "media_id"
                )
                await self._publish(write, story, media)
                write.queue_job(clean_up_story(story_id=story.id), timedelta(seconds=self._settings.story_seconds))

        await self._writer.commit(writes, touching=[story.author_id])

    async def _publish(self, write: Write, story: StoryRow, media: MediaFacts) -> None:
        story = replace(story, state="published", media=media)
        await self._stories.put_within(write.transaction, story)
        write.queue_job(announce_story(story_id=story.id))
        write.queue_webhook("story.created", story_id=story.id, user_id=story.author_id)
        others = [user_id for user_id in story.mention_ids if user_id != story.author_id]
        relations = await self._access.relations((user_id, story.author_id) for user_id in others)
        write.notices += [mention_notice(story, id) for id in others if is_visible(story, id, relations, write.now)]

    async def _change(self, ctx: RequestContext, story_id: str, change: Callable[[StoryRow], StoryRow]) -> StoryRow:
        await self._presenter.own(ctx.user_id, story_id, "change a story")

        async def writes(write: Write) -> StoryRow:
            before = await self._stories.get(story_id, write.transaction)
            if before is None or not story_exists(before, write.now):
                raise no_such_story()
            await self._stories.put_within(write.transaction, after := change(before))
            if not story_exists(after, write.now):
                write.run_before_reply(clean_up_story(story_id=story_id))
            return after

        return await self._writer.commit(writes, touching=[ctx.user_id, story_id])
