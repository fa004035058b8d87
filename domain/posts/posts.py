"""Writing, changing, deleting and restoring posts."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from msgspec import UNSET
from msgspec.structs import replace

from domain.chat import permissions
from domain.chat.log.chat_log import ChatLog
from domain.core import clock
from domain.core.content_filter import REMOVED, ContentFilter
from domain.core.context import RequestContext
from domain.core.custom import checked_custom
from domain.core.errors import ApiError
from domain.core.hooks import Hooks
from domain.core.limits import Limit
from domain.core.operations import Empty, operation
from domain.core.text.entities import mentioned_at, names_at
from domain.core.text.lengths import paragraph
from domain.core.transactions import Write, Writer
from domain.graph.access import Access
from domain.graph.mentions import Mentions
from domain.media.attachments import VISUAL, Attachments
from domain.posts.access import PostAccess, no_such_post
from domain.posts.hooks import post_updated
from domain.posts.policy import RESTORABLE_FOR, is_past_restoring
from domain.posts.post_writer import PostWriter, purge_post, touched_by
from domain.posts.presenter import PostPresenter
from domain.posts.requests import CreatePost, DeletePost, UpdatePost, audience_of
from domain.posts.topics import Topics
from domain.posts.wire import Post, PostRef
from storage.media.records import Scope
from storage.mongo import LONG_AGO
from storage.posts.posts import PostRow, PostStore, UserTag

MAX_CAPTION = 4000
POSTS = Limit("new posts", 300, 3600)
POST_CHANGES = Limit("changes to posts and comments", 1000, 3600)


@dataclass
class Posts:
    _access: PostAccess
    _graph: Access
    _presenter: PostPresenter
    _writer: Writer
    _hooks: Hooks
    _attachments: Attachments
    _post_writer: PostWriter
    _log: ChatLog
    _posts: PostStore
    _content_filter: ContentFilter
    _topics: Topics
    _mentions: Mentions

    @operation("post.create", "POST /posts", status=201, limit=POSTS)
    async def create(self, ctx: RequestContext, request: CreatePost) -> Post:
        """Publish a post. Hashtags and @names are read from the caption. The account's level applies too."""
        if request.group_id:
            state = (await self._log.states.view(ctx.user_id, request.group_id)).state
            permissions.require(state, ctx.user_id, "publish_posts")
            permissions.require_sender(state, ctx.user_id)
        if request.idempotency_key and (stored := await self._access.rows.values([ctx.new_id])):
            return await self._presenter.one(ctx.user_id, stored[0])  # whatever a check would say by now
        draft = await self.draft(ctx, ctx.new_id, request)

        async def writes(write: Write) -> PostRow:
            if earlier := await self._posts.get(draft.id, write.transaction):
                return earlier
            scope = Scope("post", draft.id)
            media = await self._attachments.within(write, ctx.user_id, request.attachment_ids, scope, VISUAL)
            return await self._post_writer.publish_within(write, draft, media)

        return await self._presenter.one(ctx.user_id, await self._writer.commit(writes, touching=touched_by(draft)))

    async def draft(self, ctx: RequestContext, post_id: str, request: CreatePost) -> PostRow:
        if request.audio_id and request.post_type != "reel":
            raise ApiError("invalid", "`audio_id` is for a post whose `post_type` is reel.", "audio_id")
        return PostRow(
            id=post_id,
            author_id=ctx.user_id,
            created_at=clock.now(),
            key="",
            group_id=request.group_id,
            for_members=bool(request.group_id),
            post_type=request.post_type or "text",
            audio_id=(request.audio_id or post_id) if request.post_type == "reel" else None,
            **await self._checked(ctx, post_id, request, {}),
        )

    @operation("post.get", "GET /posts/{post_id}", access="anyone")
    async def get(self, ctx: RequestContext, request: PostRef) -> Post:
        """Read one post."""
        return await self._presenter.read(ctx.viewer_id, request.post_id)

    @operation("post.update", "PATCH /posts/{post_id}", limit=POST_CHANGES)
    async def update(self, ctx: RequestContext, request: UpdatePost) -> Post:
        """Change the given fields of one's post. A narrower audience holds at once."""
        stored = await self._own(ctx.user_id, request.post_id)
        fields = await self._checked(ctx, request.post_id, request, names_at(stored.caption, stored.spans))

        def edit(post: PostRow, write: Write) -> PostRow:
            if post.deleted_at:
                raise no_such_post()
            is_edited = any(fields[name] != getattr(post, name) for name in fields.keys() & {"caption", "repost_of_id"})
            edited_at = write.now if is_edited else post.edited_at
            return replace(post, edited_at=edited_at, **fields)

        return await self._presenter.one(ctx.user_id, await self._change(stored, edit))

    @operation("post.delete", "DELETE /posts/{post_id}", limit=POST_CHANGES)
    async def delete(self, ctx: RequestContext, request: DeletePost) -> Empty:
        """Hide one's post at once. It can be restored for 30 days and is then erased; with `forever`, erased now.

        A group's admin may also delete a member's post in it, which is always for ever.
        """
        stored = await self._access.stored(request.post_id)
        is_own = stored.author_id == ctx.user_id
        if not is_own:
            await self._access.visible(ctx.user_id, stored.id)
            if not (stored.group_id and await self._may_moderate(ctx.user_id, stored.group_id)):
                raise ApiError("forbidden", "Only its author, or an admin of its group, may delete a post.")

        def hide(post: PostRow, write: Write) -> PostRow:
            if request.forever or not is_own:
                write.queue_job(purge_post(post_id=post.id))
                return replace(post, deleted_at=LONG_AGO)
            if not post.deleted_at:
                write.queue_job(purge_post(post_id=post.id), RESTORABLE_FOR + timedelta(minutes=1))
            return replace(post, deleted_at=post.deleted_at or write.now)

        await self._change(stored, hide)
        return Empty()

    @operation("post.restore", "POST /posts/{post_id}/restore", limit=POST_CHANGES)
    async def restore(self, ctx: RequestContext, request: PostRef) -> Post:
        """Bring back a post that one deleted in the last 30 days, with its comments and reactions."""
        stored = await self._own(ctx.user_id, request.post_id)
        restored = await self._change(stored, lambda post, write: replace(post, deleted_at=None))
        return await self._presenter.one(ctx.user_id, restored)

    async def _may_moderate(self, user_id: str, group_id: str) -> bool:
        view = await self._log.states.view(user_id, group_id)
        return permissions.allows(view.state, user_id, "delete_others_posts")

    async def _own(self, user_id: str, post_id: str) -> PostRow:
        stored = await self._access.stored(post_id)
        if stored.author_id != user_id:
            await self._access.visible(user_id, post_id)
            raise ApiError("forbidden", "Only its author may change a post.")
        if stored.group_id:
            relations = await self._access.relations([user_id], [stored])
            if (user_id, stored.group_id) not in relations.memberships:
                raise ApiError("forbidden", "You are no longer in this post's group, so you can only delete it.")
        return stored

    async def _change(self, stored: PostRow, change: Callable[[PostRow, Write], PostRow]) -> PostRow:
        async def writes(write: Write) -> PostRow:
            before = await self._posts.get(stored.id, write.transaction)
            if before is None or is_past_restoring(before, write.now):
                raise no_such_post()
            if (after := change(before, write)) != before:
                await self._post_writer.change_within(write, before, after)
            return after

        post = await self._writer.commit(writes, touching=touched_by(stored))
        self._hooks.emit(post_updated, post.id, None)
        return post

    async def _checked(
        self, ctx: RequestContext, post_id: str, request: CreatePost | UpdatePost, known_names: dict[str, str]
    ) -> dict[str, Any]:
        """The fields of a row that the request sets."""
        plain, author_id = ("location_id", "comments_disabled", "likes_hidden", "kind", "repost_of_id"), ctx.user_id
        fields = {name: value for name in plain if (value := getattr(request, name)) is not UNSET}
        if request.repost_of_id:
            fields["repost_of_id"] = await self._original_id(author_id, post_id, request.repost_of_id)
        fields |= await self._screened(ctx, post_id, request)
        if "caption" in fields:
            fields["spans"] = await self._mentions.spans_in(author_id, fields["caption"], known_names)
            fields["mention_ids"] = mentioned_at(fields["spans"])
        if request.visibility is not UNSET:
            fields["audience"] = audience_of(request.visibility)
        if request.location_id:
            await self._topics.location(request.location_id)
        if request.user_tags is not UNSET:
            tagged = {author_id if tag.user_id == "me" else tag.user_id: tag for tag in request.user_tags}
            await self._graph.require_users(author_id, tagged, "user_tags")
            fields["user_tags"] = [UserTag(user_id, tag.x, tag.y) for user_id, tag in tagged.items()]
        return fields

    async def _screened(self, ctx: RequestContext, post_id: str, request: CreatePost | UpdatePost) -> dict[str, Any]:
        """Of its caption and `custom`, those that the request sets."""
        given = [name for name in ("caption", "custom") if getattr(request, name) is not UNSET]
        if not given and request.kind is UNSET and request.repost_of_id is UNSET:
            return {}
        caption = paragraph(request.caption or None, MAX_CAPTION, "caption")
        custom = checked_custom(request.custom or None)
        about = {"post_id": post_id, "kind": request.kind or None, "repost_of_id": request.repost_of_id or None}
        if isinstance(request, CreatePost):
            about |= {"group_id": request.group_id}
        elif "custom" in given:
            custom = custom or REMOVED
        media_ids = request.attachment_ids if isinstance(request, CreatePost) else []
        self._content_filter.check_words(about["kind"])
        new = await self._content_filter.screen(ctx, "post", caption, custom, **about, attachment_ids=media_ids)
        screened = {"caption": paragraph(new.text, MAX_CAPTION, "caption"), "custom": new.custom or None}
        return {name: screened[name] for name in given}

    async def _original_id(self, author_id: str, post_id: str, named_id: str) -> str:
        """A repost that adds nothing stands for its original."""
        try:
            named = await self._access.visible(author_id, named_id)
            if named.is_bare_repost and named.repost_of_id:
                named = await self._access.visible(author_id, named.repost_of_id)
        except ApiError as error:
            raise ApiError(error.problem.code, error.problem.message, "repost_of_id") from None
        if named.id == post_id:
            raise ApiError("invalid", "A post cannot be a repost of itself.", "repost_of_id")
        return named.id
