"""What a client sends to write a post. Uploads and stories share some of it."""

from typing import Annotated, Literal

from msgspec import UNSET, Meta, UnsetType

from domain.core.custom import Custom, CustomFilter
from domain.core.operations import Creation, Id, Request
from domain.core.paging import PageRequest
from domain.media.limits import MAX_ATTACHMENTS
from domain.posts.wire import PostRef
from storage.filter_keys import keys_of
from storage.posts.posts import Audience

MAX_TAGGED = 20

Fraction = Annotated[float, Meta(ge=0, le=1)]
AudioId = Annotated[str, Meta(pattern=r"^[\w.:-]{1,64}$")]
PostKind = Annotated[str, Meta(pattern=r"^[\w.:-]{1,64}$(?!\n)")]  # the app's own, such as `workout`
TypedAudience = Literal[Audience, "close-friends"]


class TagUser(Request):
    user_id: Id
    x: Fraction | None = None
    y: Fraction | None = None


UserTags = Annotated[list[TagUser], Meta(max_length=MAX_TAGGED)]


class CreatePost(Creation, kw_only=True):
    caption: str | None = None
    attachment_ids: Annotated[list[Id], Meta(max_length=MAX_ATTACHMENTS)] = []
    post_type: Literal["reel"] | None = None  # otherwise it follows from the attachments
    audio_id: AudioId | None = None
    visibility: TypedAudience = "public"
    group_id: Id | None = None
    location_id: Id | None = None
    user_tags: UserTags = []
    comments_disabled: bool = False
    likes_hidden: bool = False
    kind: PostKind | None = None
    custom: Custom | None = None
    repost_of_id: Id | None = None


class UpdatePost(PostRef, kw_only=True):
    caption: str | UnsetType | None = UNSET
    visibility: TypedAudience | UnsetType = UNSET
    location_id: Id | UnsetType | None = UNSET
    user_tags: UserTags | UnsetType = UNSET
    comments_disabled: bool | UnsetType = UNSET
    likes_hidden: bool | UnsetType = UNSET
    kind: PostKind | UnsetType | None = UNSET
    custom: Custom | UnsetType | None = UNSET
    repost_of_id: Id | UnsetType | None = UNSET


class DeletePost(PostRef, kw_only=True):
    forever: bool = False


class ListPosts(PageRequest, kw_only=True):
    kind: PostKind | None = None
    custom: CustomFilter | None = None

    @property
    def filter_keys(self) -> list[int]:
        return keys_of(self.custom, self.kind)


def audience_of(typed: TypedAudience) -> Audience:
    return "close_friends" if typed == "close-friends" else typed
