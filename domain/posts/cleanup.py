"""The jobs that follow a change of a post, or of its author's privacy."""

from typing import Any

from domain.core import clock
from domain.core.jobs import Unfinished
from domain.core.transactions import Write, Writer
from domain.media.attachments import Attachments
from domain.notifications.cleanup import NotificationCleanup
from domain.posts.post_writer import RESTORABLE_FOR
from storage.posts.posts import id_in
from storage.posts.refiling import refile_some
from storage.social_stores import SocialStores

REVIEW_AUTHOR = "post.review_author"
_ROWS_PER_STEP = 1000
_POSTS_PER_STEP = 200


class PostCleanup:
    def __init__(
        self, stores: SocialStores, writer: Writer, notifications: NotificationCleanup, attaching: Attachments
    ) -> None:
        self._stores = stores
        self._writer = writer
        self._notifications = notifications
        self._attaching = attaching

    async def purge(self, payload: dict[str, Any]) -> None:
        """Unless it has been restored since, or deleted again later, with a job of its own."""
        post = (await self._stores.posts.named([payload["post_id"]])).get(payload["post_id"])
        if post and post.deleted_at and post.deleted_at + RESTORABLE_FOR <= clock.now():
            for store in (self._stores.responses, self._stores.comments):
                while await store.erase_some(post.id, _ROWS_PER_STEP):
                    pass
            await self._attaching.release([each.id for each in post.media])
            await self._stores.vectors.erase(post.id)
            await self._stores.posts.erase(post.id, clock.now())

    async def refile(self, payload: dict[str, Any]) -> None:
        """Brings public lists' candidates and the counts of topics in line with an account's level and external id."""
        stores, user_id = self._stores, payload["user_id"]

        async def some(write: Write) -> bool:
            author = (await stores.accounts.profiles_within(write.transaction, [user_id]))[user_id]
            has_more = await refile_some(stores, write.transaction, author, write.now)
            if not has_more and author.visibility != "public" and author.has_posted:
                write.queue_job(REVIEW_AUTHOR, user_id=user_id)
            return has_more

        while await self._writer.commit(some, touching=[user_id]):
            pass

    async def review_author(self, payload: dict[str, Any]) -> Unfinished | None:
        """Withdraws notifications of the posts that an account's level now hides."""
        keys = await self._stores.posts.by_author(payload["user_id"], payload.get("before"), _POSTS_PER_STEP)
        await self._notifications.review_posts([id_in(key) for key in keys])
        return Unfinished({**payload, "before": keys[-1]}) if len(keys) == _POSTS_PER_STEP else None
