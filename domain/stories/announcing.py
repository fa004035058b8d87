"""Tells connected followers that their tray has a new story."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

import msgspec

from domain.core import clock
from domain.core.announcer import Announcer, OnlineUsers
from domain.core.jobs import Unfinished, job
from domain.core.operations import Event
from domain.graph.access import Access
from domain.stories.presenter import is_visible
from storage.graph.relationships import RelationshipStore
from storage.stories.stories import StoryStore

_FOLLOWERS_PER_STEP = 1000


class NewStory(msgspec.Struct):
    story_id: str
    user_id: str


STORY_NEW = Event("story.new", NewStory, "One's tray has a new story. It is only a hint, and is not replayed.")


@job("story.announce")
async def announce_story(*, story_id: str) -> None:
    """It has been published."""


@dataclass
class StoryAnnouncements:
    _access: Access
    _online: OnlineUsers
    _announcer: Announcer
    _stories: StoryStore
    _relationships: RelationshipStore

    @announce_story.handler
    async def announce(self, *, story_id: str, before: Any = None) -> Unfinished | None:
        if (story := await self._stories.get(story_id)) is None:
            return None
        author_id, start = story.author_id, msgspec.convert(before, tuple[datetime, str] | None)
        followers = await self._relationships.page(author_id, "follower", start, _FOLLOWERS_PER_STEP)
        user_ids = [each.other_id for each in followers] + ([] if start else [author_id])
        online = await self._online.maybe_online(user_ids) if user_ids else ()
        relations, now = await self._access.relations((user_id, author_id) for user_id in online), clock.now()
        for user_id in online:
            if is_visible(story, user_id, relations, now) and not relations.relationship(user_id, author_id).muting:
                self._announcer.to_user(user_id, STORY_NEW, NewStory(story.id, author_id))
        if len(followers) < _FOLLOWERS_PER_STEP:
            return None
        return Unfinished(before=[followers[-1].follower, followers[-1].other_id])
