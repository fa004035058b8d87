"""The job that writes a new post's feed entries. It is safe to repeat, and does not decide who may see the post."""

from collections.abc import Awaitable, Callable, Collection
from datetime import datetime
from typing import Any

import msgspec

from domain.chat.context import ChatContext
from domain.core.batches import in_batches
from domain.core.jobs import Unfinished
from domain.core.operations import Event
from domain.feed import ranking
from domain.graph.access import Access
from storage.posts.posts import PostRow
from storage.social_stores import SocialStores

_FOLLOWERS_PER_STEP = 2000
_TOLD_AT_ONCE = 500


class NewPost(msgspec.Struct):
    post_id: str
    user_id: str
    group_id: str | None


FEED_NEW = Event("feed.new", NewPost, "One's feed has a new post. It is only a hint, and is not replayed.")


class FanOut:
    def __init__(
        self,
        stores: SocialStores,
        access: Access,
        chats: ChatContext,
        maybe_online: Callable[[Collection[str]], Awaitable[set[str]]],
    ) -> None:
        self._stores = stores
        self._access = access
        self._chats = chats
        self._maybe_online = maybe_online

    async def spread(self, payload: dict[str, Any]) -> Unfinished | None:
        """To all followers, whatever the audience, so that someone who later comes into it finds the post."""
        post = (await self._stores.posts.named([payload["post_id"]])).get(payload["post_id"])
        if post is None:
            return None
        if post.group_id:
            members = (await self._chats.log.states.fresh([post.group_id]))[post.group_id].members
            await self._tell(post, members.keys() - {post.author_id})
            return None
        before = msgspec.convert(payload.get("before"), tuple[datetime, str] | None)
        relationships = await self._stores.relationships.page(post.author_id, "follower", before, _FOLLOWERS_PER_STEP)
        follower_ids = [relationship.other_id for relationship in relationships]
        if not post.pulled:
            await self._stores.entries.add(follower_ids, post.author_id, [post.key])
        await self._tell(post, follower_ids)
        if len(relationships) < _FOLLOWERS_PER_STEP:
            return None
        return Unfinished({"post_id": post.id, "before": [relationships[-1].follower, relationships[-1].other_id]})

    async def _tell(self, post: PostRow, user_ids: Collection[str]) -> None:
        news = NewPost(post.id, post.author_id, post.group_id)
        for some in in_batches(list(await self._maybe_online(user_ids)) if user_ids else [], _TOLD_AT_ONCE):
            relations = await self._access.relations((), ((user_id, post) for user_id in some))
            for user_id in some:
                if ranking.reason_for(post, user_id, relations, post.created_at):
                    self._chats.announcer.to_user(user_id, FEED_NEW, news)
