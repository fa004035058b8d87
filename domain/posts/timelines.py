"""Lists of posts in order of time."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from functools import partial

from domain.chat.log.chat_log import ChatLog
from domain.core import clock
from domain.core.context import RequestContext
from domain.core.errors import ApiError
from domain.core.operations import Id, operation
from domain.core.paging import Cursors, PageRequest
from domain.graph import policy
from domain.graph.access import Access
from domain.graph.lists import ListOfUser
from domain.posts.access import PostAccess
from domain.posts.paging import scan
from domain.posts.policy import RESTORABLE_FOR
from domain.posts.presenter import PostPresenter
from domain.posts.wire import Post, PostPage
from storage.posts.posts import PostRow, PostStore, id_in, time_key, time_of
from storage.posts.responses import ResponseKind, ResponseStore, response_id

Keys = Callable[[str | None, int], Awaitable[Sequence[str]]]


class ListOfGroup(PageRequest, kw_only=True):
    chat_id: Id


@dataclass
class Timelines:
    _access: PostAccess
    _graph: Access
    _presenter: PostPresenter
    _posts: PostStore
    _log: ChatLog
    _cursors: Cursors
    _responses: ResponseStore

    @operation("post.list", "GET /users/{user_id}/posts", access="anyone")
    async def by_author(self, ctx: RequestContext, request: ListOfUser) -> PostPage:
        """List those of someone's posts that one may see, newest first."""
        author, relationship = await self._graph.profile(ctx.viewer_id, ctx.resolve(request.user_id))
        if not policy.sees_posts(author.visibility, relationship):
            raise ApiError("forbidden", "This account does not show you its posts.", "user_id")
        show = partial(self._show_with_own, ctx.viewer_id, lambda row: not row.deleted_at)
        return await self.page(ctx, f"by {author.id}", partial(self._posts.by_author, author.id), request, show)

    @operation("post.public.list", "GET /posts", access="anyone")
    async def public(self, ctx: RequestContext, request: PageRequest) -> PostPage:
        """List the public posts of public accounts, newest first."""
        return await self.offer(ctx, "public", self._posts.public, request)

    @operation("post.group.list", "GET /chats/{chat_id}/posts")
    async def in_group(self, ctx: RequestContext, request: ListOfGroup) -> PostPage:
        """List the posts of a group that one is in, newest first."""
        await self._log.states.view(ctx.user_id, request.chat_id)
        return await self.page(ctx, f"in {request.chat_id}", partial(self._posts.in_groups, [request.chat_id]), request)

    @operation("post.saved.list", "GET /users/me/saved")
    async def saved(self, ctx: RequestContext, request: PageRequest) -> PostPage:
        """List the posts that one has saved and can still see, latest saved first."""
        return await self.page(ctx, "saved", partial(self._responded_to, ctx.user_id, "save"), request)

    @operation("post.shared.list", "GET /users/me/shared")
    async def shared(self, ctx: RequestContext, request: PageRequest) -> PostPage:
        """List the posts that one has shared and can still see, latest shared first."""
        return await self.page(ctx, "shared", partial(self._responded_to, ctx.user_id, "share"), request)

    @operation("post.deleted.list", "GET /users/me/deleted-posts")
    async def deleted(self, ctx: RequestContext, request: PageRequest) -> PostPage:
        """List one's deleted posts that can still be restored."""
        since = clock.now() - RESTORABLE_FOR
        restorable = partial(
            self._show_with_own, ctx.user_id, lambda row: bool(row.deleted_at and row.deleted_at > since)
        )
        return await self.page(
            ctx, "deleted", partial(self._posts.by_author, ctx.user_id, deleted=True), request, restorable
        )

    async def offer(self, ctx: RequestContext, name: str, keys: Keys, request: PageRequest) -> PostPage:
        """A page to browse, so without what the viewer is "not interested" in."""

        async def show(post_ids: list[str]) -> list[Post]:
            rows = await self._access.load_undismissed(ctx.viewer_id, post_ids)
            return (await self._presenter.render(ctx.viewer_id, list(rows.values())))[0]

        return await self.page(ctx, name, keys, request, show)

    async def page(
        self,
        ctx: RequestContext,
        name: str,
        keys: Keys,
        request: PageRequest,
        show: Callable[[list[str]], Awaitable[list[Post]]] | None = None,
    ) -> PostPage:
        scope = f"posts {ctx.viewer_id} {name}"
        before = self._cursors.read(scope, request.cursor, str)
        posts, position = await scan(keys, show or partial(self._presenter.posts, ctx.viewer_id), before, request.limit)
        return PostPage(posts=posts, **self._cursors.page(scope, position))

    async def _show_with_own(
        self, viewer_id: str, is_wanted: Callable[[PostRow], bool], post_ids: list[str]
    ) -> list[Post]:
        rows = list(filter(is_wanted, await self._access.rows.values(post_ids)))
        return (await self._presenter.render(viewer_id, rows, all_own=True))[0]

    async def _responded_to(self, user_id: str, kind: ResponseKind, before: str | None, limit: int) -> list[str]:
        position = (time_of(before), response_id(user_id, kind, id_in(before))) if before else None
        return [
            time_key(row.created_at, row.post_id)
            for row in await self._responses.by_user(user_id, kind, position, limit)
        ]
