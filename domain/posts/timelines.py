"""Lists of posts in order of time."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

from domain.chat.log.chat_log import ChatLog
from domain.core import clock
from domain.core.context import RequestContext
from domain.core.custom import matches
from domain.core.operations import Id, operation
from domain.core.paging import Cursors, within_budget
from domain.graph.access import Access
from domain.posts.access import PostAccess
from domain.posts.policy import RESTORABLE_FOR
from domain.posts.presenter import PostPresenter
from domain.posts.requests import ListPosts
from domain.posts.wire import Post, PostPage
from storage.posts.posts import PostRow, PostStore, id_in, time_key, time_of
from storage.posts.responses import ResponseKind, ResponseStore, response_id

P = TypeVar("P", bound=Post)
Keys = Callable[[str | None, int], Awaitable[Sequence[str]]]  # up to so many before a key, newest first

_ROUNDS = 4  # each reads more; after them a short page still says that there is more
_MAX_SCANNED = 200


class ListOfAuthor(ListPosts, kw_only=True):
    user_id: Id


class ListOfGroup(ListPosts, kw_only=True):
    chat_id: Id


async def scan(
    keys_before: Keys, show: Callable[[list[str]], Awaitable[list[P]]], before: str | None, limit: int
) -> tuple[list[P], str | None]:
    """A page of the candidates that `show` lets through, in order, and the key to go on from."""
    posts: list[P] = []
    key_of: dict[str, str] = {}
    for round in range(_ROUNDS):
        wanted = min(limit * 3**round, _MAX_SCANNED)
        found = await keys_before(before, wanted + 1)
        scanned = {id_in(key): key for key in found[:wanted]}
        key_of |= scanned
        posts += await show(list(scanned))
        before = found[wanted - 1] if len(found) > wanted else None
        if before is None or len(posts) >= limit:
            break
    page = within_budget(posts[:limit])
    return page, key_of[page[-1].post_id] if len(page) < len(posts) else before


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
    async def by_author(self, ctx: RequestContext, request: ListOfAuthor) -> PostPage:
        """List those of someone's posts that one may see, newest first."""
        author, _ = await self._graph.author(ctx.viewer_id, ctx.resolve(request.user_id), "posts")
        show = partial(self._show_with_own, ctx.viewer_id, lambda row: not row.deleted_at)
        keys = partial(self._posts.by_author, author.id, having=request.filter_keys)
        return await self._page(ctx, f"by {author.id}", keys, request, show)

    @operation("post.public.list", "GET /posts", access="anyone")
    async def public(self, ctx: RequestContext, request: ListPosts) -> PostPage:
        """List the public posts of public accounts, newest first."""
        return await self._browse(ctx, "public", partial(self._posts.public, having=request.filter_keys), request)

    @operation("post.group.list", "GET /chats/{chat_id}/posts")
    async def in_group(self, ctx: RequestContext, request: ListOfGroup) -> PostPage:
        """List the posts of a group that one is in, newest first."""
        await self._log.states.view(ctx.user_id, request.chat_id)
        keys = partial(self._posts.in_groups, [request.chat_id], having=request.filter_keys)
        return await self._page(ctx, f"in {request.chat_id}", keys, request)

    @operation("post.saved.list", "GET /users/me/saved")
    async def saved(self, ctx: RequestContext, request: ListPosts) -> PostPage:
        """List the posts that one has saved and can still see, latest saved first."""
        return await self._page(ctx, "saved", partial(self._responded_to, ctx.user_id, "save"), request)

    @operation("post.shared.list", "GET /users/me/shared")
    async def shared(self, ctx: RequestContext, request: ListPosts) -> PostPage:
        """List the posts that one has shared and can still see, latest shared first."""
        return await self._page(ctx, "shared", partial(self._responded_to, ctx.user_id, "share"), request)

    @operation("post.deleted.list", "GET /users/me/deleted-posts")
    async def deleted(self, ctx: RequestContext, request: ListPosts) -> PostPage:
        """List one's deleted posts that can still be restored."""
        since = clock.now() - RESTORABLE_FOR
        keys = partial(self._posts.by_author, ctx.user_id, deleted=True, having=request.filter_keys)
        show = partial(self._show_with_own, ctx.user_id, lambda row: bool(row.deleted_at and row.deleted_at > since))
        return await self._page(ctx, "deleted", keys, request, show)

    async def on_topic(self, ctx: RequestContext, topic: str, request: ListPosts) -> PostPage:
        return await self._browse(ctx, topic, partial(self._posts.on_topic, topic, having=request.filter_keys), request)

    async def _browse(self, ctx: RequestContext, name: str, keys: Keys, request: ListPosts) -> PostPage:
        """A page to browse, so without what the viewer is "not interested" in."""

        async def show(post_ids: list[str]) -> list[Post]:
            rows = await self._access.undismissed(self._access.rows, ctx.viewer_id, post_ids)
            return await self._presenter.render(ctx.viewer_id, rows)

        return await self._page(ctx, name, keys, request, show)

    async def _page(
        self,
        ctx: RequestContext,
        name: str,
        keys: Keys,
        request: ListPosts,
        show: Callable[[list[str]], Awaitable[list[Post]]] | None = None,
    ) -> PostPage:
        wanted, show_all = request.filter_keys, show or partial(self._presenter.posts, ctx.viewer_id)

        async def show_wanted(post_ids: list[str]) -> list[Post]:
            return [post for post in await show_all(post_ids) if matches(wanted, post.custom, post.kind)]

        scope = f"posts {ctx.viewer_id} {name}{wanted or ''}"
        posts, position = await scan(keys, show_wanted, self._cursors.read(scope, request.cursor, str), request.limit)
        return PostPage(posts=posts, **self._cursors.page(scope, position))

    async def _show_with_own(
        self, viewer_id: str, is_wanted: Callable[[PostRow], bool], post_ids: list[str]
    ) -> list[Post]:
        rows = list(filter(is_wanted, await self._access.rows.values(post_ids)))
        return await self._presenter.render(viewer_id, rows, all_own=True)

    async def _responded_to(self, user_id: str, kind: ResponseKind, before: str | None, limit: int) -> list[str]:
        position = (time_of(before), response_id(user_id, kind, id_in(before))) if before else None
        responses = await self._responses.by_user(user_id, kind, position, limit)
        return [time_key(row.created_at, row.post_id) for row in responses]
