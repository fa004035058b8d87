"""Counts again what each change keeps count of in its own transaction."""

import msgspec

from domain.core.operations import RequestContext, operation
from domain.core.transactions import Write, Writer
from domain.graph.access import no_such_user
from domain.graph.profiles import UserRef
from storage.social_stores import SocialStores


class Recounted(msgspec.Struct):
    corrections: dict[str, int]


class Recount:
    def __init__(self, stores: SocialStores, writer: Writer) -> None:
        self._stores = stores
        self._writer = writer

    @operation("admin.user.recount", "POST /admin/users/{user_id}/recount", access="admin", limit=None)
    async def recount(self, ctx: RequestContext, request: UserRef) -> Recounted:
        """Count a person's followers, follows, friends and posts, and correct their profile by any difference."""
        stores, user_id = self._stores, request.user_id

        async def writes(write: Write) -> dict[str, int]:
            profile = (await stores.accounts.profiles_within(write.transaction, [user_id])).get(user_id)
            if profile is None:
                raise no_such_user()
            counts = {
                "followers_count": await stores.relationships.count_within(write.transaction, user_id, "follower"),
                "following_count": await stores.relationships.count_within(write.transaction, user_id, "following"),
                "friends_count": await stores.relationships.count_within(write.transaction, user_id, "friend"),
                "posts_count": await stores.posts.count_by_within(write.transaction, user_id),
            }
            steps = {
                name: count - getattr(profile, name)
                for name, count in counts.items()
                if count != getattr(profile, name)
            }
            await stores.accounts.count_within(write.transaction, {user_id: steps})
            return steps

        return Recounted(await self._writer.commit(writes, touching=[user_id]))
