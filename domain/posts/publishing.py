"""Writing, changing, deleting and restoring posts."""

from collections import Counter
from collections.abc import Callable
from datetime import timedelta
from typing import Annotated, Any, Literal

from msgspec import UNSET, Meta, UnsetType
from msgspec.structs import replace

from domain import clock
from domain.chat import rules
from domain.chat.context import ChatContext
from domain.errors import ApiError
from domain.graph import policy
from domain.graph.access import Access, no_such_user
from domain.limits import Limit
from domain.media.attaching import VISUAL, Attaching
from domain.media.limits import MAX_ATTACHMENTS
from domain.notifications.notices import Notice
from domain.operations import Call, Creation, Empty, Id, Request, operation
from domain.posts import tags
from domain.posts.activity import Activity
from domain.posts.presenter import PostPresenter, no_such_post
from domain.posts.wire import Post, PostRef
from domain.text import paragraph
from domain.writing import Write, Writer
from storage.identity.accounts import Profile
from storage.media.records import MediaFacts, Scope
from storage.mongo import LONG_AGO
from storage.posts.posts import Audience, PostRow, PostType, UserTag, time_key
from storage.social_stores import SocialStores

MAX_CAPTION = 4000
MAX_TAGGED = 20
RESTORABLE_FOR = timedelta(days=30)
FAN_OUT, PURGE_POST, REVIEW_NOTIFICATIONS = "feed.fan_out", "post.purge", "post.review"
WARM_CDN, EMBED_POSTS = "post.warm_cdn", "post.embed"
REELS = "*"  # their topic, which with an audio id after it is that sound's
POSTS = Limit("new posts", 300, 3600)
POST_CHANGES = Limit("changes to posts and comments", 1000, 3600)
_FANNED_OUT_AT_ONCE = 100  # followers, before the answer

Fraction = Annotated[float, Meta(ge=0, le=1)]
AudioId = Annotated[str, Meta(pattern=r"^[\w.:-]{1,64}$")]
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


class UpdatePost(PostRef, kw_only=True):
    caption: str | UnsetType | None = UNSET
    visibility: TypedAudience | UnsetType = UNSET
    location_id: Id | UnsetType | None = UNSET
    user_tags: UserTags | UnsetType = UNSET
    comments_disabled: bool | UnsetType = UNSET
    likes_hidden: bool | UnsetType = UNSET


class DeletePost(PostRef, kw_only=True):
    forever: bool = False


def topics_of(caption: str | None, location_id: str | None) -> list[str]:
    return [f"#{tag}" for tag in tags.hashtags_in(caption or "")] + ([f"@{location_id}"] if location_id else [])


def audience_of(typed: TypedAudience) -> Audience:
    return "close_friends" if typed == "close-friends" else typed


def _type_of(draft: PostRow, media: list[MediaFacts]) -> PostType:
    types = [each.type for each in media]
    if draft.post_type == "reel":
        if types != ["video"]:
            raise ApiError("invalid", "A reel takes exactly one video.", "attachment_ids")
        return "reel"
    return "carousel" if len(types) > 1 else "photo" if "image" in types else "video" if types else "text"


def _counted_topics(post: PostRow | None) -> Counter[str]:
    return Counter(post.topics if post and post.discoverable else ())


def _named(post: PostRow | None) -> dict[str, Literal["mention", "tag"]]:
    mentioned: dict[str, Literal["mention", "tag"]] = dict.fromkeys(post.mention_ids if post else (), "mention")
    return mentioned | dict.fromkeys((tag.user_id for tag in post.user_tags) if post else (), "tag")


