"""Reacting to posts and comments, and saving and sharing posts. Repeating any of it changes nothing."""

from collections import Counter
from datetime import datetime

import msgspec

from domain.errors import ApiError
from domain.graph.access import Access
from domain.graph.interactions import Interactions
from domain.identity.cards import UserCard
from domain.limits import Limit
from domain.notifications.notices import Notice
from domain.operations import Call, Id, operation
from domain.paging import Cursors, Page, PageRequest
from domain.posts.activity import Activity
from domain.posts.presenter import PostPresenter, no_such_comment, no_such_post
from domain.posts.wire import Comment, CommentRef, Post, PostRef
from domain.writing import Write, Writer
from storage.explore.engagements import Signal
from storage.posts.comments import CommentRow
from storage.posts.posts import PostRow
from storage.posts.responses import ReactionType, Response, ResponseKind, response_id
from storage.social_stores import SocialStores

_SIGNALS = {"reaction": Signal.LIKED, "save": Signal.SAVED, "share": Signal.SHARED}
LIKES = Limit("likes", 1000, 3600)
SAVES_AND_SHARES = Limit("saves and shares", 1000, 3600)

_COUNTERS = {"reaction": "like_count", "save": "save_count", "share": "share_count"}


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


def counter_steps(kind: ResponseKind, before: Response | None, after: Response | None) -> dict[str, int]:
    steps: Counter[str] = Counter()
    for response, step in ((before, -1), (after, 1)):
        if response:
            steps[_COUNTERS[kind]] += step
            if response.reaction_type:
                steps[f"reactions.{response.reaction_type}"] += step
    return {name: step for name, step in steps.items() if step}


