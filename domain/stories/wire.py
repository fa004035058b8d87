"""Stories as clients see them."""

from datetime import datetime
from typing import Literal

import msgspec

from domain.core.cards import UserCard
from domain.core.operations import Id, Request
from domain.core.paging import Page
from domain.media.wire import Attachment
from storage.media.records import MediaType
from storage.posts.posts import Audience


class Sticker(msgspec.Struct, omit_defaults=True):
    type: Literal["poll", "text"]
    text: str | None = None
    question: str | None = None
    options: list[str] | None = None
    votes: list[int] | None = None  # for the author, and for those who have voted
    my_vote: int | None = None
    x: float | None = None
    y: float | None = None


class Story(msgspec.Struct, kw_only=True):
    story_id: str
    user: UserCard
    status: Literal["processing", "published"]  # only its author sees it before its media is ready
    media_id: str
    media_type: MediaType | None
    media_url: str | None
    media: Attachment | None
    visibility: Audience
    stickers: list[Sticker]
    mentions: list[UserCard]
    has_viewed: bool
    view_count: int | None  # of people; this and `is_archived` are null for all but the author
    is_archived: bool | None
    created_at: datetime
    expires_at: datetime


class StoryPage(Page, kw_only=True):
    user: UserCard
    stories: list[Story]


class StoryRef(Request, kw_only=True):
    story_id: Id
