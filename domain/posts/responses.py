"""Reacting to posts and comments, and saving and sharing posts. Repeating any of it changes nothing."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import Any, TypeVar

import msgspec
from msgspec.structs import replace

from domain.core import clock
from domain.core.cards import UserCard
from domain.core.context import RequestContext
from domain.core.errors import ApiError
from domain.core.hooks import Hooks
from domain.core.limits import Limit
from domain.core.notices import Notice
from domain.core.operations import Id, operation
from domain.core.paging import Cursors, Page, PageRequest, TimeAndId
from domain.core.structs import copied_from
from domain.core.transactions import Write, Writer
from domain.graph.access import Access
from domain.graph.interactions import Interactions
from domain.posts.access import PostAccess, no_such_comment, no_such_post
from domain.posts.hooks import post_engaged, post_updated
from domain.posts.presenter import PostPresenter
from domain.posts.wire import Comment, CommentRef, Post, PostRef, UndoneComment, UndonePost, undone_comment, undone_post
from storage.posts.comments import CommentRow, CommentStore
from storage.posts.posts import PostRow, PostStore
from storage.posts.responses import RESPONSE_COUNTERS, ReactionType, Response, ResponseKind, ResponseStore, response_id
from storage.rows import RowStore

Target = TypeVar("Target", bound=PostRow | CommentRow)

LIKES = Limit("likes", 1000, 3600)
SAVES_AND_SHARES = Limit("saves and shares", 1000, 3600)


class LikePost(PostRef, kw_only=True):
    reaction_type: ReactionType = "like"


class LikeComment(CommentRef, kw_only=True):
    reaction_type: ReactionType = "like"


class ListPostLikes(PageRequest, kw_only=True):
    post_id: Id


class ListCommentLikes(ListPostLikes, kw_only=True):
    comment_id: Id


class Liker(UserCard, kw_only=True):
    reaction_type: ReactionType
    created_at: datetime


class LikerPage(Page, kw_only=True):
    users: list[Liker]


class OwnReaction(msgspec.Struct):
    post_id: str
    comment_id: str | None
    reaction_type: ReactionType
    created_at: datetime


class OwnReactionPage(Page, kw_only=True):
    reactions: list[OwnReaction]


def _response(
    user_id: str, kind: ResponseKind, target: PostRow | CommentRow, reaction: ReactionType | None
) -> Response:
    post_id = target.id if isinstance(target, PostRow) else target.post_id
    return Response(response_id(user_id, kind, target.id), user_id, kind, target.id, post_id, clock.now(), reaction)


def _counter_steps(before: Response | None, after: Response | None) -> dict[str, int]:
    steps: Counter[str] = Counter()
    for response, step in ((before, -1), (after, 1)):
        if response:
            steps[RESPONSE_COUNTERS[response.kind]] += step
            if response.reaction_type:
                steps[f"reactions.{response.reaction_type}"] += step
    return {name: step for name, step in steps.items() if step}


def like_notice(target: PostRow | CommentRow, actor_id: str | None) -> Notice:
    if isinstance(target, PostRow):
        return Notice(target.author_id, "like", "post", target.id, actor_id, post_id=target.id)
    return Notice(
        target.author_id, "like", "comment", target.id, actor_id, post_id=target.post_id, comment_id=target.id
    )


@dataclass
class Responses:
    _access: PostAccess
    _presenter: PostPresenter
    _writer: Writer
    _hooks: Hooks
    _graph: Access
    _cursors: Cursors
    _interactions: Interactions
    _comments: CommentStore
    _responses: ResponseStore
    _posts: PostStore

    @operation("post.like", "PUT /posts/{post_id}/like", limit=LIKES)
    async def like(self, ctx: RequestContext, request: LikePost) -> Post:
        """Set one's reaction to a post, in place of any earlier one. Each kind counts as a like."""
        return await self._respond(ctx, request, "reaction", request.reaction_type)

    @operation("post.unlike", "DELETE /posts/{post_id}/like")
    async def unlike(self, ctx: RequestContext, request: PostRef) -> UndonePost:
        """Take back one's reaction to a post."""
        return await self._take_back(ctx, request, "reaction")

    @operation("post.save", "PUT /posts/{post_id}/save", limit=SAVES_AND_SHARES)
    async def save(self, ctx: RequestContext, request: PostRef) -> Post:
        """Save a post to one's private list."""
        return await self._respond(ctx, request, "save")

    @operation("post.unsave", "DELETE /posts/{post_id}/save")
    async def unsave(self, ctx: RequestContext, request: PostRef) -> UndonePost:
        """Take a post off one's saved list."""
        return await self._take_back(ctx, request, "save")

    @operation("post.share", "PUT /posts/{post_id}/share", limit=SAVES_AND_SHARES)
    async def share(self, ctx: RequestContext, request: PostRef) -> Post:
        """Record that one has shared a post. It counts in ranking, and widens nobody's access."""
        return await self._respond(ctx, request, "share")

    @operation("post.unshare", "DELETE /posts/{post_id}/share")
    async def unshare(self, ctx: RequestContext, request: PostRef) -> UndonePost:
        """Take back one's share of a post."""
        return await self._take_back(ctx, request, "share")

    @operation("comment.like", "PUT /posts/{post_id}/comments/{comment_id}/like", limit=LIKES)
    async def like_comment(self, ctx: RequestContext, request: LikeComment) -> Comment:
        """Set one's reaction to a comment, in place of any earlier one."""
        post = await self._access.visible(ctx.user_id, request.post_id)
        comment = await self._access.visible_comment(ctx.user_id, post, request.comment_id)
        after, _ = await self._to_comment(ctx, comment, request.reaction_type)
        if shown := await self._presenter.comments(ctx.user_id, [after]):
            return shown[0]
        raise no_such_comment()

    @operation("comment.unlike", "DELETE /posts/{post_id}/comments/{comment_id}/like")
    async def unlike_comment(self, ctx: RequestContext, request: CommentRef) -> UndoneComment:
        """Take back one's reaction to a comment."""
        comment = await self._access.stored_comment(request.post_id, request.comment_id)
        after, has_changed = await self._to_comment(ctx, comment, None)
        sees_post = await self._access.visible_among(ctx.user_id, [comment.post_id])
        rendered = await self._presenter.comments(ctx.user_id, [after] if sees_post else [])
        shown = next((each for each in rendered if each.user), None)
        if not (shown or has_changed):
            raise no_such_comment()
        return undone_comment(comment.post_id, comment.id, shown)

    @operation("post.like.list", "GET /posts/{post_id}/likes", access="anyone")
    async def list_likes(self, ctx: RequestContext, request: ListPostLikes) -> LikerPage:
        """List who has reacted to a post, latest first. While `likes_hidden`, only its author may."""
        post = await self._access.visible(ctx.viewer_id, request.post_id)
        if post.likes_hidden and post.author_id != ctx.viewer_id:
            raise ApiError("forbidden", "The author of this post hides its likes.")
        return await self._likers(ctx, post.id, post.id, request)

    @operation("comment.like.list", "GET /posts/{post_id}/comments/{comment_id}/likes", access="anyone")
    async def list_comment_likes(self, ctx: RequestContext, request: ListCommentLikes) -> LikerPage:
        """List who has reacted to a comment, latest first."""
        post = await self._access.visible(ctx.viewer_id, request.post_id)
        comment = await self._access.visible_comment(ctx.viewer_id, post, request.comment_id)
        return await self._likers(ctx, post.id, comment.id, request)

    @operation("reaction.own.list", "GET /users/me/reactions")
    async def list_own(self, ctx: RequestContext, request: PageRequest) -> OwnReactionPage:
        """List one's reactions to the posts that one can see and to their comments, latest first."""
        pager = self._cursors.open(f"own reactions {ctx.user_id}", request, TimeAndId)
        found = await self._responses.by_user(ctx.user_id, "reaction", pager.start, pager.wanted)
        visible = await self._access.visible_among(ctx.user_id, {row.post_id for row in found})
        reactions = [
            copied_from(row, OwnReaction, comment_id=None if row.target_id == row.post_id else row.target_id)
            for row in pager.take(found, lambda row: (row.created_at, row.id))
            if row.post_id in visible and row.reaction_type
        ]
        return OwnReactionPage(reactions=reactions, **pager.fields())

    async def _likers(self, ctx: RequestContext, post_id: str, target_id: str, request: PageRequest) -> LikerPage:
        pager = self._cursors.open(f"likes {ctx.viewer_id} {target_id}", request, TimeAndId)
        found = await self._responses.to_target(post_id, target_id, "reaction", pager.start, pager.wanted)
        relations = await self._graph.relations((ctx.viewer_id, row.user_id) for row in found)
        users = [
            Liker(**msgspec.structs.asdict(card), reaction_type=row.reaction_type, created_at=row.created_at)
            for row in pager.take(found, lambda row: (row.created_at, row.id))
            if row.reaction_type and (card := relations.card(ctx.viewer_id, row.user_id))
        ]
        return LikerPage(users=users, **pager.fields())

    async def _respond(
        self, ctx: RequestContext, request: PostRef, kind: ResponseKind, reaction: ReactionType | None = None
    ) -> Post:
        post = await self._access.visible(ctx.user_id, request.post_id)
        shown, _ = await self._to_post(post, _response(ctx.user_id, kind, post, reaction), wanted=True)
        if shown is None:
            raise no_such_post()
        return shown

    async def _take_back(self, ctx: RequestContext, request: PostRef, kind: ResponseKind) -> UndonePost:
        """Success is no news of a hidden post to someone who had responded to it. Others learn nothing."""
        post = await self._access.stored(request.post_id)
        shown, has_changed = await self._to_post(post, _response(ctx.user_id, kind, post, None), wanted=False)
        if not (shown or has_changed):
            raise no_such_post()
        return undone_post(post.id, shown)

    async def _to_post(self, post: PostRow, response: Response, *, wanted: bool) -> tuple[Post | None, bool]:
        """The post afterwards if the caller may see it, and whether anything changed."""
        writes = partial(self._set, self._posts, response, wanted)
        after, steps = await self._writer.commit(writes, touching=[post.id])
        if after is None:
            raise no_such_post()
        if steps:
            self._hooks.emit(post_updated, post.id, None)
            self._hooks.emit(post_engaged, response.user_id, post.id, response.kind, undone=not wanted)
        if steps.get("like_count", 0) > 0:
            self._interactions.note(response.user_id, post.author_id, "likes")
        shown = await self._presenter.render(response.user_id, [after])
        return next(iter(shown), None), bool(steps)

    async def _to_comment(
        self, ctx: RequestContext, comment: CommentRow, reaction: ReactionType | None
    ) -> tuple[CommentRow, bool]:
        """The comment afterwards, and whether anything changed."""
        response = _response(ctx.user_id, "reaction", comment, reaction)

        async def writes(write: Write) -> tuple[CommentRow, bool]:
            after, steps = await self._set(self._comments, response, bool(reaction), write)
            if after is None or (reaction and after.deleted_at):
                raise no_such_comment()
            return after, bool(steps)

        after, has_changed = await self._writer.commit(writes, touching=[comment.id])
        if has_changed:
            self._hooks.emit(post_updated, comment.post_id, comment.id)
        return after, has_changed

    async def erase(self, response: Response) -> None:
        """For the erasure of its account."""
        targets: RowStore[Any] = self._posts if response.target_id == response.post_id else self._comments
        await self._writer.commit(partial(self._set, targets, response, False), touching=[response.target_id])

    async def _set(
        self, targets: RowStore[Target], response: Response, wanted: bool, write: Write
    ) -> tuple[Target | None, dict[str, int]]:
        """Stores or removes it. Gives its target, and how that one's counters have moved."""
        before = await self._responses.get(response.id, write.transaction)
        after = replace(response, created_at=before.created_at if before else write.now) if wanted else None
        if after == before:
            return await targets.get(response.target_id, write.transaction), {}
        if after:
            await self._responses.put_within(write.transaction, after)
        else:
            await self._responses.remove_within(write.transaction, response.id)
        steps = _counter_steps(before, after)
        target = await targets.count_within(write.transaction, response.target_id, steps)
        if target and response.kind == "reaction":
            about = {
                "post_id": response.post_id,
                "user_id": response.user_id,
                "reaction_type": after.reaction_type if after else None,
            }
            if response.target_id == response.post_id:
                write.queue_webhook("post.reacted", **about)
            else:
                write.queue_webhook("comment.reacted", comment_id=response.target_id, **about)
        if target and target.author_id != response.user_id and (step := steps.get("like_count")):
            (write.notices if step > 0 else write.undone).append(like_notice(target, response.user_id))
        return target, steps