class Publishing:
    def __init__(
        self,
        stores: SocialStores,
        access: Access,
        presenter: PostPresenter,
        chats: ChatContext,
        writer: Writer,
        activity: Activity,
        attaching: Attaching,
        pull_followers: int,
        *,
        has_cdn: bool,
        has_text_model: bool,
    ) -> None:
        self._has_text_model = has_text_model
        self._attaching = attaching
        self._has_cdn = has_cdn
        self._stores = stores
        self._access = access
        self._presenter = presenter
        self._chats = chats
        self._writer = writer
        self._activity = activity
        self._pull_followers = pull_followers

    @operation("post.create", "POST /posts", status=201, limit=POSTS)
    async def create(self, call: Call, request: CreatePost) -> Post:
        """Publish a post. Hashtags and @names are read from the caption. The account's level applies too."""
        if request.group_id:
            state = (await self._chats.log.states.view(call.user_id, request.group_id)).state
            rules.group_member(state, call.user_id)
            rules.poster(state, call.user_id)
        if request.idempotency_key and (stored := (await self._access.posts.get([call.new_id])).get(call.new_id)):
            return await self._presenter.one(call.user_id, stored)  # whatever a check would say by now
        draft = await self.draft(call.user_id, call.new_id, request)

        async def writes(write: Write) -> PostRow:
            if earlier := await self._stores.posts.get_within(write.transaction, draft.id):
                return earlier
            scope = Scope("post", draft.id)
            media = await self._attaching.within(write, call.user_id, request.attachment_ids, scope, VISUAL)
            return await self.publish_within(write, draft, media)

        return await self._presenter.one(call.user_id, await self._writer.commit(writes, touching=[call.user_id]))

    async def draft(self, author_id: str, post_id: str, request: CreatePost) -> PostRow:
        if request.audio_id and request.post_type != "reel":
            raise ApiError("invalid", "`audio_id` is for a post whose `post_type` is reel.", "audio_id")
        return PostRow(
            id=post_id,
            author_id=author_id,
            created_at=clock.now(),
            key="",
            group_id=request.group_id,
            post_type=request.post_type or "text",
            audio_id=(request.audio_id or post_id) if request.post_type == "reel" else None,
            **await self._checked(author_id, post_id, request),
        )

    async def publish_within(self, write: Write, draft: PostRow, media: list[MediaFacts]) -> PostRow:
        author = await self._author(write, draft.author_id)
        post = replace(
            draft,
            created_at=write.now,
            key=time_key(write.now, draft.id),
            post_type=_type_of(draft, media),
            media=media,
            pulled=author.followers_count > self._pull_followers and not draft.group_id,
        )
        await self._store(write, None, post, author)
        await self._stores.entries.add_within(write.transaction, author.id, author.id, [post.key])
        is_quick = author.followers_count <= _FANNED_OUT_AT_ONCE and not post.group_id
        (write.then if is_quick else write.later)(FAN_OUT, post_id=post.id)
        if self._has_cdn and media and post.discoverable:
            write.later(WARM_CDN, post_id=post.id)
        return post

    @operation("post.get", "GET /posts/{post_id}", access="anyone")
    async def get(self, call: Call, request: PostRef) -> Post:
        """Read one post."""
        shown = await self._presenter.posts(call.viewer_id, [request.post_id])
        if not shown:
            raise no_such_post()
        return shown[0]

    @operation("post.update", "PATCH /posts/{post_id}", limit=POST_CHANGES)
    async def update(self, call: Call, request: UpdatePost) -> Post:
        """Change the given fields of one's post. A narrower audience holds at once."""
        fields = await self._checked(call.user_id, request.post_id, request)

        def edit(post: PostRow, write: Write) -> PostRow:
            if post.deleted_at:
                raise no_such_post()
            edited_at = write.now if fields.get("caption", post.caption) != post.caption else post.edited_at
            return replace(post, edited_at=edited_at, **fields)

        stored = await self._own(call.user_id, request.post_id)
        return await self._presenter.one(call.user_id, await self._change(stored, edit))

    @operation("post.delete", "DELETE /posts/{post_id}", limit=POST_CHANGES)
    async def delete(self, call: Call, request: DeletePost) -> Empty:
        """Hide one's post at once. It can be restored for 30 days and is then erased; with `forever`, erased now.

        A group's admin may also delete a member's post in it, which is always for ever.
        """
        stored = await self._presenter.stored(request.post_id)
        is_own = stored.author_id == call.user_id
        if not is_own:
            await self._presenter.visible(call.user_id, stored.id)
            if not (stored.group_id and await self._is_admin(call.user_id, stored.group_id)):
                raise ApiError("forbidden", "Only its author, or an admin of its group, may delete a post.")

        def hide(post: PostRow, write: Write) -> PostRow:
            if request.forever or not is_own:
                write.later(PURGE_POST, post_id=post.id)
                return replace(post, deleted_at=LONG_AGO)
            if not post.deleted_at:
                write.later(PURGE_POST, RESTORABLE_FOR + timedelta(minutes=1), post_id=post.id)
            return replace(post, deleted_at=post.deleted_at or write.now)

        await self._change(stored, hide)
        return Empty()

    @operation("post.restore", "POST /posts/{post_id}/restore", limit=POST_CHANGES)
    async def restore(self, call: Call, request: PostRef) -> Post:
        """Bring back a post that one deleted in the last 30 days, with its comments and reactions."""
        stored = await self._own(call.user_id, request.post_id)
        restored = await self._change(stored, lambda post, write: replace(post, deleted_at=None))
        return await self._presenter.one(call.user_id, restored)

    async def _is_admin(self, user_id: str, group_id: str) -> bool:
        return (await self._chats.log.states.view(user_id, group_id)).standing.role == "admin"

    async def _own(self, user_id: str, post_id: str) -> PostRow:
        stored = await self._presenter.stored(post_id)
        if stored.author_id != user_id:
            await self._presenter.visible(user_id, post_id)
            raise ApiError("forbidden", "Only its author may change a post.")
        if stored.group_id:
            outlook = await self._access.outlook((), [(user_id, stored)])
            if (user_id, stored.group_id) not in outlook.memberships:
                raise ApiError("forbidden", "You are no longer in this post's group, so you can only delete it.")
        return stored

    async def _change(self, stored: PostRow, change: Callable[[PostRow, Write], PostRow]) -> PostRow:
        post_id, author_id = stored.id, stored.author_id

        async def writes(write: Write) -> PostRow:
            before = await self._stores.posts.get_within(write.transaction, post_id)
            if before is None or (before.deleted_at and before.deleted_at + RESTORABLE_FOR <= write.now):
                raise no_such_post()
            after = change(before, write)
            if after != before:
                await self._store(write, before, after, await self._author(write, author_id))
                if after.deleted_at or after.audience != before.audience or _named(before).keys() - _named(after):
                    write.then(REVIEW_NOTIFICATIONS, post_id=post_id)
            return after

        post = await self._writer.commit(writes, touching=[author_id, post_id])
        self._activity.changed(post_id)
        return post

    async def _store(self, write: Write, before: PostRow | None, after: PostRow, author: Profile) -> None:
        if not (after.caption or after.media):
            raise ApiError("invalid", "A post needs a `caption` that is not blank, or an attachment.", "caption")
        after.topics = topics_of(after.caption, after.location_id)
        if after.audio_id:
            after.topics += [REELS, REELS + after.audio_id]
        after.discoverable = policy.is_discoverable(after, author.visibility)
        after.filed_at = write.now
        await self._stores.posts.put_within(write.transaction, after)
        if self._has_text_model and after.caption != (before and before.caption):
            write.later(EMBED_POSTS, post_ids=[after.id])
        steps = _counted_topics(after)
        steps.subtract(_counted_topics(before))
        await self._stores.topics.count_within(write.transaction, author.id, steps)
        step = (not after.deleted_at) - bool(before and not before.deleted_at)
        await self._stores.accounts.note_posting_within(write.transaction, author.id, step)
        if step:
            write.tell("post.created" if step > 0 else "post.deleted", post_id=after.id, user_id=author.id)
        named = {
            user_id: kind for user_id, kind in _named(after).items() if user_id not in (author.id, *_named(before))
        }
        write.notices += [
            Notice(user_id, named[user_id], "post", after.id, author.id, post_id=after.id)
            for user_id in await self._presenter.who_sees(after, named)
        ]

    async def _author(self, write: Write, user_id: str) -> Profile:
        return (await self._stores.accounts.profiles_within(write.transaction, [user_id]))[user_id]

    async def _checked(self, author_id: str, post_id: str, request: CreatePost | UpdatePost) -> dict[str, Any]:
        """The fields of a row that the request sets."""
        plain = "location_id", "comments_disabled", "likes_hidden"
        fields = {name: value for name in plain if (value := getattr(request, name)) is not UNSET}
        if request.caption is not UNSET:
            fields["caption"] = paragraph(request.caption, MAX_CAPTION, "caption")
            media_ids = request.attachment_ids if isinstance(request, CreatePost) else []
            await self._chats.screening.check(
                "post", author_id, fields["caption"], post_id=post_id, attachment_ids=media_ids
            )
            fields["mention_ids"] = await self._presenter.mentioned(author_id, fields["caption"])
        if request.visibility is not UNSET:
            fields["audience"] = audience_of(request.visibility)
        if request.location_id and not await self._stores.topics.locations([request.location_id]):
            raise ApiError("not_found", "There is no location with this id.", "location_id")
        if request.user_tags is not UNSET:
            tagged = {author_id if tag.user_id == "me" else tag.user_id: tag for tag in request.user_tags}
            outlook = await self._access.outlook((author_id, user_id) for user_id in tagged)
            if not all(outlook.card(author_id, user_id) for user_id in tagged):
                raise no_such_user("user_tags")
            fields["user_tags"] = [UserTag(user_id, tag.x, tag.y) for user_id, tag in tagged.items()]
        return fields
