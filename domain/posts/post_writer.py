"""Stores a new or changed post with all that follows from it: topics, counters, notifications and jobs."""

from dataclasses import dataclass

from msgspec.structs import replace

from domain.core.errors import ApiError
from domain.core.hooks import Hooks
from domain.core.jobs import job
from domain.core.notices import Notice, NotificationType
from domain.core.settings import Settings
from domain.core.text.entities import hashtags_at
from domain.core.transactions import Write
from domain.core.webhook_events import WebhookEvent
from domain.posts.access import PostAccess
from domain.posts.hooks import embed_posts, post_published, warm_cdn
from domain.posts.policy import is_discoverable
from storage.filter_keys import stored_keys
from storage.identity.accounts import AccountStore, Profile
from storage.media.records import MediaFacts
from storage.posts.posts import PostRow, PostStore, PostType, time_key
from storage.posts.topics import TopicStore, count_id

REELS = "*"  # their topic, which with an audio id after it is that sound's
_WEBHOOKS: dict[int, WebhookEvent] = {1: "post.created", 0: "post.updated", -1: "post.deleted"}


@job("post.purge")
async def purge_post(*, post_id: str) -> None:
    """Erase a deleted post, once it can no longer be restored."""


@job("post.review")
async def review_post_notifications(*, post_id: str) -> None:
    """It has been deleted, or its audience has changed."""


def _filed_under(post: PostRow) -> list[str]:
    topics = [f"#{key}" for key in hashtags_at(post.spans)] + ([f"@{post.location_id}"] if post.location_id else [])
    return topics + ([REELS, REELS + post.audio_id] if post.audio_id else [])


def file_under_topics(post: PostRow) -> None:
    post.topics = _filed_under(post)
    post.spellings = {key: spelling for key, spelling in hashtags_at(post.spans).items() if spelling != key}


def touched_by(post: PostRow) -> list[str]:
    """What storing it writes to. Many authors share a row of a topic's count."""
    counts = (count_id(topic, post.author_id) for topic in _filed_under(post))
    return [post.id, post.author_id, post.repost_of_id or post.id, *counts]


def _type_of(draft: PostRow, media: list[MediaFacts]) -> PostType:
    types = [each.type for each in media]
    if draft.post_type == "reel":
        if types != ["video"]:
            raise ApiError("invalid", "A reel takes exactly one video.", "attachment_ids")
        return "reel"
    return "carousel" if len(types) > 1 else "photo" if "image" in types else "video" if types else "text"


def _reposted(post: PostRow | None) -> str | None:
    return post.repost_of_id if post and not post.deleted_at else None


def _naming_notices(post: PostRow | None) -> dict[str, Notice]:
    """By person. A tag takes the place of a mention."""
    if post is None:
        return {}
    kinds: dict[str, NotificationType] = dict.fromkeys(post.mention_ids, "mention")
    kinds |= dict.fromkeys((tag.user_id for tag in post.user_tags), "tag")
    return {id: Notice(id, kind, "post", post.id, post.author_id, post_id=post.id) for id, kind in kinds.items()}


@dataclass
class PostWriter:
    _settings: Settings
    _access: PostAccess
    _hooks: Hooks
    _posts: PostStore
    _topics: TopicStore
    _accounts: AccountStore

    async def publish_within(self, write: Write, draft: PostRow, media: list[MediaFacts]) -> PostRow:
        author = await self._author(write, draft.author_id)
        post = replace(
            draft,
            created_at=write.now,
            key=time_key(write.now, draft.id),
            post_type=_type_of(draft, media),
            media=media,
            pulled=author.followers_count > self._settings.feed_pull_followers and not draft.group_id,
        )
        await self._store(write, None, post, author)
        await self._hooks.run(post_published, write, post, author)
        if self._settings.cdn_url and media and post.discoverable:
            write.queue_job(warm_cdn(post_id=post.id))
        return post

    async def change_within(self, write: Write, before: PostRow, after: PostRow) -> None:
        await self._store(write, before, after, await self._author(write, after.author_id))
        if after.deleted_at or after.audience != before.audience:
            write.run_before_reply(review_post_notifications(post_id=after.id))

    async def _store(self, write: Write, before: PostRow | None, after: PostRow, author: Profile) -> None:
        if not (after.caption or after.media or after.custom or after.repost_of_id):
            problem = "A post needs a `caption` that is not blank, an attachment, a `custom` or a `repost_of_id`."
            raise ApiError("invalid", problem, "caption")
        after.filter_keys = stored_keys(after.custom, after.kind)
        file_under_topics(after)
        after.discoverable = is_discoverable(after, author.visibility)
        after.external = author.external
        after.filed_at = write.now
        await self._posts.put_within(write.transaction, after)
        if self._settings.text_model and after.caption != (before and before.caption):
            write.queue_job(embed_posts(post_ids=[after.id]))
        await self._topics.count_within(write.transaction, [before] if before else [], [after])
        step = (not after.deleted_at) - bool(before and not before.deleted_at)
        await self._accounts.note_posting_within(write.transaction, author.id, step)
        if step or not after.deleted_at:
            write.queue_webhook(_WEBHOOKS[step], post_id=after.id, user_id=author.id)
        if _reposted(before) != _reposted(after):
            for post_id, reposts in ((_reposted(before), -1), (_reposted(after), 1)):
                if post_id:
                    await self._posts.count_within(write.transaction, post_id, {"repost_count": reposts})
        old, new = set(_naming_notices(before).values()), _naming_notices(after)
        write.undone += old.difference(new.values())
        added = [user_id for user_id, notice in new.items() if notice not in old and user_id != author.id]
        write.notices += [new[user_id] for user_id in await self._access.who_sees(after, added)]

    async def _author(self, write: Write, user_id: str) -> Profile:
        return (await self._accounts.profiles_within(write.transaction, [user_id]))[user_id]
