"""Uploading a file, which with a caption becomes a post, and who may fetch a post's files."""

from dataclasses import dataclass
from typing import Annotated

import msgspec
from msgspec import Meta

from domain.core import clock
from domain.core.back_end import BackEnd
from domain.core.context import RequestContext
from domain.core.errors import ApiError
from domain.core.operations import Id, operation
from domain.core.text.entities import hashtags_at, parse
from domain.core.text.hashtags import MAX_HASHTAGS, hashtag
from domain.core.transactions import Write
from domain.graph.policy import ANONYMOUS
from domain.media.hooks import Reach, file_reach, is_upload_held, upload_finished
from domain.media.limits import UPLOADS
from domain.media.receiver import FileOptions, UploadReceiver, not_a_form
from domain.media.uploads import Uploads
from domain.media.wire import Upload
from domain.posts.access import PostAccess
from domain.posts.policy import is_past_restoring
from domain.posts.post_writer import PostWriter
from domain.posts.posts import Posts
from domain.posts.requests import CreatePost, TypedAudience, UserTags
from storage.media.records import AttachmentRow, Recipe, Scope
from storage.mongo import new_id
from storage.posts.posts import PostFacts, PostRow


class UploadMedia(FileOptions, kw_only=True):
    as_file: bool = False
    caption: str | None = None
    location_id: Id | None = None
    user_tags: UserTags = []
    hashtags: Annotated[list[str], Meta(max_length=MAX_HASHTAGS)] = []
    visibility: TypedAudience | None = None


def _caption(request: UploadMedia) -> str:
    """Hashtags live in the caption, so that editing it changes them."""
    caption, tags = (request.caption or "").strip(), [hashtag(typed) for typed in request.hashtags]
    if None in tags:
        raise ApiError("invalid", "A hashtag is one word with a letter in it.", "hashtags")
    present = hashtags_at(parse(caption).spans)
    added = {tag.key: f"#{tag.spelling}" for tag in tags if tag and tag.key not in present}
    return " ".join([caption, *added.values()])


@dataclass
class PostUploads:
    _posts: Posts
    _post_writer: PostWriter
    _access: PostAccess
    _uploads: Uploads
    _receiver: UploadReceiver
    _back_end: BackEnd

    @operation("media.upload", "POST /media", status=202, limit=UPLOADS, on_socket=False, takes_file=True)
    async def upload(self, ctx: RequestContext, request: UploadMedia) -> Upload:
        """Upload a file. With a caption, location, tags or hashtags it becomes a post. A retry answers 200."""
        if ctx.file is None:
            raise not_a_form()
        row = await self.describe(ctx, request, ctx.file.size, ctx.file.name, ctx.file.label)
        stored = await self._receiver.take_whole(row, ctx.file)
        ctx.is_replay = stored.folder != row.folder
        return (await self._uploads.render([stored]))[0]

    async def describe(
        self, ctx: RequestContext, request: UploadMedia, size: int, file_name: str | None, label: str | None
    ) -> AttachmentRow:
        recipe = Recipe(request.filter, request.as_file)
        row = self._receiver.new_row(ctx.new_id, ctx.user_id, size, file_name, label, recipe)
        row.sha256 = request.sha256 and request.sha256.lower()
        caption = _caption(request)
        if caption or request.location_id or request.user_tags:
            await self._back_end.require_open("post.create", ctx)
            post = CreatePost(
                caption=caption,
                location_id=request.location_id,
                user_tags=request.user_tags,
                visibility=request.visibility or "public",
            )
            draft = await self._posts.draft(ctx, new_id(), post)
            row.scope, row.draft = Scope("post", draft.id), msgspec.json.encode(draft).decode()
        elif request.visibility:
            message = "`visibility` is for a post, which also needs a caption, location, tags or hashtags."
            raise ApiError("invalid", message, "visibility")
        return row

    @upload_finished.handler
    async def publish_draft(self, write: Write, upload: AttachmentRow) -> None:
        if upload.scope and upload.scope.type == "post" and upload.facts and upload.draft:
            draft = msgspec.json.decode(upload.draft, type=PostRow)
            await self._post_writer.publish_within(write, draft, [upload.facts])

    @file_reach.handler
    async def reach(self, viewer_id: str, upload: AttachmentRow) -> Reach | None:
        post = await self._post_of(upload)
        if post is None:
            return None
        if post.deleted_at:  # its author sees it among those that can be restored
            return "private" if viewer_id == post.author_id and not is_past_restoring(post, clock.now()) else None
        relations = await self._access.relations([viewer_id], [post])
        if viewer_id != post.author_id and not relations.sees_post(viewer_id, post):
            return None
        return "public" if relations.sees_post(ANONYMOUS, post) else "private"

    @is_upload_held.handler
    async def is_held(self, upload: AttachmentRow) -> bool | None:
        if post := await self._post_of(upload):
            return not is_past_restoring(post, clock.now())
        return False if upload.scope and upload.scope.type == "post" else None

    async def _post_of(self, upload: AttachmentRow) -> PostFacts | None:
        if upload.scope and upload.scope.type == "post":
            return (await self._access.facts.get([upload.scope.id])).get(upload.scope.id)
        return None
