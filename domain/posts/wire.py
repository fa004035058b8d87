"""Posts and comments as clients see them."""

from datetime import datetime

import msgspec

from domain.identity.cards import UserCard
from domain.media.wire import Attachment
from domain.operations import Id, Request
from domain.paging import Page
from storage.posts.posts import Audience, PostType
from storage.posts.responses import ReactionType


class Location(msgspec.Struct):
    location_id: str
    name: str
    latitude: float | None
    longitude: float | None
    address: str | None


class TaggedUser(msgspec.Struct):
    user: UserCard
    x: float | None
    y: float | None


class Post(msgspec.Struct):
    post_id: str
    user: UserCard
    post_type: PostType
    caption: str | None
    media: list[Attachment]
    visibility: Audience
    group_id: str | None
    hashtags: list[str]
    mentions: list[UserCard]
    user_tags: list[TaggedUser]
    location: Location | None
    like_count: int | None  # of all reactions; null for others while `likes_hidden`
    reactions: dict[str, int]
    comment_count: int
    share_count: int
    save_count: int
    has_liked: bool
    has_saved: bool
    has_shared: bool
    my_reaction: ReactionType | None
    comments_disabled: bool
    likes_hidden: bool
    created_at: datetime
    edited_at: datetime | None
    deleted_at: datetime | None
    audio_id: str | None  # of a reel
    play_count: int | None  # of a reel or video


class Comment(msgspec.Struct):
    comment_id: str
    post_id: str
    parent_comment_id: str | None
    user: UserCard | None  # null on a tombstone, as `text` is
    text: str | None
    mentions: list[UserCard]
    like_count: int
    reactions: dict[str, int]
    reply_count: int
    has_liked: bool
    my_reaction: ReactionType | None
    created_at: datetime
    edited_at: datetime | None
    deleted_at: datetime | None


class PostPage(Page, kw_only=True):
    posts: list[Post]


class CommentPage(Page, kw_only=True):
    comments: list[Comment]


class PostRef(Request, kw_only=True):
    post_id: Id


class CommentRef(PostRef, kw_only=True):
    comment_id: Id
