"""Sends a post's counts and comments to the sockets that are watching it, checking access each time."""

from dataclasses import dataclass
from functools import partial

import msgspec

from domain.core.background import Background, report
from domain.core.batches import in_batches
from domain.core.context import RequestContext, Socket
from domain.core.errors import ApiError
from domain.core.operations import Empty, Event, operation
from domain.core.paging import within_budget
from domain.graph.policy import ANONYMOUS
from domain.posts.access import PostAccess
from domain.posts.hooks import post_updated
from domain.posts.presenter import PostPresenter, comment_pairs, likes_shown, render_comment
from domain.posts.wire import Comment, Post, PostRef
from gateway.fanout import Fanout
from gateway.frames import event_frame
from gateway.hooks import post_change_received
from storage.batching import Batcher
from storage.posts.comments import CommentRow, CommentStore
from storage.posts.posts import PostRow

MAX_WATCHED = 100
_COALESCE_SECONDS = 0.2
_MAX_COMMENTS = 20
_COMMENT_BYTES = 64 * 1024
_PAIRS_PER_READ = 2000


class PostCounts(msgspec.Struct):
    like_count: int | None
    reactions: dict[str, int]
    comment_count: int
    share_count: int
    save_count: int


class PostActivity(msgspec.Struct):
    post_id: str
    counts: PostCounts | None  # null: it can no longer be seen, and is no longer watched
    comments: list[Comment]  # new, changed or deleted; without the viewer's own reaction
    has_more: bool  # too many comments changed to send: list them


POST_ACTIVITY = Event("post.activity", PostActivity, "A post that this socket watches has changed. Coalesced.")


def _counts(post: PostRow, viewer_id: str) -> PostCounts:
    likes, reactions = likes_shown(post, viewer_id)
    return PostCounts(likes, reactions, post.comment_count, post.share_count, post.save_count)


@dataclass
class PostWatchers:
    _fanout: Fanout
    _access: PostAccess
    _presenter: PostPresenter
    _comments: CommentStore
    _background: Background

    def __post_init__(self) -> None:
        self._watchers: dict[str, dict[Socket, str]] = {}  # by post, with their users
        self._watched: dict[Socket, set[str]] = {}
        self._public_counts: dict[str, PostCounts | None] = {}  # by post, as last sent
        self._changes = Batcher(self._send_all, self._background.spawn, gather_seconds=_COALESCE_SECONDS)

    @operation("post.watch", None)
    async def watch(self, ctx: RequestContext, request: PostRef) -> Post:
        """Get `post.activity` on this socket, until `post.unwatch` or its closing. Gives the post as it is."""
        socket, post_id = ctx.socket, request.post_id
        assert socket is not None
        post = await self._access.visible(ctx.user_id, post_id)
        is_new = socket not in self._watched
        watched = self._watched.setdefault(socket, set())
        if len(watched - {post_id}) >= MAX_WATCHED:
            raise ApiError("conflict", f"A socket may watch at most {MAX_WATCHED} posts. Unwatch some.", "post_id")
        watched.add(post_id)
        self._watchers.setdefault(post_id, {})[socket] = ctx.user_id
        self._public_counts.setdefault(post_id, _counts(post, ANONYMOUS))
        self._fanout.subscribe_to_post(post_id)
        if is_new:
            socket.when_closed(partial(self._forget, socket))
        await self._fanout.subscribed()  # listen, then read
        return await self._presenter.read(ctx.user_id, post_id)

    @operation("post.unwatch", None)
    async def unwatch(self, ctx: RequestContext, request: PostRef) -> Empty:
        """Stop `post.activity` for a post on this socket."""
        assert ctx.socket is not None
        self._stop(ctx.socket, request.post_id)
        return Empty()

    @post_updated.handler
    def publish(self, post_id: str, comment_id: str | None) -> None:
        self._fanout.post_changed(post_id, comment_id)

    @post_change_received.handler
    def note(self, post_id: str, comment_id: str | None) -> None:
        if post_id in self._watchers:
            self._changes.ask([(post_id, comment_id)])

    async def _send_all(self, changes: set[tuple[str, str | None]]) -> None:
        due: dict[str, list[str]] = {}  # by post, its comments that changed
        for post_id, comment_id in sorted(changes, key=lambda change: change[1] or ""):
            due.setdefault(post_id, []).extend([comment_id] if comment_id else ())
        try:
            posts = await self._access.rows.get(due)
            comments = await self._comments.named([id for ids in due.values() for id in ids[-_MAX_COMMENTS:]])
            for post_id, ids in due.items():
                rows = [comments[id] for id in ids if id in comments]
                await self._send(post_id, posts.get(post_id), rows, has_more=len(rows) < len(ids))
        except Exception as error:  # nobody awaits a batch
            report("sending a post's activity", error)

    async def _send(self, post_id: str, post: PostRow | None, rows: list[CommentRow], *, has_more: bool) -> None:
        host_id = post.author_id if post else ANONYMOUS
        named = {user_id for row in rows for user_id in (row.author_id, *row.mention_ids)}
        # An event that says nothing would still count out hidden likes.
        public = _counts(post, ANONYMOUS) if post else None
        is_news = bool(rows) or public != self._public_counts.get(post_id)
        if post_id in self._watchers:
            self._public_counts[post_id] = public
        for some in in_batches(list(self._watchers.get(post_id, {}).items()), _PAIRS_PER_READ // (len(named) + 1) + 1):
            viewers = {user_id for _, user_id in some}
            pairs = (pair for viewer_id in viewers for row in rows for pair in comment_pairs(row, viewer_id, host_id))
            relations = await self._access.relations(viewers, [post] if post else [], pairs)
            for socket, viewer_id in some:
                if post_id not in self._watched.get(socket, ()):
                    continue
                if not (post and relations.sees_post(viewer_id, post)):
                    self._stop(socket, post_id)
                    socket.write(event_frame(POST_ACTIVITY, PostActivity(post_id, None, [], False)))
                elif is_news or not post.likes_hidden or viewer_id == host_id:
                    shown = [each for row in rows if (each := render_comment(row, viewer_id, host_id, relations, None))]
                    fitting = within_budget(shown, _COMMENT_BYTES)
                    is_cut = has_more or len(fitting) < len(shown)
                    activity = PostActivity(post_id, _counts(post, viewer_id), fitting, is_cut)
                    socket.write(event_frame(POST_ACTIVITY, activity))

    def _stop(self, socket: Socket, post_id: str) -> None:
        if post_id in self._watched.get(socket, ()):
            self._watched[socket].remove(post_id)
            del self._watchers[post_id][socket]
            if not self._watchers[post_id]:
                del self._watchers[post_id], self._public_counts[post_id]
                self._fanout.unsubscribe_from_post(post_id)

    def _forget(self, socket: Socket) -> None:
        for post_id in list(self._watched[socket]):
            self._stop(socket, post_id)
        del self._watched[socket]