class Responding:
    def __init__(
        self,
        stores: SocialStores,
        access: Access,
        presenter: PostPresenter,
        writer: Writer,
        activity: Activity,
        cursors: Cursors,
        interactions: Interactions,
    ) -> None:
        self._stores = stores
        self._responses = stores.responses
        self._access = access
        self._presenter = presenter
        self._writer = writer
        self._activity = activity
        self._cursors = cursors
        self._interactions = interactions

    @operation("post.like", "PUT /posts/{post_id}/like", limit=LIKES)
    async def like(self, call: Call, request: LikePost) -> Post:
        """Set one's reaction to a post, in place of any earlier one. Each kind counts as a like."""
        return await self._to_post(call, request, "reaction", request.reaction_type, wanted=True)

    @operation("post.unlike", "DELETE /posts/{post_id}/like")
    async def unlike(self, call: Call, request: PostRef) -> Post:
        """Take back one's reaction to a post."""
        return await self._to_post(call, request, "reaction", wanted=False)

    @operation("post.save", "PUT /posts/{post_id}/save", limit=SAVES_AND_SHARES)
    async def save(self, call: Call, request: PostRef) -> Post:
        """Save a post to one's private list."""
        return await self._to_post(call, request, "save", wanted=True)

    @operation("post.unsave", "DELETE /posts/{post_id}/save")
    async def unsave(self, call: Call, request: PostRef) -> Post:
        """Take a post off one's saved list."""
        return await self._to_post(call, request, "save", wanted=False)

    @operation("post.share", "PUT /posts/{post_id}/share", limit=SAVES_AND_SHARES)
    async def share(self, call: Call, request: PostRef) -> Post:
        """Record that one has shared a post. It counts in ranking, and widens nobody's access."""
        return await self._to_post(call, request, "share", wanted=True)

    @operation("post.unshare", "DELETE /posts/{post_id}/share")
    async def unshare(self, call: Call, request: PostRef) -> Post:
        """Take back one's share of a post."""
        return await self._to_post(call, request, "share", wanted=False)

    @operation("comment.like", "PUT /posts/{post_id}/comments/{comment_id}/like", limit=LIKES)
    async def like_comment(self, call: Call, request: LikeComment) -> Comment:
        """Set one's reaction to a comment, in place of any earlier one."""
        return await self._to_comment(call, request, request.reaction_type)

    @operation("comment.unlike", "DELETE /posts/{post_id}/comments/{comment_id}/like")
    async def unlike_comment(self, call: Call, request: CommentRef) -> Comment:
        """Take back one's reaction to a comment."""
        return await self._to_comment(call, request, None)

    @operation("post.like.list", "GET /posts/{post_id}/likes", access="anyone")
    async def list_likes(self, call: Call, request: ListPostLikes) -> LikerPage:
        """List who has reacted to a post, latest first. While `likes_hidden`, only its author may."""
        post = await self._presenter.visible(call.viewer_id, request.post_id)
        if post.likes_hidden and post.author_id != call.viewer_id:
            raise ApiError("forbidden", "The author of this post hides its likes.")
        return await self._likers(call, post.id, post.id, request)

    @operation("comment.like.list", "GET /posts/{post_id}/comments/{comment_id}/likes", access="anyone")
    async def list_comment_likes(self, call: Call, request: ListCommentLikes) -> LikerPage:
        """List who has reacted to a comment, latest first."""
        post = await self._presenter.visible(call.viewer_id, request.post_id)
        comment = await self._presenter.visible_comment(call.viewer_id, post, request.comment_id)
        return await self._likers(call, post.id, comment.id, request)

    @operation("reaction.own.list", "GET /users/me/reactions")
    async def list_own(self, call: Call, request: PageRequest) -> OwnReactionPage:
        """List one's reactions to the posts that one can see and to their comments, latest first."""
        scope = f"own reactions {call.user_id}"
        before = self._cursors.read(scope, request.cursor, tuple[datetime, str])
        found = await self._responses.by_user(call.user_id, "reaction", before, request.limit + 1)
        visible = await self._access.visible_among(call.user_id, {row.post_id for row in found})
        reactions = [
            OwnReaction(
                row.post_id, None if row.target_id == row.post_id else row.target_id, row.reaction_type, row.created_at
            )
            for row in found[: request.limit]
            if row.post_id in visible and row.reaction_type
        ]
        return OwnReactionPage(reactions=reactions, **self._cursors.page(scope, _position(found, request.limit)))

    async def _likers(self, call: Call, post_id: str, target_id: str, request: PageRequest) -> LikerPage:
        scope = f"likes {call.viewer_id} {target_id}"
        before = self._cursors.read(scope, request.cursor, tuple[datetime, str])
        found = await self._responses.to_target(post_id, target_id, "reaction", before, request.limit + 1)
        outlook = await self._access.outlook((call.viewer_id, row.user_id) for row in found)
        users = [
            Liker(**msgspec.structs.asdict(card), reaction_type=row.reaction_type, created_at=row.created_at)
            for row in found[: request.limit]
            if row.reaction_type and (card := outlook.card(call.viewer_id, row.user_id))
        ]
        return LikerPage(users=users, **self._cursors.page(scope, _position(found, request.limit)))

    async def _to_post(
        self, call: Call, request: PostRef, kind: ResponseKind, reaction: ReactionType | None = None, *, wanted: bool
    ) -> Post:
        """Taking back is done even when the post can no longer be seen, though the answer is then `not_found`."""
        post = await (
            self._presenter.visible(call.user_id, request.post_id)
            if wanted
            else self._presenter.stored(request.post_id)
        )

        steps: dict[str, int] = {}

        async def writes(write: Write) -> PostRow | None:
            nonlocal steps
            steps = await self._set(write, call.user_id, kind, post.id, post.id, reaction, wanted=wanted)
            if not steps:
                return await self._stores.posts.get_within(write.transaction, post.id)
            if steps.get("like_count", 0) > 0 and post.author_id != call.user_id:
                write.notices.append(Notice(post.author_id, "like", "post", post.id, call.user_id, post_id=post.id))
            return await self._stores.posts.count_within(write.transaction, post.id, steps)

        after = await self._writer.commit(writes, touching=[post.id])
        if after is None:
            raise no_such_post()
        self._activity.changed(post.id)
        if steps:
            self._interactions.note_post(call.user_id, post.id, _SIGNALS[kind], holds=wanted)
        if steps.get("like_count", 0) > 0:
            self._interactions.note(call.user_id, post.author_id, "likes")
        if shown := (await self._presenter.render(call.user_id, [after]))[0]:
            return shown[0]
        raise no_such_post()

    async def _to_comment(self, call: Call, request: CommentRef, reaction: ReactionType | None) -> Comment:
        post = await self._presenter.visible(call.user_id, request.post_id)
        comment = await self._presenter.visible_comment(call.user_id, post, request.comment_id)

        async def writes(write: Write) -> CommentRow:
            steps = await self._set(
                write, call.user_id, "reaction", comment.id, post.id, reaction, wanted=bool(reaction)
            )
            after = await self._stores.comments.count_within(write.transaction, comment.id, steps or {"like_count": 0})
            if after.deleted_at:
                raise no_such_comment()
            if steps.get("like_count", 0) > 0 and comment.author_id != call.user_id:
                notice = Notice(comment.author_id, "like", "comment", comment.id, call.user_id)
                write.notices.append(notice._replace(post_id=post.id, comment_id=comment.id))
            return after

        after = await self._writer.commit(writes, touching=[comment.id])
        self._activity.changed(post.id, comment.id)
        shown = await self._presenter.comments(call.user_id, [after])
        if not shown:
            raise no_such_comment()
        return shown[0]

    async def _set(
        self,
        write: Write,
        user_id: str,
        kind: ResponseKind,
        target_id: str,
        post_id: str,
        reaction: ReactionType | None,
        *,
        wanted: bool,
    ) -> dict[str, int]:
        """Gives how the target's counters must move."""
        id = response_id(user_id, kind, target_id)
        before, after = await self._responses.get_within(write.transaction, id), None
        if wanted:
            after = Response(
                id, user_id, kind, target_id, post_id, before.created_at if before else write.now, reaction
            )
        if after and after != before:
            await self._responses.put_within(write.transaction, after)
        elif before and not after:
            await self._responses.remove_within(write.transaction, id)
        return counter_steps(kind, before, after)


def _position(found: list[Response], limit: int) -> tuple[datetime, str] | None:
    return (found[limit - 1].created_at, found[limit - 1].id) if len(found) > limit else None
