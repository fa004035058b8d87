"""Posts and comments as clients see them."""

from datetime import datetime

import msgspec
from msgspec.structs import asdict

from domain.core.cards import UserCard
from domain.core.custom import Custom
from domain.core.operations import Id, Request
from domain.core.paging import Page
from domain.core.text.entities import Entity
from domain.media.wire import Attachment
from storage.mongo import LONG_AGO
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


class Post(msgspec.Struct, gc=False):
    post_id: str
    user: UserCard
    post_type: PostType
    caption: str | None
    entities: list[Entity]  # of the caption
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
    kind: str | None
    custom: Custom | None
    repost_count: int
    repost_of_id: str | None
    repost_of: "Post | None"  # null unless one may see it, and inside another `repost_of`


class Comment(msgspec.Struct):
    comment_id: str
    post_id: str
    parent_comment_id: str | None
    user: UserCard | None  # null on a tombstone, as `text` is
    text: str | None
    entities: list[Entity]
    mentions: list[UserCard]
    like_count: int
    reactions: dict[str, int]
    reply_count: int
    has_liked: bool
    my_reaction: ReactionType | None
    created_at: datetime
    edited_at: datetime | None
    deleted_at: datetime | None


class UndonePost(Post):
    hidden: bool  # one can no longer see it, so all but `post_id` is blank


class UndoneComment(Comment):
    hidden: bool  # one can no longer see it, so all but its id and its post's is blank


def undone_post(post_id: str, shown: Post | None) -> UndonePost:
    if shown:
        return UndonePost(**asdict(shown), hidden=False)
    return UndonePost(
        post_id=post_id,
        user=UserCard("", "", "", None, False),
        post_type="text",
        caption=None,
        entities=[],
        media=[],
        visibility="public",
        group_id=None,
        hashtags=[],
        mentions=[],
        user_tags=[],
        location=None,
        like_count=None,
        reactions={},
        comment_count=0,
        share_count=0,
        save_count=0,
        has_liked=False,
        has_saved=False,
        has_shared=False,
        my_reaction=None,
        comments_disabled=False,
        likes_hidden=False,
        created_at=LONG_AGO,
        edited_at=None,
        deleted_at=None,
        audio_id=None,
        play_count=None,
        kind=None,
        custom=None,
        repost_count=0,
        repost_of_id=None,
        repost_of=None,
        hidden=True,
    )


def undone_comment(post_id: str, comment_id: str, shown: Comment | None) -> UndoneComment:
    blank = Comment(comment_id, post_id, None, None, None, [], [], 0, {}, 0, False, None, LONG_AGO, None, None)
    return UndoneComment(**asdict(shown or blank), hidden=shown is None)


class PostPage(Page, kw_only=True):
    posts: list[Post]


class CommentPage(Page, kw_only=True):
    comments: list[Comment]


class PostRef(Request, kw_only=True):
    post_id: Id


class CommentRef(PostRef, kw_only=True):
    comment_id: Id
