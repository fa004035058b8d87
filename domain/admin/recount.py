"""Counts again what each change keeps count of in its own transaction."""

from dataclasses import dataclass

import msgspec

from domain.core.context import RequestContext
from domain.core.operations import operation
from domain.core.transactions import Write, Writer
from domain.identity.cards import no_such_user
from domain.identity.users import UserRef
from storage.graph.relationships import COUNTERS, RelationshipStore
from storage.identity.accounts import AccountStore
from storage.posts.posts import PostStore


class Recounted(msgspec.Struct):
    corrections: dict[str, int]


@dataclass
class Recount:
    _writer: Writer
    _accounts: AccountStore
    _relationships: RelationshipStore
    _posts: PostStore

    @operation("admin.user.recount", "POST /admin/users/{user_id}/recount", access="admin", limit=None)
    async def recount(self, ctx: RequestContext, request: UserRef) -> Recounted:
        """Count a person's followers, follows, friends and posts, and correct their profile by any difference."""
        user_id = request.user_id

        async def writes(write: Write) -> dict[str, int]:
            profile = (await self._accounts.profiles_within(write.transaction, [user_id])).get(user_id)
            if profile is None:
                raise no_such_user()
            counts = {
                counter: await self._relationships.count_within(write.transaction, user_id, which)
                for which, counter in COUNTERS.items()
            }
            counts["posts_count"] = await self._posts.count_by_within(write.transaction, user_id)
            steps = {name: step for name, count in counts.items() if (step := count - getattr(profile, name))}
            await self._accounts.count_within(write.transaction, {user_id: steps})
            return steps

        return Recounted(await self._writer.commit(writes, touching=[user_id]))
