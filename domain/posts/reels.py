"""Listing reels, and counting plays."""

from dataclasses import dataclass
from datetime import timedelta

import msgspec

from domain.core.context import RequestContext
from domain.core.errors import ApiError
from domain.core.limits import Limit
from domain.core.operations import operation
from domain.core.transactions import Write, Writer
from domain.posts.access import PostAccess, no_such_post
from domain.posts.post_writer import REELS
from domain.posts.presenter import PLAYED_TYPES
from domain.posts.requests import AudioId, ListPosts
from domain.posts.timelines import Timelines
from domain.posts.wire import PostPage, PostRef
from storage.posts.plays import PlayStore
from storage.posts.posts import PostRow, PostStore

PLAYS = Limit("plays", 600, 60)
_ONE_PLAY_LASTS = timedelta(minutes=1)


class ListReels(ListPosts, kw_only=True):
    audio_id: AudioId | None = None


class Plays(msgspec.Struct):
    play_count: int


@dataclass
class Reels:
    _access: PostAccess
    _timelines: Timelines
    _writer: Writer
    _posts: PostStore
    _plays: PlayStore

    @operation("reel.list", "GET /reels", access="anyone")
    async def list_reels(self, ctx: RequestContext, request: ListReels) -> PostPage:
        """List the reels that one may see, or those with this `audio_id`, newest first."""
        return await self._timelines.on_topic(ctx, REELS + (request.audio_id or ""), request)

    @operation("post.play", "POST /posts/{post_id}/plays", limit=PLAYS)
    async def play(self, ctx: RequestContext, request: PostRef) -> Plays:
        """Count a play of a reel or video. One person counts once a minute, so a retry is safe."""
        post = await self._access.visible(ctx.user_id, request.post_id)
        if post.post_type not in PLAYED_TYPES:
            raise ApiError("invalid", "Only a reel or a video counts its plays.", "post_id")

        async def writes(write: Write) -> PostRow | None:
            until = write.now + _ONE_PLAY_LASTS
            if await self._plays.claim_within(write.transaction, post.id, ctx.user_id, write.now, until):
                return await self._posts.count_within(write.transaction, post.id, {"play_count": 1})
            return await self._posts.get(post.id, write.transaction)

        if after := await self._writer.commit(writes, touching=[post.id]):
            return Plays(after.play_count)
        raise no_such_post()
