"""Comments, and replies to them."""

from dataclasses import dataclass
from functools import partial
from typing import Literal

from msgspec.structs import replace

from domain.core import clock
from domain.core.content_filter import ContentFilter
from domain.core.context import RequestContext
from domain.core.errors import ApiError
from domain.core.hooks import Hooks
from domain.core.jobs import Unfinished
from domain.core.limits import Limit
from domain.core.notices import Notice, NotificationType
from domain.core.operations import Creation, Empty, Id, operation
from domain.core.paging import Cursors, Pager, PageRequest
from domain.core.text.entities import mentioned_at, names_at
from domain.core.text.lengths import paragraph
from domain.core.transactions import Write, Writer
from domain.graph.hooks import comments_hidden
from domain.graph.interactions import Interactions
from domain.graph.mentions import Mentions
from domain.notifications.kinds import RETENTION
from domain.posts.access import PostAccess, no_such_comment, no_such_post
from domain.posts.hooks import post_engaged, post_updated
from domain.posts.posts import POST_CHANGES
from domain.posts.presenter import PostPresenter
from domain.posts.responses import like_notice
from domain.posts.wire import Comment, CommentPage, CommentRef
from storage.graph.relationships import RelationshipStore
from storage.posts.comments import CommentRow, CommentStore
from storage.posts.posts import PostFacts, PostRow, PostStore, time_key

MAX_COMMENT = 4000
MAX_DEPTH = 50
_COMMENTS_PER_STEP = 200
COMMENTS = Limit("comments", 200, 3600)


class CreateComment(Creation, kw_only=True):
    post_id: Id
    text: str
    parent_comment_id: Id | None = None


class UpdateComment(CommentRef, kw_only=True):
    text: str


class ListComments(PageRequest, kw_only=True):
    post_id: Id
    parent_comment_id: Id | None = None
    flat: bool = False
    order: Literal["newest", "oldest"] | None = None


def _checked(text: str) -> str:
    if clean := paragraph(text, MAX_COMMENT, "text"):
        return clean
    raise ApiError("invalid", "A comment needs `text` that is not blank.", "text")


def _require_open(post: PostRow | None) -> None:
    if post is None or post.deleted_at:
        raise no_such_post()
    if post.comments_disabled:
        raise ApiError("forbidden", "Comments are turned off for this post.")


def _notice(comment: CommentRow, user_id: str, kind: NotificationType, entity_type: str, entity_id: str) -> Notice:
    return Notice(
        user_id, kind, entity_type, entity_id, comment.author_id, post_id=comment.post_id, comment_id=comment.id
    )


def _mention(comment: CommentRow, user_id: str) -> Notice:
    return _notice(comment, user_id, "mention", "comment", comment.id)


def _notices(comment: CommentRow, post: PostFacts, parent: CommentRow | None) -> dict[str, Notice]:
    """Each person hears once: as the one replied to, else as the post's author, else as mentioned."""
    notices = {user_id: _mention(comment, user_id) for user_id in comment.mention_ids}
    notices[post.author_id] = _notice(comment, post.author_id, "comment", "post", post.id)
    if parent:
        notices[parent.author_id] = _notice(comment, parent.author_id, "comment", "comment", parent.id)
    notices.pop(comment.author_id, None)
    return notices


