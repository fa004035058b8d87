"""The job that writes a new post's feed entries. It is safe to repeat, and does not decide who may see the post."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import msgspec

from domain.chat.log.chat_log import ChatLog
from domain.core.announcer import Announcer, OnlineUsers
from domain.core.batches import in_batches
from domain.core.jobs import Unfinished, job
from domain.core.operations import Event
from domain.core.transactions import Write
from domain.feed import ranking
from domain.posts.access import PostAccess
from domain.posts.hooks import post_published
from storage.feed.entries import EntryStore
from storage.graph.relationships import RelationshipStore
from storage.identity.accounts import Profile
from storage.posts.posts import PostRow, PostStore

_FOLLOWERS_PER_STEP = 2000
_FANNED_OUT_AT_ONCE = 100  # followers, before the reply
_ANNOUNCED_AT_ONCE = 500


class NewPost(msgspec.Struct):
    post_id: str
    user_id: str
    group_id: str | None


FEED_NEW = Event("feed.new", NewPost, "One's feed has a new post. It is only a hint, and is not replayed.")


@job("feed.fan_out")
async def fan_out_post(*, post_id: str) -> None:
    """Put a new post in its readers' feeds."""


@dataclass
class FanOut:
    _access: PostAccess
    _online: OnlineUsers
    _posts: PostStore
    _log: ChatLog
    _relationships: RelationshipStore
    _feed_entries: EntryStore
    _announcer: Announcer

    @post_published.handler
    async def begin(self, write: Write, post: PostRow, author: Profile) -> None:
        await self._feed_entries.add_within(write.transaction, author.id, author.id, [post.key])
        is_quick = author.followers_count <= _FANNED_OUT_AT_ONCE and not post.group_id
        (write.run_before_reply if is_quick else write.queue_job)(fan_out_post(post_id=post.id))

    @fan_out_post.handler
    async def fan_out(self, *, post_id: str, before: Any = None) -> Unfinished | None:
        """To all followers, whatever the audience, so that someone who later comes into it finds the post."""
        post = await self._posts.get(post_id)
        if post is None:
            return None
        if post.group_id:
            members = (await self._log.states.fresh([post.group_id]))[post.group_id].members
            await self._announce(post, members.keys() - {post.author_id})
            return None
        before = msgspec.convert(before, tuple[datetime, str] | None)
        relationships = await self._relationships.page(post.author_id, "follower", before, _FOLLOWERS_PER_STEP)
        follower_ids = [relationship.other_id for relationship in relationships]
        if not post.pulled:
            await self._feed_entries.add(follower_ids, post.author_id, [post.key])
        await self._announce(post, follower_ids)
        if len(relationships) < _FOLLOWERS_PER_STEP:
            return None
        return Unfinished(before=[relationships[-1].follower, relationships[-1].other_id])

    async def _announce(self, post: PostRow, user_ids: Collection[str]) -> None:
        event = NewPost(post.id, post.author_id, post.group_id)
        for some in in_batches(list(await self._online.maybe_online(user_ids)) if user_ids else [], _ANNOUNCED_AT_ONCE):
            relations = await self._access.relations(some, [post])
            for user_id in some:
                if ranking.reason_for(post, user_id, relations, post.created_at):
                    self._announcer.to_user(user_id, FEED_NEW, event)
