"""Uploading, and looking after one's uploads."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated

import msgspec
from msgspec import Meta

from domain.core.context import RequestContext
from domain.core.errors import ApiError
from domain.core.operations import Empty, Id, Request, operation
from domain.core.paging import Cursors, Page, PageRequest
from domain.core.transactions import Write, Writer
from domain.media.attachments import is_expired, no_such_upload, quota_turn
from domain.media.cleanup import erase_within
from domain.media.file_access import FileAccess
from domain.media.hooks import upload_finished
from domain.media.limits import UPLOADS
from domain.media.presenter import upload_of
from domain.media.receiver import FileOptions, UploadReceiver, not_a_form
from domain.media.wire import Upload
from domain.posts import tags
from domain.posts.post_writer import PostWriter
from domain.posts.posts import Posts
from domain.posts.requests import CreatePost, TypedAudience, UserTags
from storage.media.attachments import AttachmentStore
from storage.media.records import AttachmentRow, Recipe, Scope
from storage.mongo import new_id
from storage.posts.posts import PostRow


class UploadMedia(FileOptions, kw_only=True):
    as_file: bool = False
    caption: str | None = None
    location_id: Id | None = None
    user_tags: UserTags = []
    hashtags: Annotated[list[str], Meta(max_length=tags.MAX_HASHTAGS)] = []
    visibility: TypedAudience | None = None


class MediaRef(Request):
    media_id: Id


class UploadPage(Page, kw_only=True):
    uploads: list[Upload]
    used_bytes: int
    quota_bytes: int | None


def _caption(request: UploadMedia) -> str:
    """Hashtags live in the caption, so that editing it changes them."""
    caption, names = (request.caption or "").strip(), [tags.hashtag(typed) for typed in request.hashtags]
    if None in names:
        raise ApiError("invalid", "A hashtag is one word with a letter in it.", "hashtags")
    present = tags.hashtags_in(caption)
    return " ".join([caption, *(f"#{name}" for name in dict.fromkeys(names) if name not in present)])


@dataclass
class Uploads:
    _store: AttachmentStore
    _receiver: UploadReceiver
    _file_access: FileAccess
    _posts: Posts
    _post_writer: PostWriter
    _writer: Writer
    _cursors: Cursors

    @operation("media.upload", "POST /media", status=202, limit=UPLOADS, on_socket=False, takes_file=True)
    async def upload(self, ctx: RequestContext, request: UploadMedia) -> Upload:
        """Upload a file. With a caption, location, tags or hashtags it becomes a post. A retry answers 200."""
        if ctx.file is None:
            raise not_a_form()
        row = await self.describe(ctx, request, ctx.file.size, ctx.file.name, ctx.file.label)
        stored = await self._receiver.take_whole(row, ctx.file)
        ctx.is_replay = stored.folder != row.folder
        return (await self._shown([stored]))[0]

    @operation("media.status", "GET /media/{media_id}/status")
    async def status(self, ctx: RequestContext, request: MediaRef) -> Upload:
        """See how far one's own upload has come."""
        return (await self._shown([await self._receiver.own(ctx.user_id, request.media_id)]))[0]

    @operation("media.list", "GET /media")
    async def list_own(self, ctx: RequestContext, request: PageRequest) -> UploadPage:
        """List one's uploads, newest first, and how much of one's quota they take."""
        scope = f"uploads {ctx.user_id}"
        before = self._cursors.read(scope, request.cursor, tuple[datetime, str])
        found = await self._store.owned_by(ctx.user_id, before, request.limit + 1)
        page = found[: request.limit]
        return UploadPage(
            uploads=await self._shown([row for row in page if not is_expired(row)]),
            used_bytes=await self._store.used_by(ctx.user_id),
            quota_bytes=self._receiver.limits.quota_bytes or None,
            **self._cursors.page(scope, (page[-1].created_at, page[-1].id) if len(found) > len(page) else None),
        )

    @operation("media.delete", "DELETE /media/{media_id}")
    async def delete(self, ctx: RequestContext, request: MediaRef) -> Empty:
        """Erase or cancel an upload that nothing holds, or that is in a chat which one has left.

        A group keeps its picture, which only leaves one's list and quota.
        """
        owned = await self._receiver.own(ctx.user_id, request.media_id)
        left_behind = owned.scope if await self._file_access.is_left_behind(owned) else None

        async def writes(write: Write) -> None:
            row = await self._store.get(request.media_id, write.transaction)
            if row is None or row.owner_id != ctx.user_id:
                raise no_such_upload()
            if row.scope and row.scope != left_behind and not row.draft:
                remedy = "delete that with `forever`" if row.scope.type == "post" else "delete or change that"
                raise ApiError("conflict", f"This upload belongs to a {row.scope.type}: {remedy}.")
            await erase_within(self._store, write, row)

        await self._writer.commit(writes, touching=[quota_turn(ctx.user_id)])
        return Empty()

    async def describe(
        self, ctx: RequestContext, request: UploadMedia, size: int, file_name: str | None, label: str | None
    ) -> AttachmentRow:
        recipe = Recipe(request.filter, request.as_file)
        row = self._receiver.new_row(ctx.new_id, ctx.user_id, size, file_name, label, recipe)
        row.sha256 = request.sha256 and request.sha256.lower()
        caption = _caption(request)
        if caption or request.location_id or request.user_tags:
            post = CreatePost(
                caption=caption,
                location_id=request.location_id,
                user_tags=request.user_tags,
                visibility=request.visibility or "public",
            )
            draft = await self._posts.draft(ctx.user_id, new_id(), post)
            row.scope, row.draft = Scope("post", draft.id), msgspec.json.encode(draft).decode()
        elif request.visibility:
            message = "`visibility` is for a post, which also needs a caption, location, tags or hashtags."
            raise ApiError("invalid", message, "visibility")
        return row

    @upload_finished.handler
    async def publish_draft(self, write: Write, upload: AttachmentRow) -> None:
        if not (upload.scope and upload.scope.type == "post"):
            return
        if upload.facts and upload.draft:
            await self._post_writer.publish_within(
                write, msgspec.json.decode(upload.draft, type=PostRow), [upload.facts]
            )

    async def _shown(self, rows: Sequence[AttachmentRow]) -> list[Upload]:
        messages = await self._file_access.messages(rows)
        return [upload_of(row, messages[row.id].id if row.id in messages else None) for row in rows]
