"""The jobs that follow a change of a post, or of its author's privacy."""

from dataclasses import dataclass

from domain.core import clock
from domain.core.hooks import Hooks
from domain.core.jobs import Unfinished, job
from domain.core.transactions import Write, Writer
from domain.identity.hooks import visibility_changed
from domain.media.attachments import Attachments
from domain.notifications.cleanup import NotificationCleanup
from domain.posts.hooks import post_purging
from domain.posts.policy import is_past_restoring
from domain.posts.post_writer import purge_post, review_post_notifications
from storage.identity.accounts import AccountStore
from storage.posts.comments import CommentStore
from storage.posts.discoverability import Discoverability
from storage.posts.posts import PostStore, id_in
from storage.posts.responses import ResponseStore

_ROWS_PER_STEP = 1000
_POSTS_PER_STEP = 200


@job("post.review_author")
async def review_author_notifications(*, user_id: str) -> None:
    """Their account is not public."""


@dataclass
class PostCleanup:
    _writer: Writer
    _notifications: NotificationCleanup
    _attachments: Attachments
    _posts: PostStore
    _responses: ResponseStore
    _comments: CommentStore
    _hooks: Hooks
    _accounts: AccountStore
    _discoverability: Discoverability

    @purge_post.handler
    async def purge(self, *, post_id: str) -> None:
        """Unless it has been restored since, or deleted again later, with a job of its own."""
        post = await self._posts.get(post_id)
        if post and is_past_restoring(post, clock.now()):
            for store in (self._responses, self._comments):
                while await store.erase_some(_ROWS_PER_STEP, post_id=post.id):
                    pass
            await self._attachments.release([each.id for each in post.media])
            await self._hooks.run(post_purging, post.id)
            await self._posts.erase(post.id, clock.now())

    @visibility_changed.handler
    async def sync_discoverability(self, *, user_id: str) -> None:
        """Brings public lists' candidates and the counts of topics in line with an account's level and external id."""

        async def some(write: Write) -> bool:
            author = (await self._accounts.profiles_within(write.transaction, [user_id]))[user_id]
            has_more = await self._discoverability.sync_some(write.transaction, author, write.now)
            if not has_more and author.visibility != "public" and author.has_posted:
                write.queue_job(review_author_notifications(user_id=user_id))
            return has_more

        while await self._writer.commit(some, touching=[user_id]):
            pass

    @review_post_notifications.handler
    async def review_post(self, *, post_id: str, after_id: str = "") -> Unfinished | None:
        last_id = await self._notifications.review_posts([post_id], after_id)
        return Unfinished(after_id=last_id) if last_id else None

    @review_author_notifications.handler
    async def review_author(self, *, user_id: str, before: str | None = None) -> Unfinished | None:
        """Withdraws notifications of the posts that an account's level now hides."""
        keys = await self._posts.by_author(user_id, before, _POSTS_PER_STEP)
        after_id: str | None = ""
        while after_id is not None:
            after_id = await self._notifications.review_posts([id_in(key) for key in keys], after_id)
        return Unfinished(before=keys[-1]) if len(keys) == _POSTS_PER_STEP else None