@dataclass
class Comments:
    _access: PostAccess
    _presenter: PostPresenter
    _writer: Writer
    _hooks: Hooks
    _cursors: Cursors
    _interactions: Interactions
    _content_filter: ContentFilter
    _mentions: Mentions
    _comments: CommentStore
    _posts: PostStore
    _relationships: RelationshipStore

    @operation("comment.create", "POST /posts/{post_id}/comments", status=201, limit=COMMENTS)
    async def create(self, ctx: RequestContext, request: CreateComment) -> Comment:
        """Comment on a post, or reply to one of its comments."""
        text, post = _checked(request.text), await self._access.visible(ctx.user_id, request.post_id)
        parent, parent_id, depth = None, request.parent_comment_id, 0
        if parent_id:
            parent = await self._access.visible_comment(ctx.user_id, post, parent_id, "parent_comment_id")
            if (depth := parent.depth + 1) > MAX_DEPTH:
                raise ApiError("invalid", f"Replies nest at most {MAX_DEPTH} deep.", "parent_comment_id")
        text = await self._screened(ctx, text, post)
        draft = CommentRow(ctx.new_id, "", post.id, ctx.user_id, parent_id, text, clock.now(), depth=depth)
        draft.spans = await self._mentions.spans_in(ctx.user_id, text)
        draft.mention_ids = mentioned_at(draft.spans)
        notices = _notices(draft, post, parent)
        recipients = await self._access.who_sees(post, notices)

        async def writes(write: Write) -> CommentRow:
            if earlier := await self._comments.get(draft.id, write.transaction):
                return earlier
            _require_open(await self._posts.count_within(write.transaction, post.id, {"comment_count": 1}))
            if parent_id:
                counted = await self._comments.count_within(write.transaction, parent_id, {"reply_count": 1})
                if counted is None or counted.deleted_at:
                    raise no_such_comment("parent_comment_id")
            comment = replace(draft, key=time_key(write.now, draft.id), created_at=write.now)
            await self._comments.put_within(write.transaction, comment)
            write.queue_webhook("comment.created", comment_id=comment.id, post_id=post.id, user_id=ctx.user_id)
            write.notices += [notices[user_id] for user_id in recipients]
            return comment

        comment = await self._writer.commit(writes, touching=[post.id])
        self._interactions.note(ctx.user_id, post.author_id, "comments")
        self._hooks.emit(post_engaged, ctx.user_id, post.id, "comment", undone=False)
        if parent_id:
            self._hooks.emit(post_updated, post.id, parent_id)  # for its count of replies
        return await self._announced(ctx, comment)

    @operation("comment.update", "PATCH /posts/{post_id}/comments/{comment_id}", limit=POST_CHANGES)
    async def update(self, ctx: RequestContext, request: UpdateComment) -> Comment:
        """Replace the text of one's comment."""
        text, post = _checked(request.text), await self._access.visible(ctx.user_id, request.post_id)
        _require_open(post)
        stored = await self._access.visible_comment(ctx.user_id, post, request.comment_id)
        if stored.author_id != ctx.user_id:
            raise ApiError("forbidden", "Only its author may edit a comment.")
        text = await self._screened(ctx, text, post)
        spans = await self._mentions.spans_in(ctx.user_id, text, names_at(stored.text, stored.spans))
        mention_ids = mentioned_at(spans)
        recipients = await self._access.who_sees(post, set(mention_ids) - {ctx.user_id, *stored.mention_ids})

        async def writes(write: Write) -> CommentRow:
            comment = await self._comments.get(stored.id, write.transaction)
            if comment is None or comment.deleted_at:
                raise no_such_comment()
            if comment.text != text:
                write.undone += [_mention(comment, id) for id in comment.mention_ids if id not in mention_ids]
                write.notices += [_mention(comment, user_id) for user_id in recipients]
                comment = replace(comment, text=text, spans=spans, mention_ids=mention_ids, edited_at=write.now)
                await self._comments.put_within(write.transaction, comment)
            return comment

        return await self._announced(ctx, await self._writer.commit(writes, touching=[post.id]))

    @operation("comment.delete", "DELETE /posts/{post_id}/comments/{comment_id}", limit=POST_CHANGES)
    async def delete(self, ctx: RequestContext, request: CommentRef) -> Empty:
        """Delete one's comment, also from a post that one can no longer see, or any comment on one's own post."""
        stored = await self._access.stored_comment(request.post_id, request.comment_id)
        if stored.author_id != ctx.user_id:
            post = await self._access.visible(ctx.user_id, request.post_id)
            if post.author_id != ctx.user_id:
                await self._access.visible_comment(ctx.user_id, post, stored.id)
                raise ApiError("forbidden", "Only its author, or the post's, may delete a comment.")

        async def writes(write: Write) -> list[str]:
            comment, changed_ids = await self._comments.get(stored.id, write.transaction), [stored.id]
            if comment is None or comment.deleted_at:
                return changed_ids
            if post := await self._posts.count_within(write.transaction, comment.post_id, {"comment_count": -1}):
                await self._withdraw(post, comment, write)
            comment = replace(comment, text=None, spans=[], mention_ids=[], deleted_at=write.now)
            await self._comments.put_within(write.transaction, comment)
            while comment and comment.deleted_at and not comment.reply_count and comment.parent_id:  # it is not shown
                changed_ids.append(comment.parent_id)
                comment = await self._comments.count_within(write.transaction, comment.parent_id, {"reply_count": -1})
            return changed_ids

        for comment_id in await self._writer.commit(writes, touching=[stored.post_id]):
            self._hooks.emit(post_updated, stored.post_id, comment_id)
        return Empty()

    @operation("comment.list", "GET /posts/{post_id}/comments", access="anyone")
    async def list_comments(self, ctx: RequestContext, request: ListComments) -> CommentPage:
        """List a post's top comments, newest first; or one's replies, oldest first; or with `flat` all of them."""
        post = await self._access.visible(ctx.viewer_id, request.post_id)
        parent_id = request.parent_comment_id
        newest_first = request.order == "newest" if request.order else parent_id is None
        scope = f"comments {ctx.viewer_id} {post.id} {parent_id} {request.flat} {newest_first}"
        pager, flat = self._cursors.open(scope, request, str), request.flat and not parent_id
        found = await self._comments.of_post(
            post.id, parent_id, pager.start, pager.wanted, flat=flat, newest_first=newest_first
        )
        return await self._page(ctx, pager, found, {post.id})

    @operation("comment.own.list", "GET /users/me/comments")
    async def list_own(self, ctx: RequestContext, request: PageRequest) -> CommentPage:
        """List one's comments on the posts that one can see, newest first."""
        pager = self._cursors.open(f"own comments {ctx.user_id}", request, str)
        found = await self._comments.by_author(ctx.user_id, pager.start, pager.wanted)
        visible = await self._access.visible_among(ctx.user_id, {comment.post_id for comment in found})
        return await self._page(ctx, pager, found, visible)

    @comments_hidden.handler
    async def withdraw_notices(self, *, user_id: str, other_id: str, past: str | None = None) -> Unfinished | None:
        """A block hides someone's comments on the other's posts from everyone, so their notifications go too."""
        found = await self._comments.by_author(user_id, past, _COMMENTS_PER_STEP)
        recent = [comment for comment in found if comment.created_at + RETENTION > clock.now()]
        if not recent or not (await self._relationships.get(user_id, other_id)).barred:
            return None
        posts = await self._access.facts.get({comment.post_id for comment in recent})
        for comment in recent:
            if (post := posts.get(comment.post_id)) and post.author_id == other_id:
                await self._writer.commit(partial(self._withdraw, post, comment), touching=[post.id])
        return Unfinished(past=recent[-1].key) if len(recent) == _COMMENTS_PER_STEP else None

    async def _withdraw(self, post: PostFacts, comment: CommentRow, write: Write) -> None:
        parent = await self._comments.get(comment.parent_id, write.transaction) if comment.parent_id else None
        write.undone += [*_notices(comment, post, parent).values(), like_notice(comment, None)]

    async def _page(self, ctx: RequestContext, pager: Pager, found: list[CommentRow], visible: set[str]) -> CommentPage:
        rows = [row for row in pager.take(found, lambda row: row.key) if row.post_id in visible]
        shown = await self._presenter.comments(ctx.viewer_id, rows)
        fitting = pager.fit(shown, lambda comment: time_key(comment.created_at, comment.comment_id))
        return CommentPage(comments=fitting, **pager.fields())

    async def _announced(self, ctx: RequestContext, comment: CommentRow) -> Comment:
        self._hooks.emit(post_updated, comment.post_id, comment.id)
        if shown := await self._presenter.comments(ctx.user_id, [comment]):
            return shown[0]
        raise no_such_post()  # a block has come between

    async def _screened(self, ctx: RequestContext, text: str, post: PostRow) -> str:
        return _checked((await self._content_filter.screen(ctx, "comment", text, post_id=post.id)).text or "")
